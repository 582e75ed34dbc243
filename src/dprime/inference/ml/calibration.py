"""The p of G², or of a likelihood ratio, by simulation where χ² does not hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dprime.engine.likelihood import VANISHED
from dprime.engine.maximise import maximise
from dprime.inference.ml.chi_square import upper_tail
from dprime.inference.ml.problem import Problem
from dprime.models.multinomial import draw_counts, tree_totals

SEED = 0
MAX_PARAMETERS = 200  # larger fits take too long to be repeated unasked
TIE = 1e-6  # two values of G² this close are equal, within the precision of a fit
_TOLERATED = 0.1  # SDs by which a statistic's mean may be off; a test at 5% then rejects about 6%
_WORK = 8000  # cells × their cost, where a cell of the simplest models costs 1
_REPLICATES = (400, 1999)
_LARGE = 30  # degrees of freedom, beyond which one table is as a sum of many
_ENOUGH = 32  # replicates of a sum
_DRIFT = 1.5
_STARTS = 4
_SETTLED = 0.001  # a p below this is printed as such


def excess(expected: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each group, roughly how far small counts raise the mean of G² (Williams, 1976)."""
    each = np.where(expected > VANISHED, 1 / (6 * np.maximum(expected, 0.5)), 0)
    return np.bincount(group, each.sum(axis=1))


def is_rough(excess: np.ndarray, df: np.ndarray) -> np.ndarray:
    return excess > _TOLERATED * np.sqrt(2 * df)


def falls(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From a statistic in simulated tables to that in tables simulated from their own fits in turn."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(first - second, posinf=0, neginf=0)


def drift(fall: np.ndarray) -> float:
    """By how much a statistic falls short for being simulated from estimates and not from the truth.

    That is slight in one fit, but adds up over many. Each further step falls less than the one before: the
    first is about 1.2 times the second on sparse tables, and about twice the second on a bound.
    """
    return _DRIFT * float(fall.mean())


@dataclass(frozen=True, eq=False)
class _Simulator:
    problem: Problem
    probabilities: np.ndarray
    larger: Problem | None
    order: np.ndarray | None

    def _step(
        self, groups: np.ndarray, probabilities: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The statistic in a table drawn for each of these groups, and the null's fit to it."""
        problem, cells = self.problem, self.problem.cells_of(groups)
        definition = problem.specification.model.definition
        trials = tree_totals(definition, problem.table.counts[cells])
        counts = draw_counts(rng, trials, probabilities, definition.tree_of_category)
        objective, search = problem.with_counts(groups, counts)
        # A maximum of the null that is missed only raises the simulated statistic, and with it p.
        least = min(search.least_starts, _STARTS)
        found = maximise(objective, search._replace(starts=search.starts[:_STARTS], least_starts=least))
        if self.larger is None:
            return found.g2, found.probabilities
        rest = maximise(*self.larger.with_counts(groups, counts[:, self.order])).g2
        return np.maximum(found.g2 - rest, 0), found.probabilities

    def _first_step(self, groups: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return self._step(groups, self.probabilities[self.problem.cells_of(groups)], rng)

    def _cost(self, groups: np.ndarray) -> float:
        """Of one replicate."""
        models = [one for one in (self.problem, self.larger) if one]
        effort = sum(
            max(one.search.least_starts / 2, 1) * max(one.search.lower.shape[1] / 10, 1) for one in models
        )
        return effort * len(self.problem.cells_of(groups))

    def p(self, groups: np.ndarray, statistic: np.ndarray, df: np.ndarray, seed: int | None) -> np.ndarray:
        """For each of these groups.

        They share their replicates: each χ² tail is ranked among the χ² tails of all the simulated tables.
        So many tables cost no more than one, for which this is the parametric bootstrap.
        """
        if len(groups) == 1 and df[0] > _LARGE:
            return np.array([self.summed_p(groups, statistic[0], seed)])
        tables = np.clip(_WORK * len(groups) / self._cost(groups), *_REPLICATES)
        replicates, df = math.ceil(tables / len(groups)), np.maximum(df, 1)
        simulated = self._first_step(np.tile(groups, replicates), np.random.default_rng(seed))[0]
        tails = np.sort(np.nan_to_num(upper_tail(simulated, np.tile(df, replicates))))
        as_large = np.searchsorted(tails, upper_tail(np.maximum(statistic - TIE, 0), df), side="right")
        return np.where(np.isnan(statistic), np.nan, (1 + as_large) / (1 + len(tails)))

    def summed_p(self, groups: np.ndarray, statistic: float, seed: int | None) -> float:
        """From a scaled χ² with the simulated sum's mean and variance, which includes the simulation's error.

        Replicates are added only while they could change the conclusion.
        """
        from scipy.special import chdtrc

        def tail(mean: float, variance: float) -> float:
            return float(chdtrc(2 * mean**2 / variance, 2 * mean * statistic / variance))

        if statistic < TIE:
            return 1.0
        rng = np.random.default_rng(seed)
        first, second = np.empty((2, 0, len(groups)))
        more = int(np.clip(_WORK / 8 / self._cost(groups), max(2, _ENOUGH // len(groups)), 200))
        while True:
            tiled = np.tile(groups, more)
            own, fitted = self._first_step(tiled, rng)
            first = np.vstack([first, own.reshape(more, -1)])
            mean, variance = max(first.sum(axis=1).mean(), TIE), first.var(axis=0, ddof=1).sum() + TIE**2
            if (bound := tail(2 * mean, 4 * variance)) < _SETTLED**3:  # even if the drift doubled the sum
                return bound
            second = np.vstack([second, self._step(tiled, fitted, rng)[0].reshape(more, -1)])
            fall, more = falls(first, second), len(first)
            shift, error = drift(fall.sum(axis=1)), (first + _DRIFT * fall).var(axis=0, ddof=1).sum() / more
            mean = max(mean + shift, TIE)
            p = tail(mean, variance + error + (shift / 3) ** 2)
            is_plain = statistic - mean < math.sqrt(variance) - 2 * math.sqrt(error)
            if more >= _ENOUGH or is_plain or p < _SETTLED:
                return p


@dataclass(frozen=True, eq=False)
class Null:
    """A fitted model as the null hypothesis, against the saturated model or a larger one.

    Problems hold machine code, so they are made only when a p is asked for, and not kept.
    """

    problem: Callable[[], Problem]
    probabilities: np.ndarray
    seed: int | None
    larger: Callable[[], Problem] | None = None
    order: np.ndarray | None = None  # the null's category for each of the larger's

    def _simulator(self) -> _Simulator:
        return _Simulator(
            self.problem(), self.probabilities, self.larger() if self.larger else None, self.order
        )

    def p(self, statistic: np.ndarray, df: np.ndarray, rough: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each group: simulated for the `rough` ones, and else as in `others`."""
        p = others.copy()
        if len(rough):
            p[rough] = self._simulator().p(rough, statistic[rough], df[rough], self.seed)
        return p

    def summed_p(self, statistic: float, df: np.ndarray) -> float:
        """`df` is each group's."""
        groups = np.arange(len(df))
        if len(df) == 1:
            return float(self._simulator().p(groups, np.array([statistic]), df, self.seed)[0])
        return self._simulator().summed_p(groups, statistic, self.seed)
