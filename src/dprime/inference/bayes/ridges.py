"""Directions in which neither the design nor the user's priors hold a posterior.

Along such a ridge every prediction stays the same, so what moves along it shows only our default priors.
"""

import numpy as np

from dprime.engine.bayes.information import coupling, likelihood_of
from dprime.formulas.ranges import link_unit_of
from dprime.inference.bayes.problem import BayesProblem

_FLAT = 1e-11  # an eigenvalue of the information, scaled to a unit diagonal
_STEP = 1e-4
_LEAST_SLOPE = 1e-4
_JITTER = 0.2


def ridge_of(problem: BayesProblem, *, with_priors: bool = True) -> np.ndarray | None:
    """Two draws a small step apart along all ridges at once; None if there is no ridge.

    They lie at an unremarkable point, as in `fit`, so the answer is the design's and not the counts'.
    """
    rng = np.random.default_rng(0)
    point = _generic_point(problem, rng)
    likelihood, units = likelihood_of(problem.sampled), _units(problem)
    population, own = likelihood.blocks[-1], slice(len(units))
    by_cell = likelihood.derivatives([problem.state(point)]).information
    information = coupling(population, population, by_cell)[0, own, own] * units * units[:, None]
    is_set = np.array([a.is_users and with_priors for a in problem.priors.assignments if a.kind != "cor"])
    loose = np.flatnonzero(~is_set[: len(information)])
    if not (len(loose) and information.any()):
        return None
    scale = np.sqrt(np.maximum(np.diag(information), 1e-12 * information.max()))
    sizes, vectors = np.linalg.eigh((information / scale / scale[:, None])[np.ix_(loose, loose)])
    if not (flat := sizes < _FLAT).any():
        return None
    basis = np.linalg.qr(vectors[:, flat] / scale[loose, None])[0]
    step = np.zeros_like(point)
    step[loose] = _STEP * basis @ rng.uniform(1, 2, flat.sum())
    _move_spreads(problem, step, is_set[len(information) :], rng)
    step[own] *= units
    ends = point + np.outer([-0.5, 0.5], step)
    problem.rescale(ends, to_raw=True)
    return ends


def moves(ends: np.ndarray) -> np.ndarray:
    """Whether values, with the ridge's two draws on their last axis, differ between those."""
    return ~(np.abs(ends[..., 1] - ends[..., 0]) <= _STEP * _LEAST_SLOPE)


def _units(problem: BayesProblem) -> np.ndarray:
    """Of each coefficient."""
    sizes = [len(fixed.priors) for fixed in problem.hierarchy.fixed]
    return np.repeat([link_unit_of(parameter) for parameter in problem.specification.free], sizes)


def _generic_point(problem: BayesProblem, rng: np.random.Generator) -> np.ndarray:
    hierarchy, free = problem.hierarchy, problem.specification.free
    point = np.zeros(hierarchy.size)
    parts, coefficients = hierarchy.split(point), []
    for fixed, unit in zip(hierarchy.fixed, map(link_unit_of, free), strict=True):
        usual = np.linalg.lstsq(fixed.patterns, np.full(len(fixed.patterns), fixed.start))[0]
        jitter = rng.uniform(-1, 1, len(usual))
        # Equal sizes would make a symmetric point, at which more is flat than elsewhere.
        size = _JITTER * unit * rng.uniform(0.3, 1)
        coefficients.append(usual + size * jitter / np.abs(fixed.patterns @ jitter).max())
    parts.coefficients[:] = np.concatenate(coefficients)
    for factor, sds, effects in zip(hierarchy.factors, parts.sds, parts.effects, strict=True):
        sds[:] = rng.uniform(0.5, 1, len(sds))
        # Levels that differ in their bias alone trace an ROC. Others bring as many unknowns as data.
        if all(free[p].maps_responses for p in factor.parameters):
            effects[:] = rng.uniform(-_JITTER, _JITTER, effects.shape)
    return point


def _move_spreads(
    problem: BayesProblem, step: np.ndarray, has_prior: np.ndarray, rng: np.random.Generator
) -> None:
    """How a parameter varies over a group is as open as the parameter is."""
    hierarchy = problem.hierarchy
    parts = hierarchy.split(step)
    owners = np.repeat(np.arange(len(hierarchy.fixed)), [len(fixed.priors) for fixed in hierarchy.fixed])
    moving, start = owners[np.abs(parts.coefficients) > _STEP * _LEAST_SLOPE], 0
    for factor, sds, correlations in zip(hierarchy.factors, parts.sds, parts.correlations, strict=True):
        is_open = np.isin(factor.parameters, moving) & ~has_prior[start : (start := start + len(sds))]
        sds[:] = _STEP * is_open * rng.uniform(1, 2, len(sds))
        correlations[:] = [sds[a] + sds[b] for a, b in factor.pairs]
