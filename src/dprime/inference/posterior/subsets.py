"""The data cut by further columns than the formulas use, and the grouping factors that belong to a cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dprime.data.tables.labels import labelled
from dprime.data.trials import varies
from dprime.formulas.columns import read_column
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.conditions import combinations


@dataclass(frozen=True, eq=False)
class Subsets:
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
    used = problem.specification.columns
    table = problem.table if set(columns) <= set(used) else problem.data.tabulate([*used, *columns])
    subset, first = combinations(table.cells, columns)
    order = np.argsort(subset, kind="stable")
    cell = combinations(table.cells, used)[0]
    read = (read_column(name, table.cells) for name in columns)
    labels = {column.name: labelled(column.codes[first], column.labels) for column in read}
    nested = tuple(
        g
        for g, own in enumerate(problem.design.groupings)
        if not varies(subset, own.codes[cell], len(own.levels))
    )
    frame = pd.DataFrame(labels, index=pd.RangeIndex(len(first)))
    return Subsets(frame, table.counts[order], cell[order], subset[order], nested)
