# Runs after the code of the manual's page, and checks what that made.
write.csv(estimates, "estimates.csv")
theirs <- posterior::summarise_draws(posterior::subset_draws(draws, "b_d"))
ours <- head(post$coefficients, 2)
close <- function(a, b, tolerance = 1e-8) isTRUE(all.equal(as.numeric(a), as.numeric(b), tolerance = tolerance))
stopifnot(
  identical(levels(estimates$condition), c("shallow", "deep")),
  identical(levels(each$condition), c("shallow", "deep")),
  identical(levels(simulated$depth), c("shallow", "deep")),
  identical(theirs$variable, c("b_d[Intercept]", "b_d[condition=deep]")),
  close(theirs$mean, ours$mean),
  close(theirs$rhat, ours$rhat, 1e-4),
  close(theirs$ess_bulk, ours$ess_bulk, 0.02),
  identical(dimnames(posterior::as_draws_rvars(draws)$r_participant)[[2]], levels(each$participant)),
  posterior::nchains(from_csv) == 4,
  "b_d[Intercept]" %in% posterior::variables(from_csv),
  isTRUE(all.equal(from_csv, from_parquet)),
  identical(dp$load("post.dprime")$coefficients, post$coefficients)
)
