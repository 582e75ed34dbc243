"""Parameter recovery: simulate, estimate, and compare with the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dprime.checks import checked_level
from dprime.errors import InputError, unknown
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.running import Running
from dprime.planning.execution.seeds import Replicates
from dprime.planning.refitting import Analysis
from dprime.planning.results.recovery import Recovery
from dprime.planning.sampling import PosteriorRecovery, Sampling
from dprime.planning.studies.fitted import as_study
from dprime.planning.studies.formulas import fitting_specification
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.study import PARTICIPANT, Values
from dprime.planning.truth import link_values, natural_values

MAX_ESTIMATES = 25_000_000
_ESTIMATORS = {"fit": "fit", "ml": "fit", "sample": "sample", "bayes": "sample"}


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
    **options: Any,
) -> Recovery:
    """The bias, error and interval coverage of each parameter, over many simulated data sets.

    The study is described as in `simulate`.

    Args:
        estimator: "fit" fits each participant by maximum likelihood; "sample" estimates the population.
        formulas: For the analysis. By default a parameter varies with the factors that truly change it.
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
        raise InputError("pool goes with the estimator fit, and priors and draws go with sample.")
    running, design = Running.of(options, sampled=sampled)
    layout = Allocation.of(as_study(model, values, design), participants, trials)
    checked_level(level)
    specification = fitting_specification(
        layout.study, () if sampled else formulas, by_participant=not (pool or sampled)
    )
    if not specification.free:
        raise InputError("The restrictions leave no parameter free, so there is nothing to recover.")
    job: _Fitting | PosteriorRecovery
    if sampled:
        job = PosteriorRecovery(
            layout, Sampling.of(layout, formulas, specification, priors, draws=draws, level=level)
        )
    elif pool:
        job = _Fitting(layout, Analysis.of(specification, layout.study.conditions), level)
    else:
        job = _Fitting(layout, Analysis.of(specification, layout.frame(layout.cells()), [PARTICIPANT]), level)
    if (size := running.replicates * job.units * len(job.names)) > MAX_ESTIMATES:
        raise InputError(
            f"Replicates × fits × parameters make {size:,} estimates; the limit is {MAX_ESTIMATES:,}. "
            "Take fewer replicates."
        )
    (arrays,) = running.run([job], "Recovering")
    return Recovery(
        study=layout.study.to_dict(),
        participants=layout.participants,
        trials=layout.trials,
        estimator=_ESTIMATORS[estimator],
        pooled=pool,
        formulas=job.formulas,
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
        return self.layout.cost(pooled=not self.analysis.by) * self.analysis.effort

    @property
    def units(self) -> int:
        return self.analysis.groups

    @property
    def formulas(self) -> tuple[str, ...]:
        return tuple(text for text in self.analysis.formulas if not text.endswith("~ 1"))

    @property
    def names(self) -> tuple[str, ...]:
        conditions = self.layout.cells().condition if self.analysis.by else slice(None)
        return tuple(self._truth(self.layout.study.values[None, conditions]))

    def _truth(self, values: np.ndarray) -> dict[str, np.ndarray]:
        problem = self.analysis.problem
        truth = natural_values(
            problem.specification, problem.design, self.analysis.cells, problem.group, values
        )
        truth |= link_values(problem.specification, problem.design, problem.group, values)
        return {name: truth[name] for name in self.analysis.names if name in truth}

    def __call__(self, replicates: Replicates) -> Arrays:
        if self.analysis.by:
            counts, values = self.layout.draw_by_participant(replicates)
        else:
            counts, values = self.layout.draw_pooled(replicates), self.layout.study.values[None]
        refits, truth = self.analysis.refit_all(counts, self.level), self._truth(values)
        places, shape = list(map(self.analysis.names.index, truth)), (len(replicates), self.units, len(truth))
        parts = {"estimates": refits.value, "lower": refits.lower, "upper": refits.upper}
        return {name: part[:, places].reshape(shape) for name, part in parts.items()} | {
            "true": np.broadcast_to(np.stack(list(truth.values()), axis=-1), shape),
            "status": refits.status.reshape(shape[:2]),
        }
