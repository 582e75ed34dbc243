"""A reading of a sheet: each row's category and number of trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dprime.data.counting.counts import counts_in, refuse_totals
from dprime.data.counting.options import Options
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import option
from dprime.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Coding:
    """`category` and `count` have one entry per row of the sheet or, for count columns, a row of them."""

    sheet: Sheet  # the rows that are used
    category: np.ndarray
    count: np.ndarray
    task: Task
    roles: dict[str, str]  # for a column: stimulus, response, confidence, count and so on
    reading: list[str]
    bins: tuple[float, ...] = ()
    confidence: np.ndarray | None = None  # where it is no part of the categories
    conditions: tuple[str, ...] = ()  # columns with a role, whose labels say more than the categories do

    @property
    def has_whole_rows(self) -> bool:
        """Whether each row holds the counts of every category."""
        return self.count.shape[1:] == (len(self.task.categories),)


def wide_counts(
    sheet: Sheet, columns: Sequence[str], options: Options, signal: np.ndarray | None = None
) -> np.ndarray:
    """The counts in several columns, as (rows, columns). `signal` marks the rows of that class."""
    for name in ("count", "accuracy", "bins", "confidence_scale"):
        if getattr(options, name):
            raise sheet.error(f"{option(name)} does not apply, since each answer has a column of counts.")
    counts = np.column_stack([counts_in(sheet, column) for column in columns])
    refuse_totals(sheet, counts, signal)
    return counts


def from_columns(
    sheet: Sheet, columns: Sequence[str], task: Task, options: Options, meaning: str = ""
) -> Coding:
    """A column of counts for each of the task's categories."""
    sheet = drop_missing(sheet, [], options, columns)
    counts = wide_counts(sheet, columns, options)
    renamed = (
        "" if tuple(columns) == task.categories else f", as the categories {quoted(task.categories, 40)}"
    )
    category = np.broadcast_to(np.arange(len(columns)), counts.shape)
    reading = [f"Counts: {meaning or f'the columns {quoted(columns, 40)}{renamed}'}."]
    return Coding(sheet, category, counts, task, dict.fromkeys(columns, "counts"), reading)


def with_rest(sheet: Sheet, part: str, total: str) -> np.ndarray:
    """(rows, 2): a column's counts, and what they leave of a column of totals."""
    some, trials = counts_in(sheet, part), counts_in(sheet, total)
    if (some > trials).any():
        raise sheet.error(f'column "{part}" is larger than "{total}" in {{rows}}.', some > trials)
    return np.column_stack([some, trials - some])
