"""Power over a grid of participants and trials."""

import math
import os
from collections.abc import Iterable
from concurrent.futures import Executor
from itertools import islice
from typing import Any, Unpack

import numpy as np
import pandas as pd

from dprime.checks import proportion
from dprime.errors import InputError, unknown
from dprime.formulas.writing import joined
from dprime.inference.ml.status import STATUSES
from dprime.planning.choosing import planned_test
from dprime.planning.execution.jobs import Arrays
from dprime.planning.execution.running import Running
from dprime.planning.noncentral import Noncentral, lasting_obstacle, noncentral
from dprime.planning.question import ask
from dprime.planning.refitting import Analysis
from dprime.planning.rejections import Testing
from dprime.planning.results.power import COLUMNS, Power
from dprime.planning.sampling import SAMPLED_REPLICATES
from dprime.planning.studies.design import PlannedDesign, Values, takes_design
from dprime.planning.studies.fitted import as_scenario
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import Scenario

MAX_DESIGNS = 1000
METHODS = ("auto", "chi2", "simulation")


@takes_design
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
    priors: Any = (),
    analysis: str | None = None,
    measure: str | None = None,
    method: str = "auto",
    alpha: float = 0.05,
    target: float = 0.8,
    replicates: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **design: Unpack[PlannedDesign],
) -> Power:
    """The power to detect an effect or reject a null hypothesis, over a grid of participants and trials.

    The study is described as in `simulate`, and run as in `recover`.

    Args:
        effect: A parameter that differs between conditions: "d", or "d[depth]" for one factor.
        test: A null hypothesis, such as "sdratio = 1", "ds = dn" or "d ~ depth + group".
        null: Another model as the null hypothesis.
        formulas, priors: Of the analysis. By default a pilot's, or those that the study calls for.
        analysis: "measures" for the contrast of a classical measure, "estimates" for the same test on the
            participants' estimates, "sample" for a hierarchical posterior, "pooled" or "summed" for a
            likelihood ratio of all counts or of each participant's. By default "sample" from a posterior,
            and otherwise the report's test wherever it has one.
        measure: For "measures", such as "auc". By default d′ for sensitivity and c for the bias.
        method: "auto" uses the noncentral χ² where it applies; "chi2" and "simulation" insist on one.
        target: The power that the smallest design must reach.
    """
    if proportion(target, "target power", 0.8) <= proportion(alpha, "significance level", 0.05):
        raise InputError(f"The target power, {target}, must lie above the significance level, {alpha}.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    question = ask(as_scenario(model, values, design), effect, test, null)
    study, layouts = question.study, _grid(question.study, participants, trials)
    analysis = analysis or ("measures" if measure else "pooled" if method == "chi2" else None)
    planned = planned_test(question, layouts, analysis, measure, formulas, priors, alpha)
    replicates = SAMPLED_REPLICATES if planned.analysis == "sample" and replicates is None else replicates
    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "resume": resume}
    running = Running.only({"replicates": replicates, "seed": seed, "progress": progress, **where})
    pooled = planned.hypotheses.analyses(study.conditions)
    obstacle = (
        lasting_obstacle(study, *pooled) if planned.analysis == "pooled" else "the counts are not pooled"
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
            simulated.append((row, planned.job(layout, critical)))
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
        study=study.to_dict(),
        null=planned.hypotheses.name,
        formulas=tuple(joined(planned.specification.formulas)) if planned.specification else (),
        formula_notes=planned.specification.notes if planned.specification else (),
        analysis=planned.analysis,
        measure=planned.measure,
        alpha=alpha,
        target=target,
        replicates=running.replicates if simulated else 0,
        seed=running.seed if simulated else None,
        designs=pd.DataFrame([COLUMNS | row for row in rows]),
        trials_needed=None if obstacle else _trials_needed(pooled, layouts[-1], target, alpha),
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


def _trials_needed(
    pooled: tuple[Analysis, Analysis], layout: Allocation, target: float, alpha: float
) -> int | None:
    """The total that reaches the target, if χ² applies at that size."""
    study, total = layout.study, layout.participants * layout.trials
    shares = study.shares / len(study.conditions)
    found = noncentral(study, *pooled, shares * total)
    needed = total * found.growth_for(target, alpha) if found.df > 0 else math.inf
    return (
        None
        if math.isinf(needed) or noncentral(study, *pooled, shares * needed).obstacle
        else math.ceil(needed)
    )
