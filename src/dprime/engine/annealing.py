"""A normal approximation to a density, and paths of gradually changing densities between the two."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dprime.engine.planes import portions
from dprime.engine.threads import mapped, run_all, stop_flag

Target = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # positions to log densities and gradients
_ANGLES = (0.9, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05)
_ROWS_A_VALUE = 4


@dataclass(frozen=True, eq=False)
class StandardisedTarget:
    """A target in coordinates z in which its normal approximation is standard."""

    target: Target
    rows: int  # of data, which each evaluation goes through
    mean: np.ndarray
    scale: np.ndarray
    root: np.ndarray  # of the correlation of the leading coordinates

    def standardised(self, positions: np.ndarray) -> np.ndarray:
        z, head = (positions - self.mean) / self.scale, len(self.root)
        z[:, :head] = z[:, :head] @ np.linalg.inv(self.root).T
        return z

    def log_ratio(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the target to the approximation, and its gradient."""
        positions, head = z * self.scale, len(self.root)
        positions[:, :head] = z[:, :head] @ self.root.T * self.scale[:head]
        positions += self.mean
        log_density, slope = self.target(positions)
        slope *= self.scale
        slope[:, :head] = slope[:, :head] @ self.root
        slope += z
        volume = np.log(self.scale).sum() + np.log(np.diag(self.root)).sum()
        ratio = log_density + volume + (_squares(z) + z.shape[1] * math.log(2 * math.pi)) / 2
        impossible = ~np.isfinite(ratio + slope.sum(axis=1))
        ratio[impossible], slope[impossible] = -np.inf, 0
        return ratio, slope


def _batches(positions: np.ndarray, rows: int) -> Iterator[slice]:
    """Small enough for the cache, and short enough for Ctrl-C."""
    return portions(len(positions), max(positions.shape[1] * _ROWS_A_VALUE, rows))


def standardised_target(target: Target, rows: int, draws: np.ndarray, correlated: int) -> StandardisedTarget:
    """Matches the draws and their gradients. That is exact for a normal target, however few the draws are.

    Matching the draws alone would add an error in each of thousands of coordinates.
    """
    slopes = np.concatenate(mapped(lambda part: target(draws[part])[1], _batches(draws, rows)))
    scale = np.sqrt(draws.std(axis=0) / slopes.std(axis=0))
    head = min(correlated, len(draws) // 10)
    spread, steepness = (
        np.atleast_2d(np.cov(part, rowvar=False))
        for part in (draws[:, :head] / scale[:head], slopes[:, :head] * scale[:head])
    )
    # The geometric mean of the draws' covariance and the inverse of the gradients'.
    lower = np.linalg.cholesky(spread)
    values, vectors = np.linalg.eigh(lower.T @ steepness @ lower)
    covariance = (lower @ vectors / np.sqrt(values)) @ (lower @ vectors).T
    step = slopes.mean(axis=0) * scale
    step[:head] = covariance @ step[:head]
    return StandardisedTarget(
        target, rows, draws.mean(axis=0) + step * scale, scale, np.linalg.cholesky(covariance)
    )


class _Particles(NamedTuple):
    z: np.ndarray
    momentum: np.ndarray
    ratio: np.ndarray
    slope: np.ndarray


def _squares(x: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", x, x)


def _hamiltonian_step(
    both: StandardisedTarget, now: _Particles, power: float, angle: float, rng: np.random.Generator
) -> tuple[_Particles, float]:
    """One Hamiltonian step under normal × ratio^power, and the share accepted. The normal part is exact."""
    kept = math.exp(-angle / 2)
    start = kept * now.momentum + math.sqrt(1 - kept**2) * rng.standard_normal(now.z.shape)
    kick, cos, sin = power * angle / 2, math.cos(angle), math.sin(angle)
    pushed = start + kick * now.slope
    z = cos * now.z + sin * pushed
    ratio, slope = both.log_ratio(z)
    new = _Particles(z, cos * pushed - sin * now.z + kick * slope, ratio, slope)
    with np.errstate(invalid="ignore", over="ignore"):
        energy = _squares(now.z) + _squares(start) - _squares(z) - _squares(new.momentum)
        refused = ~(power * (ratio - now.ratio) + energy / 2 > -rng.exponential(size=len(z)))
    for after, before in zip(new, now._replace(momentum=start), strict=True):
        after[refused] = before[refused]
    new.momentum[refused] *= -1
    return new, 1 - float(refused.mean())


def _particles_at(both: StandardisedTarget, z: np.ndarray, rng: np.random.Generator) -> _Particles:
    return _Particles(z, rng.standard_normal(z.shape), *both.log_ratio(z))


def step_angle(both: StandardisedTarget, z: np.ndarray, rng: np.random.Generator) -> float:
    """The longest step that the target's draws z mostly accept."""
    start = _particles_at(both, z, rng)
    return next(
        (angle for angle in _ANGLES if _hamiltonian_step(both, start, 1, angle, rng)[1] > 0.8), _ANGLES[-1]
    )


def path_ratios(
    both: StandardisedTarget,
    z: np.ndarray,
    stages: int,
    angle: float,
    rng: np.random.Generator,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> tuple[np.ndarray, np.ndarray]:
    """The log ratio averaged along paths (Neal, 2001): down from the target's draws z, and as many up.

    Those start at draws of the approximation. With no stages, this is the log ratio at the draws.
    """
    rising, sums, stop = np.arange(1, stages + 1) / (stages + 1), np.zeros((2, len(z))), stop_flag()
    walks = [(up, part) for part in _batches(z, both.rows) for up in (0, 1)]
    done = np.zeros(len(walks), int)

    def walk(index: int, own: np.random.Generator) -> None:
        up, part = walks[index]
        if stop[0]:
            return
        particles = _particles_at(both, own.standard_normal(z[part].shape) if up else z[part], own)
        sums[up, part] = particles.ratio
        for power in rising if up else rising[::-1]:
            if stop[0]:
                return
            particles = _hamiltonian_step(both, particles, power, angle, own)[0]
            sums[up, part] += particles.ratio
            done[index] += 1

    tasks = [partial(walk, *job) for job in enumerate(rng.spawn(len(walks)))]
    run_all(tasks, stop, lambda: progress(int(done.sum()), stages * len(walks)))
    return sums[0] / (stages + 1), sums[1] / (stages + 1)
