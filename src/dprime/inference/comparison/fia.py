"""The penalty of the Fisher information approximation (FIA) to minimum description length.

It is k/2·log(N/2π) + log ∫ √det I(θ) dθ, with I the information of one trial (Rissanen, 1996). The integral
is the volume of the model's predictions, so it does not depend on how they are parametrised.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, logsumexp

from dprime.inference.ml.geometry import information, root_information
from dprime.inference.ml.problem import Problem

DRAWS = 40_000
MAX_PARAMETERS = 40
MAX_WORK = 200_000  # designs × categories × parameters
_LEARNING = (2000, 2000, 4000, 4000)  # draws in the rounds that shape the proposal
_LEAST_EFFECTIVE = 100  # draws; with fewer, not even the Monte Carlo error can be trusted
_TAILS = 5  # degrees of freedom of the proposal
_CHUNK = 2_000_000  # numbers in memory at a time


@dataclass(frozen=True, eq=False)
class Complexity:
    """One entry for each group; NaN where the penalty is undefined."""

    penalty: np.ndarray
    error: np.ndarray  # Monte Carlo standard error
    source: np.ndarray  # groups with the same number share their draws, and so their error
    reasons: tuple[str, ...] = ()  # why some are undefined

    @property
    def summed_error(self) -> float:
        return float(np.linalg.norm(np.bincount(self.source, self.error)))


@dataclass(frozen=True, eq=False)
class _Space:
    """The coefficients of one design, as functions of unbounded ones."""

    problem: Problem
    cells: np.ndarray
    used: np.ndarray

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.problem.search.lower[0, self.used], self.problem.search.upper[0, self.used]

    def start(self) -> np.ndarray:
        (lower, upper), x = self.bounds, self.problem.search.starts[0, self.used]
        one_sided = np.log(np.minimum(x - lower, upper - x))
        z = np.where(np.isfinite(upper - lower), logit((x - lower) / (upper - lower)), one_sided)
        return np.clip(np.where(np.isinf(lower) & np.isinf(upper), x, z), -10, 10)

    def log_densities(self, z: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """(tables, points): log √det I, with the Jacobian of the change to z."""
        lower, upper = self.bounds
        kinds = [np.isfinite(upper - lower), np.isfinite(lower), np.isfinite(upper)]
        x = np.tile(self.problem.search.starts[0], (len(z), 1))
        x[:, self.used] = np.select(
            kinds, [lower + (upper - lower) * expit(z), lower + np.exp(z), upper - np.exp(z)], z
        )
        stretch = np.select(kinds, [np.log(upper - lower) + log_expit(z) + log_expit(-z), z, z], 0).sum(
            axis=1
        )
        found = []
        for part in np.array_split(x, 1 + x.size * trials[0].size // _CHUNK):
            roots = root_information(self.problem, self.cells, part)[..., self.used]
            found.append([_log_root_determinant(information(roots, table)) for table in trials])
        return np.hstack(found) + stretch


def _log_root_determinant(matrices: np.ndarray) -> np.ndarray:
    """−∞ where the matrix is singular to within rounding, whose noise would pass for volume far out."""
    sign, size = np.linalg.slogdet(matrices)
    independence = size - np.log(np.diagonal(matrices, axis1=1, axis2=2)).sum(axis=1)
    return np.where((sign > 0) & (independence > -25 - 1.5 * matrices.shape[1]), size / 2, -np.inf)


def _draw(
    centre: np.ndarray, covariance: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """From a multivariate t distribution, with the log densities."""
    k, factor = len(centre), np.linalg.cholesky(covariance)
    standard = rng.normal(size=(count, k)) / np.sqrt(rng.chisquare(_TAILS, (count, 1)) / _TAILS)
    constant = math.lgamma((_TAILS + k) / 2) - math.lgamma(_TAILS / 2) - k / 2 * math.log(_TAILS * math.pi)
    falling = (_TAILS + k) / 2 * np.log1p(np.square(standard).sum(axis=1) / _TAILS)
    return centre + standard @ factor.T, constant - np.log(np.diag(factor)).sum() - falling


def _log_volumes(
    space: _Space, trials: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Adaptive importance sampling, for each table of trials. Returns estimates and standard errors."""
    centre = space.start()
    covariance = np.eye(len(centre))
    for count in _LEARNING:
        z, proposed = _draw(centre, covariance, count, rng)
        logs = space.log_densities(z, trials.mean(axis=0, keepdims=True))[0] - proposed
        # Cutting the largest weights keeps one lucky draw from collapsing the proposal.
        ceiling = np.sort(logs)[-max(20, 2 * len(centre))]
        if np.isfinite(ceiling):
            weights = np.exp(np.minimum(logs - ceiling, 0))
            centre = np.average(z, axis=0, weights=weights)
            covariance = 0.8 * np.atleast_2d(np.cov(z.T, aweights=weights)) + 0.2 * covariance
    z, proposed = _draw(centre, covariance, DRAWS, rng)
    logs = space.log_densities(z, trials) - proposed
    total = logsumexp(logs, axis=1)
    concentration = np.exp(2 * (logs - total[:, None])).sum(axis=1)
    usable = np.where(concentration < 1 / _LEAST_EFFECTIVE, 1, np.nan)
    return usable * (total - math.log(DRAWS)), usable * np.sqrt(concentration - 1 / DRAWS)


