"""From a problem to its maxima, estimates and verdicts: what `fit` and every simulation share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from dprime.checks import checked_level
from dprime.data.trials import Trials
from dprime.engine.maximise import ALL_PROFILES, IRREGULAR_PROFILES, NO_PROFILES, Maxima, maximise
from dprime.engine.search import Search
from dprime.errors import unknown
from dprime.inference.ml.clusters import Clusters, design_effects
from dprime.inference.ml.dispersion import dispersion_of
from dprime.inference.ml.estimates import (
    Estimand,
    Estimates,
    estimate,
    flat_quantities,
    on_bounds,
    parameter_quantities,
    threshold_quantities,
)
from dprime.inference.ml.geometry import tangent
from dprime.inference.ml.identification import at_generic_point
from dprime.inference.ml.problem import Problem
from dprime.inference.ml.status import Verdicts, judge

INTERVALS = {"auto": IRREGULAR_PROFILES, "profile": ALL_PROFILES, "wald": NO_PROFILES}


@dataclass(frozen=True, eq=False)
class Solution:
    found: Maxima
    rank: np.ndarray  # how many coefficients each group's design identifies
    quantities: list[Estimand]  # where the search ended, for each column of `estimates`
    estimates: Estimates
    thresholds: Estimates
    verdicts: Verdicts
    dispersion: np.ndarray | None = None  # of each group's blocks, as `Fits` has it


def solve(
    problem: Problem,
    intervals: str = "auto",
    level: float = 0.95,
    *,
    thresholds: bool = True,
    clusters: Clusters | None = None,
    blocked: Trials | None = None,
) -> Solution:
    """Without `thresholds`, that table has no columns. Without `clusters`, trials count as independent.

    `blocked` are the data of a psychometric function, whose blocks may vary more than their trials explain.
    """
    if intervals not in INTERVALS:
        raise unknown("kind of interval", intervals, INTERVALS)
    checked_level(level)
    z = NormalDist().inv_cdf((1 + level) / 2)
    # A curve that happens to look steep has small errors, so Wald intervals would miss too often.
    kind = "profile" if intervals == "auto" and problem.specification.intensity else intervals
    search = problem.search._replace(profiles=INTERVALS[kind], profile_drop=z * z / 2)
    found = maximise(problem.objective, search)

    def places(x: np.ndarray) -> list[Estimand]:
        return threshold_quantities(problem, x) if thresholds else []

    with np.errstate(all="ignore"):
        quantities, positions = parameter_quantities(problem, found.x), places(found.x)
        rank = (search.lower < search.upper).sum(axis=1)
        hopeless = np.zeros((len(rank), len(quantities) + len(positions)), bool)
        # A maximum on a bound can hide a ridge, and a limit can mimic one, so ask the design itself.
        doubtful = np.flatnonzero(on_bounds(problem, found).any(axis=1) | (found.flat_directions > 0))
        if len(doubtful):
            generic = at_generic_point(problem, doubtful)
            rank[doubtful] -= generic.flat_directions
            if generic.flat_directions.any():
                there = parameter_quantities(problem, generic.x) + places(generic.x)
                hopeless[doubtful] = flat_quantities(there, generic)
        errors, margins = np.ones(hopeless.shape), np.full(hopeless.shape, z)
        if clusters:
            errors, margins = _widened(clusters, found, quantities + positions, level, z)
        dispersion = None
        if blocked is not None:
            own = dispersion_of(problem, found, blocked)
            if clusters:  # the differences between participants include those between their blocks
                own.variance[clusters.pooled], own.df[clusters.pooled] = 1, np.inf
            errors *= np.sqrt(np.fmax(own.variance, 1))[:, None]
            margins *= own.stretch(level)[:, None]
            dispersion = own.stretch(0.95) ** 2
        if clusters or blocked is not None:
            found = found._replace(limits=_wider_limits(problem, search, found, quantities, margins / z))
        of_parameters, of_thresholds = zip(
            *(np.split(part, [len(quantities)], axis=1) for part in (hopeless, errors, margins)), strict=True
        )
        estimates = estimate(problem, quantities, found, *of_parameters)
        return Solution(
            found,
            rank,
            quantities,
            estimates,
            estimate(problem, positions, found, *of_thresholds),
            judge(problem, found, rank, quantities, estimates, of_parameters[0]),
            dispersion,
        )


def _widened(
    clusters: Clusters, found: Maxima, quantities: Sequence[Estimand], level: float, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """Errors and margins for `estimate`. A few participants may agree by chance, so neither ever shrinks."""
    from scipy.special import stdtrit

    effect, df = np.ones((2, len(found.x), len(quantities)))
    df *= np.inf
    for group in clusters.pooled[np.isfinite(found.g2[clusters.pooled])] if quantities else ():
        basis, to_coefficients = tangent(clusters.problem, found, group)
        slopes = np.column_stack([quantity.slopes[group] for quantity in quantities])
        residuals = clusters.residuals(group, found.probabilities, basis)
        effect[group], df[group] = design_effects(residuals, basis @ (to_coefficients @ slopes))
    return np.sqrt(np.fmax(effect, 1)), np.fmax(np.sqrt(effect) * stdtrit(df, (1 + level) / 2), z)


def _wider_limits(
    problem: Problem, search: Search, found: Maxima, quantities: Sequence[Estimand], factors: np.ndarray
) -> np.ndarray:
    """Profile limits where the root of the drop is `factors` times as large.

    One search has one drop for all, so the limits are interpolated between those of a few searches.
    """
    wanted = np.ones(found.x.shape)
    for k, quantity in enumerate(quantities):
        if quantity.index is not None:
            wanted[:, quantity.index] = factors[:, k]
    wanted[np.isnan(found.limits[..., 0])] = 1
    most = wanted.max(initial=1)
    steps = np.geomspace(1, most, 1 + math.ceil(math.log(most, 1.3) - 1e-9))
    limits, before = found.limits, found.limits
    for near, far in pairwise(steps):
        after = maximise(problem.objective, search._replace(profile_drop=search.profile_drop * far**2)).limits
        share = np.minimum((wanted[..., None] - near) / (far - near), 1)
        between = np.where(np.isfinite(after), before + share * (after - before), after)
        limits, before = np.where(share > 0, between, limits), after
    return limits
