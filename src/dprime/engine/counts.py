"""Multinomial counts from uniform numbers, by inverting one binomial after another.

The same numbers and similar probabilities give similar counts, so two simulations can share their noise.
"""

import math
from collections.abc import Sequence

import numpy as np

from dprime.engine.distributions import MILLS_DENOMINATOR, MILLS_NUMERATOR
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled

_LARGE_MEAN = 300  # from here the expansion's cumulative probabilities are within 0.00001
_RECIPROCALS = 1 / np.arange(1, 2 * _LARGE_MEAN)  # as dividing is slow


@compiled
def _normal_quantile(u: float) -> float:
    """Newton's method on the log of the nearer tail."""
    target = math.log(max(min(u, 1 - u), 1e-17))
    x = math.sqrt(-2 * target)
    for _ in range(5):
        above, below = 0.0, 0.0
        for k in range(len(MILLS_NUMERATOR)):
            above = above * x + MILLS_NUMERATOR[-1 - k]
        for k in range(len(MILLS_DENOMINATOR)):
            below = below * x + MILLS_DENOMINATOR[-1 - k]
        mills = above / below
        x += (math.log(mills / math.sqrt(2 * math.pi)) - x * x / 2 - target) * mills
    return math.copysign(x, u - 0.5)


@compiled
def _binomial_quantile(n: float, p: float, u: float, reciprocals: np.ndarray) -> float:
    """For p up to a half."""
    if n * p > _LARGE_MEAN:  # Cornish and Fisher's expansion, with corrections for whole numbers
        w, pq = _normal_quantile(u), p * (1 - p)
        sd = math.sqrt(n * pq)
        second = (14 * pq - 2 - (1 + 2 * pq) * w * w) * w / (72 * sd)
        return int(n * p + sd * w + (2 + 2 * p + (1 - 2 * p) * w * w) / 6 + second)
    k, mass, odds = 0, math.exp(n * math.log1p(-p)), p / (1 - p)
    while u > mass and k < min(n, len(reciprocals)):
        u -= mass
        mass *= (n - k) * odds * reciprocals[k]
        k += 1
    return k


@compiled
def _draw(
    ends: np.ndarray, trials: np.ndarray, weights: np.ndarray, uniforms: np.ndarray, reciprocals: np.ndarray
) -> None:
    """Draw tables of counts.

    They take the place of the weights.
    """
    for cell in range(len(weights)):
        row, start = weights[cell], 0
        for tree in range(len(ends)):
            for k in range(ends[tree] - 2, start - 1, -1):
                row[k] += row[k + 1]
            left = trials[cell, tree]
            for k in range(start, ends[tree] - 1):
                going_on, u = row[k + 1] / row[k] if row[k] > 0 else 1.0, uniforms[cell, k]
                if going_on < 0.5:
                    row[k] = left - _binomial_quantile(left, going_on, 1 - u, reciprocals)
                else:
                    row[k] = _binomial_quantile(left, 1 - going_on, u, reciprocals)
                left -= row[k]
            row[ends[tree] - 1], start = left, ends[tree]


def counts_from(
    uniforms: np.ndarray, trials: np.ndarray, weights: np.ndarray, tree_of_category: Sequence[int]
) -> np.ndarray:
    """Shaped like `uniforms` and `weights`, (cells, categories); `trials` is (cells, trees).

    A tree's weights need not sum to one. Negative and undefined ones count as zero.
    """
    counts, ends = np.fmax(weights, 0.0, order="C"), np.bincount(tree_of_category).cumsum()
    trials, uniforms = np.ascontiguousarray(trials, float), np.ascontiguousarray(uniforms)
    bind_loop(_draw, ends, trials, counts, uniforms, _RECIPROCALS)()
    return counts
