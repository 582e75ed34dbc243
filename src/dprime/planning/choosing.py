"""The analysis whose power is wanted: by default, the one that the user will run."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from dprime.errors import InputError, option, unknown
from dprime.formulas.specification import Specification
from dprime.planning.hypotheses import parsed_formulas, require_difference
from dprime.planning.measuring import MeasureTesting, chosen_measure
from dprime.planning.question import Hypotheses, PowerQuestion
from dprime.planning.refitting import Analysis
from dprime.planning.rejections import EstimateTesting, RatioTesting, Testing
from dprime.planning.results.power import ANALYSES
from dprime.planning.sampling import PosteriorTesting, planned_sampling
from dprime.planning.studies.formulas import planned_analysis
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import Scenario


class PlannedTest(NamedTuple):
    analysis: str
    hypotheses: Hypotheses
    specification: Specification | None  # of the model that is fitted
    job: Callable[[Allocation, float | None], Testing]  # for one size, with the critical value if it is known
    measure: str | None = None


def require_variation(study: Scenario, layouts: Sequence[Allocation]) -> None:
    if study.pilot.hides_variation and layouts[-1].participants > 1:
        raise InputError(
            "The pilot pools its participants, and taking them to be alike would flatter the power. Start "
            f"from the result of sample, or say how they differ with {option('sd')}."
        )


def planned_test(
    question: PowerQuestion,
    layouts: Sequence[Allocation],
    analysis: str | None,
    measure: str | None,
    formulas: Any,
    priors: Any,
    alpha: float,
) -> PlannedTest:
    """`layouts` run from the fewest participants to the most."""
    study, tested = question.study, question.tested
    if analysis not in (None, *ANALYSES):
        raise unknown("analysis", analysis, ANALYSES)
    require_variation(study, layouts)
    if analysis == "sample" or (analysis is None and (study.pilot.is_posterior or priors)):
        specification = planned_sampling(layouts[-1], formulas, priors, tested)[0]
        if analysis or question.posed(specification).null_study:
            return _sampled(question, specification, formulas, priors, alpha)
    if priors or (measure and analysis != "measures"):
        raise InputError("priors go with the analysis sample, and a measure goes with the analysis measures.")

    has_groups = layouts[0].participants >= 2 * study.groups
    if analysis == "measures" or (analysis is None and has_groups and not formulas):
        is_single = question.compares_conditions and len(tested) == 1
        if measure := chosen_measure(study, tested[0], measure) if is_single else None:
            return _measured(question, measure, has_groups, alpha)
        if analysis:
            raise InputError(
                'The analysis "measures" tests how one measure differs between conditions. Name an '
                f"{option('effect')} and its {option('measure')}, or leave the analysis to its default."
            )
    specification = planned_analysis(study, formulas, tested)
    hypotheses = question.posed(specification)
    require_difference(hypotheses.name, *reversed(hypotheses.analyses(study.conditions)))
    is_reported = has_groups and question.compares_conditions
    if analysis is None and hypotheses.null_study and (is_reported or not study.is_uniform):
        analysis = "estimates"
    if analysis == "estimates":
        return _estimated(question, hypotheses, formulas, has_groups, alpha)
    return _by_ratio(
        question, hypotheses, specification, analysis or ("pooled" if study.is_uniform else "summed")
    )


def _contrasted(
    analysis: str, hypotheses: Hypotheses, question: PowerQuestion, has_groups: bool = True
) -> Any:
    """The contrasts, and the study in which they are zero."""
    if not hypotheses.null_study:
        require_difference(hypotheses.name, *reversed(hypotheses.analyses(question.study.conditions)))
        raise InputError(
            f'The analysis "{analysis}" tests formulas and equalities inside the parameters\' ranges, not '
            f'"{hypotheses.name}". Use "summed".'
        )
    if not has_groups:
        raise InputError(
            f"This test needs at least {2 * question.study.groups} participants, as in "
            f"{option('participants', [10, 20, 40])}."
        )
    return hypotheses.contrasts, hypotheses.null_study


def _sampled(
    question: PowerQuestion, specification: Specification, formulas: Any, priors: Any, alpha: float
) -> PlannedTest:
    hypotheses = question.posed(specification)
    contrasts, null_study = _contrasted("sample", hypotheses, question)

    def job(layout: Allocation, _: float | None) -> Testing:
        sampling = planned_sampling(layout, formulas, priors, question.tested)[1]
        return PosteriorTesting(layout, contrasts, null_study, alpha, sampling)

    return PlannedTest("sample", hypotheses, specification, job)


def _measured(question: PowerQuestion, measure: str, has_groups: bool, alpha: float) -> PlannedTest:
    hypotheses = question.posed(planned_analysis(question.study, (), question.tested, identified=False))
    contrasts, null_study = _contrasted("measures", hypotheses, question, has_groups)

    def job(layout: Allocation, _: float | None) -> Testing:
        return MeasureTesting(layout, contrasts, null_study, alpha, measure)

    return PlannedTest("measures", hypotheses, None, job, measure)


def _estimated(
    question: PowerQuestion, hypotheses: Hypotheses, formulas: Any, has_groups: bool, alpha: float
) -> PlannedTest:
    study, (contrasts, null_study) = (
        question.study,
        _contrasted("estimates", hypotheses, question, has_groups),
    )
    others = [
        str(formula) for formula in parsed_formulas(formulas) if formula.parameter not in question.tested
    ]
    specification = planned_analysis(study, others, question.tested, apart=study.between)

    def job(layout: Allocation, _: float | None) -> Testing:
        analysis = Analysis.of(specification, layout.frame(layout.cells), [study.plan.participant])
        return EstimateTesting(layout, contrasts, null_study, alpha, analysis)

    return PlannedTest("estimates", hypotheses, specification, job)


def _by_ratio(
    question: PowerQuestion, hypotheses: Hypotheses, specification: Specification, analysis: str
) -> PlannedTest:
    study, is_pooled = question.study, analysis == "pooled"
    if is_pooled and not study.is_uniform:
        raise InputError(
            "A likelihood ratio of pooled counts takes participants and items to be alike, and these differ. "
            "Leave the analysis and the method to their defaults."
        )
    compared = question.factors or (
        hypotheses.contrasts.factors if hypotheses.contrasts and question.tested else ()
    )
    if not is_pooled and set(compared) & set(study.between):
        raise InputError("One participant's fit cannot compare groups. Use the analysis estimates or sample.")

    def job(layout: Allocation, critical: float | None) -> Testing:
        cells, by = (
            (study.conditions, ()) if is_pooled else (layout.frame(layout.cells), (study.plan.participant,))
        )
        return RatioTesting(layout, *hypotheses.analyses(cells, by), critical)

    return PlannedTest(analysis, hypotheses, specification, job)
