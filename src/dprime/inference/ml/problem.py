"""A specification and a table, as the arrays that the optimiser takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from dprime.data.trials import Table
from dprime.engine.calculus import in_order, substitute
from dprime.engine.expression import ZERO, Expr, absolute, if_less, symbol
from dprime.engine.likelihood import make_cells, probability_kernel
from dprime.engine.machine import MachineCode
from dprime.engine.maximise import NO_PROFILES
from dprime.engine.scoring import Objective
from dprime.engine.search import NO_GUESS, Guess, Search
from dprime.engine.threads import stop_flag
from dprime.errors import InputError
from dprime.formulas.arrays import Design
from dprime.formulas.binding import bind
from dprime.formulas.specification import Specification
from dprime.inference.conditions import combinations
from dprime.inference.ml.blocks import CoefficientBlock, blocks_of, remote_starts, scattered

MAX_COVARIANCE_ENTRIES = 100_000_000
_DOUBT = 5  # times the model's least number of starts, where those disagree


@dataclass(frozen=True, eq=False)
class Problem:
    specification: Specification
    table: Table
    design: Design
    group: np.ndarray  # of each cell; a group's cells are adjacent
    blocks: tuple[CoefficientBlock, ...]
    objective: Objective
    search: Search
    kernel: MachineCode

    def express(self, outputs: Sequence[Expr]) -> tuple[Expr, ...]:
        """Expressions of the model's parameters, on the coefficients' scales."""
        return _express(self.specification, self.blocks, outputs)

    def per_group(self, by_cell: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_cell, self.search.first_cell[:-1], axis=0)

    def reached(self, codes: np.ndarray, size: int) -> np.ndarray:
        """(groups, size): whether any cell of the group has that code."""
        found = np.zeros((len(self.search.lower), size), bool)
        found[self.group, codes] = True
        return found

    @property
    def in_use(self) -> np.ndarray:
        """(groups, coefficients): whether any cell of the group depends on that free coefficient."""
        found = np.zeros(self.search.lower.shape, bool)
        cell, term = np.nonzero(self.objective.weight)
        found[self.group[cell], self.objective.coefficient[cell, term]] = True
        return found & (self.search.lower < self.search.upper)

    @property
    def coefficient_names(self) -> list[str]:
        return [
            block.parameter.name + ("" if len(block.fixed.terms) == 1 else f"[{term}]")
            for block in self.blocks
            for term in block.fixed.terms
        ]

    def cells_of(self, groups: np.ndarray) -> np.ndarray:
        """The cells of these groups, in turn. A group may be named more than once."""
        sizes = np.diff(self.search.first_cell)[groups]
        return np.repeat(self.search.first_cell[groups] - np.cumsum(sizes) + sizes, sizes) + np.arange(
            sizes.sum()
        )

    def with_counts(
        self, groups: np.ndarray, counts: np.ndarray, guess: Guess = NO_GUESS
    ) -> tuple[Objective, Search]:
        """These groups' designs with other counts, which need not be whole."""
        cells, trees = self.cells_of(groups), self.specification.model.definition.tree_of_category
        objective = self.objective._replace(
            cells=make_cells(self.kernel, len(self.blocks), counts, trees),
            coefficient=self.objective.coefficient[cells],
            weight=self.objective.weight[cells],
        )
        return objective, self.search._replace(
            first_cell=np.append(0, np.cumsum(np.diff(self.search.first_cell)[groups])),
            lower=self.search.lower[groups],
            upper=self.search.upper[groups],
            guess=guess,
        )

    def repeated(self, groups: np.ndarray, counts: np.ndarray, guess: Guess = NO_GUESS) -> "Problem":
        """`with_counts` as a whole problem. Copying the design keeps its contrasts and centring."""
        cells, (objective, search) = self.cells_of(groups), self.with_counts(groups, counts, guess)
        fixed = tuple(replace(block.fixed, codes=block.fixed.codes[cells]) for block in self.blocks)
        return replace(
            self,
            table=Table(self.table.cells.take(cells), counts),
            design=replace(self.design, fixed=fixed[: len(self.design.fixed)]),
            group=np.repeat(np.arange(len(groups)), np.diff(search.first_cell)),
            blocks=tuple(replace(block, fixed=own) for block, own in zip(self.blocks, fixed, strict=True)),
            objective=objective,
            search=search,
        )


