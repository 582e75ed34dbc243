"""The methods paragraph. Whatever it cites goes into the references."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import dprime
from dprime.data.account import counted
from dprime.data.study import BIAS, CONDITION
from dprime.errors import listing
from dprime.formulas.terms import columns_of
from dprime.inference.posterior.result import Posterior
from dprime.models.sdt import metad
from dprime.reporting.analyses import Analyses
from dprime.reporting.findings import key_measures
from dprime.reporting.wording import cited, is_built_in, lower_first, own_options
from dprime.tasks.measures.counted import correction_name

_AIC = (
    "Akaike, H. (1974). A new look at the statistical model identification. IEEE Transactions on Automatic "
    "Control, 19, 716–723."
)
_BIC = "Schwarz, G. (1978). Estimating the dimension of a model. The Annals of Statistics, 6, 461–464."
_CORRECTION = (
    "Hautus, M. J. (1995). Corrections for extreme proportions and their biasing effects on estimated values "
    "of d′. Behavior Research Methods, Instruments, & Computers, 27, 46–51."
)
_CHECKS = (
    "Klauer, K. C. (2010). Hierarchical multinomial processing tree models: A latent-trait approach. "
    "Psychometrika, 75, 70–98."
)
_NUTS = (
    "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path lengths in "
    "Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623."
)
_RHAT = (
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). Rank-normalization, "
    "folding, and localization: An improved R-hat for assessing convergence of MCMC. Bayesian Analysis, 16, "
    "667–718."
)


@dataclass(frozen=True)
class _Bibliography:
    references: set[str] = field(default_factory=set)

    def __call__(self, reference: str) -> str:
        self.references.add(reference)
        return cited(reference)


def methods(analyses: Analyses) -> tuple[str, list[str]]:
    """The paragraph, and its references in alphabetical order."""
    cite = _Bibliography()
    sentences = [*_data(analyses), *_measures(analyses, cite), *_models(analyses, cite)]
    if analyses.posterior is not None:
        sentences += _sampling(analyses, analyses.posterior, cite)
    sentences.append(f"All analyses used dprime {dprime.__version__}.")
    return " ".join(sentences), sorted(cite.references)


def _data(analyses: Analyses) -> Iterator[str]:
    data, study = analyses.data, analyses.study
    people = f" from {study.participants:,} participants" if study.participant else ""
    answers = {None: "", 2: " with yes/no answers"}.get(
        data.ratings, f" on a {data.ratings}-point rating scale"
    )
    yield f"We analysed {counted(data.trials, 'trial')}{people}{answers}."
    if left_out := data.account.left_out:
        reasons = listing((f"{rows:,} where {reason}" for reason, rows in left_out.items()), len(left_out))
        yield f"Of {counted(data.account.rows_read, 'row')} of data, we excluded {reasons}."
    if data.account.bins:
        yield f"Confidence was binned at {listing((f'{cut:g}' for cut in data.account.bins), 100)}."


def _each(analyses: Analyses, columns: Sequence[str]) -> str:
    study = analyses.study
    columns = [
        column for column in columns if study.factor(column).within_participants or not study.participant
    ]
    parts = ["for each participant"] * bool(study.participant)
    parts += [f"at each level of {listing(columns)}"] * bool(columns)
    return "".join(f" {part}" for part in parts)


def _measures(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    if (measures := analyses.measures) is None or not (keys := key_measures(analyses, measures)):
        return
    names = {"auc": "the area under the empirical ROC", "c": "the criterion c"}
    if "mratio" in keys:
        names["mratio"] = f"the M-ratio (meta-d′/d′; {cite(metad.citation)})"
    ratings, split = analyses.data.ratings or 2, ""
    if ratings > 2 and "dprime" in keys:
        split = f", counting ratings from {measures.settings['yes_from'] or ratings // 2 + 1} up as “yes”"
    computed = listing(names.get(name, symbol) for name, symbol in keys.items())
    yield f"We computed {computed}{_each(analyses, analyses.factors)}{split}."
    if "mratio" in keys and measures.settings["metad_padding"]:
        yield f"For meta-d′ we added 1/{ratings} to each count."
    if measures.corrected:
        correction = measures.settings["correction"]
        where = "Throughout" if correction == "loglinear" else "Where a rate was 0 or 1"
        yield f"{where}, we used the {correction_name(correction)} correction ({cite(_CORRECTION)})."


def _models(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    comparison, study, named = analyses.comparison, analyses.study, []
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        family = fits.model.family
        terms = [*own_options(fits.model), *fits.specification.restriction_texts]
        terms = [term for term in terms if term not in name]
        details = [f"{name}{' with ' + listing(terms, 50) if terms else ''}"]
        details += [cite(family.citation)] if is_built_in(fits.model) and family.citation else []
        named.append(f"{lower_first(family.title)} ({'; '.join(details)})")
    how = f"by maximum likelihood{_each(analyses, study.columns(CONDITION))}"
    yield (
        f"We fitted {len(named)} models {how}: {listing(named, len(named))}."
        if named[1:]
        else f"We fitted {named[0]} {how}."
    )
    if study.columns(BIAS):
        yield f"Only the response bias was free to vary with {listing(study.columns(BIAS))}."
    if analyses.has_contest:
        summed = ", summed over the fits" if comparison.by else ""
        yield f"We compared the models by AIC ({cite(_AIC)}) and BIC ({cite(_BIC)}){summed}."


def _effects(posterior: Posterior) -> Iterator[str]:
    formulas = posterior.specification.formulas

    def named(parameters: Iterable[str]) -> str:
        names = list(dict.fromkeys(parameters))
        return "every parameter" if len(names) == len(formulas) > 1 else listing(names, len(names))

    predicted = defaultdict(list)
    for name, formula in formulas.items():
        predicted[listing(columns_of(formula.fixed))].append(name)
    yield from (f"effects of {columns} on {named(names)}" for columns, names in predicted.items() if columns)
    for grouping in posterior.problem.design.groupings:
        unit = ":".join("participant" if c == posterior.data.participant else c for c in grouping.columns)
        for kind, is_intercept in (("intercepts", True), ("slopes", False)):
            if names := [e.parameter for e in grouping.effects if (e.values is None) == is_intercept]:
                yield f"by-{unit} {kind} for {named(names)}"


def _sampling(analyses: Analyses, posterior: Posterior, cite: _Bibliography) -> Iterator[str]:
    kind = "hierarchical Bayesian" if posterior.problem.design.groupings else "Bayesian"
    effects = list(_effects(posterior))
    terms = f", with {', and '.join(filter(None, [', '.join(effects[:-1]), effects[-1]]))}" if effects else ""
    yield f"We then fitted a {kind} version of {analyses.model}{terms}."
    if (posterior.coefficients["kind"] == "cor").any():
        yield "Correlations among group-level effects were estimated."
    priors = "the software’s default priors"
    if posterior.prior_texts:
        priors = f"the priors {'; '.join(posterior.prior_texts)}, and otherwise the software’s defaults"
    chains, draws, _ = posterior.draws.shape
    yield (
        f"Under {priors}, the No-U-Turn sampler ({cite(_NUTS)}) ran {counted(chains, 'chain')} of "
        f"{counted(draws, 'draw')} after {posterior.warmup:,} of warm-up (seed {posterior.seed}). We judged "
        f"convergence by R-hat and the effective sample size ({cite(_RHAT)}), and fit by posterior "
        f"predictive checks ({cite(_CHECKS)})."
    )
