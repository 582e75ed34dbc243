"""Trials sorted into categories, and the count tables made from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import Account
from dprime.data.names import find_column
from dprime.data.study import Study
from dprime.data.tables.labels import coded, labelled, numbers
from dprime.errors import InputError, option, unknown
from dprime.tasks.task import Task

MAX_TABLE_ENTRIES = 200_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """Counts for each distinct combination of some columns' values."""

    # One row per combination that has trials, in natural order; no columns when pooled. A column is an
    # ordered Categorical of the labels in use, as typed, or float where it holds many-valued numbers.
    cells: pd.DataFrame
    counts: np.ndarray  # (cells, categories), int64


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    rows: pd.DataFrame  # every other column: an ordered Categorical of text, or float for many-valued numbers
    category: np.ndarray  # each row's index into `categories`
    count: np.ndarray  # each row's number of trials, at least 1
    task: Task
    participant: str | None  # the column that names participants
    account: Account = field(default_factory=lambda: Account(0, 0))
    confidence: np.ndarray | None = None  # each row's confidence, where it is not part of the categories
    item: str | None = None  # the column that names items
    study: Study = field(
        default_factory=Study
    )  # as `with_study` finds it, once an analysis names its factors
    # Columns that a saved result left out, each with the tables in whose cells it was constant.
    withheld: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)

    @property
    def categories(self) -> tuple[str, ...]:
        return self.task.categories

    @property
    def trials(self) -> int:
        return int(self.count.sum())

    def column(self, name: str) -> str:
        """The column that a user means by `name`, whatever its letter case."""
        if (found := find_column(name, self.rows.columns)) is not None:
            return found
        if (used := find_column(name, self.account.roles)) is not None:
            raise InputError(
                f'Column "{used}" is read as the {self.account.roles[used]}, so it cannot also '
                "group or predict."
            )
        if (lost := find_column(name, self.withheld)) is not None:
            raise InputError(
                f'Column "{lost}" was not saved with this result, whose analysis did not use it. Run the '
                f"analysis again, and save it with {option('keep', lost)}."
            )
        if self.participant and name.lower() == "participant":
            return self.participant
        raise unknown("column", name, self.rows.columns)

    def is_numbered_factor(self, name: str) -> bool:
        """Whether a column is declared a factor, though its labels would pass for a covariate's values."""
        column = find_column(name, [own for own in self.account.factors if own in self.rows])
        return column is not None and numbers(self.rows[column]) is not None

    def locate(self, columns: str | Sequence[str] = ()) -> tuple[pd.DataFrame, np.ndarray]:
        """The cells of `tabulate(columns)`, and each row's index into them."""
        names = self.columns(columns)
        cell, size = np.zeros(len(self.category), np.int64), 1
        for name in names:
            codes, levels = self._codes(name)
            if size * levels >= 2**62:
                cell, size = renumbered(cell, size)
            cell, size = cell * levels + codes if size > 1 else codes.astype(np.int64), size * levels
        if not names:
            return pd.DataFrame(index=range(1)), cell
        cell, size = renumbered(cell, size)
        member = np.empty(size, np.min_scalar_type(len(cell)))
        member[cell] = np.arange(len(cell), dtype=member.dtype)
        return pd.DataFrame({name: _in_use(self._placed[name].array[member]) for name in names}), cell

    def tabulate(self, columns: str | Sequence[str] = ()) -> Table:
        """Counts for each combination of the columns' values, summed over all other columns."""
        cells, cell = self.locate(columns)
        width = len(self.categories)
        if len(cells) * width > MAX_TABLE_ENTRIES:
            raise InputError(
                f"{len(cells):,} cells of {width} categories are more than the limit of "
                f"{MAX_TABLE_ENTRIES:,} counts in a table. Name fewer columns."
            )
        cell *= width
        cell += self.category
        counts = np.bincount(cell, None if (self.count == 1).all() else self.count, len(cells) * width)
        return Table(cells, counts.astype(np.int64).reshape(-1, width))

    def summed_over(self, columns: str | Sequence[str] = ()) -> tuple[str, ...]:
        """The columns that vary within a cell of `tabulate(columns)`."""
        named = self.columns(columns)
        cells, cell = self.locate(named)
        varying = [c for c in self.rows if c not in named and varies(self._placed[c], cell, len(cells))]
        lost = [c for c, tables in self.withheld.items() if not any({*own} <= {*named} for own in tables)]
        return (*varying, *lost)

    def columns(self, names: str | Iterable[str] | None) -> list[str]:
        """`column` for one name, several or none."""
        return list(dict.fromkeys(map(self.column, [names] if isinstance(names, str) else names or ())))

    def varies_within(self, column: str, units: Sequence[str]) -> bool:
        """Whether the column has two values in any one cell of `units`, on the trials that have one."""
        own = ~self.unlabelled(column)[self.category]
        cells, cell = self.locate(units)
        return varies(self.rows[column].array[own], cell[own], len(cells))

    def unlabelled(self, column: str) -> np.ndarray:
        """For each category, whether its trials have no level of this column."""
        return self.task.in_classes(
            [c for f in self.study.factors if f.column == column for c in f.unlabelled]
        )

    def sharing(self, cells: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each class that some cells share: its categories, and a code that those cells have alike."""
        shared = {column: classes for column, classes in self.study.shared.items() if column in cells}
        found = []
        for name in dict.fromkeys(name for classes in shared.values() for name in classes):
            others = [cells[column] for column in cells if name not in shared.get(column, ())]
            alike = cells.groupby([np.zeros(len(cells)), *others], observed=True).ngroup().to_numpy()
            found.append((np.flatnonzero(self.task.in_classes([name])), alike))
        return found

    def with_shared(self, cells: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
        """Counts of (…, cells, categories) in which every level has the class that the levels share.

        That is what a level's ROC and measures rest on. A table itself holds each trial once.
        """
        for places, alike in self.sharing(cells):
            counts = counts.copy()
            counts[..., places] = summed_by(alike, counts[..., places])[..., alike, :]
        return counts

    def long_cells(self, cells: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """For showing a table a category a row: each row's labels, and the row of each (cell, category).

        A shared class stands once, with a blank for the level, so values are to be summed into the rows.
        """
        cell, category = np.indices((len(cells), len(self.categories))).reshape(2, -1)
        labels, row = cells.iloc[cell].reset_index(drop=True), np.arange(len(cell))
        if shared := [column for column in self.study.shared if column in cells]:
            for column in shared:
                labels[column] = labels[column].mask(self.unlabelled(column)[category])
            keys = [*(labels[column] for column in labels), category]
            row = labels.groupby(keys, observed=True, sort=False, dropna=False).ngroup().to_numpy()
        first = np.unique(row, return_index=True)[1]
        names = pd.DataFrame({"category": np.array(self.categories)[category[first]]})
        return pd.concat([labels.iloc[first].reset_index(drop=True), names], axis=1), row.reshape(
            len(cells), -1
        )

    @cached_property
    def _placed(self) -> pd.DataFrame:
        """The rows, with each trial that has no level beside trials of its participant that have one.

        No parameter that varies with such a column reaches that class, so any level's cell predicts it alike.
        """
        rows, factors = self.rows, self.study.factors
        known = [*self.study.people, *(f.column for f in factors if f.levels and not f.unlabelled)]
        for classes in dict.fromkeys(f.unlabelled for f in factors if f.unlabelled):
            columns = [f.column for f in factors if f.unlabelled == classes]
            donor = _donors(self.rows, self.task.in_classes(classes)[self.category], known, columns)
            rows = rows.assign(**{column: self.rows[column].array[donor] for column in columns})
        return rows

    def _codes(self, name: str) -> tuple[np.ndarray, int]:
        values = self._placed[name].array
        if isinstance(values, pd.Categorical):
            codes, levels = values.codes, values.categories
        else:
            codes, levels = pd.factorize(np.asarray(values), sort=True)
        if len(codes) and codes.min() < 0:
            raise InputError(
                f'Column "{name}" is blank for {int(self.count[codes < 0].sum()):,} of {self.trials:,} '
                f"trials. Fill it in, or keep only the rows where it is filled with {option('where', name)}."
            )
        return codes, len(levels)


def _donors(
    rows: pd.DataFrame, lacking: np.ndarray, known: Sequence[str], columns: Sequence[str]
) -> np.ndarray:
    """For each row, itself; or if it lacks a level, a row that has one and agrees with it on `known` columns.

    All prefer the most central level, so that they share a cell and leave a covariate's mean where it was.
    """
    own, donor = np.flatnonzero(~lacking), np.arange(len(rows))
    codes = [coded(rows[column])[0][own].astype(np.int64) for column in columns]
    own = own[np.lexsort([*codes, *(np.abs(level - np.median(level)) for level in codes)])]
    donor[lacking], key = own[0], np.zeros(len(rows), np.int64)
    for column in known:
        level, labels = coded(rows[column])
        key, size = renumbered(key * len(labels) + level + 1, (key.max() + 1) * len(labels))
        best = np.full(size, -1)
        best[key[own[::-1]]] = own[::-1]
        donor = np.where(lacking & (best[key] >= 0), best[key], donor)
    return donor


def summed_by(codes: np.ndarray, counts: np.ndarray, size: int | None = None) -> np.ndarray:
    """From (…, cells, categories) to (…, codes, categories)."""
    by_cell = np.moveaxis(counts, -2, 0)
    totals = np.zeros((codes.max() + 1 if size is None else size, *by_cell.shape[1:]), counts.dtype)
    np.add.at(totals, codes, by_cell)
    return np.moveaxis(totals, 0, -2)


def renumbered(codes: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Codes below `size` with the unused ones closed up, in the same order, and how many there are."""
    if size > 4 * len(codes) + 1000:
        dense, distinct = pd.factorize(codes, sort=True)
        return dense, len(distinct)
    used = np.zeros(size, bool)
    used[codes] = True
    return (codes, size) if used.all() else ((np.cumsum(used) - 1)[codes], int(used.sum()))


def varies(column: pd.Series | np.ndarray, cell: np.ndarray, cells: int) -> bool:
    """Whether a column has two values in any one cell."""
    values = column.array if isinstance(column, pd.Series) else column
    codes = values.codes if isinstance(values, pd.Categorical) else np.asarray(values)
    if codes.dtype.kind == "f":
        codes = np.nan_to_num(codes, nan=np.inf)
    one = np.empty(cells, codes.dtype)
    for rows in (slice(10_000), slice(None)):  # the first rows nearly always settle it
        one[cell[rows]] = codes[rows]
        if (one[cell[rows]] != codes[rows]).any():
            return True
    return False


def _in_use(values: Any) -> Any:
    if not isinstance(values, pd.Categorical):
        return np.asarray(values)
    codes, size = renumbered(values.codes, len(values.categories))
    if size == len(values.categories):
        return values
    return labelled(codes, values.categories[np.unique(values.codes)])
