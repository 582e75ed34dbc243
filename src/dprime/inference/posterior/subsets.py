"""The data cut by further columns than the formulas use, and the grouping factors that belong to a cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.roles import with_study
from dprime.data.study import BIAS, STRENGTH
from dprime.data.tables.labels import labelled
from dprime.data.trials import varies
from dprime.formulas.columns import read_column
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.conditions import combinations


@dataclass(frozen=True, eq=False)
class Subsets:
    data: Data  # whose study has the further columns too
    labels: pd.DataFrame  # a row for each subset
    counts: np.ndarray  # (rows, categories), where a row is the part of a cell that lies in one subset
    cell: np.ndarray  # each row's, in the problem's table
    subset: np.ndarray  # each row's, in rising order
    nested: tuple[int, ...]  # the grouping factors none of whose levels occurs in two subsets

    @property
    def totals(self) -> np.ndarray:
        """(subsets, categories)."""
        return np.add.reduceat(self.counts, np.flatnonzero(np.diff(self.subset, prepend=-1)))


def subsets(problem: BayesProblem, columns: Sequence[str]) -> Subsets:
    used, data, table = problem.specification.columns, problem.data, problem.table
    cells, counts, cell = table.cells, table.counts, np.arange(len(table.counts))
    if further := [name for name in columns if name not in used]:
        study = data.study
        data = with_study(data, [*study.columns(), *further], study.columns(BIAS), study.columns(STRENGTH))
        cells, member = data.locate([*used, *columns])
        counts, cell = data.tabulate([*used, *columns]).counts, np.empty(len(cells), np.int64)
        # A shared class may have moved to another level's cell, so those of the other classes come last.
        order = np.argsort(
            ~data.task.in_classes([c for f in study.factors for c in f.unlabelled])[data.category]
        )
        cell[member[order]] = problem.data.locate(used)[1][order]
    subset, first = combinations(cells, columns)
    order = np.argsort(subset, kind="stable")
    read = (read_column(name, cells) for name in columns)
    labels = {column.name: labelled(column.codes[first], column.labels) for column in read}
    nested = tuple(
        g
        for g, own in enumerate(problem.design.groupings)
        if not varies(subset, own.codes[cell], len(own.levels))
    )
    frame = pd.DataFrame(labels, index=pd.RangeIndex(len(first)))
    return Subsets(data, frame, counts[order], cell[order], subset[order], nested)


def shared_apart(data: Data, labels: pd.DataFrame, counts: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Labels and counts (…, subsets, categories) with a shared class in its own subset, without a level."""
    if not data.study.shared.keys() & set(labels):
        return labels, counts
    rows, row = data.long_cells(labels)
    rows = rows.iloc[:, :-1]
    subset = rows.groupby(list(labels), observed=True, dropna=False).ngroup().to_numpy()
    apart = np.zeros((*counts.shape[:-2], subset.max() + 1, counts.shape[-1]), counts.dtype)
    for own, places in enumerate(subset[row]):
        apart[..., places, np.arange(len(places))] += counts[..., own, :]
    return rows.iloc[np.unique(subset, return_index=True)[1]].reset_index(drop=True), apart
