"""Exact binomial tests and intervals, and what trials are worth when the same people repeat them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, ndtri, stdtrit


def at_least(right: np.ndarray, wrong: np.ndarray, rate: ArrayLike) -> np.ndarray:
    """The chance of so many right answers or more, at this rate. Counts need not be whole."""
    return np.where(right > 0, betainc(right, wrong + 1, rate), 1)


def exact_interval(right: np.ndarray, wrong: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's, for the rate of right answers."""
    tail = (1 - level) / 2
    lower = np.where(right > 0, betaincinv(right, wrong + 1, tail), 0)
    return lower, np.where(wrong > 0, betaincinv(right + 1, wrong, 1 - tail), 1)


@np.errstate(all="ignore")
def effective_counts(counts: np.ndarray, row: np.ndarray, level: float) -> np.ndarray:
    """From (participants, right and wrong), each in a `row`, to the independent counts that a row is worth.

    As in Korn and Graubard (1998), but never less than if each participant always gave one answer.
    """
    own = counts.sum(axis=1)
    right, trials, people = (np.bincount(row, part) for part in (counts[:, 0], own, own > 0))
    rate = right / trials
    spread = np.bincount(row, (counts[:, 0] - rate[row] * own) ** 2) * people / (people - 1)
    caution = (ndtri((1 + level) / 2) / stdtrit(people - 1, (1 + level) / 2)) ** 2
    worth = np.fmin(caution * trials * rate * (1 - rate) / spread, 1)
    worth = np.fmax(worth, trials / np.bincount(row, own.astype(float) ** 2))
    return np.stack([right, trials - right], axis=1) * worth[:, None]
