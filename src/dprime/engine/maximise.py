"""The global maximum for each group of cells, with its covariance and profile-likelihood limits."""

import math
from typing import NamedTuple

import numpy as np

from dprime.engine.likelihood import EXPECTED, SCORING, predict
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled
from dprime.engine.parts import Parts, parts_of, transformed
from dprime.engine.profiles import profile_limit
from dprime.engine.scoring import (
    FLAT_VARIANCE,
    ClimbWork,
    Objective,
    climb_work,
    copy,
    evaluate,
    factorise,
    load_cell,
    solve,
)
from dprime.engine.search import FAR, Guess, Search, best_of_starts, follow_valley, reset_bounds
from dprime.engine.threads import cores, run_all, stop_flag

UNDETERMINED = 1e7  # a variance above this comes from a flat direction
_FARTHEST = 3e7  # where a scale that has run away is followed to, for the limiting G²
_NEAR = 0.02  # to a bound
_ROUNDING = 1e-11  # of G², which is otherwise a little off zero where the fit is perfect

# Which coefficients get profile limits. With the first, there is not even a covariance.
NO_ERRORS, NO_PROFILES, IRREGULAR_PROFILES, ALL_PROFILES = range(-1, 3)


class Maxima(NamedTuple):
    x: np.ndarray  # (groups, coefficients)
    g2: np.ndarray
    converged: np.ndarray
    flat_directions: np.ndarray
    saturated: np.ndarray  # (groups, coefficients): so far out that it no longer has any effect
    covariance: np.ndarray  # zero for a coefficient that presses on its bound
    limits: np.ndarray  # (groups, coefficients, 2); NaN where not asked for
    probabilities: np.ndarray  # (cells, categories)
    is_alone: np.ndarray

    @property
    def guess(self) -> Guess:
        return Guess(self.x, self.is_alone)


@compiled
def _snap_to_bounds(objective: Objective, work: ClimbWork, x: np.ndarray, best: float) -> None:
    """Where the slope at a bound is zero, steps approach the bound without landing on it."""
    for i in range(len(x)):
        if objective.has_corner[i] and abs(x[i]) < 1e-100:
            x[i] = 0.0
        for bound in (work.lower[i], work.upper[i]):
            if 0 < abs(x[i] - bound) < _NEAR and not objective.is_scale[i]:
                copy(x, work.here.x)
                work.here.x[i] = bound
                if evaluate(objective, work, work.here, SCORING) > best - 1e-9:
                    x[i] = bound


@compiled
def _describe(objective: Objective, search: Search, group: int, work: ClimbWork, found: Maxima) -> float:
    x, covariance = found.x[group], found.covariance[group]
    value = evaluate(objective, work, work.here, EXPECTED)
    for i in range(len(x)):
        slope = 0.0 if objective.is_scale[i] else work.here.score[i]
        pressing = (x[i] <= work.lower[i] and slope < -1e-4) or (x[i] >= work.upper[i] and slope > 1e-4)
        if not pressing and x[i] == 0 == work.lower[i] and work.here.curvature[i, i] < 1 / UNDETERMINED:
            copy(x, work.trial.x)  # an SD enters by its square, so its slope shows only a little way in
            work.trial.x[i] = _NEAR
            pressing = evaluate(objective, work, work.trial, SCORING) < value - 1e-10
        work.pinned[i] = pressing or work.lower[i] == work.upper[i]
        copy(work.here.curvature[i], work.factor[i])
    found.flat_directions[group] = factorise(work, 1e-11, 1e-12)
    for i in range(len(x)):
        if objective.stop[0]:
            break
        covariance[i, i] = 1.0
        solve(work.factor, covariance[i])
        if not work.pinned[i] and work.here.curvature[i, i] < 1 / UNDETERMINED:
            copy(x, work.trial.x)
            work.trial.x[i] = search.starts[0, i]
            found.saturated[group, i] = evaluate(objective, work, work.trial, SCORING) < value - 1e-6
    return value


