"""The multinomial log-likelihood of one cell of a design, with its score and information."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dprime.engine.calculus import jacobian
from dprime.engine.expression import Expr
from dprime.engine.kernels import LANES, KernelSpec, compile_kernel
from dprime.engine.lanes import add_row, padded
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import call_kernel, compiled
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling

# Kinds of curvature.
SCORING = 0  # expected information, but an empty category does not hold its probability away from zero
OBSERVED = 1  # minus the Hessian
EXPECTED = 2  # expected information, without the categories that have vanished
VANISHED = 1e-6  # an expected count below this, where none was observed


class CellCounts(NamedTuple):
    kernel: int  # from parameters to probabilities and their Jacobian
    parameters: int
    counts: np.ndarray  # (cells, categories)
    trials: np.ndarray  # (cells, categories): the total of the category's tree


class Prediction(NamedTuple):
    """A kernel's outputs, which only it may write to."""

    probabilities: np.ndarray
    slopes: np.ndarray  # (categories, parameters)


class CellWork(NamedTuple):
    parameters: np.ndarray
    here: Prediction
    shifted: Prediction  # a small step away
    sums: np.ndarray  # the room of the next two
    score: np.ndarray
    curvature: np.ndarray


@lru_cache(maxsize=128)
@compiling()
def probability_kernel(probabilities: tuple[Expr, ...], inputs: tuple[Expr, ...]) -> MachineCode:
    return compile_kernel(KernelSpec(inputs, (*probabilities, *jacobian(probabilities, inputs)), sparse=True))


def make_cells(
    kernel: MachineCode, parameters: int, counts: np.ndarray, tree_of_category: Sequence[int]
) -> CellCounts:
    counts = np.ascontiguousarray(counts, dtype=float)
    # No matrix product: after one, BLAS's threads spin, and take a core from the fits that follow.
    _, first, tree = np.unique(tree_of_category, return_index=True, return_inverse=True)
    return CellCounts(
        kernel.address, parameters, counts, np.add.reduceat(counts, first, axis=1).take(tree, axis=1)
    )


def _prediction(categories: int, parameters: int) -> Prediction:
    outputs = np.zeros(categories * (1 + parameters) + LANES)
    return Prediction(outputs[:categories], outputs[categories:-LANES].reshape(categories, parameters))


def cell_work(cells: CellCounts) -> CellWork:
    here, shifted = (_prediction(cells.counts.shape[1], cells.parameters) for _ in range(2))
    sums = padded(1 + cells.parameters, cells.parameters)
    return CellWork(np.zeros(cells.parameters), here, shifted, sums.ravel(), sums[0], sums[1:])


@compiled
def predict(cells: CellCounts, parameters: np.ndarray, prediction: Prediction) -> None:
    call_kernel(cells.kernel, 1, 0, 0, parameters.ctypes.data, prediction.probabilities.ctypes.data, 0)


@compiled
def _predict_rows(kernel: int, parameters: np.ndarray, outputs: np.ndarray) -> None:
    """Work out a model's predictions."""
    for row in range(len(parameters)):
        call_kernel(kernel, 1, 0, 0, parameters[row].ctypes.data, outputs[row].ctypes.data, 0)


def predictions(cells: CellCounts, parameters: np.ndarray) -> Prediction:
    """For each row of `parameters`, along a first axis."""
    categories = cells.counts.shape[1]
    outputs = np.zeros((len(parameters), categories * (1 + cells.parameters)))
    bind_loop(_predict_rows, cells.kernel, np.ascontiguousarray(parameters, float), outputs)()
    slopes = outputs[:, categories:].reshape(len(parameters), categories, cells.parameters)
    return Prediction(outputs[:, :categories], slopes)


@compiled
def _make_observed(cells: CellCounts, cell: int, work: CellWork) -> None:
    """Only the probabilities' own curvature is found by differences, so the rest stays exact in a valley."""
    curvature = work.curvature
    for i in range(cells.parameters):
        original = work.parameters[i]
        step = 1e-6 * min(1 + abs(original), 1 / math.sqrt(curvature[i, i])) + 1e-11 * abs(original)
        step = -step if original < 0 else step  # away from zero, where a model may have a corner
        work.parameters[i] = original + step
        predict(cells, work.parameters, work.shifted)
        step, work.parameters[i] = work.parameters[i] - original, original
        for j in range(i + 1):
            curvature[i, j] = 0.0
        for category in range(cells.counts.shape[1]):
            count, trials = cells.counts[cell, category], cells.trials[cell, category]
            if trials == 0:
                continue
            slopes, shifted = work.here.slopes[category], work.shifted.slopes[category]
            p = work.here.probabilities[category]
            weighted = count / p * slopes[i] / p if count > 0 else 0.0
            residual = ((count / p if count > 0 else 0.0) - trials) / step
            for j in range(i + 1):
                curvature[i, j] += weighted * slopes[j] - residual * (shifted[j] - slopes[j])
        for j in range(i):
            curvature[j, i] = curvature[i, j]


@compiled
def evaluate_cell(cells: CellCounts, cell: int, work: CellWork, kind: int) -> float:
    """At `work.parameters`: fills the score and curvature, and returns minus half of G²."""
    for i in range(len(work.sums)):
        work.sums[i] = 0.0
    predict(cells, work.parameters, work.here)
    value = 0.0
    for category in range(cells.counts.shape[1]):
        count, trials = cells.counts[cell, category], cells.trials[cell, category]
        if trials == 0:
            continue
        p, slopes = work.here.probabilities[category], work.here.slopes[category]
        if count > 0:
            value += count * math.log(p * trials / count) if p > 1e-150 else -math.inf
        elif not p > -1e-9:
            value = -math.inf
        inverse = 1 / (p if count > 0 or kind == EXPECTED else max(p, 0.5 / trials))
        add_row(work.score, slopes, count * inverse - trials if count > 0 else -trials)
        if count == 0 and kind == EXPECTED and p * trials < VANISHED:
            continue
        for i in range(cells.parameters):
            if slopes[i] != 0:
                add_row(work.curvature[i], slopes, trials * inverse * slopes[i])
    if kind == OBSERVED:
        _make_observed(cells, cell, work)
    return value
