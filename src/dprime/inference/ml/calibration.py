"""The p of G², or of a likelihood ratio, by simulation where χ² does not hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from dprime.engine.counts import counts_from
from dprime.engine.likelihood import VANISHED
from dprime.engine.maximise import NO_ERRORS, Maxima, maximise
from dprime.engine.search import NO_GUESS, Guess
from dprime.inference.ml.chi_square import scaled_tail, upper_tail
from dprime.inference.ml.problem import Problem
from dprime.models.multinomial import draw_counts, tree_totals

SEED = 0
MAX_PARAMETERS = 200  # larger fits take too long to be repeated unasked
TIE = 1e-6  # two values of G² this close are equal, within the precision of a fit
TIE_PRECISION = 1e-3  # of a climb, for that
_SUM_PRECISION = 0.03  # it leaves about 0.0001 in each G²
_TOLERATED = 0.1  # SDs by which a statistic's mean may be off; a test at 5% then rejects about 6%
_WORK = 8000  # cells × their cost, where a cell of the simplest models costs 1
_REPLICATES = (400, 1999)
_LARGE = 30  # degrees of freedom, beyond which one table is as a sum of many
_MOST = 32  # replicates of a sum
_ENOUGH_TABLES = 256  # to know a sum's variance
_SMALL_ERROR = 0.1  # the variance of a sum's simulated mean, over that of the sum
_DRIFT = 1.5
_LOSS = 0.02  # of G² in the average fit, which a shorter search may miss
_LEAST_TRIED = 48  # tables on which a shorter search is tried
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


class Fitted(Protocol):
    @property
    def problem(self) -> Problem: ...

    @property
    def maxima(self) -> Maxima: ...


class _Step(NamedTuple):
    statistic: np.ndarray
    fitted: Maxima  # by the null hypothesis


def _refit(
    problem: Problem,
    groups: np.ndarray,
    counts: np.ndarray,
    precision: float,
    guess: Guess = NO_GUESS,
) -> Maxima:
    objective, search = problem.with_counts(groups, counts, guess)
    return maximise(objective._replace(precision=precision), search._replace(profiles=NO_ERRORS))


def _shorter_searches(problem: Problem) -> Iterator[Problem]:
    """The shortest first. The usual search is meant for any table, and simulated ones lie near the model."""
    search, least = problem.search, problem.search.least_starts
    few, remote = math.ceil(least / 4), search.least_remote
    sizes = [(few, 0), (math.ceil(least / 2), 0), (least, 0), (few, min(remote, 1)), (least, remote)]
    for near, far in dict.fromkeys(sizes):
        own = search._replace(starts=search.starts[:near], least_starts=near, remote=search.remote[:far])
        yield replace(problem, search=own)


@dataclass(frozen=True, eq=False)
class Null:
    """A fitted model as the null hypothesis, against the saturated model or a larger one."""

    smaller: Fitted
    seed: int | None
    larger: Fitted | None = None
    order: np.ndarray | None = None  # the null's category for each of the larger's

    @cached_property
    def _shortened(self) -> tuple[Problem | None, float]:
        """The larger model's shortest search that all but reaches its maxima, and the real G² that it misses.

        It is tried on the real tables, and on simulated ones too where those are few.
        """
        if self.larger is None:
            return None, 0.0
        problem, least = self.larger.problem, self.larger.maxima.g2
        real, more = np.arange(len(least)), np.arange(_LEAST_TRIED - len(least)) % len(least)
        drawn = draw_counts(np.random.default_rng(self.seed), *self._sources(more))[:, self.order]
        least = np.append(least, _refit(problem, more, drawn, _SUM_PRECISION).g2)
        groups, counts = np.append(real, more), np.vstack([problem.table.counts, drawn])
        for shorter in _shorter_searches(problem):
            missed = falls(_refit(shorter, groups, counts, _SUM_PRECISION).g2, least)
            if missed.mean() < _LOSS:
                return shorter, missed[real].sum()
        return problem, 0.0

    def _step(self, groups: np.ndarray, counts: np.ndarray, truth: Guess, precision: float) -> _Step:
        """A maximum of the null that is missed only raises the simulated statistic, and with it p."""
        found = _refit(next(_shorter_searches(self.smaller.problem)), groups, counts, precision, truth)
        if (larger := self._shortened[0]) is None:
            return _Step(found.g2, found)
        rest = _refit(larger, groups, counts[:, self.order], precision)
        return _Step(np.maximum(found.g2 - rest.g2, 0), found)

    def _sources(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
        """The trials and the fitted probabilities of these groups' cells, and each category's tree."""
        problem = self.smaller.problem
        cells, definition = problem.cells_of(groups), problem.specification.model.definition
        trials = tree_totals(definition, problem.table.counts)
        return trials[cells], self.smaller.maxima.probabilities[cells], definition.tree_of_category

    def _cost(self, groups: np.ndarray) -> float:
        """Of one replicate."""
        searches = [one.problem.search for one in (self.smaller, self.larger) if one]
        effort = sum(max(one.least_starts / 2, 1) * max(one.lower.shape[1] / 10, 1) for one in searches)
        return effort * len(self.smaller.problem.cells_of(groups))

    def _ranked(self, groups: np.ndarray, statistic: np.ndarray, df: np.ndarray) -> np.ndarray:
        """The p of each of these groups.

        They share their replicates: each χ² tail is ranked among the χ² tails of all the simulated tables.
        So many tables cost no more than one, for which this is the parametric bootstrap.
        """
        if len(groups) == 1 and df[0] > _LARGE:
            return np.array([self._of_sum(groups, statistic[0])])
        tables = np.clip(_WORK * len(groups) / self._cost(groups), *_REPLICATES)
        replicates, df = math.ceil(tables / len(groups)), np.maximum(df, 1)
        tiled = np.tile(groups, replicates)
        counts = draw_counts(np.random.default_rng(self.seed), *self._sources(tiled))
        simulated = self._step(tiled, counts, self.smaller.maxima.guess.of(tiled), TIE_PRECISION).statistic
        tails = np.sort(np.nan_to_num(upper_tail(simulated, np.tile(df, replicates))))
        as_large = np.searchsorted(tails, upper_tail(np.maximum(statistic - TIE, 0), df), side="right")
        return np.where(np.isnan(statistic), np.nan, (1 + as_large) / (1 + len(tails)))

    def _of_sum(self, groups: np.ndarray, statistic: float) -> float:
        """From a scaled χ² with the simulated sum's mean and variance, which includes the simulation's error.

        Replicates are added only while they could change the conclusion.
        """
        if statistic < TIE:
            return 1.0
        rng = np.random.default_rng(self.seed)
        first, second = np.empty((2, 0, len(groups)))
        more = int(np.clip(_WORK / 8 / self._cost(groups), max(2, _MOST // len(groups)), 200))
        while True:
            tiled = np.tile(groups, more)
            trials, probabilities, trees = self._sources(tiled)
            uniforms = rng.random(probabilities.shape)
            counts = counts_from(uniforms, trials, probabilities, trees)
            own, fitted = self._step(tiled, counts, self.smaller.maxima.guess.of(tiled), _SUM_PRECISION)
            first = np.vstack([first, own.reshape(more, -1)])
            mean, variance = max(first.sum(axis=1).mean(), TIE), first.var(axis=0, ddof=1).sum() + TIE**2
            if (bound := scaled_tail(statistic, 2 * mean, 4 * variance)) < _SETTLED**3:
                return bound  # even if the drift doubled the sum
            # Each table's second step comes from the next replicate's fit, with its own first step's noise.
            # So most of that noise cancels in the fall.
            truth = fitted.guess.of(np.roll(np.arange(len(tiled)), -len(groups)))
            probabilities = np.roll(fitted.probabilities, -len(trials) // more, axis=0)
            counts = counts_from(uniforms, trials, probabilities, trees)
            again = self._step(tiled, counts, truth, _SUM_PRECISION).statistic
            second = np.vstack([second, again.reshape(more, -1)])
            fall, done = falls(first, second), len(first)
            shift, error = drift(fall.sum(axis=1)), (first + _DRIFT * fall).var(axis=0, ddof=1).sum() / done
            mean = max(mean + shift, TIE)
            p = scaled_tail(statistic, mean, variance + error + (shift / 3) ** 2)
            is_plain = statistic - mean < math.sqrt(variance) - 2 * math.sqrt(error)
            needed = max(done * error / (_SMALL_ERROR * variance), _ENOUGH_TABLES / len(groups))
            if done >= min(needed, _MOST) or is_plain or p < _SETTLED:
                return p
            more = max(min(math.ceil(min(needed, _MOST)) - done, done), 2)

    def p(self, statistic: np.ndarray, df: np.ndarray, rough: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each group: simulated for the `rough` ones, and else as in `others`."""
        p = others.copy()
        if len(rough):
            p[rough] = self._ranked(rough, statistic[rough], df[rough])
        return p

    def summed_p(self, statistic: float, df: np.ndarray) -> float:
        """`df` is each group's. What a shortened search misses would add up, so both sides go without it."""
        groups = np.arange(len(df))
        if len(df) == 1:
            return float(self._ranked(groups, np.array([statistic]), df)[0])
        return self._of_sum(groups, statistic - self._shortened[1])