def _express(
    specification: Specification, blocks: Sequence[CoefficientBlock], outputs: Sequence[Expr]
) -> tuple[Expr, ...]:
    values = tuple((symbol(name), value) for name, value in specification.values.items())
    naturals = tuple((block.parameter.symbol, block.natural) for block in blocks)
    return _substituted(_substituted(tuple(outputs), values), naturals)


@lru_cache(maxsize=4096)
def _substituted(outputs: tuple[Expr, ...], pairs: tuple[tuple[Expr, Expr], ...]) -> tuple[Expr, ...]:
    return substitute(outputs, dict(pairs))


def _cornered(outputs: Sequence[Expr]) -> set[Expr]:
    """What the expressions treat differently on the two sides of zero."""
    return {
        argument
        for node in in_order(outputs)
        if node.operation is absolute or (node.operation is if_less and ZERO in node.arguments[:2])
        for argument in node.arguments[:2]
    }


def _terms(block: CoefficientBlock) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's coefficients and their weights."""
    cells = np.arange(len(block.fixed.codes))
    if block.fixed.per_level:
        level = block.fixed.patterns.argmax(axis=1)[block.fixed.codes]
        return block.place.start + level[:, None], np.full((len(cells), 1), block.unit)
    return np.tile(np.arange(block.place.start, block.place.stop), (len(cells), 1)), block.rows(cells)


def prepare(
    specification: Specification, table: Table, by: Sequence[str], held: Mapping[str, ArrayLike]
) -> Problem:
    definition = specification.model.definition
    design = bind(specification, table.cells)
    blocks = blocks_of(specification, design)
    group, first_cell = combinations(table.cells, by)
    assert (np.diff(group) >= 0).all(), "the table must be sorted by its groups first"
    groups, size = len(first_cell), sum(len(block.fixed.terms) for block in blocks)
    if groups * size**2 > MAX_COVARIANCE_ENTRIES:
        raise InputError(
            f"{groups:,} fits of {size:,} coefficients each are beyond the limit of "
            f"{MAX_COVARIANCE_ENTRIES:,} for fits × coefficients². Use fewer groups or a smaller formula."
        )

    inputs = tuple(block.parameter.symbol for block in blocks)
    probabilities = _express(specification, blocks, definition.probabilities)
    kernel = probability_kernel(probabilities, inputs)

    lower, upper = np.empty((2, groups, size))
    is_scale, has_corner = np.empty((2, size), np.int64)
    cornered = _cornered(probabilities)
    for block in blocks:
        lower[:, block.place], upper[:, block.place] = block.bounds
        if block.parameter.name in held:
            values = block.coefficient_for(held[block.parameter.name]).reshape(groups, -1)
            lower[:, block.place] = upper[:, block.place] = values
        is_scale[block.place] = block.is_scale
        has_corner[block.place] = block.fixed.per_level and block.parameter.symbol in cornered

    none = np.empty((len(group), 0), np.int64)
    coefficients, weights = zip((none, none), *map(_terms, blocks), strict=True)
    objective = Objective(
        cells=make_cells(kernel, len(blocks), table.counts, definition.tree_of_category),
        parameter=np.repeat(np.arange(-1, len(blocks)), [weight.shape[1] for weight in weights]).astype(
            np.uint32
        ),
        coefficient=np.ascontiguousarray(np.hstack(coefficients), np.uint32),
        weight=np.ascontiguousarray(np.hstack(weights), float),
        is_scale=is_scale,
        has_corner=has_corner,
        stop=stop_flag(),
    )
    declared = remote_starts(blocks, definition.remote_starts)
    extremes = [
        ((block.parameter.name, far * block.unit),)
        for block in blocks
        if block.is_scale
        for far in (0.02, 50)
    ]
    search = Search(
        first_cell=np.append(first_cell, len(group)),
        lower=lower,
        upper=upper,
        starts=scattered(blocks, _DOUBT * definition.starts + 2),
        least_starts=definition.starts,
        remote=np.vstack([declared, remote_starts(blocks, extremes)]),
        # One condition's ratings show a scale plainly; several conditions can hide an extreme one.
        least_remote=len(declared) + len(extremes) * (len(group) > groups),
        guess=NO_GUESS,
        profiles=NO_PROFILES,
        profile_drop=0.0,
    )
    return Problem(specification, table, design, group, blocks, objective, search, kernel)
