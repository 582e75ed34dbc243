"""Profile-likelihood limits: how far a coefficient can move before the best fit is too much worse."""

import math

import numpy as np

from dprime.engine.loops import compiled
from dprime.engine.scoring import ClimbWork, Objective, copy
from dprime.engine.search import FAR, Search, climb_from, climb_from_remote, reset_bounds

_OPEN = FAR / 10  # a profile that has not dropped by here, or by its reciprocal for a scale, never does


@compiled
def _try_other_starts(
    objective: Objective, search: Search, work: ClimbWork, value: float, enough: float
) -> float:
    """Improves on the climb that ended at `work.here`, if another start can."""
    best, slopes, near = work.trail[2], work.trail[3], search.least_starts // 3 + 2
    copy(work.here.x, best)
    copy(work.here.score, slopes)
    for start in range(near + len(search.remote)):
        if value > enough:
            break
        if start < near:
            again = climb_from(objective, work, search.starts[start], search.starts[0], value)
        else:
            again = climb_from_remote(objective, work, search.remote[start - near], search.starts[0], value)
        if again > value:
            value = again
            copy(work.here.x, best)
            copy(work.here.score, slopes)
    copy(best, work.here.x)
    copy(slopes, work.here.score)
    return value


@compiled
def profile_limit(
    objective: Objective,
    search: Search,
    group: int,
    work: ClimbWork,
    x: np.ndarray,
    best: float,
    i: int,
    spread: float,
    inside: np.ndarray,
) -> float:
    """On the side that the sign of `spread` gives, which is a first guess at the distance.

    Safeguarded Newton steps on the root of the drop in log-likelihood, which is nearly linear. The limit is
    then tried from other starts, since the climb from the maximum can end on a lower ridge.
    """
    target, direction = math.sqrt(search.profile_drop), 1 if spread > 0 else -1
    reset_bounds(objective, search, group, work, FAR)
    for k in range(len(inside)):
        inside[k] = min(max(x[k], work.lower[k]), work.upper[k])
    bound = search.upper[group, i] if spread > 0 else search.lower[group, i]
    edge = min(max(bound, 1 / _OPEN if objective.is_scale[i] else -_OPEN), _OPEN)
    near, far, place = inside[i], math.nan, inside[i] + spread
    for _ in range(200):
        if (near - edge) * direction >= 0 or objective.stop[0]:
            break
        place = min(place, edge) if spread > 0 else max(place, edge)
        work.lower[i] = work.upper[i] = place
        value = climb_from(objective, work, inside, search.starts[0], -math.inf)
        root = math.sqrt(max(best - value, 0.0))
        if abs(root - target) < 1e-6 or abs(far - near) < 1e-8 * (1 + abs(near)):
            if root < target - 1e-6:  # the profile seems to jump, so look at its other side
                place = work.lower[i] = work.upper[i] = far
                value = climb_from(objective, work, inside, search.starts[0], -math.inf)
            value = _try_other_starts(objective, search, work, value, best - 0.999 * search.profile_drop)
            root, far = math.sqrt(max(best - value, 0.0)), math.nan
            if root > target - 1e-5:
                return place
        if root < target:
            stride, near = max(abs(place - x[i]), 0.01), place
            copy(work.here.x, inside)
        else:
            stride, far = 0.0, place
        place += (root - target) * 2 * root / work.here.score[i]
        outer = near + 4 * direction * stride if math.isnan(far) else far
        if not (place - near) * (outer - place) > 0:
            place = outer if math.isnan(far) else (near + far) / 2
    return bound
