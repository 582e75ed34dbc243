"""The trials behind each row of measures, and how the measures change when some are left out."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.tables.labels import coded
from dprime.data.trials import Table, renumbered
from dprime.inference.differences.jackknife import Jackknife
from dprime.tasks.measures import counted, detection, fitted
from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings
from dprime.tasks.measures.ranked import PartialRange, Steps

MAX_REFITS = 2000  # beyond which units are left out in groups
SCORE_BINS = 10  # of each row's own scores, for the binormal ROC
_LEAST_GROUPS = 50


class _Tables(NamedTuple):
    category: np.ndarray  # of each member
    counts: np.ndarray
    measure: Callable[[np.ndarray], MeasureColumns]


@dataclass(frozen=True, eq=False)
class MeasureRows:
    """The data by some columns. The trials of a class that conditions share are in each of their rows."""

    data: Data
    columns: tuple[str, ...]
    settings: MeasureSettings

    @cached_property
    def table(self) -> Table:
        return self.data.tabulate(self.columns)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.data.with_shared(self.table.cells, self.table.counts)

    @cached_property
    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a line of the data and a row that it counts in."""
        data, (cells, row) = self.data, self.data.locate(self.columns)
        line = np.arange(len(row))
        pairs = pd.DataFrame({"line": line, "row": row}, copy=False)
        for categories, alike in data.sharing(cells):
            is_shared = np.isin(data.category[pairs["line"]], categories)
            lines = pd.DataFrame({"line": pairs["line"][is_shared], "alike": alike[pairs["row"][is_shared]]})
            rows = pd.DataFrame({"row": np.arange(len(cells)), "alike": alike})
            pairs = pd.concat([pairs[~is_shared], lines.merge(rows).drop(columns="alike")])
        return pairs["line"].to_numpy(), pairs["row"].to_numpy()

    @cached_property
    def _ranked(self) -> tuple[Steps, np.ndarray, np.ndarray]:
        """Of scores or a slider: the ROCs, and each member's class and step."""
        data, (line, row) = self.data, self.members
        category = data.category[line]
        upper = data.task.is_right(category) if data.scores is None else category >= len(data.task.answers)
        steps, step = Steps.of_trials(row, upper, np.asarray(data.confidence)[line], data.count[line])
        return steps, upper.astype(np.int64), step

    def _tables(self, with_models: bool) -> _Tables | None:
        """What the measures of counts rest on. Scores have bins for the models, and a cut for the others."""
        data, (line, row) = self.data, self.members
        settings = self.settings if with_models else replace(self.settings, fit=None)
        if data.scores is None:
            return _Tables(data.category[line], self.counts, lambda x: data.task.measures(x, settings))
        steps, upper, step = self._ranked
        if settings.fit:
            answer, width, measure = (
                steps.equal_bins(SCORE_BINS)[step],
                SCORE_BINS,
                detection.of_binned_scores,
            )
        elif settings.cut is not None and not with_models:
            answer, width, measure = data.scores[line] >= settings.cut, 2, detection.of_cut_scores
        else:
            return None
        category = upper * width + answer
        counts = _counted(row, category, data.count[line], (len(self.counts), 2 * width))
        return _Tables(category, counts, lambda x: measure(x.reshape(-1, 2, width), settings))

    @np.errstate(all="ignore")
    def measured(self) -> MeasureColumns:
        data = self.data
        if data.scores is not None:
            found = counted.empirical_roc(self._ranked[0], self.settings)
            for tables in filter(None, map(self._tables, (False, True))):
                found |= tables.measure(tables.counts)
            return found
        found = data.task.measures(self.counts, self.settings)
        return (
            found if data.confidence is None else found | counted.type2(self._ranked[0], self.settings.level)
        )

    def by_unit(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The counts of each participant or item in each row, and that row."""
        columns = (*self.columns, column)
        cells, cell = self.data.locate(columns)
        row = np.empty(len(cells), np.int64)
        row[cell] = self.data.locate(self.columns)[1]
        return self.data.tabulate(columns).counts, row

    def units(self, column: str | None) -> np.ndarray:
        """Each line's participant or item; -1 where it has none."""
        codes = coded(self.data.rows[column])[0] if column else np.full(len(self.data.count), -1)
        return codes.astype(np.int64)

    @np.errstate(all="ignore")
    def jackknife(self, units: np.ndarray, names: Collection[str]) -> dict[str, Jackknife]:
        """Leaves out each of the lines' `units` in turn. Where that is -1, each trial is its own unit."""
        data, (line, row) = self.data, self.members
        category = data.category[line]
        kind = np.unique(data.task.class_of, return_inverse=True)[1][category]
        trials = _Trials(row, category, kind, data.count[line], units[line], line)
        found: dict[str, Jackknife] = {}
        if data.confidence is not None:
            steps, upper, step = self._ranked
            for name in (
                {"type2_auc"} & {*names} if data.scores is None else {"auc", "partial_auc"} & {*names}
            ):
                within = PartialRange.of(self.settings.options) if name == "partial_auc" else None
                change = (steps.partial_area(within) if within else steps.area()).change[upper, step]
                found[name] = replace(trials, kind=upper).summed(change)
        for with_models, most in ((False, np.inf), (True, MAX_REFITS)):
            own = [name for name in names if name not in found and (name in fitted.NAMES) == with_models]
            if own and (tables := self._tables(with_models)):
                found |= replace(trials, category=tables.category).left_out(tables, own, most)
        return found


def _counted(row: np.ndarray, category: np.ndarray, count: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(row * shape[1] + category, count, shape[0] * shape[1]).astype(np.int64).reshape(shape)


@dataclass(frozen=True, eq=False)
class _Trials:
    row: np.ndarray
    category: np.ndarray
    kind: np.ndarray  # the class
    count: np.ndarray
    unit: np.ndarray
    line: np.ndarray

    @cached_property
    def _own_unit(self) -> np.ndarray:
        return np.where(self.unit < 0, self.unit.max() + 1 + self.line, self.unit)

    @cached_property
    def _taken(self) -> np.ndarray:
        """How many of a line's trials go when its unit is left out."""
        return np.where(self.unit < 0, 1, self.count)

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        """Each line's pair of a row and a unit, and a line of each such pair."""
        units = self._own_unit.max() + 1
        entry, entries = renumbered(self.row * units + self._own_unit, (self.row.max() + 1) * units)
        member = np.empty(entries, np.int64)
        member[entry] = np.arange(len(entry))
        return entry, member

    def _of_class(self, group: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """For each line, the trials of its class in its group."""
        key = group * (self.kind.max() + 1) + self.kind
        return np.bincount(key, trials)[key]

    @cached_property
    def _class_size(self) -> np.ndarray:
        return self._of_class(self.row, self.count)

    def _jackknife(self, change: np.ndarray) -> Jackknife:
        member = self._entries[1]
        # The like trials of a line add to the squares as one unit would with this many times the change.
        weight = np.sqrt(self.count[member] / self._taken[member])
        return Jackknife(self.row[member], self._own_unit[member], weight * change, self._class_size[member])

    def summed(self, change: np.ndarray) -> Jackknife:
        """From the change without one trial of each line. For a unit of several, that is to first order."""
        entry, size = self._entries[0], self._class_size
        left = size - self._of_class(entry, self._taken)
        return self._jackknife(
            np.bincount(entry, change * self._taken * (size - 1) / left.clip(1) * (left > 0))
        )

    def left_out(self, tables: _Tables, names: Collection[str], most: float = np.inf) -> dict[str, Jackknife]:
        """Most units take the same few counts from a row as others do, so each table is measured once."""
        counts, (entry, member), taken = tables.counts, self._entries, self._taken
        (rows, width), row = counts.shape, self.row[member]
        # Sums of random 64-bit numbers tell the tables apart without building them all.
        marks = np.random.default_rng(0).integers(2**63, size=rows + width)
        mark = marks[row]
        np.add.at(mark, entry, marks[rows + self.category] * taken)
        table, distinct = pd.factorize(mark)
        groups = max(most / rows, _LEAST_GROUPS)
        if len(distinct) > rows * groups and self.unit.max() >= groups:
            grouped = replace(self, unit=np.where(self.unit < 0, -1, self.unit % int(groups)))
            return grouped.left_out(tables, names)
        example = np.empty(len(distinct), np.int64)
        example[table] = np.arange(len(member))
        own = example[table[entry]] == entry
        less = _counted(table[entry[own]], self.category[own], taken[own], (len(distinct), width))
        values = tables.measure(np.concatenate([counts, counts[row[example]] - less])).values
        changes = {name: np.nan_to_num(values[name][rows:] - values[name][row[example]]) for name in names}
        return {name: self._jackknife(own[table]) for name, own in changes.items()}
