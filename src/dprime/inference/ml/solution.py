"""From a problem to its maxima, estimates and verdicts: what `fit` and every simulation share."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from dprime.checks import checked_level
from dprime.engine.maximise import ALL_PROFILES, IRREGULAR_PROFILES, NO_PROFILES, Maxima, maximise
from dprime.errors import unknown
from dprime.inference.ml.estimates import (
    Estimand,
    Estimates,
    estimate,
    flat_quantities,
    on_bounds,
    parameter_quantities,
    threshold_quantities,
)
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


def solve(
    problem: Problem, intervals: str = "auto", level: float = 0.95, *, thresholds: bool = True
) -> Solution:
    """Without `thresholds`, that table has no columns."""
    if intervals not in INTERVALS:
        raise unknown("kind of interval", intervals, INTERVALS)
    checked_level(level)
    z = NormalDist().inv_cdf((1 + level) / 2)
    search = problem.search._replace(profiles=INTERVALS[intervals], profile_drop=z * z / 2)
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
        of_parameters, of_thresholds = np.split(hopeless, [len(quantities)], axis=1)
        estimates = estimate(problem, quantities, found, of_parameters, z)
        return Solution(
            found,
            rank,
            quantities,
            estimates,
            estimate(problem, positions, found, of_thresholds, z),
            judge(problem, found, rank, quantities, estimates, of_parameters),
        )
