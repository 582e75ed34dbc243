"""G², or a likelihood ratio, in data simulated from a fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dprime.engine.search import NO_GUESS, Guess
from dprime.inference.ml import calibration
from dprime.inference.ml.status import STATUSES
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.hypotheses import ratio
from dprime.planning.refitting import Analysis, Refits
from dprime.planning.results.tallies import tallies_by_row

_TWICE_SIMULATED = 100  # replicates; the error of their mean is then slight beside a statistic's variance


class SimulatedStatistics(NamedTuple):
    """One row for each table."""

    statistic: np.ndarray
    tallies: np.ndarray
    refits: Refits  # of the model under test


@dataclass(frozen=True, eq=False)
class Statistic:
    """The G² of a model, or with a `larger` one the likelihood ratio between them."""

    model: Analysis
    larger: Analysis | None = None

    def of(self, groups: np.ndarray, counts: np.ndarray, guess: Guess = NO_GUESS) -> SimulatedStatistics:
        own = self.model.refit(groups, counts, guess=guess)
        if self.larger is None:
            return SimulatedStatistics(own.g2, tallies_by_row(own.status[:, None]), own)
        other = self.larger.refit(groups, counts)
        return SimulatedStatistics(
            ratio(own, other), tallies_by_row(np.column_stack([own.status, other.status])), own
        )

    def simulated(
        self,
        replicates: Replicates,
        purpose: Purpose,
        weights: np.ndarray,
        like: np.ndarray,
        groups: np.ndarray,
        truth: Guess,
    ) -> SimulatedStatistics:
        """In the tables of `Analysis.redraw`, whose weights come from the model's fits `truth`."""
        return self.of(groups, self.model.redraw(replicates, purpose, weights, like, groups), truth)

    def drift(
        self,
        replicates: Replicates,
        purpose: Purpose,
        first: SimulatedStatistics,
        like: np.ndarray,
        groups: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `calibration.falls` of the first replicates, and their tallies. Both are 0 in later ones.

        Pairs of replicates swap their first steps' numbers, so most of the noise cancels in the mean fall.
        """
        early = replicates.number < _TWICE_SIMULATED
        rows = early.repeat(len(groups) // len(replicates))
        fall, tallies = np.zeros(len(groups)), np.zeros((len(groups), len(STATUSES)), first.tallies.dtype)
        if early.any():
            cells = rows.repeat(np.diff(self.model.problem.search.first_cell)[groups])
            some = Replicates(replicates.seed, replicates.series[early], replicates.number[early] ^ 1)
            weights, truth = first.refits.probabilities[cells], first.refits.guess.of(rows)
            second = self.simulated(some, purpose, weights, like[cells], groups[rows], truth)
            fall[rows] = calibration.falls(first.statistic[rows], second.statistic)
            tallies[rows] = second.tallies
        return fall, tallies


def mean_drift(falls: np.ndarray) -> float:
    """From one series of `Statistic.drift`."""
    return calibration.drift(falls[:_TWICE_SIMULATED])
