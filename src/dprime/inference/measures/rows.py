"""The trials behind each row of measures, and how the measures change when some are left out."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.tables.labels import coded
from dprime.data.trials import Table, renumbered
from dprime.inference.differences.jackknife import Jackknife
from dprime.tasks.measures import counted, fitted
from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings
from dprime.tasks.measures.empirical import empirical_area

MAX_REFITS = 2000  # beyond which units are left out in groups
_LEAST_GROUPS = 50
_SLIDER_STEPS = 32  # for the jackknife alone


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
        if not data.study.shared.keys() & set(self.columns):
            return line, row
        pairs = []
        for name in data.task.classes:
            kept = [column for column in cells if name not in data.study.shared.get(column, ())]
            group = cells.groupby(kept, observed=True).ngroup().to_numpy() if kept else np.zeros(len(cells))
            own = line[data.task.in_classes([name])[data.category]]
            lines = pd.DataFrame({"line": own, "group": group[row[own]]})
            pairs.append(lines.merge(pd.DataFrame({"row": np.arange(len(cells)), "group": group})))
        found = pd.concat(pairs)
        return found["line"].to_numpy(), found["row"].to_numpy()

    @np.errstate(all="ignore")
    def measured(self) -> MeasureColumns:
        data = self.data
        found = data.task.measures(self.counts, self.settings)
        if data.confidence is not None:
            line, row = self.members
            trials = data.task.is_right(data.category[line]), data.confidence[line], data.count[line]
            found |= counted.type2_of_slider(*trials, row, self.settings.level)
        return found

    def units(self, column: str | None) -> np.ndarray:
        """Each line's participant or item; -1 where it has none."""
        codes = coded(self.data.rows[column])[0] if column else np.full(len(self.data.count), -1)
        return codes.astype(np.int64)

    @np.errstate(all="ignore")
    def jackknife(self, units: np.ndarray, names: Collection[str]) -> dict[str, Jackknife]:
        """Leaves out each of the lines' `units` in turn. Where that is -1, each trial is its own unit."""
        data, (line, row) = self.data, self.members
        trials = _Trials(row, data.category[line], data.count[line], units[line], line)
        of_slider = ["type2_auc"] if "type2_auc" in names and data.confidence is not None else []
        of_model = [name for name in names if name in fitted.NAMES]
        of_counts = [name for name in names if name not in (*of_slider, *of_model)]
        found: dict[str, Jackknife] = {}
        if of_counts:
            plain = replace(self.settings, fit=None)
            found |= trials.left_out(self.counts, lambda x: data.task.measures(x, plain).values, of_counts)
        if of_model:
            found |= trials.left_out(
                self.counts, lambda x: data.task.measures(x, self.settings).values, of_model, MAX_REFITS
            )
        if of_slider:
            rank = pd.Series(np.asarray(data.confidence)[line]).groupby(row).rank(pct=True).to_numpy()
            step = np.ceil(rank * _SLIDER_STEPS).astype(np.int64) - 1
            category = data.task.is_right(trials.category) * _SLIDER_STEPS + step
            counts = _counted(row, category, trials.count, (len(self.counts), 2 * _SLIDER_STEPS))
            found |= replace(trials, category=category).left_out(
                counts, lambda x: {"type2_auc": empirical_area(*np.hsplit(x, 2))}, of_slider
            )
        return found


def _counted(row: np.ndarray, category: np.ndarray, count: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(row * shape[1] + category, count, shape[0] * shape[1]).astype(np.int64).reshape(shape)


@dataclass(frozen=True, eq=False)
class _Trials:
    row: np.ndarray
    category: np.ndarray
    count: np.ndarray
    unit: np.ndarray
    line: np.ndarray

    def left_out(
        self,
        counts: np.ndarray,
        measure: Callable[[np.ndarray], Mapping[str, np.ndarray]],
        names: Collection[str],
        most: float = np.inf,
    ) -> dict[str, Jackknife]:
        """Most units take the same few counts from a row as others do, so each table is measured once."""
        (rows, width), single = counts.shape, self.unit < 0
        unit = np.where(single, self.unit.max() + 1 + self.line, self.unit)
        taken, units = np.where(single, 1, self.count), unit.max() + 1
        entry, entries = renumbered(self.row * units + unit, rows * units)
        member = np.empty(entries, np.int64)
        member[entry] = np.arange(len(entry))
        row = self.row[member]
        # Sums of random 64-bit numbers tell the tables apart without building them all.
        marks = np.random.default_rng(0).integers(2**63, size=rows + width)
        mark = marks[row]
        np.add.at(mark, entry, marks[rows + self.category] * taken)
        table, distinct = pd.factorize(mark)
        groups = max(most / rows, _LEAST_GROUPS)
        if len(distinct) > rows * groups and self.unit.max() >= groups:
            grouped = replace(self, unit=np.where(single, -1, self.unit % int(groups)))
            return grouped.left_out(counts, measure, names)
        example = np.empty(len(distinct), np.int64)
        example[table] = np.arange(entries)
        own = example[table[entry]] == entry
        less = _counted(table[entry[own]], self.category[own], taken[own], (len(distinct), width))
        values = measure(np.concatenate([counts, counts[row[example]] - less]))
        # The like trials of a line add to the squares as one unit would with this many times the change.
        weight = np.sqrt(self.count[member] / taken[member])
        changes = {name: np.nan_to_num(values[name][rows:] - values[name][row[example]]) for name in names}
        return {name: Jackknife(row, unit[member], weight * own[table]) for name, own in changes.items()}
