"""The score and expected information of a hierarchy's cells, summed into the blocks of its design."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dprime.engine.bayes.alike import Alike
from dprime.engine.bayes.hierarchy import Hierarchy
from dprime.engine.likelihood import (
    EXPECTED,
    CellCounts,
    CellWork,
    cell_work,
    evaluate_cell,
    make_cells,
    probability_kernel,
)
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled
from dprime.engine.threads import run_all, stop_flag

_CELLS_A_TASK = 4096


class DesignBlock(NamedTuple):
    """A block of the design: the population coefficients, which have one level, or a factor's effects."""

    parameters: np.ndarray  # (columns,)
    values: np.ndarray  # (columns, cells)
    codes: np.ndarray  # (cells,)
    levels: int

    def at(self, cells: np.ndarray) -> "DesignBlock":
        return self._replace(values=self.values.take(cells, axis=1), codes=self.codes[cells])


class Derivatives(NamedTuple):
    score: np.ndarray  # (cells, parameters)
    information: np.ndarray  # (cells, parameters, parameters)


@dataclass(frozen=True, eq=False)
class Likelihood:
    cells: CellCounts
    blocks: tuple[DesignBlock, ...]  # each factor's, and last the population's
    kernel: object

    def predictors(self, values: list[np.ndarray]) -> np.ndarray:
        """(cells, parameters), from each block's values of shape (levels, columns)."""
        return block_predictors(self.blocks, [v[..., None] for v in values], self.cells.parameters)[..., 0]

    def derivatives(self, states: list[list[np.ndarray]]) -> Derivatives:
        """Averaged over the states."""
        return self.derivatives_at(map(self.predictors, states), len(states))

    def derivatives_at(self, predictors: Iterable[np.ndarray], count: int) -> Derivatives:
        cells, size = len(self.cells.counts), self.cells.parameters
        sums = Derivatives(np.zeros((cells, size)), np.zeros((cells, size, size)))
        for values in predictors:
            loops = [
                bind_loop(_add_derivatives, self.cells, values, cell_work(self.cells), sums, 1 / count, start)
                for start in range(0, cells, _CELLS_A_TASK)
            ]
            run_all(loops, stop_flag()) if len(loops) > 1 else loops[0]()
        return sums


def likelihood_of(hierarchy: Hierarchy) -> Likelihood:
    kernel = probability_kernel(hierarchy.probabilities, hierarchy.inputs)
    cells = make_cells(kernel, len(hierarchy.inputs), hierarchy.counts, hierarchy.tree_of_category)
    parts = [(factor.parameters, factor.values, factor.codes, factor.levels) for factor in hierarchy.factors]
    owners = [index for index, fixed in enumerate(hierarchy.fixed) for _ in fixed.priors]
    matrix = np.vstack([fixed.patterns.T[:, fixed.codes] for fixed in hierarchy.fixed])
    parts.append((tuple(owners), matrix, np.zeros(len(hierarchy.counts)), 1))
    blocks = (
        DesignBlock(
            np.array(owners, np.int64),
            np.ascontiguousarray(values, float),
            np.ascontiguousarray(codes, np.int64),
            levels,
        )
        for owners, values, codes, levels in parts
    )
    return Likelihood(cells, tuple(blocks), kernel)


@compiled
def _add_derivatives(
    cells: CellCounts, predictors: np.ndarray, work: CellWork, sums: Derivatives, weight: float, start: int
) -> None:
    """Approximate a posterior."""
    for cell in range(start, min(start + _CELLS_A_TASK, len(predictors))):
        for i in range(cells.parameters):
            work.parameters[i] = predictors[cell, i]
        if math.isfinite(evaluate_cell(cells, cell, work, EXPECTED)):
            for i in range(cells.parameters):
                sums.score[cell, i] += weight * work.score[i]
                for j in range(cells.parameters):
                    sums.information[cell, i, j] += weight * work.curvature[i, j]


@compiled
def _add_products(rows: DesignBlock, columns: DesignBlock, information: np.ndarray, sums: np.ndarray) -> None:
    """Sum information over groups."""
    for cell in range(len(information)):
        for i in range(len(rows.parameters)):
            weight = rows.values[i, cell]
            if weight != 0:
                source, target = information[cell, rows.parameters[i]], sums[rows.codes[cell], i]
                for j in range(len(columns.parameters)):
                    target[j] += weight * columns.values[j, cell] * source[columns.parameters[j]]


def coupling(rows: DesignBlock, columns: DesignBlock, information: np.ndarray) -> np.ndarray:
    """(levels, rows, columns): the information between two blocks, within each level of the first."""
    sums = np.zeros((rows.levels, len(rows.parameters), len(columns.parameters)))
    bind_loop(_add_products, rows, columns, information, sums)()
    return sums


def block_predictors(
    blocks: Sequence[DesignBlock], values: Sequence[np.ndarray], parameters: int
) -> np.ndarray:
    """(cells, parameters, sides), from each block's values of shape (levels, columns, sides)."""
    sums = np.zeros((len(blocks[0].codes), parameters, values[0].shape[2]))
    for block, value in zip(blocks, values, strict=True):
        bind_loop(_apply_design, block, np.ascontiguousarray(value), sums, False)()
    return sums


def block_score(block: DesignBlock, score: np.ndarray) -> np.ndarray:
    """(levels, columns, sides): the score of a block's values, from that of (cells, parameters, sides)."""
    sums = np.zeros((block.levels, len(block.parameters), score.shape[2]))
    bind_loop(_apply_design, block, sums, score, True)()
    return sums


@compiled
def _apply_design(block: DesignBlock, by_level: np.ndarray, by_cell: np.ndarray, is_transposed: bool) -> None:
    """Apply a design."""
    for cell in range(len(by_cell)):
        for column in range(len(block.parameters)):
            weight = block.values[column, cell]
            source, target = by_level[block.codes[cell], column], by_cell[cell, block.parameters[column]]
            if is_transposed:
                source, target = target, source
            if weight != 0:
                for side in range(len(source)):
                    target[side] += weight * source[side]


def pull(information: np.ndarray, moves: np.ndarray, sources: np.ndarray, targets: Alike) -> np.ndarray:
    """Each cell's information times its row of `moves` (rows, parameters, sides), summed by kind."""
    sums = np.zeros((len(targets.first), *moves.shape[1:]))
    bind_loop(_add_pull, information, moves, sources, targets.kind, sums)()
    return sums


@compiled
def _add_pull(
    information: np.ndarray, moves: np.ndarray, sources: np.ndarray, targets: np.ndarray, sums: np.ndarray
) -> None:
    """Solve for crossed effects."""
    for cell in range(len(information)):
        move, total = moves[sources[cell]], sums[targets[cell]]
        for j in range(len(move)):
            for side in range(move.shape[1]):
                if move[j, side] != 0:
                    for i in range(len(move)):
                        total[i, side] += information[cell, j, i] * move[j, side]
