"""Power over a grid of participants and trials."""

import math
import os
from collections.abc import Iterable
from concurrent.futures import Executor
from itertools import islice, product
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from dprime.checks import proportion
from dprime.errors import InputError, option, unknown
from dprime.formulas.syntax import listed
from dprime.formulas.writing import joined
from dprime.inference.measures.contrasts import MeasureContrasts
from dprime.inference.ml.status import STATUSES
from dprime.planning.choosing import PlannedTest, planned_test, require_variation
from dprime.planning.exact import ExactTest, ReplicatedTesting, exact_test
from dprime.planning.execution.jobs import Arrays
from dprime.planning.execution.running import Running
from dprime.planning.noncentral import Noncentral, lasting_obstacle, noncentral
from dprime.planning.pilot import power_from_pilot
from dprime.planning.question import ask
from dprime.planning.refitting import Analysis
from dprime.planning.rejections import Testing
from dprime.planning.results.power import COLUMNS, Power
from dprime.planning.sampling import SAMPLED_REPLICATES
from dprime.planning.studies.design import PlannedDesign, Values, checked_design, takes_design
from dprime.planning.studies.fitted import as_scenario
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import STIMULUS, Scenario

MAX_DESIGNS = 1000
METHODS = ("auto", "chi2", "simulation")


