"""The sources of the methods that a report names. A model carries its own."""

AIC = (
    "Akaike, H. (1974). A new look at the statistical model identification. IEEE Transactions on Automatic "
    "Control, 19, 716–723."
)
BIC = "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, 6, 461–464."
HAUTUS = (
    "Hautus, M. J. (1995). Corrections for extreme proportions and their biasing effects on estimated values "
    "of d′. Behavior Research Methods, Instruments, & Computers, 27, 46–51."
)
KAPLAN = (
    "Macmillan, N. A., & Kaplan, H. L. (1985). Detection theory analysis of group data: Estimating "
    "sensitivity from average hit and false-alarm rates. Psychological Bulletin, 98, 185–199."
)
BOX = (
    "Box, G. E. P. (1954). Some theorems on quadratic forms applied in the study of analysis of variance "
    "problems, I. Effect of inequality of variance in the one-way classification. The Annals of Mathematical "
    "Statistics, 25, 290–302."
)
GEISSER = (
    "Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data. Psychometrika, 24, "
    "95–112."
)
HILLIS = (
    "Hillis, S. L. (2007). A comparison of denominator degrees of freedom methods for multiple observer ROC "
    "analysis. Statistics in Medicine, 26, 596–619."
)
HOLM = (
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics, 6, 65–70."
)
ROCKETTE = (
    "Obuchowski, N. A., & Rockette, H. E. (1995). Hypothesis testing of diagnostic accuracy for multiple "
    "readers and multiple tests: An ANOVA approach with dependent observations. Communications in "
    "Statistics: Simulation and Computation, 24, 285–308."
)
WELCH = (
    "Welch, B. L. (1947). The generalization of “Student’s” problem when several different population "
    "variances are involved. Biometrika, 34, 28–35."
)
CHECKS = (
    "Klauer, K. C. (2010). Hierarchical multinomial processing tree models: A latent-trait approach. "
    "Psychometrika, 75, 70–98."
)
HMC = (
    "Neal, R. M. (2011). MCMC using Hamiltonian dynamics. In S. Brooks, A. Gelman, G. L. Jones, & X.-L. Meng "
    "(Eds.), Handbook of Markov chain Monte Carlo (pp. 113–162). Chapman & Hall/CRC."
)
RHAT = (
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). Rank-normalization, "
    "folding, and localization: An improved R-hat for assessing convergence of MCMC. Bayesian Analysis, 16, "
    "667–718."
)
