"""Climbing to a local maximum within bounds: damped Fisher scoring, then Newton's method if that is slow."""

import math
from typing import NamedTuple

import numpy as np

from dprime.engine.lanes import add_row, padded
from dprime.engine.likelihood import OBSERVED, CellCounts, CellWork, cell_work, evaluate_cell
from dprime.engine.loops import compiled

FLAT_VARIANCE = 1e12
STOPPED, LEVEL = 1, 2  # how a climb converged. Against a wall it can stop where another gets further
_TOLERANCE = 1e-10  # on twice the gain that a full step promises
_MOST_HALVINGS = 7
_LEAST_DAMPING = 1e-13
_LEFT_OF_ZERO = -1e-200
_PEAKS = 8
_NEAR_PEAK = 0.02  # of each coefficient's size


class Objective(NamedTuple):
    """In each cell, a parameter is the sum of its terms, and a term is a weight times a coefficient."""

    cells: CellCounts
    parameter: np.ndarray  # (terms,)
    coefficient: np.ndarray  # (cells, terms)
    weight: np.ndarray  # (cells, terms)
    is_scale: np.ndarray  # (coefficients,): positive, and stepped by factors
    has_corner: np.ndarray  # (coefficients,): the slope jumps at zero
    stop: np.ndarray
    precision: float = 0.0  # a step this short, of the coefficients' sizes and of their errors, is the last


class Point(NamedTuple):
    whole: np.ndarray  # the room of the rest
    x: np.ndarray
    score: np.ndarray
    curvature: np.ndarray


class ClimbWork(NamedTuple):
    here: Point
    trial: Point
    lower: np.ndarray
    upper: np.ndarray
    span: np.ndarray  # the first cell, and the one after the last
    step: np.ndarray
    pinned: np.ndarray
    factor: np.ndarray
    diagonal: np.ndarray
    converged: np.ndarray
    floor: np.ndarray  # a climb that will plainly end below this is given up
    peaks: np.ndarray  # maxima found so far, each followed by its value. The first without a value ends them
    trail: np.ndarray  # room for some points, for searches that climb more than once
    cell: CellWork
    stop: np.ndarray


def _point(n: int) -> Point:
    rows = padded(2 + n, n)
    return Point(rows.ravel(), rows[0, :n], rows[1], rows[2:])


def climb_work(objective: Objective) -> ClimbWork:
    n = len(objective.is_scale)
    return ClimbWork(
        here=_point(n),
        trial=_point(n),
        lower=np.zeros(n),
        upper=np.zeros(n),
        span=np.zeros(2, np.int64),
        step=np.zeros(n),
        pinned=np.zeros(n, np.int64),
        factor=padded(n, n),
        diagonal=np.zeros(n),
        converged=np.zeros(1, np.int64),
        floor=np.full(1, -np.inf),
        peaks=np.full((_PEAKS, n + 1), np.nan),
        trail=np.zeros((7, n)),
        cell=cell_work(objective.cells),
        stop=objective.stop,
    )


@compiled
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Either may be padded to whole vectors."""
    for i in range(min(len(source), len(target))):
        target[i] = source[i]


@compiled
def load_cell(objective: Objective, cell: int, x: np.ndarray, parameters: np.ndarray) -> None:
    for i in range(len(parameters)):
        parameters[i] = 0.0
    for term in range(len(objective.parameter)):
        parameters[objective.parameter[term]] += (
            objective.weight[cell, term] * x[objective.coefficient[cell, term]]
        )


@compiled
def evaluate(objective: Objective, work: ClimbWork, point: Point, kind: int) -> float:
    """Fills the point's score and curvature. Returns minus half of G², or −∞ where that is not defined."""
    n, terms = len(point.x), len(objective.parameter)
    for i in range(n, len(point.whole)):
        point.whole[i] = 0.0
    value = 0.0
    for cell in range(work.span[0], work.span[1]):
        if objective.stop[0]:
            return -math.inf
        load_cell(objective, cell, point.x, work.cell.parameters)
        value += evaluate_cell(objective.cells, cell, work.cell, kind)
        coefficient, weight = objective.coefficient[cell], objective.weight[cell]
        is_direct = n == terms == len(work.cell.parameters)  # the coefficients are the parameters
        for a in range(terms if is_direct else 0):
            is_direct &= weight[a] == 1
        if is_direct:
            add_row(point.whole[len(point.score) :], work.cell.sums, 1.0)
            continue
        for a in range(terms):
            if weight[a] == 0:
                continue
            point.score[coefficient[a]] += weight[a] * work.cell.score[objective.parameter[a]]
            source, target = work.cell.curvature[objective.parameter[a]], point.curvature[coefficient[a]]
            for b in range(terms):
                target[coefficient[b]] += weight[a] * weight[b] * source[objective.parameter[b]]
    check = value
    for i in range(n):
        check += point.score[i] + point.curvature[i, i]
    return value if math.isfinite(check) else -math.inf


