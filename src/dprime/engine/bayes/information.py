"""The score and expected information of a hierarchy's cells, summed into the blocks of its design."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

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


class DesignBlock(NamedTuple):
    """A block of the design: the population coefficients, which have one level, or a factor's effects."""

    parameters: np.ndarray  # (columns,)
    values: np.ndarray  # (columns, cells)
    codes: np.ndarray  # (cells,)
    levels: int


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
        planes = np.zeros((self.cells.parameters, len(self.cells.counts)))
        for block, value in zip(self.blocks, values, strict=True):
            for parameter, weights, column in zip(block.parameters, block.values, value.T, strict=True):
                planes[parameter] += weights * (column[block.codes] if block.levels > 1 else column)
        return np.ascontiguousarray(planes.T)

    def derivatives(self, states: list[list[np.ndarray]]) -> Derivatives:
        """Averaged over the states."""
        cells, size = len(self.cells.counts), self.cells.parameters
        sums = Derivatives(np.zeros((cells, size)), np.zeros((cells, size, size)))
        for state in states:
            bind_loop(
                _add_derivatives,
                self.cells,
                self.predictors(state),
                cell_work(self.cells),
                sums,
                1 / len(states),
            )()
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
    cells: CellCounts, predictors: np.ndarray, work: CellWork, sums: Derivatives, weight: float
) -> None:
    """Approximate a posterior."""
    for cell in range(len(predictors)):
        for i in range(cells.parameters):
            work.parameters[i] = predictors[cell, i]
        if math.isfinite(evaluate_cell(cells, cell, work, np.int64(EXPECTED))):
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


def block_score(block: DesignBlock, score: np.ndarray) -> np.ndarray:
    """(levels, columns): the score of a block's values."""
    pairs = zip(block.parameters, block.values, strict=True)
    return np.stack(
        [np.bincount(block.codes, weights * score[:, p], block.levels) for p, weights in pairs], 1
    )