def _alike(problem: Problem) -> Iterator[np.ndarray]:
    """Sets of groups whose cells have the same design."""
    sets: dict[bytes, list[int]] = {}
    edges, objective = problem.search.first_cell, problem.objective
    for group in range(len(edges) - 1):
        cells = slice(edges[group], edges[group + 1])
        key = objective.coefficient[cells].tobytes() + objective.weight[cells].tobytes()
        sets.setdefault(key or str(edges[group + 1] - edges[group]).encode(), []).append(group)
    return map(np.array, sets.values())


def complexity(problem: Problem, n_parameters: np.ndarray, seed: int) -> Complexity:
    """`n_parameters` is how many each group's design identifies."""
    in_use, groups = problem.in_use, len(n_parameters)
    penalty, error = np.full((2, groups), np.nan)
    source, rng = np.zeros(groups, np.int64), np.random.default_rng(seed)
    identified = n_parameters == in_use.sum(axis=1)
    totals = problem.per_group(problem.table.counts.sum(axis=1))

    designs = []
    for alike in _alike(problem):
        if len(members := alike[identified[alike]]):
            trials = problem.objective.cells.trials[problem.cells_of(members)].reshape(len(members), -1)
            shares, which = np.unique(trials / totals[members, None], axis=0, return_inverse=True)
            designs.append((members, shares, which.ravel()))
    work = sum((shares.size + 4 * shares.shape[1]) * in_use.shape[1] for _, shares, _ in designs)
    if n_parameters.max() > MAX_PARAMETERS or work > MAX_WORK:
        reason = (
            f"it has more than {MAX_PARAMETERS} parameters, or too many different cells to integrate over"
        )
        return Complexity(penalty, error, source, (reason,))

    for index, (members, shares, which) in enumerate(designs):
        space = _Space(problem, problem.cells_of(members[:1]), np.flatnonzero(in_use[members[0]]))
        with np.errstate(all="ignore"):
            volume, spread = (
                _log_volumes(space, shares, rng) if len(space.used) else np.zeros((2, len(shares)))
            )
        penalty[members] = len(space.used) / 2 * np.log(totals[members] / (2 * math.pi)) + volume[which]
        error[members], source[members] = spread[which], index
    reasons = {
        "the design does not identify it, so its Fisher information is singular": not identified.all(),
        "the integral of its Fisher information did not settle": np.isnan(penalty[identified]).any(),
    }
    return Complexity(penalty, error, source, tuple(reason for reason, holds in reasons.items() if holds))