@compiled
def factorise(work: ClimbWork, least_share: float, least_pivot: float) -> int:
    """LDLᵀ in the upper triangle, with reciprocals on the diagonal. Pinned coefficients drop out.

    A pivot under `least_share` of its diagonal, or under `least_pivot`, marks a flat direction, which gets a
    huge variance. Returns the number of those.
    """
    factor, flat = work.factor, 0
    for j in range(len(factor)):
        work.diagonal[j] = factor[j, j]
    for j in range(len(factor)):
        if work.stop[0]:
            return 1
        row = factor[j]
        if work.pinned[j] == 0 and row[j] > least_share * abs(work.diagonal[j]) + least_pivot:
            inverse = 1 / row[j]
            for i in range(j + 1, len(factor)):
                if row[i] != 0:  # conditions with coefficients of their own leave most entries zero
                    add_row(factor[i], row, -row[i] * inverse, i)
            row[j] = inverse
        else:
            flat += work.pinned[j] == 0
            for i in range(j + 1, len(factor)):
                row[i] = 0.0
            row[j] = 0.0 if work.pinned[j] else FLAT_VARIANCE
    return flat


@compiled
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    n = len(vector)
    for k in range(n):
        vector[k] = entry = vector[k] * factor[k, k]
        for i in range(k + 1, n if entry != 0 else 0):
            vector[i] -= factor[k, i] * entry
    for k in range(n - 1, -1, -1):
        entry = 0.0
        for i in range(k + 1, n):
            entry += factor[k, i] * vector[i]
        vector[k] -= entry * factor[k, k]


@compiled
def _size(objective: Objective, x: np.ndarray, i: int) -> float:
    return x[i] if objective.is_scale[i] else 1 + abs(x[i])


@compiled
def _is_near(objective: Objective, x: np.ndarray, other: np.ndarray, share: float) -> bool:
    for i in range(len(x)):
        is_across = objective.has_corner[i] and (x[i] < 0) != (other[i] < 0)
        if is_across or not abs(x[i] - other[i]) <= share * _size(objective, x, i):
            return False
    return True


@compiled
def _peak_ahead(objective: Objective, work: ClimbWork, value: float) -> int:
    """The known maximum at which the proposed step all but arrives, or −1."""
    for k in range(len(work.peaks)):
        peak = work.peaks[k]
        if math.isnan(peak[-1]):
            break
        if 0 <= peak[-1] - value < 1 and _is_near(objective, work.trial.x, peak, _NEAR_PEAK):
            return k
    return -1


