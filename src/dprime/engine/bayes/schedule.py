"""When to stop sampling, and when to begin again with a shorter step."""

import math
from dataclasses import replace

import numpy as np

from dprime.engine.bayes.chains import Chains, Draws, Progress
from dprime.engine.bayes.density import Density
from dprime.engine.bayes.diagnostics import bulk_ess_and_rhat, rough_ess, tail_ess
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bayes.nuts import MAX_DEPTH
from dprime.engine.bayes.splitting import split_wide_factors
from dprime.engine.bayes.warmup import warm_up

WANTED_BULK_ESS = 1000
WANTED_TAIL_ESS = 400
HIGHEST_RHAT = 1.01
TOLERATED_DIVERGENCES = 1 / 2500  # of the draws

# Without a fixed number of draws, sampling ends at the first of these caps.
MOST_DRAWS = 10_000  # a chain
MOST_GRADIENTS = 3_000_000
MOST_VALUES = 100_000_000

_FIRST_DRAWS = 1600  # over all chains
_RETRIES = 3


def _shortfall(draws: Draws, population: int) -> float:
    """About how many times its present length the run needs; 0 once it has converged."""
    x = np.ascontiguousarray(np.moveaxis(draws.values[..., :population], 2, 0))
    ratio = WANTED_BULK_ESS / rough_ess(x).min() if len(draws) > 5 else np.inf
    if ratio < 1.1:
        bulk, rhat = bulk_ess_and_rhat(x)
        ratio = np.max([WANTED_BULK_ESS / bulk.min(), (rhat.max() - 1) / (HIGHEST_RHAT - 1)])
        if ratio < 1 and (ratio := WANTED_TAIL_ESS / tail_ess(x).min()) < 1:
            return 0.0
    return float(np.clip(1.25 * np.nan_to_num(ratio, nan=4), 1.3, 4))


def _wanted_length(draws: Draws, population: int) -> int:
    count, length, size = draws.values.shape
    affordable = MOST_GRADIENTS / draws.statistic("n_steps").sum() * length
    cap = min(MOST_DRAWS, affordable, MOST_VALUES / (count * size))
    return math.floor(min(_shortfall(draws, population) * length, cap)) if length < 0.95 * cap else length


def diverges(diverging: np.ndarray) -> bool:
    return bool(diverging.mean() > TOLERATED_DIVERGENCES)


def _attempt(
    chains: Chains, first: int, length: int | None, population: int, positions: bool, may_give_up: bool
) -> Draws | None:
    draws = chains.sample(min(first, length or first), positions=positions)
    while not draws.interrupted:
        if may_give_up and diverges(draws.statistic("diverging")):
            return None
        try:
            wanted = length or _wanted_length(draws, population)
            if wanted <= len(draws):
                break
            draws = draws.followed_by(chains.sample(wanted - len(draws), len(draws), positions))
        except KeyboardInterrupt:
            return replace(draws, interrupted=True)
    if not len(draws):
        raise KeyboardInterrupt
    return draws


def _run(
    hierarchy: Hierarchy, count: int, length: int | None, seed: int, progress: Progress, positions: bool
) -> tuple[Density, Draws]:
    hierarchy, order = split_wide_factors(hierarchy)
    chains, retries = warm_up(hierarchy, count, seed, progress), _RETRIES
    first = min(max(_FIRST_DRAWS // count, 100), max(MOST_VALUES // (count * hierarchy.size), 1))
    while (
        draws := _attempt(chains, first, length, hierarchy.population_size, positions, retries > 0)
    ) is None:
        chains.step_size, chains.depth, retries = chains.step_size / 2, MAX_DEPTH, retries - 1
    if not positions and (np.diff(order) < 0).any():
        draws = replace(draws, values=draws.values.take(order, axis=2))
    return chains.density, draws


def draw(hierarchy: Hierarchy, chains: int, draws: int | None, seed: int, progress: Progress) -> Draws:
    """Without a number of `draws`, until the population's values have converged."""
    return _run(hierarchy, chains, draws, seed, progress, positions=False)[1]


def whitened_draws(
    hierarchy: Hierarchy, chains: int, draws: int, seed: int, progress: Progress = lambda *_: None
) -> tuple[Density, np.ndarray]:
    """Posterior draws (chains, draws, size) in the coordinates of the density that is returned with them."""
    density, result = _run(hierarchy, chains, draws, seed, progress, positions=True)
    if result.interrupted:
        raise KeyboardInterrupt
    return density, result.values
