"""The columns of a table's cells as integer codes, and their distinct combinations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dprime.data.tables.labels import key, means_no_value, quoted, values_of
from dprime.data.trials import renumbered
from dprime.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class CodedColumn:
    name: str
    codes: np.ndarray  # into `levels`
    levels: pd.Index  # text or numbers
    known: int  # levels from here on occur only in new cells

    @cached_property
    def labels(self) -> list[str]:
        return [f"{level:.15g}" if isinstance(level, float) else str(level) for level in self.levels.tolist()]

    @cached_property
    def values(self) -> np.ndarray:
        """Each level as a number, or NaN."""
        return self.levels.to_numpy(float) if self.levels.dtype.kind in "iuf" else values_of(self.labels)

    @cached_property
    def is_numeric(self) -> bool:
        is_text = np.isnan(self.values[: self.known])
        if is_text.any() and not is_text.all():
            words = [self.labels[index] for index in np.flatnonzero(is_text)]
            if all(map(means_no_value, words)):
                raise InputError(
                    f'Column "{self.name}" holds numbers and {quoted(words)}, so it has no slope. Leave '
                    f"those rows out, or write C({self.name}) to make a level of each value."
                )
        return not is_text.any()

    def find(self, label: str) -> int | None:
        return self._places.get(label, self._places.get(key(label)))

    @cached_property
    def _places(self) -> dict[str, int]:
        exact = {label: place for place, label in enumerate(self.labels)}
        by_value = {f"{value:.15g}": place for place, value in enumerate(self.values) if value == value}
        return by_value | {key(label): place for label, place in exact.items()} | exact

    def require_known(self) -> None:
        if len(self.levels) > self.known:
            raise unknown(
                f'level of "{self.name}" called', self.labels[self.known], self.labels[: self.known]
            )


def read_column(name: str, cells: pd.DataFrame, new_cells: pd.DataFrame | None = None) -> CodedColumn:
    """A column of the cells, followed by that of any new cells."""
    if name not in cells.columns:
        raise unknown("column", name, map(str, cells.columns))
    values = cells[name].array
    if isinstance(values, pd.Categorical):
        codes, levels = values.codes.astype(np.int64), values.categories
    else:
        codes, levels = pd.factorize(cells[name], sort=True)
    if (codes < 0).any():
        raise InputError(f'Column "{name}" has blank values, so a formula cannot use it.')
    dense, size = renumbered(codes, len(levels))
    column = CodedColumn(name, dense, levels if size == len(levels) else levels[np.unique(codes)], size)
    return column if new_cells is None else _extended(column, read_column(name, new_cells))


def _extended(column: CodedColumn, new: CodedColumn) -> CodedColumn:
    if column.levels.dtype.kind in "iuf" and new.is_numeric:
        places, added = column.levels.get_indexer(pd.Index(new.values)), pd.Index(new.values)
        levels = column.levels
    else:
        found = map(column.find, new.labels)
        places, added = (
            np.array([-1 if place is None else place for place in found], int),
            pd.Index(new.labels),
        )
        levels = pd.Index(column.labels)
    unseen = places < 0
    places[unseen] = column.known + np.arange(unseen.sum())
    levels = levels.append(added[unseen]) if unseen.any() else levels
    return CodedColumn(column.name, np.r_[column.codes, places[new.codes]], levels, column.known)


@dataclass(frozen=True, eq=False)
class Rows:
    """The distinct combinations of some columns' values, in natural order."""

    columns: Mapping[str, CodedColumn]
    codes: np.ndarray  # each cell's row
    member: np.ndarray  # a cell of each row
    weights: np.ndarray  # how many cells each row has, new cells apart

    def __len__(self) -> int:
        return len(self.member)

    def levels(self, column: str) -> np.ndarray:
        return self.columns[column].codes[self.member]

    def numbers(self, column: str) -> np.ndarray:
        found = self.columns[column]
        if np.isnan(found.values).any():
            words = (found.labels[index] for index in np.flatnonzero(np.isnan(found.values)))
            raise InputError(f'Column "{column}" is used as a number, but holds {quoted(words, 3)}.')
        return found.values[self.levels(column)]

    def mean(self, values: np.ndarray) -> float:
        return float(self.weights @ np.where(self.weights > 0, values, 0) / self.weights.sum())

    def sd(self, values: np.ndarray) -> float:
        """The sample SD over cells."""
        cells = self.weights.sum()
        return float(np.sqrt(self.mean((values - self.mean(values)) ** 2) * cells / max(cells - 1, 1)))

    def describe(self, row: int, columns: Sequence[str] = ()) -> str:
        chosen = (self.columns[name] for name in columns or self.columns)
        return ", ".join(f"{c.name}={c.labels[c.codes[self.member[row]]]}" for c in chosen)


def distinct_rows(columns: Sequence[CodedColumn], cells: int, known: int) -> Rows:
    """Of `cells` cells, the first `known` define the design; the rest are new."""
    codes, size = np.zeros(cells, np.int64), 1
    for column in columns:
        codes, size = renumbered(codes * len(column.levels) + column.codes, size * len(column.levels))
    member = np.empty(size, np.int64)
    member[codes] = np.arange(cells)
    weights = np.bincount(codes[:known], minlength=size).astype(float)
    return Rows({column.name: column for column in columns}, codes, member, weights)