@compiled
def _propose(objective: Objective, work: ClimbWork, damping: float) -> float:
    """Sets `trial.x`. A coefficient that would overshoot its bound or its reach stops there, and the rest are
    solved again. Returns Newton's decrement, or −1 if the damped curvature is not positive."""
    x, score, curvature, target = work.here.x, work.here.score, work.here.curvature, work.trial.x
    n, decrement = len(x), 0.0
    for i in range(n):
        target[i] = x[i]
        work.pinned[i] = (x[i] <= work.lower[i] and score[i] <= 0) or (
            x[i] >= work.upper[i] and score[i] >= 0
        )
        if objective.has_corner[i] and abs(x[i]) <= -_LEFT_OF_ZERO and (x[i] < 0) == (score[i] > 0):
            other_side = 0.0 if x[i] < 0 else _LEFT_OF_ZERO
            work.pinned[i], target[i] = 1, min(max(other_side, work.lower[i]), work.upper[i])
    for attempt in range(5):
        for i in range(n):
            work.step[i] = score[i]
        for i in range(n):
            copy(curvature[i], work.factor[i])
            for j in range(n if work.pinned[i] and target[i] != x[i] else 0):
                work.step[j] -= curvature[i, j] * (target[i] - x[i])
            size = _size(objective, x, i)
            work.factor[i, i] += damping * abs(curvature[i, i]) + (damping + 1e-10) / (size * size)
        if factorise(work, 0.0, 0.0):
            return -1.0
        solve(work.factor, work.step)
        overshot = False
        for i in range(n):
            if work.pinned[i]:
                continue
            if attempt == 0:
                decrement += score[i] * work.step[i]
            reach = 1 + abs(x[i]) / 2
            least, most = (x[i] / 4, x[i] * 4) if objective.is_scale[i] else (x[i] - reach, x[i] + reach)
            if objective.has_corner[i]:  # a step ends just across it, where the other slope shows
                least, most = (least, min(most, 0.0)) if x[i] < 0 else (max(least, _LEFT_OF_ZERO), most)
            wanted = x[i] + work.step[i]
            target[i] = min(max(wanted, least, work.lower[i]), most, work.upper[i])
            if target[i] != wanted:
                work.pinned[i], overshot = 1, True
        if not overshot:
            break
    return decrement


@compiled
def climb(objective: Objective, work: ClimbWork, kind: int, scoring_steps: int, steps: int) -> float:
    """From `here.x` towards a local maximum, with that `kind` of curvature at first. Returns the value."""
    here, trial = work.here, work.trial
    value = evaluate(objective, work, here, kind)
    damping, stalled = 1e-3, 0
    work.converged[0] = 0
    for iteration in range(steps):
        if value == -math.inf or objective.stop[0]:
            break
        decrement = _propose(objective, work, damping)
        if decrement < 0:
            damping = max(damping * 10, 1e-9)
            continue
        known = _peak_ahead(objective, work, value)
        if known >= 0:
            copy(work.peaks[known, :-1], here.x)
            work.converged[0] = LEVEL
            return work.peaks[known, -1]
        is_last = decrement < objective.precision**2 and _is_near(
            objective, here.x, trial.x, objective.precision
        )
        if iteration >= scoring_steps:
            kind = OBSERVED
        gain, halvings, crossing = -1.0, 0, False
        for i in range(len(here.x)):
            crossing |= objective.has_corner[i] != 0 and (trial.x[i] < 0) != (here.x[i] < 0)
        while halvings < _MOST_HALVINGS:
            gain = evaluate(objective, work, trial, kind) - value
            if gain > -1e-13:
                break
            halvings += 1
            for i in range(len(here.x)):
                trial.x[i] = here.x[i] + 0.4 ** min(halvings, 2) * (trial.x[i] - here.x[i])
        if halvings < _MOST_HALVINGS:
            value += gain
            copy(trial.whole, here.whole)
        stalled = stalled + 1 if gain < _TOLERANCE / 10 else 0
        tolerance = max(objective.precision**2 * is_last, _TOLERANCE)
        is_level = decrement < tolerance and (stalled > 1 or not crossing)
        if is_level and halvings == 0 and damping > _LEAST_DAMPING:  # damping can hide a narrow valley
            is_level = 0 <= _propose(objective, work, _LEAST_DAMPING) < tolerance
        is_hopeless = halvings == 0 and damping < 1e-3 and value + 10 * max(decrement, gain) < work.floor[0]
        if is_level or is_hopeless or stalled > 12:
            work.converged[0] = LEVEL if is_level and halvings == 0 else STOPPED
            break
        damping = (
            max(damping / 30, _LEAST_DAMPING)
            if halvings == 0
            else max(damping * 4 ** min(halvings, 3), 1e-11)
        )
    return value
