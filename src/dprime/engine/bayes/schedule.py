"""In what precision to sample, which draws to keep, and when to stop."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dprime.engine.bayes.chains import Chains, Draws, Progress
from dprime.engine.bayes.density import Density
from dprime.engine.bayes.diagnostics import bulk_ess_and_rhat, rough_ess, tail_ess
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bayes.splitting import split_wide_factors
from dprime.engine.bayes.warmup import TooCoarse, warm_up
from dprime.engine.elementary import DOUBLE, SINGLE
from dprime.engine.kernels import LANES

WANTED_BULK_ESS = 1000
WANTED_TAIL_ESS = 400
HIGHEST_RHAT = 1.01
TOLERATED_DIVERGENCES = 1 / 2500  # of the draws

# Without a fixed number of draws, sampling ends at the first of these caps.
MOST_DRAWS = 10_000  # a chain
MOST_GRADIENTS = 3_000_000
MOST_VALUES = 100_000_000

_FIRST_DRAWS = 1600  # over all chains
_WORTH_KEEPING = 0.25  # effective draws for each that is kept, up to which they are thinned
_MOST_THINNING = 16
_BATCH_VALUES = 20_000_000  # drawn at a time, which bounds both the memory and the wait after Ctrl-C


def _population(draws: Draws, population: int) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(draws.values[..., :population], 2, 0))


def _shortfall(x: np.ndarray, ess: float) -> float:
    """About how many times its present length the run needs; 0 once it has converged."""
    if (ratio := WANTED_BULK_ESS / ess) < 1.1:
        bulk, rhat = bulk_ess_and_rhat(x)
        # The largest R-hat is too unsteady to plan far by.
        ratio = np.max([WANTED_BULK_ESS / bulk.min(), np.minimum((rhat.max() - 1) / (HIGHEST_RHAT - 1), 1.3)])
        if ratio < 1 and (ratio := WANTED_TAIL_ESS / tail_ess(x).min()) < 1:
            return 0.0
    return float(np.clip(1.1 * np.nan_to_num(ratio, nan=4), 1.2, 4))


def _longest(draws: Draws) -> float:
    count, length, size = draws.values.shape
    affordable = MOST_GRADIENTS / draws.statistic("n_steps").sum() * length
    return min(MOST_DRAWS, affordable, MOST_VALUES / (count * size))


def diverges(diverging: np.ndarray) -> bool:
    return bool(diverging.mean() > TOLERATED_DIVERGENCES)


class _Sampling:
    """The draws so far. Where they mix slowly only some are kept, since the rest would add little."""

    def __init__(self, chains: Chains, population: int, length: int | None, positions: bool) -> None:
        self.chains, self.population, self.length, self.positions = chains, population, length, positions
        most = max(MOST_VALUES // (chains.count * len(chains.scale)), 1)
        first = min(max(_FIRST_DRAWS // chains.count, 100), most)
        self.room, self.thinning = chains.room(length or first), 1
        self.draws = chains.sample(self.room[:, :first], 0, self.room.shape[1], positions)

    def extend_to(self, wanted: int) -> None:
        every, chains = self.thinning, self.chains
        if wanted != self.room.shape[1]:
            self.room = chains.room(wanted)
        self.room[:, : len(self.draws)] = self.draws.values
        batch = math.ceil(_BATCH_VALUES / (chains.count * len(chains.scale) * every))
        while (done := len(self.draws)) < wanted and not self.draws.interrupted:
            part = self.room[:, done : done + batch]
            values = part if every == 1 else chains.room(part.shape[1] * every)
            later = chains.sample(values, done * every, wanted * every, self.positions).thinned(every)
            part[:, : len(later)] = later.values
            statistics = np.hstack([self.draws.statistics, later.statistics])
            self.draws = Draws(
                self.room[:, : done + len(later)], statistics, self.draws.warmup, later.interrupted
            )

    def next_length(self) -> int:
        """Thins the draws if that is due. Their own length means that there are enough."""
        length = self.length
        if length == len(self.draws) or not (length or len(self.draws) < 0.95 * _longest(self.draws)):
            return len(self.draws)
        x = _population(self.draws, self.population)
        ess = np.nan_to_num(rough_ess(x).min(), nan=1.0) if len(self.draws) > 5 else 1.0
        if not (growth := 1.0 if length else _shortfall(x, ess)):
            return len(self.draws)
        every = int(
            min(_WORTH_KEEPING * x[0].size / ess, _MOST_THINNING / self.thinning, len(self.draws) / 50)
        )
        if every > 1:
            self.draws, self.thinning = self.draws.thinned(every), self.thinning * every
        return length or math.floor(min(growth * len(self.draws), _longest(self.draws)))

    def finish(self) -> Draws:
        try:
            while not self.draws.interrupted:
                if self.chains.density.precision is SINGLE and diverges(self.draws.statistic("diverging")):
                    raise TooCoarse  # a probability may have been too small for it
                if (wanted := self.next_length()) <= len(self.draws):
                    break
                self.extend_to(wanted)
        except KeyboardInterrupt:
            return replace(self.draws, interrupted=True)
        if not len(self.draws):
            raise KeyboardInterrupt
        return self.draws


def _run(
    hierarchy: Hierarchy, count: int, length: int | None, seed: int, progress: Progress, positions: bool
) -> tuple[Density, Draws]:
    hierarchy, order = split_wide_factors(hierarchy)
    chains = Chains(count, seed, progress)
    for precision in (SINGLE, DOUBLE)[len(hierarchy.counts) <= LANES :]:
        with suppress(TooCoarse):
            warm_up(hierarchy, chains, precision)
            draws = _Sampling(chains, hierarchy.population_size, length, positions).finish()
            break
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
