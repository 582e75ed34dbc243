"""Bridge sampling over the population's values alone, with each participant's effects integrated out.

Annealing all effects at once needs ever longer paths as participants are added. Given the population they are
independent, so each is integrated by a few dozen points of its own. Those points are part of what is bridged:
a posterior draw has its own effects among them, and a draw of the approximation has not. So their noise
widens the stated error, and adds no bias.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.bridge import Integral, bridged
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import symbol
from dprime.engine.threads import mapped
from dprime.inference.bayes.run import run_chains
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.integration import Integrator, Quadratic, quadratic
from dprime.inference.posterior.prior_draws import correlation_matrices
from dprime.inference.posterior.subsets import Subsets, subsets

_FEWEST_EFFECTS = 400  # in all; with fewer, a bridge over everything is quick and more precise
_MOST_OWN_EFFECTS, _MOST_POPULATION = 20, 60  # beyond these, the approximations fit too badly
_EFFECTS_A_POINT, _FEWEST_POINTS = 45, 32
_NEARLY_NORMAL = 15  # a divergence that a direct bridge over everything spans, sooner and more precisely
_PILOT_DRAWS, _PILOT_UNITS = 100, 64
_SPACING = 3  # between the draws that are bridged, at least
_FEWEST_SHAPING = 400
_UNITS_A_STEP = 64  # of the progress bar


def _participants(draw_set: DrawSet) -> Subsets | None:
    """If they are many, and all effects are their own."""
    problem = draw_set.problem
    hierarchy, column = problem.hierarchy, problem.data.participant
    effects = hierarchy.size - hierarchy.population_size
    if effects < _FEWEST_EFFECTS or hierarchy.population_size > _MOST_POPULATION:
        return None
    if column is None or column not in problem.specification.columns:
        return None
    units = subsets(problem, [column])
    if len(units.nested) < len(hierarchy.factors) or effects > _MOST_OWN_EFFECTS * len(units.labels):
        return None
    return replace(units, counts=hierarchy.counts[units.cell])  # which a dispersion may have divided


def _departure_from_normal(
    draw_set: DrawSet, units: Subsets, near: Quadratic, rng: np.random.Generator
) -> float:
    """The symmetrised divergence of all effects from their normal approximation, from some participants."""
    few, count = draw_set.thinned(_PILOT_DRAWS), len(units.labels)
    both = replace(few, values=np.vstack([few.values, few.values]))
    integrator = Integrator(both, units, near, np.arange(len(both)) < len(few), points=1, freedom=10_000)
    sample = rng.choice(count, min(count, _PILOT_UNITS), replace=False).tolist()
    seen, unseen = np.split(np.array([integrator.log_likelihood(unit, rng) for unit in sample]), 2, axis=1)
    return float((seen - unseen).mean() * count)


def _log_lkj_volume(size: int, eta: float) -> float:
    """Of det^(η − 1) over all correlation matrices. Each partial correlation is a beta on (−1, 1)."""
    shapes = [eta + (size - 2 - j) / 2 for i in range(size) for j in range(i)]
    return sum(math.lgamma(shape) + math.lgamma(0.5) - math.lgamma(shape + 0.5) for shape in shapes)


def _log_prior(hierarchy: Hierarchy, values: np.ndarray) -> np.ndarray:
    """Of the population's standardised values; −∞ for what is no correlation matrix."""
    parts, x = hierarchy.split(values), symbol("x")
    priors = [*hierarchy.priors, *(prior for factor in hierarchy.factors for prior in factor.sd_priors)]
    columns = zip(priors, np.hstack([parts.coefficients, *parts.sds]).T, strict=True)
    total = np.sum([evaluate([prior.log_density(x)], {x: column})[:, 0] for prior, column in columns], axis=0)
    for factor, correlations in zip(hierarchy.factors, parts.correlations, strict=True):
        matrices = correlation_matrices(factor, correlations)
        for block, eta in zip(factor.blocks, factor.lkj, strict=True):
            roots = np.linalg.eigvalsh(matrices.take(block, axis=1).take(block, axis=2))
            density = (eta - 1) * np.log(np.abs(roots)).sum(axis=1) - _log_lkj_volume(len(block), eta)
            total += np.where(roots[:, 0] > 0, density, -np.inf)
    return total


def _with_approximation(
    shaping: DrawSet, kept: DrawSet, rng: np.random.Generator
) -> tuple[DrawSet, np.ndarray]:
    """The kept draws, then as many of a normal approximation; and their log prior / approximation."""
    problem, count = kept.problem, len(kept)
    hierarchy, size = problem.hierarchy, problem.hierarchy.population_size
    values = np.vstack([kept.values, kept.values, shaping.values])
    problem.rescale(values, to_raw=False)
    sds = np.concatenate(hierarchy.split(np.arange(hierarchy.size)).sds)
    free = values[:, :size].copy()
    free[:, sds] **= 0.5  # nearly normal, even for an SD near zero
    mean, root = free[2 * count :].mean(axis=0), np.linalg.cholesky(np.cov(free[2 * count :].T))
    free[count : 2 * count] = mean + rng.standard_normal((count, size)) @ root.T
    free, values = free[: 2 * count], values[: 2 * count]
    values[:, :size] = free
    values[:, sds] **= 2
    squares = np.square(np.linalg.solve(root, (free - mean).T)).sum(axis=0)
    ratios = _log_prior(hierarchy, values) + np.log(2 * np.abs(free[:, sds])).sum(axis=1)
    ratios += (squares + size * math.log(2 * math.pi)) / 2 + np.log(np.diag(root)).sum()
    impossible = (free[:, sds] <= 0).any(axis=1) | ~np.isfinite(ratios)
    ratios[impossible], values[impossible] = -np.inf, values[0]
    problem.rescale(values, to_raw=True)
    return replace(kept, values=values), ratios


def over_population(
    draw_set: DrawSet, pairs: int, rng: np.random.Generator, progress: Callable[[int, int], None]
) -> Integral | None:
    """From `pairs` draws of the posterior and as many of its approximation; None if the model does not suit.

    One half of the posterior's draws shapes the approximations, as using a draw twice would bias the result.
    """
    if (units := _participants(draw_set)) is None:
        return None
    near = quadratic(draw_set)
    if _departure_from_normal(draw_set, units, near, rng) < _NEARLY_NORMAL:
        return None
    problem, half = draw_set.problem, max(_SPACING * pairs, _FEWEST_SHAPING)
    if len(draw_set) < 2 * half:
        values = run_chains(problem, int(rng.integers(2**32)), 4, math.ceil(half / 2)).values
        draw_set = replace(draw_set, values=values.reshape(-1, values.shape[-1]))
    shaping, rest = (replace(draw_set, values=part) for part in np.array_split(draw_set.values, 2))
    shaping = shaping.thinned(2 * _FEWEST_SHAPING)
    both, ratios = _with_approximation(shaping, rest.thinned(pairs), rng)
    points = max(problem.hierarchy.size // _EFFECTS_A_POINT, _FEWEST_POINTS)
    integrator = Integrator(
        both, units, near, np.arange(2 * pairs) < pairs, points, freedom=1, shaping=shaping
    )
    streams = list(enumerate(rng.spawn(len(units.labels))))
    for start in range(0, len(streams), _UNITS_A_STEP):
        progress(start, len(streams))
        some = streams[start : start + _UNITS_A_STEP]
        ratios += np.sum(mapped(lambda unit: integrator.log_likelihood(*unit), some), axis=0)
    return bridged(ratios[None, :pairs], ratios[pairs:])
