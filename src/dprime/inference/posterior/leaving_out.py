"""Leave-one-out predictive densities of participants or trials, from one posterior and a few refits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dprime.engine.pareto import highest_good_k, left_out, log_mean_exp
from dprime.engine.planes import portions
from dprime.engine.threads import mapped
from dprime.inference.bayes.convergence import summarise
from dprime.inference.bayes.run import run_chains
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.integration import Integrator, log_probabilities, quadratic
from dprime.inference.posterior.subsets import Subsets
from dprime.progress import progress_bar

_USUAL_REFITS = 20
_NEGLIGIBLE_SHARE = 0.001
_REFIT_DRAWS = 1000
_REFIT_RHAT = 1.05


class Pointwise(NamedTuple):
    elpd: np.ndarray
    k: np.ndarray
    refitted: np.ndarray


@dataclass(frozen=True, eq=False)
class LeftOutTrials:
    """Trials of one cell with one answer are alike, so one stands for them all."""

    draw_set: DrawSet

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's category and cell."""
        category, cell = np.nonzero(self.draw_set.problem.table.counts.T)
        return category, cell

    def log_likelihoods(self, _: np.random.Generator) -> Iterator[np.ndarray]:
        categories, cells = self.places
        for category in np.unique(categories).tolist():
            own = cells[categories == category]
            for part in portions(len(own), len(self.draw_set)):
                yield log_probabilities(
                    self.draw_set, [category], self.draw_set.predictors(own[part]), False
                )[0]

    def without(self, unit: int) -> np.ndarray:
        counts = self.draw_set.problem.table.counts.copy()
        counts[self.places[1][unit], self.places[0][unit]] -= 1
        return counts

    def unseen(self, unit: int, refit: DrawSet, _: np.random.Generator) -> np.ndarray:
        category, cell = (part[unit] for part in self.places)
        return log_probabilities(refit, [category], refit.predictors(np.array([cell])), False)[0, 0]


@dataclass(frozen=True, eq=False)
class LeftOutLevels:
    """Participants, or the levels of any column."""

    draw_set: DrawSet
    units: Subsets

    @cached_property
    def integrator(self) -> Integrator:
        return Integrator(
            self.draw_set, self.units, quadratic(self.draw_set) if self.units.nested else None, True
        )

    def log_likelihoods(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        units = list(enumerate(rng.spawn(len(self.units.labels))))
        for part in portions(len(units), len(self.draw_set)):
            yield np.stack(mapped(lambda unit: self.integrator.log_likelihood(*unit), units[part]))

    def without(self, unit: int) -> np.ndarray:
        counts, own = self.draw_set.problem.table.counts.copy(), self.units.subset == unit
        counts[self.units.cell[own]] -= self.units.counts[own]
        return counts

    def unseen(self, unit: int, refit: DrawSet, rng: np.random.Generator) -> np.ndarray:
        return replace(self.integrator, draw_set=refit, has_seen=False).log_likelihood(unit, rng)


def are_negligible(units: LeftOutTrials | LeftOutLevels, k: np.ndarray) -> bool:
    """Whether too few trials have a high k to move the sum. Below k = 1 their weights have a finite mean."""
    if not isinstance(units, LeftOutTrials) or k.max() >= 1:
        return False
    trials = units.draw_set.problem.table.counts.T[units.places]
    return bool(trials[k > highest_good_k(len(units.draw_set))].sum() <= _NEGLIGIBLE_SHARE * trials.sum())


def pointwise(
    units: LeftOutTrials | LeftOutLevels, refits: int | None, rng: np.random.Generator
) -> Pointwise:
    """Units whose Pareto k is too high are sampled again without them, if there are no more than `refits`."""
    elpd, k = np.concatenate([left_out(logs) for logs in units.log_likelihoods(rng)], axis=1)
    doubtful = np.flatnonzero(k > highest_good_k(len(units.draw_set)))
    if refits is None:
        refits = 0 if are_negligible(units, k) else _USUAL_REFITS
    problem, refitted = units.draw_set.problem, np.zeros(len(k), bool)
    with progress_bar(True) as report:
        for done, unit in enumerate(doubtful.tolist() if len(doubtful) <= refits else ()):
            report("Refitting", done, len(doubtful))
            reduced = replace(problem, hierarchy=replace(problem.hierarchy, counts=units.without(unit)))
            draws = run_chains(reduced, int(rng.integers(2**32)), draws=_REFIT_DRAWS).values
            refit = replace(units.draw_set, problem=reduced, values=draws.reshape(-1, draws.shape[-1]))
            if summarise(reduced, draws, refit.level).rhat.max() < _REFIT_RHAT:  # or the unit stays doubtful
                elpd[unit], refitted[unit] = log_mean_exp(units.unseen(unit, refit, rng)), True
    return Pointwise(elpd, k, refitted)