@takes_design
def power(
    model: Any,
    values: Values | None = None,
    *,
    trials: int | Iterable[int] | None = None,
    participants: int | Iterable[int] | None = None,
    cases: int | Iterable[int] | None = None,
    difference: float | None = None,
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

    The study is described as in `simulate`, and run as in `recover`. In place of the model, a pilot's
    `measures(...).contrast()` gives the power of that same test.

    Args:
        cases: In place of `trials`: how many items each participant reads, in every condition that has them.
        difference: From a pilot's contrast: the true difference in its measure.
        effect: A parameter that differs between conditions: "d", or "d[depth]" for one factor.
        test: A null hypothesis, such as "sdratio = 1", "ds = dn" or "d ~ depth + group".
        null: Another model as the null hypothesis.
        formulas, priors: Of the analysis. By default a pilot's, or those that the study calls for.
        analysis: "measures" for the contrast of a classical measure, "estimates" for the same test on the
            participants' estimates, "sample" for a hierarchical posterior, "pooled" or "summed" for a
            likelihood ratio of all counts or of each participant's. "exact" for the binomial test of one
            count of right answers. By default "sample" from a posterior, and otherwise the report's test
            wherever it has one.
        measure: For "measures", such as "auc". By default d′ for sensitivity and c for the bias.
        method: "auto" uses the noncentral χ² where it applies; "chi2" and "simulation" insist on one.
        target: The power that the smallest design must reach.
    """
    if proportion(target, "target power", 0.8) <= proportion(alpha, "significance level", 0.05):
        raise InputError(f"The target power, {target}, must lie above the significance level, {alpha}.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if isinstance(model, MeasureContrasts):
        of_model = {"values": values, "trials": trials, "effect": effect, "test": test, "null": null}
        of_model |= {"formulas": formulas, "priors": priors, "analysis": analysis}
        of_model |= checked_design(design, None)
        sd = of_model.pop("sd", {})
        if given := [name for name, value in of_model.items() if value is not None and np.size(value)]:
            raise InputError(
                f"A pilot's contrast brings its own design and test, so {option(given[0])} does not apply. "
                f"Give {option('difference')}, and any of {option('participants')} and {option('cases')}."
            )
        return power_from_pilot(model, _sizes(participants, cases), difference, measure, sd, alpha, target)
    if difference is not None:
        raise InputError(
            f"{option('difference')} goes with a saved contrast of measures. For a model, put the difference "
            f"in {option('values')}."
        )
    if cases is not None:
        if trials is not None or design.get("items"):
            raise InputError(f"{option('cases')} sets the numbers of trials and of items. Give it alone.")
        design["own_items"] = [*listed(design.get("own_items")), STIMULUS]
    study = as_scenario(model, values, design)
    analysis = analysis or ("measures" if measure else "pooled" if method == "chi2" else None)
    is_fitted = effect or null is not None or formulas or priors or measure
    if analysis == "exact" and is_fitted:
        raise InputError(f'The analysis "exact" fits nothing. Give its null hypothesis as {option("test")}.')
    is_open = analysis is None and cases is None and not (is_fitted or (test and study.pilot.is_posterior))
    if (is_open or analysis == "exact") and (exact := exact_test(study, test, not is_open, alpha)):
        plan = _counted(study, exact, participants, trials, method, target)
    else:
        question = ask(study, effect, test, null)
        study, layouts = question.study, _grid(question.study, participants, trials, cases)
        planned = planned_test(question, layouts, analysis, measure, formulas, priors, alpha)
        plan = _modelled(study, planned, layouts, method, target, alpha)
        replicates = SAMPLED_REPLICATES if planned.analysis == "sample" and replicates is None else replicates

    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "resume": resume}
    running = Running.only({"replicates": replicates, "seed": seed, "progress": progress, **where})
    simulated = [(row, job) for row, job in plan.designs if job]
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
        alpha=alpha,
        target=target,
        replicates=running.replicates if simulated else 0,
        seed=running.seed if simulated else None,
        designs=pd.DataFrame([COLUMNS | row for row, _ in plan.designs]),
        **plan.fields,
    )


class _PowerPlan(NamedTuple):
    designs: list[tuple[dict[str, Any], Testing | None]]  # each one's row, and the job that completes it
    fields: dict[str, Any]  # of the result


def _row(layout: Allocation) -> dict[str, Any]:
    total = layout.participants * layout.trials
    row = {"participants": layout.participants, "trials": layout.trials, "total_trials": total}
    return row | ({"cases": layout.cases} if layout.cases else {})


def _counted(
    study: Scenario, exact: ExactTest, participants: Any, trials: Any, method: str, target: float
) -> _PowerPlan:
    """Without any sizes, the designs are those that just reach the target."""
    first, needed = (study.is_uniform and exact.trials_for(target)) or (None, None)
    layouts = _grid(study, participants, [first, needed] if trials is participants is None else trials)
    require_variation(study, layouts)
    designs: list[tuple[dict[str, Any], Testing | None]] = []
    for layout in layouts:
        row = _row(layout)
        if study.is_uniform and method != "simulation" and 1 in (layout.participants, layout.trials):
            designs.append((row | exact.outcome(row["total_trials"]), None))
        else:
            designs.append((row, ReplicatedTesting(layout, exact)))
    sizes = {"trials_first": first, "trials_needed": needed}
    return _PowerPlan(designs, {"null": exact.name, "formulas": (), "analysis": "exact", **sizes})


def _modelled(
    study: Scenario, planned: PlannedTest, layouts: list[Allocation], method: str, target: float, alpha: float
) -> _PowerPlan:
    pooled = planned.hypotheses.analyses(study.conditions)
    obstacle = (
        lasting_obstacle(study, *pooled) if planned.analysis == "pooled" else "the counts are not pooled"
    )
    if obstacle and method == "chi2":
        raise InputError(
            f"The noncentral χ² does not apply, since {obstacle}. Leave the method to its default."
        )
    designs: list[tuple[dict[str, Any], Testing | None]] = []
    for layout in layouts:
        found = (
            Noncentral(0, np.nan, obstacle)
            if obstacle
            else noncentral(layout.study, *pooled, layout.pooled_trials())
        )
        row = _row(layout) | {"obstacle": found.obstacle}
        row |= {"df": found.df or np.nan, "noncentrality": found.noncentrality}
        if found.df > 0 and (method == "chi2" or (method == "auto" and not found.obstacle)):
            row |= {"method": "chi2", "power": found.power(alpha), "error": 0.0}
            designs.append((row | {"critical": found.critical(alpha)}, None))
        else:
            designs.append((row, planned.job(layout, None if found.obstacle else found.critical(alpha))))
    fields = {
        "null": planned.hypotheses.name,
        "formulas": tuple(joined(planned.specification.formulas)) if planned.specification else (),
        "formula_notes": planned.specification.notes if planned.specification else (),
        "analysis": planned.analysis,
        "measure": planned.measure,
        "trials_needed": None if obstacle else _trials_needed(pooled, layouts[-1], target, alpha),
    }
    return _PowerPlan(designs, fields)


def _sizes(participants: Any, lengths: Any) -> list[tuple[Any, Any]]:
    sizes = [
        given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        for given in (participants, lengths)
    ]
    people, lengths = (list(dict.fromkeys(islice(own, MAX_DESIGNS + 1))) for own in sizes)
    if not 0 < len(people) * len(lengths) <= MAX_DESIGNS:
        raise InputError(
            f"The numbers of participants and of trials must make from 1 to {MAX_DESIGNS:,} designs."
        )
    return list(product(people, lengths))


def _grid(study: Scenario, participants: Any, trials: Any, cases: Any = None) -> list[Allocation]:
    made, lengths = (Allocation.of, trials) if cases is None else (Allocation.of_cases, cases)
    layouts = [made(study, *size) for size in _sizes(participants, lengths)]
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
