"""Power over a grid of participants and trials."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import proportion
from dprime.errors import InputError, unknown
from dprime.inference.ml.status import STATUSES
from dprime.planning.execution.jobs import Arrays
from dprime.planning.execution.running import Running
from dprime.planning.noncentral import Noncentral, lasting_obstacle, noncentral
from dprime.planning.question import Question, ask
from dprime.planning.refitting import Analysis
from dprime.planning.rejections import EstimateTesting, RatioTesting, Testing
from dprime.planning.results.power import ANALYSES, COLUMNS, Power
from dprime.planning.sampling import PosteriorTesting, Sampling
from dprime.planning.studies.fitted import as_study
from dprime.planning.studies.formulas import (
    estimate_specification,
    fitting_specification,
    parsed_formulas,
    text_of,
)
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.study import PARTICIPANT, Scenario, Values

MAX_DESIGNS = 1000
METHODS = ("auto", "chi2", "simulation")


def power(
    model: Any,
    values: Values | None = None,
    *,
    trials: int | Iterable[int] | None = None,
    participants: int | Iterable[int] | None = None,
    effect: str | None = None,
    test: Any = (),
    null: Any = None,
    formulas: Any = (),
    analysis: str | None = None,
    method: str = "auto",
    alpha: float = 0.05,
    target: float = 0.8,
    **options: Any,
) -> Power:
    """The power to detect an effect or reject a null hypothesis, over a grid of participants and trials.

    The study is described as in `simulate`, and run as in `recover`.

    Args:
        effect: A parameter that differs between conditions: "d", or "d[depth]" for one factor.
        test: A null hypothesis, such as "sdratio = 1", "ds = dn" or "d ~ depth + group".
        null: Another model as the null hypothesis.
        analysis: "pooled" or "summed" for a likelihood ratio of all counts or of each participant's,
            "estimates" for a t or F test on the participants' estimates, "sample" for a hierarchical
            posterior. By default the first if all participants are alike, else "estimates" where it applies.
        method: "auto" uses the noncentral χ² where it applies; "chi2" and "simulation" insist on one.
        target: The power that the smallest design must reach.
    """
    running, design = Running.of(options, sampled=analysis == "sample")
    if proportion(target, "target power", 0.8) <= proportion(alpha, "significance level", 0.05):
        raise InputError(f"The target power, {target}, must lie above the significance level, {alpha}.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    fixed = (
        [text_of(f) for f in parsed_formulas(formulas) if not f.groups] if analysis == "sample" else formulas
    )
    question = ask(as_study(model, values, design), effect, test, null, fixed)
    layouts, analysis = _grid(question.study, participants, trials), _analysis(question, analysis)
    pooled = question.analyses(question.study.conditions)
    obstacle = (
        lasting_obstacle(question.study, *pooled) if analysis == "pooled" else "the counts are not pooled"
    )
    if obstacle and method == "chi2":
        raise InputError(
            f"The noncentral χ² does not apply, since {obstacle}. Leave the method to its default."
        )

    rows: list[dict[str, Any]] = []
    simulated: list[tuple[dict[str, Any], Testing]] = []
    for layout in layouts:
        found = (
            Noncentral(0, np.nan, obstacle)
            if obstacle
            else noncentral(layout.study, *pooled, layout.pooled_trials())
        )
        row = {"participants": layout.participants, "trials": layout.trials, "obstacle": found.obstacle}
        row |= {
            "total_trials": layout.participants * layout.trials,
            "df": found.df or np.nan,
            "noncentrality": found.noncentrality,
        }
        if found.df > 0 and (method == "chi2" or (method == "auto" and not found.obstacle)):
            row |= {
                "method": "chi2",
                "power": found.power(alpha),
                "error": 0.0,
                "critical": found.critical(alpha),
            }
        else:
            critical = None if found.obstacle else found.critical(alpha)
            simulated.append((row, _testing(question, analysis, layout, formulas, critical, alpha)))
        rows.append(row)
    if simulated and running.replicates * alpha < 1:
        raise InputError(f"A test at {alpha:g} needs at least {math.ceil(1 / alpha):,} replicates.")

    def summarise(index: int, arrays: Arrays) -> Arrays:
        row, job = simulated[index]
        row |= {"method": "simulation", **job.outcome(arrays, alpha)}
        return {"tallies": arrays["tallies"].sum(axis=0)}

    done = running.run([job for _, job in simulated], "Simulating studies", summarise)
    for (row, _), summary in zip(simulated, done, strict=True):
        row |= dict(zip(STATUSES, summary["tallies"].tolist(), strict=True))
    return Power(
        study=question.study.to_dict(),
        null=question.name,
        formulas=tuple(text for text in question.full.formula_texts if not text.endswith("~ 1")),
        analysis=analysis,
        alpha=alpha,
        target=target,
        replicates=running.replicates if simulated else 0,
        seed=running.seed if simulated else None,
        designs=pd.DataFrame([COLUMNS | row for row in rows]),
        trials_needed=None if obstacle else _trials_needed(question, layouts[-1], target, alpha),
    )


def _grid(study: Scenario, participants: Any, trials: Any) -> list[Allocation]:
    sizes = [
        given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        for given in (participants, trials)
    ]
    people, lengths = (list(dict.fromkeys(islice(own, MAX_DESIGNS + 1))) for own in sizes)
    if not 0 < len(people) * len(lengths) <= MAX_DESIGNS:
        raise InputError(
            f"The numbers of participants and of trials must make from 1 to {MAX_DESIGNS:,} designs."
        )
    layouts = [Allocation.of(study, number, length) for number in people for length in lengths]
    return sorted(layouts, key=lambda layout: (layout.participants, layout.trials))


def _analysis(question: Question, chosen: str | None) -> str:
    if chosen is None:
        if question.study.is_uniform:
            return "pooled"
        return "estimates" if question.null_study else "summed"
    if chosen not in ANALYSES:
        raise unknown("analysis", chosen, ANALYSES)
    if chosen in ("estimates", "sample") and not question.null_study:
        raise InputError(
            f'The analysis "{chosen}" tests formulas and equalities inside the parameters\' ranges, not '
            f'"{question.name}". Use "summed".'
        )
    return chosen


def _testing(
    question: Question, analysis: str, layout: Allocation, formulas: Any, critical: float | None, alpha: float
) -> Testing:
    study, contrasts = question.study, question.contrasts
    if analysis == "pooled":
        return RatioTesting(layout, *question.analyses(study.conditions), critical)
    cells = layout.frame(layout.cells())
    if analysis == "summed":
        if contrasts and set(contrasts.factors) & set(study.between):
            raise InputError(
                "One participant's fit cannot compare groups. Use the analysis estimates or sample."
            )
        return RatioTesting(layout, *question.analyses(cells, (PARTICIPANT,)))
    assert contrasts and question.null_study
    if analysis == "sample":
        fixed = fitting_specification(
            study, (), by_participant=False, further=dict.fromkeys(contrasts.parameters, contrasts.factors)
        )
        return PosteriorTesting(
            layout, contrasts, question.null_study, alpha, Sampling.of(layout, formulas, fixed)
        )
    least = max(2 * study.groups, len(contrasts.weights) + study.groups)
    if layout.participants < least:
        raise InputError(f"This test needs at least {least} participants, as in --participants 10,20,40.")
    specification = estimate_specification(study, formulas, contrasts.parameters, contrasts.factors)
    return EstimateTesting(
        layout, contrasts, question.null_study, alpha, Analysis.of(specification, cells, [PARTICIPANT])
    )


def _trials_needed(question: Question, layout: Allocation, target: float, alpha: float) -> int | None:
    """The total that reaches the target, if χ² applies at that size."""
    study, pooled = question.study, question.analyses(question.study.conditions)
    total = layout.participants * layout.trials
    shares = study.shares / len(study.conditions)
    found = noncentral(study, *pooled, shares * total)
    needed = total * found.growth_for(target, alpha) if found.df > 0 else math.inf
    return (
        None
        if math.isinf(needed) or noncentral(study, *pooled, shares * needed).obstacle
        else math.ceil(needed)
    )
