"""The hierarchical fit of the model that a report looks at closely."""

from collections.abc import Iterator
from dataclasses import replace

from dprime.data.dataset import Data
from dprime.data.study import BIAS, CONDITION, STRENGTH
from dprime.errors import InputError, option
from dprime.formulas.population import as_factor
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import spelt
from dprime.formulas.terms import GroupTerm, columns_of, default_formula
from dprime.formulas.writing import bar_text, crossed, factorial, terms_text
from dprime.inference.bayes.problem import bayes_problem
from dprime.inference.posterior.result import Posterior
from dprime.inference.sample import sample_problem
from dprime.inference.setup import set_up
from dprime.models.model import Model
from dprime.reporting.analyses import Analyses
from dprime.reporting.factors import parsed_formulas

LEAST_PARTICIPANTS = 3
_MOST_CORRELATED = 8


def sampled(analyses: Analyses, model: Model, progress: bool) -> Posterior | str:
    """The posterior, or why there is none. `model` is as it was named, before any study adapted it."""
    settings, study, fits = analyses.settings, analyses.study, analyses.fits
    if reason := _why_not(analyses):
        return reason
    try:
        specification, data = set_up(
            model,
            fits.data,
            [*settings.formulas, *_own_formulas(analyses)],
            fits.specification.restriction_texts,
            crossed=study.columns(CONDITION),
            bias_by=study.columns(BIAS),
            strength_by=study.columns(STRENGTH),
            pool=True,
            hierarchical=True,
            has_priors=bool(settings.priors),
        )
        problem = bayes_problem(_correlated(specification, data), data, settings.priors)
    except InputError as error:
        if settings.insists_on_sampling or settings.draws is not None:
            raise
        return f"The usual formulas do not suit this design. {error}"
    posterior = sample_problem(problem, draws=settings.draws, seed=settings.seed, progress=progress)
    if posterior.interrupted:
        raise KeyboardInterrupt
    return posterior


def _why_not(analyses: Analyses) -> str:
    participants = analyses.study.participants
    if not analyses.settings.hierarchical:
        return "It was switched off."
    if analyses.settings.insists_on_sampling:
        return ""
    if participants < LEAST_PARTICIPANTS:
        return (
            f"It takes at least {LEAST_PARTICIPANTS} participants to estimate how they vary, and the data "
            + (f"have {participants}." if participants > 1 else "are those of one observer or one sum.")
        )
    if set(analyses.fits.status) == {"not_identified"}:
        return (
            f"These data cannot identify the parameters of {analyses.model}, so a posterior would rest on "
            f"the priors. Restrict the model with {option('restrict')}."
        )
    return ""


def _own_formulas(analyses: Analyses) -> Iterator[str]:
    """A rival's formulas held within each fit, so here they are free over conditions and participants too."""
    fits = analyses.fits
    named = {formula.parameter for formula in parsed_formulas(fits.data, analyses.settings.formulas)}
    taken = {fits.specification.values.get(name) for name in named} - {None}
    for name, formula in fits.specification.given.items():
        if not named & {name, "*"} and fits.specification.values.get(name) not in taken:
            apart = [c for c in fits.by if c not in (*analyses.study.people, *columns_of(formula.fixed))]
            terms = crossed(formula.fixed, factorial(map(as_factor, apart)))
            right = (
                terms_text(terms) if any(terms) else default_formula(name, fits.data.study.participant).right
            )
            yield f"{name if name == '*' else spelt(name)} ~ {right}"


def _correlated(specification: Specification, data: Data) -> Specification:
    """A small tree without slopes has its parameters correlated over participants: the latent-trait model."""
    intercept, given = GroupTerm(((),), data.study.people), specification.given
    usual = {name: f for name, f in specification.formulas.items() if not given.keys() & {name, "*"}}
    is_plain = all(intercept in formula.groups for formula in usual.values())
    if data.task.usual_rivals or not (is_plain and 1 < len(usual) <= _MOST_CORRELATED):
        return specification
    texts = []
    for name, formula in specification.formulas.items():
        bars = [
            f"(1 | p | {spelt(group.columns[0])})"
            if group == intercept
            else bar_text(group.terms, group.columns)
            for group in formula.groups
        ]
        right = " + ".join([terms_text(formula.fixed), *bars]) if name in usual else formula.right
        texts.append(f"{spelt(name)} ~ {right}")
    whole = specify(specification.model, data, texts, specification.restriction_texts, hierarchical=True)
    return replace(specification, formulas=whole.formulas, formula_texts=whole.formula_texts)
