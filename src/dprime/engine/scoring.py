"""Climbing to a local maximum within bounds: damped Fisher scoring, then Newton's method if that is slow."""

import math
from typing import NamedTuple

import numpy as np

from dprime.engine.likelihood import OBSERVED, AnyInt, CellCounts, CellWork, cell_work, evaluate_cell
from dprime.engine.loops import compiled

_TOLERANCE = 1e-10  # on twice the gain that a full step promises
_MOST_HALVINGS = 7
_LEAST_DAMPING = 1e-13
_LEFT_OF_ZERO = -1e-200


class Objective(NamedTuple):
    """In each cell, a parameter is the sum of its terms, and a term is a weight times a coefficient."""

    cells: CellCounts
    parameter: np.ndarray  # (terms,)
    coefficient: np.ndarray  # (cells, terms)
    weight: np.ndarray  # (cells, terms)
    is_scale: np.ndarray  # (coefficients,): positive, and stepped by factors
    has_corner: np.ndarray  # (coefficients,): the slope jumps at zero
    stop: np.ndarray


class Point(NamedTuple):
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
    converged: np.ndarray
    trail: np.ndarray  # room for some points, for searches that climb more than once
    cell: CellWork
    stop: np.ndarray


def climb_work(objective: Objective) -> ClimbWork:
    n = len(objective.is_scale)
    here, trial = (Point(np.zeros(n), np.zeros(n), np.zeros((n, n))) for _ in range(2))
    return ClimbWork(
        here=here,
        trial=trial,
        lower=np.zeros(n),
        upper=np.zeros(n),
        span=np.zeros(2, np.int64),
        step=np.zeros(n),
        pinned=np.zeros(n, np.int64),
        factor=np.zeros((n, n)),
        converged=np.zeros(1, np.int64),
        trail=np.zeros((7, n)),
        cell=cell_work(objective.cells),
        stop=objective.stop,
    )


@compiled
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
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
def evaluate(objective: Objective, work: ClimbWork, point: Point, kind: AnyInt) -> float:
    """Fills the point's score and curvature. Returns minus half of G², or −∞ where that is not defined."""
    n, terms = len(point.x), len(objective.parameter)
    for i in range(n):
        point.score[i] = 0.0
        for j in range(n):
            point.curvature[i, j] = 0.0
    value = 0.0
    for cell in range(work.span[0], work.span[1]):
        if objective.stop[0]:
            return -math.inf
        load_cell(objective, cell, point.x, work.cell.parameters)
        value += evaluate_cell(objective.cells, cell, work.cell, kind)
        coefficient, weight = objective.coefficient[cell], objective.weight[cell]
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
    """Cholesky in place, with reciprocals on the diagonal. Pinned coefficients drop out.

    A pivot under `least_share` of its diagonal, or under `least_pivot`, marks a flat direction, which gets a
    huge variance. Returns the number of those.
    """
    factor, flat = work.factor, 0
    for j in range(len(factor)):
        if work.stop[0]:
            return 1
        pivot = factor[j, j]
        for k in range(j):
            pivot -= factor[j, k] * factor[j, k]
        regular = work.pinned[j] == 0 and pivot > least_share * abs(factor[j, j]) + least_pivot
        flat += work.pinned[j] == 0 and not regular
        factor[j, j] = 1 / math.sqrt(pivot) if regular else 0.0 if work.pinned[j] else 1e6
        for i in range(j + 1, len(factor)):
            entry = factor[i, j]
            for k in range(j):
                entry -= factor[i, k] * factor[j, k]
            factor[i, j] = entry * factor[j, j] if regular else 0.0
    return flat


@compiled
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        entry = vector[i]
        for k in range(i):
            entry -= factor[i, k] * vector[k]
        vector[i] = entry * factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        vector[i] *= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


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
            for j in range(n):
                work.factor[i, j] = curvature[i, j]
                work.step[i] -= curvature[i, j] * (target[j] - x[j]) * work.pinned[j]
            size = x[i] if objective.is_scale[i] else 1 + abs(x[i])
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
def climb(objective: Objective, work: ClimbWork, kind: AnyInt, scoring_steps: AnyInt, steps: AnyInt) -> float:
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
            copy(trial.x, here.x)
            copy(trial.score, here.score)
            for i in range(len(here.x)):
                copy(trial.curvature[i], here.curvature[i])
        stalled = stalled + 1 if gain < _TOLERANCE / 10 else 0
        is_level = decrement < _TOLERANCE and (stalled > 1 or not crossing)
        if is_level and halvings == 0 and damping > _LEAST_DAMPING:  # damping can hide a narrow valley
            is_level = 0 <= _propose(objective, work, _LEAST_DAMPING) < _TOLERANCE
        if is_level or stalled > 12:
            work.converged[0] = 1
            break
        damping = (
            max(damping / 30, _LEAST_DAMPING)
            if halvings == 0
            else max(damping * 4 ** min(halvings, 3), 1e-11)
        )
    return value
