"""The integral of a density, by bridge sampling (Meng & Wong, 1996).

In thousands of dimensions, no normal approximation overlaps the density. The bridge is then built between
annealed paths from the one to the other, in both directions, where the same identity holds (Crooks, 2000).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dprime.engine.annealing import (
    StandardisedTarget,
    Target,
    path_ratios,
    standardised_target,
    step_angle,
)
from dprime.engine.bayes.diagnostics import bulk_ess_and_rhat
from dprime.engine.pareto import log_mean_exp

MAX_STAGES = 2000
_GOOD_ERROR = 0.1
_WANTED_GAP = 2.5  # between the two directions' log ratios; below it, more paths serve as well as longer ones
_PILOT_PATHS = 16
_DRAWS_A_PATH = 10
_LONG_PATH = 100  # stages


@dataclass(frozen=True)
class Integral:
    log_value: float
    error: float  # the standard error of `log_value`
    overlap: float  # about how many draws lie where both densities do; the error needs a few dozen
    stages: int  # densities between the approximation and the target


def bridged(of_target: np.ndarray, of_approximation: np.ndarray, stages: int = 0) -> Integral:
    """From as many log ratios at the target's draws, (chains, draws), as at the approximation's."""
    first, second = of_target.ravel(), of_approximation
    finite = np.concatenate([first, second[np.isfinite(second)]])
    low, high = finite.min() - 40, finite.max() + 40
    for _ in range(100):
        value = (low + high) / 2
        terms = -np.logaddexp(0, np.stack([first - value, value - second]))
        means = log_mean_exp(terms)
        low, high = (value, high) if means[0] < means[1] else (low, value)
    effective = np.fmin(bulk_ess_and_rhat(of_target[None])[0][0], len(first))
    with np.errstate(invalid="ignore"):
        spreads = np.exp(terms - means[:, None]).var(axis=1)
    error = math.sqrt(spreads[0] / effective + spreads[1] / len(second))  # Frühwirth-Schnatter (2004)
    return Integral(float(value), error, float(2 * effective * np.exp(means[1])), stages)


def _spaced(z: np.ndarray, count: int) -> np.ndarray:
    return z[np.arange(count) * len(z) // count]


def _stages_needed(both: StandardisedTarget, z: np.ndarray, angle: float, rng: np.random.Generator) -> int:
    stages = math.ceil(4 / angle)
    while stages < MAX_STAGES:
        down, up = path_ratios(both, z, stages, angle, rng)
        excess = min((np.median(down) - np.median(up)) / _WANTED_GAP, MAX_STAGES)
        stages = math.ceil(stages * max(excess, 1))
        if excess < 3:
            break
    return min(stages, MAX_STAGES)


def integrate(
    target: Target,
    draws: np.ndarray,
    correlated: int,
    rng: np.random.Generator,
    progress: Callable[[int, int], None] = lambda *_: None,
    rows: int = 0,
) -> Integral:
    """`draws` (chains, draws, size) follow the target, whose first `correlated` coordinates may correlate.

    A third of each chain shapes the approximation, since using a draw twice would bias the result.
    The target is called from several threads, and goes through so many `rows` of data for each position.
    """
    chains, length, size = draws.shape
    early = draws[:, : length // 3].reshape(-1, size)
    both = standardised_target(target, rows, early, correlated)
    z = both.standardised(draws[:, length // 3 :].reshape(-1, size))
    down, up = path_ratios(both, z, 0, 0.0, rng)
    direct = bridged(down.reshape(chains, -1), up)
    if direct.error <= _GOOD_ERROR:
        return direct
    angle = step_angle(both, both.standardised(_spaced(early, 4 * _PILOT_PATHS)), rng)
    stages = _stages_needed(both, _spaced(z, _PILOT_PATHS), angle, rng)
    draws_a_path = _DRAWS_A_PATH * np.clip(stages / _LONG_PATH, 1, 3)  # long paths trade some error for time
    paths = max(int(len(z) / draws_a_path / chains), _PILOT_PATHS)
    down, up = path_ratios(both, _spaced(z, paths * chains), stages, angle, rng, progress)
    return bridged(down.reshape(chains, -1), up, stages)
