"""Draws from the priors, and group-level effects given their covariance."""

import numpy as np

from dprime.engine.bayes.hierarchy import GroupingFactor
from dprime.inference.bayes.problem import BayesProblem


def correlation_matrices(factor: GroupingFactor, correlations: np.ndarray) -> np.ndarray:
    """(draws, effects, effects) from (draws, pairs)."""
    matrices = np.tile(np.eye(len(factor.parameters)), (len(correlations), 1, 1))
    for (a, b), values in zip(factor.pairs, correlations.T, strict=True):
        matrices[:, a, b] = matrices[:, b, a] = values
    return matrices


def draw_effects(
    factor: GroupingFactor, sds: np.ndarray, correlations: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(draws, effects, levels) for levels that have not been seen."""
    values, vectors = np.linalg.eigh(correlation_matrices(factor, correlations))  # they may be singular
    roots = sds[:, :, None] * vectors * np.sqrt(np.maximum(values, 0))[:, None]
    return roots @ rng.standard_normal((*sds.shape, factor.levels))


def _lkj(size: int, eta: float, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The pairs' correlations, from partial correlations that are independent betas."""
    root = np.zeros((draws, size, size))
    for i in range(size):
        remaining = np.ones(draws)
        for j in range(i):
            shape = eta + (size - 2 - j) / 2
            partial = 2 * rng.beta(shape, shape, draws) - 1
            root[:, i, j] = remaining * partial
            remaining = remaining * np.sqrt(1 - partial**2)
        root[:, i, i] = remaining
    return (root @ root.swapaxes(1, 2))[:, *np.triu_indices(size, 1)]


def draw_from_prior(problem: BayesProblem, draws: int, rng: np.random.Generator) -> np.ndarray:
    """(draws, size), laid out and scaled like a posterior's."""
    values = np.empty((draws, problem.hierarchy.size))
    parts = problem.hierarchy.split(values)
    priors = [prior for fixed in problem.priors.fixed for prior in fixed.priors]
    parts.coefficients[...] = np.column_stack([prior.draw(rng, draws) for prior in priors])
    for f, (factor, own) in enumerate(zip(problem.hierarchy.factors, problem.priors.groupings, strict=True)):
        parts.sds[f][...] = np.column_stack([prior.draw(rng, draws) for prior in own.sds])
        blocks = zip(factor.blocks, own.lkj, strict=True)
        parts.correlations[f][...] = np.hstack([_lkj(len(block), eta, draws, rng) for block, eta in blocks])
        parts.effects[f][...] = draw_effects(factor, parts.sds[f], parts.correlations[f], rng)
    problem.rescale(values, to_raw=True)
    return values
