"""Parameter recovery: simulate, estimate, and compare with the truth."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from dprime.checks import checked_level
from dprime.errors import InputError, option, unknown
from dprime.formulas.writing import joined
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.running import Running
from dprime.planning.execution.seeds import Replicates
from dprime.planning.refitting import Analysis
from dprime.planning.results.recovery import Recovery
from dprime.planning.sampling import SAMPLED_REPLICATES, PosteriorRecovery, planned_sampling
from dprime.planning.studies.design import PlannedDesign, Values, takes_design
from dprime.planning.studies.fitted import as_scenario
from dprime.planning.studies.formulas import planned_analysis
from dprime.planning.studies.layout import Allocation
from dprime.planning.truth import link_values, natural_values

MAX_ESTIMATES = 25_000_000
_ESTIMATORS = {"fit": "fit", "ml": "fit", "sample": "sample", "bayes": "sample"}


@takes_design
def recover(
    model: Any,
    values: Values | None = None,
    *,
    trials: int | None = None,
    participants: int | None = None,
    estimator: str = "fit",
    formulas: Any = (),
    pool: bool = False,
    priors: Any = (),
    draws: int | None = None,
    level: float = 0.95,
    replicates: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **design: Unpack[PlannedDesign],
) -> Recovery:
    """The bias, error and interval coverage of each parameter, over many simulated data sets.

    The study is described as in `simulate`.

    Args:
        estimator: "fit" fits each participant by maximum likelihood; "sample" estimates the population.
        formulas: For the analysis. By default, those of `fit` or `sample` with every condition named.
        pool: Fit the participants' summed counts, and compare with the population's values.
        priors, draws: As in `sample`.
        replicates, seed: The number of data sets (1,000, or 100 for "sample"), and their seed.
        jobs, executor, scheduler: Where to run: on that many cores, an Executor or a Dask scheduler.
        resume: A folder that keeps finished batches, from which an interrupted run goes on.
        progress: False hides the progress bar.
    """
    if estimator not in _ESTIMATORS:
        raise unknown("estimator", estimator, ("fit", "sample"))
    sampled = _ESTIMATORS[estimator] == "sample"
    if pool if sampled else (priors or draws is not None):
        raise InputError(
            f"{option('pool', True)} goes with the estimator fit, and priors and draws go with sample."
        )
    replicates = SAMPLED_REPLICATES if sampled and replicates is None else replicates
    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "resume": resume}
    running = Running.only({"replicates": replicates, "seed": seed, "progress": progress, **where})
    study = as_scenario(model, values, design)
    layout = Allocation.of(study, participants, trials)
    checked_level(level)
    job: _Fitting | PosteriorRecovery
    if sampled:
        specification, sampling = planned_sampling(layout, formulas, priors, draws=draws, level=level)
        job = PosteriorRecovery(layout, sampling)
    else:
        changing = [
            p.name
            for k, p in enumerate(study.model.parameters)
            if np.ptp(study.values[:, k]) and not p.maps_responses
        ]
        specification = planned_analysis(
            study, formulas, () if formulas else changing, apart=() if pool else study.between
        )
        cells, by = (study.conditions, []) if pool else (layout.frame(layout.cells), [study.plan.participant])
        job = _Fitting(layout, Analysis.of(specification, cells, by), level)
    if not specification.free:
        raise InputError("The restrictions leave no parameter free, so there is nothing to recover.")
    if (size := running.replicates * job.units * len(job.names)) > MAX_ESTIMATES:
        raise InputError(
            f"Replicates × fits × parameters make {size:,} estimates; the limit is {MAX_ESTIMATES:,}. "
            "Take fewer replicates."
        )
    (arrays,) = running.run([job], "Recovering")
    return Recovery(
        study=study.to_dict(),
        participants=layout.participants,
        trials=layout.trials,
        estimator=_ESTIMATORS[estimator],
        pooled=pool,
        formulas=tuple(joined(specification.formulas)),
        formula_notes=specification.notes,
        level=level,
        seed=running.seed,
        names=job.names,
        true=arrays["true"],
        estimates=arrays["estimates"],
        lower=arrays["lower"],
        upper=arrays["upper"],
        status=arrays["status"],
    )


@dataclass(frozen=True, eq=False)
class _Fitting(Job):
    layout: Allocation
    analysis: Analysis
    level: float

    @property
    def cells(self) -> int:
        return self.layout.cost() * self.analysis.effort

    @property
    def units(self) -> int:
        return self.analysis.groups

    @property
    def names(self) -> tuple[str, ...]:
        conditions = self.layout.cells.condition if self.analysis.by else slice(None)
        return tuple(self._truth(self.layout.study.values[None, conditions]))

    def _truth(self, values: np.ndarray) -> dict[str, np.ndarray]:
        problem = self.analysis.problem
        truth = natural_values(
            problem.specification, problem.design, self.analysis.cells, problem.group, values
        )
        truth |= link_values(problem.specification, problem.design, problem.group, values)
        return {name: truth[name] for name in self.analysis.names if name in truth}

    def __call__(self, replicates: Replicates) -> Arrays:
        layout, (counts, values) = self.layout, self.layout.draw(replicates)
        if self.analysis.by:
            refits = self.analysis.refit_all(layout.over_items(counts), self.level)
        else:
            units = tuple(layout.by_unit(counts)) if layout.participants > 1 else ()
            refits = self.analysis.refit_all(layout.pooled(counts), self.level, units)
        truth = self._truth(values if self.analysis.by else layout.study.values[None])
        places, shape = list(map(self.analysis.names.index, truth)), (len(replicates), self.units, len(truth))
        parts = {"estimates": refits.value, "lower": refits.lower, "upper": refits.upper}
        return {name: part[:, places].reshape(shape) for name, part in parts.items()} | {
            "true": np.broadcast_to(np.stack(list(truth.values()), axis=-1), shape),
            "status": refits.status.reshape(shape[:2]),
        }
