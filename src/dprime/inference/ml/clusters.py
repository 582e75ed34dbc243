"""How much more a table that sums over participants and items varies than its trials alone would.

Residuals are scaled so that independent trials give variance 1 in every direction. The variance that the
participants' residuals show in a direction is then its design effect.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dprime.data.tables.labels import coded
from dprime.data.trials import Trials, renumbered
from dprime.engine.likelihood import VANISHED
from dprime.inference.ml.problem import Problem
from dprime.models.multinomial import tree_totals

_ALONE = 0.99  # with more leverage than this, a unit has no others to differ from
_MOST_ENTRIES = 30_000_000  # in memory at a time


def pooled_columns(data: Trials, columns: Sequence[str]) -> tuple[str, ...]:
    """The participants' column and any items', if the table of these columns sums over them."""
    if data.participant is None or data.participant in columns or data.rows[data.participant].nunique() < 2:
        return ()
    return tuple(column for column in (data.participant, data.study.item) if column and column not in columns)


class UnitSpread(NamedTuple):
    """What the participants, or the items, show in some directions. The last three have an entry for each."""

    units: np.ndarray
    deviations: np.ndarray  # (units, directions)
    variance: np.ndarray
    covered: np.ndarray  # what independent trials would give these units
    instability: np.ndarray  # divided by covered², the reciprocal of the variance's degrees of freedom


@dataclass(frozen=True, eq=False)
class Residuals:
    """Of one fit's participants, or of its items. Matrices are sparse, (units, cells × categories)."""

    units: np.ndarray
    residuals: Any
    shares: Any  # of the trials of each category's tree
    leverage: np.ndarray

    def spread(self, deviations: np.ndarray, weights: np.ndarray) -> UnitSpread:
        """A fit follows each unit by its leverage, which shrinks its residual (Bell & McCaffrey, 2002)."""
        kept = self.leverage < _ALONE
        leverage, weight = self.leverage[kept, None], (self.shares @ weights)[kept]
        deviations = deviations[kept] / np.sqrt(1 - leverage)
        variance = np.square(deviations).sum(axis=0).reshape(weight.shape[1], -1).sum(axis=1)
        instability = (weight * np.minimum(weight, leverage) / (1 - leverage)).sum(axis=0)
        return UnitSpread(self.units[kept], deviations, variance, weight.sum(axis=0), instability)

    def along_each(self, directions: np.ndarray) -> UnitSpread:
        return self.spread(self.residuals @ directions, np.square(directions))

    def within(self, basis: np.ndarray) -> UnitSpread:
        return self.spread(self.residuals @ basis, np.square(basis).sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class UnitCounts:
    """The counts of each unit in each cell, sorted by group and then by unit."""

    first: np.ndarray  # (groups + 1,)
    unit: np.ndarray
    cell: np.ndarray
    counts: np.ndarray


def _rows(problem: Problem, data: Trials, cell: np.ndarray, column: str) -> UnitCounts:
    codes, labels = coded(data.rows[column])
    cells, width = problem.table.counts.shape
    named = codes >= 0  # a trial without a label is taken to be independent of the others
    row, size = renumbered(codes[named].astype(np.int64) * cells + cell[named], len(labels) * cells)
    counts = np.bincount(row * width + data.category[named], data.count[named], size * width)
    unit, place = np.empty((2, size), np.int64)
    unit[row], place[row] = codes[named], cell[named]
    order = np.argsort(problem.group[place], kind="stable")
    first = np.searchsorted(problem.group[place[order]], np.arange(len(problem.search.first_cell)))
    return UnitCounts(first, unit[order], place[order], counts.reshape(size, width)[order])


@dataclass(frozen=True, eq=False)
class Clusters:
    """A problem's table split by participant, and by item."""

    problem: Problem
    rows: tuple[UnitCounts, ...]

    @classmethod
    def of(cls, problem: Problem, data: Trials, columns: Sequence[str]) -> "Clusters":
        cell = data.locate(list(problem.table.cells))[1]
        return cls(problem, tuple(_rows(problem, data, cell, column) for column in columns))

    @property
    def pooled(self) -> np.ndarray:
        """The groups that have several participants."""
        people = self.rows[0]
        start, stop = people.first[:-1], people.first[1:]
        some = np.flatnonzero(stop > start)
        return some[people.unit[start[some]] != people.unit[stop[some] - 1]]

    def residuals(self, group: int, probabilities: np.ndarray, basis: np.ndarray | None) -> list[Residuals]:
        """About a fit with this tangent; without one, about the table's own proportions."""
        from scipy.sparse import csr_array

        definition, table = self.problem.specification.model.definition, self.problem.objective.cells
        start, stop = self.problem.search.first_cell[group : group + 2]
        width, found = table.counts.shape[1], []
        for rows in self.rows:
            own = slice(*rows.first[group : group + 2])
            cell, counts = rows.cell[own], rows.counts[own]
            expected = table.trials[cell] * probabilities[cell]
            share = tree_totals(definition, counts)[:, list(definition.tree_of_category)]
            share /= np.maximum(table.trials[cell], 1)
            # Where a model fails badly, its tiny expected counts would inflate the spread and hide that.
            scale = np.maximum(expected, table.counts[cell] / 2) if basis is None else expected
            residual = counts - share * (table.counts[cell] if basis is None else expected)
            residual /= np.sqrt(np.where(expected > VANISHED, scale, np.inf))
            if basis is None:
                share[share == 1] = 0
            units, starts = np.unique(rows.unit[own], return_index=True)
            places = ((cell - start)[:, None] * width + np.arange(width)).ravel()
            layout = places, np.append(starts, len(cell)) * width
            residuals, shares = (
                csr_array((part.ravel(), *layout), shape=(len(units), (stop - start) * width))
                for part in (residual, share)
            )
            found.append(Residuals(units, residuals, shares, _leverage(residuals, shares, basis)))
        return found

    def misfit(
        self, group: int, probabilities: np.ndarray, basis: np.ndarray
    ) -> tuple[list[UnitSpread], float]:
        """The spreads in the directions that a fit cannot follow, and the number of those directions."""
        cells = slice(*self.problem.search.first_cell[group : group + 2])
        is_seen = self.problem.objective.cells.trials[cells] * probabilities[cells] > VANISHED
        weights = np.where(is_seen, 1 - probabilities[cells], 0).ravel() - np.square(basis).sum(axis=1)
        kinds = self.residuals(group, probabilities, None)
        if any(len(kind.units) * len(basis) > _MOST_ENTRIES for kind in kinds):
            return [], weights.sum()
        left = (kind.residuals.toarray() - kind.residuals @ basis @ basis.T for kind in kinds)
        return [
            kind.spread(own, weights[:, None]) for kind, own in zip(kinds, left, strict=True)
        ], weights.sum()


def _leverage(residuals: Any, shares: Any, basis: np.ndarray | None) -> np.ndarray:
    """Each unit's share of the information, in the direction in which it pulls the fit."""
    unit = np.repeat(np.arange(shares.shape[0]), np.diff(shares.indptr))
    if basis is None:
        moved, total = residuals.data, np.bincount(unit, np.square(residuals.data), shares.shape[0])
    else:
        pull = residuals @ basis
        parts = np.array_split(np.arange(len(unit)), 1 + 10 * len(unit) * basis.shape[1] // _MOST_ENTRIES)
        moved = np.concatenate(
            [(pull[unit[part]] * basis[shares.indices[part]]).sum(axis=1) for part in parts]
        )
        total = np.square(pull).sum(axis=1)
    return np.bincount(unit, shares.data * moved**2, len(total)) / np.maximum(total, 1e-300)


def _combined(spreads: Sequence[UnitSpread], size: float) -> tuple[np.ndarray, np.ndarray]:
    """The variance, where independent trials would give `size`, and its degrees of freedom (Satterthwaite).

    Participants and items each show the trials' noise, so items add only what lies beyond it.
    """
    people, *items = spreads
    variance = people.variance + np.maximum(size - people.covered, 0)
    doubt = people.instability * np.square(people.variance / np.maximum(people.covered, 1e-9))
    for own in items:
        variance = variance + (excess := np.maximum(own.variance - own.covered, 0))
        doubt += (excess > 0) * own.instability * np.square(own.variance / np.maximum(own.covered, 1e-9))
    return variance, np.maximum(variance**2 / np.maximum(doubt, 1e-12), 1)


def design_effects(kinds: Sequence[Residuals], directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column: its variance relative to that of independent trials, and degrees of freedom."""
    directions = directions / np.maximum(np.linalg.norm(directions, axis=0), 1e-300)
    return _combined([kind.along_each(directions) for kind in kinds], 1)


def effective_size(kinds: Sequence[Residuals], basis: np.ndarray) -> float:
    """The summed design effect of a fit's directions (Lumley & Scott, 2015)."""
    return _combined([kind.within(basis) for kind in kinds], basis.shape[1])[0].item()


def _stacked(blocks: Sequence[Sequence[UnitSpread]]) -> Iterator[tuple[UnitSpread, Any]]:
    """For each kind of unit, the spread of several fits as one, and its deviations as a sparse matrix."""
    from scipy.sparse import csr_array

    for parts in zip(*blocks, strict=True):
        edges = np.cumsum([0, *(part.deviations.shape[1] for part in parts)])
        rows = np.concatenate([np.repeat(part.units, part.deviations.shape[1]) for part in parts])
        columns = [
            np.tile(np.arange(a, b), len(p.units)) for p, a, b in zip(parts, edges, edges[1:], strict=False)
        ]
        values = np.concatenate([part.deviations.ravel() for part in parts])
        matrix = csr_array((values, (rows, np.concatenate(columns))), (rows.max(initial=0) + 1, edges[-1]))
        totals = np.sum([part[2:] for part in parts], axis=0)
        yield UnitSpread(parts[0].units, parts[0].deviations, *totals), matrix


def _deflated(statistic: float, blocks: Sequence[Sequence[UnitSpread]], size: float) -> float:
    """The χ² value with the p of Rao and Scott's second-order F test (Thomas & Rao, 1987).

    It is never more than the statistic, or than that divided by its mean design effect.
    """
    from scipy.sparse import vstack
    from scipy.special import chdtri, fdtrc

    if not (0 < statistic < np.inf and size > 0.5):
        return statistic
    if not all(blocks) or sum(block[0].covered.item() for block in blocks) < size / 2:
        return np.nan  # most cells hold one participant, whose differences cannot be told from misfit
    spreads, matrices = zip(*_stacked(blocks), strict=True)
    variance, df = (part.item() for part in _combined(spreads, size))
    has_items = bool(spreads[1:]) and spreads[1].variance > spreads[1].covered
    both = vstack(matrices) if has_items else matrices[0]
    square = np.square((both @ both.T if both.shape[0] < both.shape[1] else both.T @ both).data).sum()
    square += size - 2 * np.square(both.data).sum() if has_items else max(size - spreads[0].covered.item(), 0)
    evenness = np.clip(variance**2 / (size * max(square, 1e-12)), min(1 / size, 1), 1)
    p = fdtrc(evenness * size, max(evenness * df, 1), statistic / max(variance, 1e-12))
    return min(statistic * size / max(variance, size), chdtri(size, p) if p > 1e-300 else np.inf)


def deflated(
    statistic: np.ndarray, tested: dict[int, tuple[list[UnitSpread], float]]
) -> tuple[np.ndarray, float]:
    """Each group's statistic and their sum, as independent trials would give them with the same evidence.

    `tested` has the spreads and the number of the tested directions, for each group that pools.
    """
    each = statistic.copy()
    for group, (spreads, size) in tested.items():
        each[group] = _deflated(statistic[group], [spreads], size)
    if len(tested) < 2:
        return each, float(each.sum())
    blocks, sizes = zip(*tested.values(), strict=True)
    others = np.delete(statistic, list(tested)).sum()
    return each, float(others + _deflated(statistic[list(tested)].sum(), blocks, sum(sizes)))
