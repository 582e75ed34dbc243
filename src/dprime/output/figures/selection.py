"""Which cells of a table a figure shows, and which of them it sums."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.tables.labels import key
from dprime.data.trials import summed_by
from dprime.errors import InputError, listing, unknown
from dprime.inference.conditions import combinations

Columns: TypeAlias = str | Sequence[str] | None
Where: TypeAlias = Mapping[str, Any] | None

USUAL_SERIES = 8  # beyond this, conditions are told apart only on request
MAX_SERIES = 60
_ESTIMATE_SERIES = 30


@dataclass(frozen=True, eq=False)
class Partition:
    """Some of a table's cells, sorted into labelled parts."""

    columns: tuple[str, ...]
    labels: tuple[str, ...]  # [""] where there is one part and no column
    cells: np.ndarray  # indices into the table
    part: np.ndarray  # of each of those cells
    sharing: Sequence[tuple[np.ndarray, np.ndarray]] = ()  # as `Trials.sharing` gives it for the table

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def title(self) -> str:
        return " / ".join(self.columns)

    @property
    def headings(self) -> list[str]:
        """The labels, for where no legend or axis names the columns."""
        return [f"{self.title}: {label}" if self.columns else "" for label in self.labels]

    def only(self, keep: np.ndarray) -> "Partition":
        """The same parts, of those of the cells that are marked."""
        return replace(self, cells=self.cells[keep], part=self.part[keep])

    def alone(self, part: int) -> "Partition":
        cells = self.cells[self.part == part]
        return Partition((), ("",), cells, np.zeros(len(cells), np.int64), self.sharing)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """From (…, cells of the table, categories) to (…, parts, categories).

        A class that conditions share counts in each part that has any of them, and there only once.
        """
        values = np.asarray(values, float)
        total = summed_by(self.part, values[..., self.cells, :], len(self))
        for places, alike in self.sharing:
            part, group = np.unique([self.part, alike[self.cells]], axis=1)
            total[..., places] = summed_by(
                part, summed_by(alike, values[..., places])[..., group, :], len(self)
            )
        return total


def split(data: Data, table: pd.DataFrame, columns: Sequence[str], cells: np.ndarray) -> Partition:
    chosen = table.iloc[cells]
    part, first = combinations(chosen, columns)
    rows = chosen[list(columns)].iloc[first].itertuples(index=False) if columns else [()]
    return Partition(
        tuple(columns), tuple(" / ".join(map(str, row)) for row in rows), cells, part, data.sharing(table)
    )


@dataclass(frozen=True, eq=False)
class Selection:
    series: Partition  # what the figure tells apart
    units: Partition  # what it sums over: usually participants
    caption: str


def _in_table(data: Data, table: pd.DataFrame, names: Columns | Where) -> list[str]:
    columns = data.columns(names)
    if absent := [column for column in columns if column not in table]:
        kept = f"only {listing(table.columns)}" if table.shape[1] else "no column"
        raise InputError(f'This result is summed over "{absent[0]}" and keeps {kept} apart.')
    return columns


def _kept(data: Data, table: pd.DataFrame, where: Where) -> np.ndarray:
    if not isinstance(where, Mapping | None):
        raise InputError(
            f'where takes columns with their values, such as {{"participant": 3}}, not {where!r}.'
        )
    keep = np.ones(len(table), bool)
    for column, wanted in zip(_in_table(data, table, where), (where or {}).values(), strict=True):
        codes, levels = pd.factorize(table[column])
        exact = {str(level): code for code, level in enumerate(levels)}
        loose = {key(level): code for level, code in exact.items()}
        found = []
        for value in wanted if isinstance(wanted, list | tuple | set) else [wanted]:
            if (code := exact.get(str(value), loose.get(key(value)))) is None:
                raise unknown(column, value, exact)
            found.append(code)
        keep &= np.isin(codes, found)
    if not keep.any():
        raise InputError(
            f"No trials have {listing(f'{name} {value}' for name, value in (where or {}).items())}."
        )
    return np.flatnonzero(keep)


def select(data: Data, table: pd.DataFrame, by: Columns = None, where: Where = None) -> Selection:
    """Without `by`, the series are as many of the table's conditions as stay legible."""
    cells = _kept(data, table, where)
    chosen = table.iloc[cells]
    varying = [column for column in table if chosen[column].nunique() > 1]
    columns = list(dict.fromkeys(_in_table(data, table, by)))
    for column in varying if by is None else ():
        if column != data.participant and len(combinations(chosen, [*columns, column])[1]) <= USUAL_SERIES:
            columns.append(column)
    series = split(data, table, columns, cells)
    if len(series) > MAX_SERIES:
        raise InputError(
            f"{series.title} has {len(series):,} levels, and a figure tells at most {MAX_SERIES} apart."
        )
    summed = [column for column in varying if column not in columns]
    fixed = [f"{c} {chosen[c].iloc[0]}" for c in _in_table(data, table, where) if c not in varying]
    people = "readers" if str(data.participant).lower() == "reader" else "participants"
    nouns = [people if column == data.participant else f"levels of {column}" for column in summed]
    levels = (f"{chosen[column].nunique():,} {noun}" for column, noun in zip(summed, nouns, strict=True))
    words = [", ".join(fixed), f"Summed over {listing(levels)}" if summed else ""]
    return Selection(series, split(data, table, summed, cells), " · ".join(filter(None, words)))


def select_estimates(data: Data, groups: pd.DataFrame, where: Where) -> Selection:
    """An axis has room for more conditions than a legend. The other columns are treated like participants."""
    conditions = [column for column in groups if column != data.participant]
    fitting = len(combinations(groups.iloc[_kept(data, groups, where)], conditions)[1]) <= _ESTIMATE_SERIES
    return select(data, groups, conditions if fitting else None, where)
