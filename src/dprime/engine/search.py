"""The search for a group's global maximum: from several starts, and along valleys that lead far out."""

import math
from typing import NamedTuple

import numpy as np

from dprime.engine.likelihood import EXPECTED, SCORING
from dprime.engine.loops import compiled
from dprime.engine.scoring import LEVEL, ClimbWork, Objective, climb, copy, evaluate

FAR = 1e4  # a scale beyond this or its reciprocal has run away; so has any coefficient at 100 times this
_SAME = 1e-6  # in log-likelihood
_HOPELESS = 10.0  # a remote start this far below the best is given up
_MOST_LEAPS = 60
_FLAT = 1e-4  # in curvature


class Guess(NamedTuple):
    """For each group, what the search of a similar table found."""

    x: np.ndarray  # the first start. It halves the least number of them
    is_alone: np.ndarray  # the least remote starts were all hopeless, so only doubt brings them back

    def of(self, groups: np.ndarray) -> "Guess":
        return Guess(self.x[groups], self.is_alone[groups])


NO_GUESS = Guess(np.empty((0, 0)), np.empty(0, np.int64))


class Search(NamedTuple):
    first_cell: np.ndarray  # (groups + 1,)
    lower: np.ndarray  # (groups, coefficients); equal bounds hold a coefficient
    upper: np.ndarray
    starts: np.ndarray  # (starts, coefficients). All are tried where the first few leave doubt
    least_starts: int  # 0 stays at the first start, and only describes it
    remote: np.ndarray  # (starts, coefficients), tried last; NaN where a value is left open
    least_remote: int  # the rest of them are tried only where there is doubt
    guess: Guess
    profiles: int
    profile_drop: float  # in log-likelihood


@compiled
def reset_bounds(objective: Objective, search: Search, group: int, work: ClimbWork, far: float) -> None:
    for i in range(len(work.lower)):
        least, most = (1 / far, far) if objective.is_scale[i] else (-100 * far, 100 * far)
        work.lower[i] = min(max(search.lower[group, i], least), most)
        work.upper[i] = max(min(search.upper[group, i], most), least)


@compiled
def follow_valley(objective: Objective, work: ClimbWork, value: float, to_beat: float) -> float:
    """Steps are short in a curved valley. So leap ahead, by the factors of the last move, and climb again."""
    x, latest, earlier = work.here.x, work.trail[0], work.trail[1]
    copy(x, latest)
    leaping, idle = False, 0
    for _ in range(_MOST_LEAPS):
        for i in range(len(x)):
            x[i] = latest[i]
            if leaping and latest[i] * earlier[i] > 0:
                factor = min(max(latest[i] / earlier[i], 0.5), 2.0)
                x[i] = min(max(x[i] * factor * factor, work.lower[i]), work.upper[i])
        gain = climb(objective, work, EXPECTED, 24, 32) - value
        if gain > 0:
            value += gain
            copy(latest, earlier)
            copy(x, latest)
        idle = 0 if gain > 1e-7 else idle + 1
        settled = idle > 3 or (idle > 0 and work.converged[0] != 0 and (gain > 0 or not leaping))
        work.converged[0] = settled
        if settled or objective.stop[0] or (leaping and gain > 0 and value + 300 * gain < to_beat):
            break
        leaping = gain > 0
    copy(latest, x)
    return evaluate(objective, work, work.here, SCORING)


@compiled
def climb_from(
    objective: Objective, work: ClimbWork, start: np.ndarray, refuge: np.ndarray, to_beat: float
) -> float:
    """A start where the data are impossible is drawn towards the refuge."""
    share, value = 1.0, -math.inf
    while value == -math.inf and share > 0.001:
        for i in range(len(start)):
            place = refuge[i] + share * (start[i] - refuge[i])
            work.here.x[i] = min(max(place, work.lower[i]), work.upper[i])
        value = climb(objective, work, SCORING, 12, 40)
        share /= 3
    if work.converged[0] or value == -math.inf:
        return value
    return follow_valley(objective, work, value, to_beat)


@compiled
def _is_extreme(objective: Objective, work: ClimbWork) -> bool:
    """Local maxima and plateaus mostly lie on a bound or far out."""
    for i in range(len(work.lower)):
        x = work.here.x[i]
        if work.lower[i] < work.upper[i] and (abs(x) > 5 or x <= work.lower[i] or x >= work.upper[i]):
            return True
        if objective.is_scale[i] and x < 0.2:
            return True
    return work.converged[0] == 0


@compiled
def climb_from_remote(
    objective: Objective, work: ClimbWork, place: np.ndarray, x: np.ndarray, to_beat: float
) -> float:
    """The place's values are held while the others, starting from `x`, adjust to them. Then all are free."""
    lower, upper, start = work.trail[4], work.trail[5], work.trail[6]
    copy(work.lower, lower)
    copy(work.upper, upper)
    for i in range(len(x)):
        start[i] = 0.0 if not objective.is_scale[i] else x[i]
        if not math.isnan(place[i]):
            work.lower[i] = work.upper[i] = min(max(place[i], lower[i]), upper[i])
    work.floor[0] = to_beat - _HOPELESS
    value = climb_from(objective, work, x, start, work.floor[0])
    work.floor[0] = -math.inf
    copy(lower, work.lower)
    copy(upper, work.upper)
    copy(work.here.x, start)
    return climb_from(objective, work, start, start, to_beat) if value > to_beat - _HOPELESS else -math.inf


@compiled
def _note_peak(work: ClimbWork, value: float) -> None:
    """So that later climbs can stop short of it. From beside a flat one they may still get higher."""
    for i in range(len(work.lower)):
        if work.lower[i] < work.upper[i] and abs(work.here.curvature[i, i]) < _FLAT:
            return
    for peak in work.peaks:
        if math.isnan(peak[-1]):
            copy(work.here.x, peak)
            peak[-1] = value
        if peak[-1] == value:
            break


@compiled
def best_of_starts(objective: Objective, search: Search, group: int, work: ClimbWork, found: Guess) -> float:
    """Sets the group's part of `found`, and `work.converged` for it."""
    first, near = -1 if len(search.guess.x) else 0, len(search.starts)
    remote = 0 if first and search.guess.is_alone[group] else search.least_remote
    least = max(search.least_starts // 2, 1) if first else search.least_starts
    best, wanted, converged, is_doubtful, hopeless = -math.inf, least, 0, False, 0
    for start in range(first, near + len(search.remote) if least else 0):
        if best > -1e-9 or objective.stop[0]:  # nothing beats a perfect fit
            break
        if start < min(first + wanted, near):
            place = search.guess.x[group] if start < 0 else search.starts[start]
            value = climb_from(objective, work, place, search.starts[0], best)
            if start > first and not abs(value - best) < _SAME:
                wanted, is_doubtful = near + 1, True
            elif _is_extreme(objective, work):
                wanted, is_doubtful = max(wanted, 2 * least), is_doubtful or not first
        elif start >= near and (start - near < remote or is_doubtful):
            value = climb_from_remote(objective, work, search.remote[start - near], search.starts[0], best)
            hopeless += value == -math.inf and start - near < remote
        else:
            continue
        if work.converged[0] == LEVEL and value > -math.inf:
            _note_peak(work, value)
        if start == first or value > best + 1e-9 or (value > best - 1e-9 and not converged):
            best, converged = value, work.converged[0]
            copy(work.here.x, found.x[group])
    for peak in work.peaks:
        peak[-1] = math.nan
    work.converged[0], found.is_alone[group] = converged, hopeless == remote
    return best