@compiled
def _maximise_group(
    objective: Objective, search: Search, group: int, work: ClimbWork, found: Maxima, spare: np.ndarray
) -> None:
    x = found.x[group]
    work.span[0], work.span[1] = search.first_cell[group], search.first_cell[group + 1]
    reset_bounds(objective, search, group, work, FAR)
    for i in range(len(x)):
        x[i] = min(max(search.starts[0, i], work.lower[i]), work.upper[i])
    best = best_of_starts(objective, search, group, work, Guess(found.x, found.is_alone))
    found.converged[group] = work.converged[0]
    _snap_to_bounds(objective, work, x, best)
    copy(x, work.here.x)
    value = best if search.profiles == NO_ERRORS else _describe(objective, search, group, work, found)

    ran_away = False
    for i in range(len(x)):
        ran_away |= objective.is_scale[i] != 0 and not 10 / FAR < x[i] < FAR / 10
    if ran_away:  # the covariance stays that of the nearer point, where rounding has not yet spoilt it
        reset_bounds(objective, search, group, work, _FARTHEST)
        value = follow_valley(objective, work, value, -math.inf)
        copy(work.here.x, spare)
    found.g2[group] = -2 * value
    for cell in range(work.span[0], work.span[1]):
        load_cell(objective, cell, spare if ran_away else x, work.cell.parameters)
        predict(objective.cells, work.cell.parameters, work.cell.here)
        copy(work.cell.here.probabilities, found.probabilities[cell])

    for i in range(len(x)):
        lower, upper = search.lower[group, i], search.upper[group, i]
        wanted = search.profiles == ALL_PROFILES or (
            search.profiles == IRREGULAR_PROFILES and not lower < x[i] < upper
        )
        if wanted and lower < upper and value > -math.inf:
            variance = found.covariance[group, i, i]
            spread = min(2 * math.sqrt(variance), 1 + abs(x[i])) if variance > 0 else 0.05
            for side in range(2):
                found.limits[group, i, side] = profile_limit(
                    objective, search, group, work, x, value, i, (2 * side - 1) * spread, spare
                )


@compiled
def _maximise_groups(
    objective: Objective,
    search: Search,
    work: ClimbWork,
    found: Maxima,
    spare: np.ndarray,
    first: int,
    stride: int,
) -> None:
    """Fit by maximum likelihood."""
    for group in range(first, len(found.g2), stride):
        if not objective.stop[0]:
            _maximise_group(objective, search, group, work, found, spare)


def _join(parts: Parts, search: Search, found: Maxima) -> None:
    """A coefficient in none of a group's parts is left as a search would leave it."""
    each, place = maximise(parts.objective, parts.search), (parts.group[:, None], parts.places)
    is_idle = search.lower < search.upper
    is_idle[place] = False
    found.x[:] = np.clip(search.starts[0], search.lower, search.upper)
    found.x[place], found.saturated[place], found.limits[place] = each.x, each.saturated, each.limits
    if parts.has_contrasts:
        found.x[:] = transformed(found.x, np.linalg.inv(parts.to_values))
    group, idle = np.nonzero(is_idle)
    found.covariance[group, idle, idle] = FLAT_VARIANCE
    found.covariance[place[0][..., None], place[1][..., None], place[1][:, None]] = each.covariance
    found.g2[:] = np.bincount(parts.group, each.g2)
    for of_all, of_each in ((found.converged, each.converged), (found.is_alone, each.is_alone)):
        of_all[:] = np.bincount(parts.group, of_each == 0) == 0
    found.flat_directions[:] = np.bincount(parts.group, each.flat_directions) + is_idle.sum(axis=1)
    found.probabilities[parts.cells] = each.probabilities


def maximise(objective: Objective, search: Search) -> Maxima:
    groups, n = search.lower.shape
    found = Maxima(
        x=np.zeros((groups, n)),
        g2=np.zeros(groups),
        converged=np.zeros(groups, np.int64),
        flat_directions=np.zeros(groups, np.int64),
        saturated=np.zeros((groups, n), np.int64),
        covariance=np.zeros((groups, n, n)),
        limits=np.full((groups, n, 2), np.nan),
        probabilities=np.zeros(objective.cells.counts.shape),
        is_alone=np.zeros(groups, np.int64),
    )
    # The errors and limits of contrasts need the whole.
    if (parts := parts_of(objective, search)) and (search.profiles == NO_ERRORS or not parts.has_contrasts):
        _join(parts, search, found)
        return found
    objective = objective._replace(stop=stop_flag())
    stride = min(groups, cores())  # neighbours are often alike in cost, so they are dealt out in turn
    tasks = [
        bind_loop(
            _maximise_groups, objective, search, climb_work(objective), found, np.zeros(n), first, stride
        )
        for first in range(stride)
    ]
    run_all(tasks, objective.stop)
    found.g2[found.g2 < _ROUNDING] = 0.0
    return found
