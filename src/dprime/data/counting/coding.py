"""A reading of a sheet: each row's category and number of trials."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dprime.data import names
from dprime.data.counting.counts import counts_in, is_tally, refuse_totals
from dprime.data.counting.options import Options
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import quoted
from dprime.data.tables.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Coding:
    """`category` and `count` have one entry per row of the sheet or, for count columns, a row of them."""

    sheet: Sheet  # the rows that are used
    category: np.ndarray
    count: np.ndarray
    categories: tuple[str, ...]
    roles: dict[str, str]
    reading: list[str]
    ratings: int | None = None
    scale: tuple[str, ...] = ()
    bins: tuple[float, ...] = ()
    confidence: np.ndarray | None = None
    classes: dict[str, list[str]] = field(default_factory=dict)


def row_counts(sheet: Sheet, options: Options, roles: dict[str, str], reading: list[str]) -> np.ndarray:
    """The trials that each row stands for. A count column is noted in `roles` and `reading`."""
    column = sheet.pick(options.count, names.COUNT, "count", roles)
    if column is None or (options.count is None and not is_tally(sheet, column, roles)):
        return np.ones(len(sheet.frame), np.int64)
    roles[column] = "count"
    reading.append(f'Column "{column}" gives the number of trials in each row.')
    return counts_in(sheet, column)


def wide_counts(
    sheet: Sheet, columns: Sequence[str], options: Options, signal: np.ndarray | None = None
) -> np.ndarray:
    """The counts in several columns, as (rows, columns). `signal` marks the rows of that class."""
    for option in ("count", "accuracy", "bins", "confidence_scale"):
        if getattr(options, option) is not None:
            raise sheet.error(
                f"--{option.replace('_', '-')} does not apply, since each answer has a column of counts."
            )
    counts = np.column_stack([counts_in(sheet, column) for column in columns])
    refuse_totals(sheet, counts, signal)
    return counts


def from_columns(
    sheet: Sheet, columns: Sequence[str], categories: tuple[str, ...], options: Options
) -> Coding:
    sheet = drop_missing(sheet, [], options, columns)
    counts = wide_counts(sheet, columns, options)
    meaning = "" if tuple(columns) == categories else f", as the categories {quoted(categories, 40)}"
    category = np.broadcast_to(np.arange(len(columns)), counts.shape)
    reading = [f"Counts: the columns {quoted(columns, 40)}{meaning}."]
    return Coding(sheet, category, counts, categories, dict.fromkeys(columns, "counts"), reading)
