"""The multinomial log-likelihood of one cell of a design, with its score and information."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dprime.engine.calculus import jacobian
from dprime.engine.expression import Expr
from dprime.engine.kernels import KernelSpec, compile_kernel
from dprime.engine.loops import call_kernel, compiled
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling

AnyInt = int | np.integer  # constants are passed as np.int64, or numba compiles a copy for each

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


class CellWork(NamedTuple):
    parameters: np.ndarray
    outputs: np.ndarray  # probabilities, then the Jacobian; only the kernel may write to it
    score: np.ndarray
    shifted: np.ndarray  # the outputs a small step away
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


def cell_work(cells: CellCounts) -> CellWork:
    n = cells.parameters
    outputs = np.zeros(cells.counts.shape[1] * (1 + n))
    return CellWork(np.zeros(n), outputs, np.zeros(n), outputs.copy(), np.zeros((n, n)))


@compiled
def _predict(cells: CellCounts, parameters: np.ndarray, outputs: np.ndarray) -> None:
    call_kernel(cells.kernel, 1, 0, 0, parameters.ctypes.data, outputs.ctypes.data, 0)


@compiled
def _value_and_score(cells: CellCounts, cell: int, work: CellWork) -> float:
    size, categories = len(work.score), cells.counts.shape[1]
    _predict(cells, work.parameters, work.outputs)
    value = 0.0
    for i in range(size):
        work.score[i] = 0.0
    for category in range(categories):
        count, trials, p = cells.counts[cell, category], cells.trials[cell, category], work.outputs[category]
        if trials == 0:
            continue
        residual = -trials
        if count > 0:
            value += count * math.log(p * trials / count) if p > 1e-150 else -math.inf
            residual += count / p
        elif not p > -1e-9:
            value = -math.inf
        slopes = work.outputs[categories + category * size :]
        for i in range(size):
            work.score[i] += residual * slopes[i]
    return value


@compiled
def _make_observed(cells: CellCounts, cell: int, work: CellWork) -> None:
    """Only the probabilities' own curvature is found by differences, so the rest stays exact in a valley."""
    size, categories, curvature = len(work.score), cells.counts.shape[1], work.curvature
    for i in range(size):
        original = work.parameters[i]
        step = 1e-6 * min(1 + abs(original), 1 / math.sqrt(curvature[i, i])) + 1e-11 * abs(original)
        step = -step if original < 0 else step  # away from zero, where a model may have a corner
        work.parameters[i] = original + step
        _predict(cells, work.parameters, work.shifted)
        step, work.parameters[i] = work.parameters[i] - original, original
        for j in range(i + 1):
            curvature[i, j] = 0.0
        for category in range(categories):
            count, trials = cells.counts[cell, category], cells.trials[cell, category]
            if trials == 0:
                continue
            first, p = categories + category * size, work.outputs[category]
            slopes, shifted = work.outputs[first:], work.shifted[first:]
            weighted = count / p * slopes[i] / p if count > 0 else 0.0
            residual = ((count / p if count > 0 else 0.0) - trials) / step
            for j in range(i + 1):
                curvature[i, j] += weighted * slopes[j] - residual * (shifted[j] - slopes[j])


@compiled
def evaluate_cell(cells: CellCounts, cell: int, work: CellWork, kind: AnyInt) -> float:
    """At `work.parameters`: fills the score and curvature, and returns minus half of G²."""
    size, categories = len(work.score), cells.counts.shape[1]
    value = _value_and_score(cells, cell, work)
    curvature = work.curvature
    for i in range(size):
        for j in range(size):
            curvature[i, j] = 0.0
    for category in range(categories):
        count, trials, p = cells.counts[cell, category], cells.trials[cell, category], work.outputs[category]
        if trials == 0 or (count == 0 and kind == EXPECTED and p * trials < VANISHED):
            continue
        weight = trials / (p if count > 0 or kind == EXPECTED else max(p, 0.5 / trials))
        slopes = work.outputs[categories + category * size :]
        for i in range(size):
            if slopes[i] != 0:
                weighted = weight * slopes[i]
                for j in range(i + 1):
                    curvature[i, j] += weighted * slopes[j]
    if kind == OBSERVED:
        _make_observed(cells, cell, work)
    for i in range(size):
        for j in range(i):
            curvature[j, i] = curvature[i, j]
    return value
