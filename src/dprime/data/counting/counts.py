"""Counts: checking them, and finding the columns that hold them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from dprime.data import names
from dprime.data.counting.options import Options
from dprime.data.counting.questions import Choice, ask, pick
from dprime.data.tables.labels import numbers, quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.errors import option
from dprime.tasks.columns import CONFIDENCE, RESPONSE, STIMULUS

MAX_COUNT = 10**12
_JUDGED_ROWS = 100_000
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'’ ]\d{3})+")
_THREE_DECIMALS = re.compile(r"(0|\d{4,})\.000")
_NOT_COUNTS = {*chain(*names.PARTICIPANT, *STIMULUS.tiers, *RESPONSE.tiers, *CONFIDENCE.tiers), *names.DESIGN}


def faults(labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The labels' values, and which of them are no counts."""
    values = values_of(labels)
    with np.errstate(invalid="ignore"):
        unsound = ~((values >= 0) & (values <= MAX_COUNT) & (values % 1 == 0))
    # 1.000 may be one or a thousand, unless it stands among values such as 0.000.
    if not any(_THREE_DECIMALS.fullmatch(label) for label in labels):
        unsound |= np.array([_GROUPED.fullmatch(label) is not None for label in labels], bool)
    return values, unsound


def why_no_count(label: str) -> str:
    if not label:
        return "Write 0 where there were no such trials."
    if _GROUPED.fullmatch(label):
        return "Write counts as whole numbers, with no thousands separator."
    return f"A count is a whole number from 0 to {MAX_COUNT:,}: not a proportion, and with nothing added."


def counts_in(sheet: Sheet, column: str) -> np.ndarray:
    codes, labels = sheet.labels(sheet.column(column))
    values, unsound = faults(labels)
    if unsound.any():
        wrong = [labels[place] for place in np.flatnonzero(unsound)]
        found = "is blank" if wrong == [""] else f"has {quoted(wrong, 4)}"
        raise sheet.error(f'column "{column}" {found} in {{rows}}. {why_no_count(wrong[0])}', unsound[codes])
    return values.astype(np.int64)[codes]


def refuse_totals(sheet: Sheet, counts: np.ndarray, signal: np.ndarray | None = None) -> None:
    """Stops where the last row, or the last of each class, sums the others, whatever it is called."""
    last = np.zeros(len(counts), bool)
    for rows in [np.arange(len(counts))] if signal is None else map(np.flatnonzero, (signal, ~signal)):
        if len(rows) < 3 or (counts[rows[-1]] != counts[rows[:-1]].sum(axis=0)).any():
            return
        last[rows[-1]] = True
    if np.count_nonzero(counts[last]) >= 3 and counts[last].sum() >= 20:
        raise sheet.error(
            "the counts in {rows} are the sums of those above, so every trial would count twice. Leave "
            f"totals out with {option('where')}, or remove them. If they are no totals, move them up.",
            last,
        )


def numbered(columns: Collection[str]) -> dict[str, dict[int, str]]:
    """Series of columns such as r1, r2, r3: for each prefix, the columns in the order of their numbers."""
    series: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if match := re.fullmatch(r"(\D*)([0-9]{1,4})( \(.*\))?", column):
            series[names.plain(match[1]).rstrip(":")][int(match[2])] = column
    return {prefix: dict(sorted(found.items())) for prefix, found in series.items() if len(found) > 1}


def count_like(sheet: Sheet, taken: Collection[object] = ()) -> list[str]:
    """The columns that could be a tree's categories: whole numbers, and not named as something else."""
    columns = [name for name in sheet.columns if name not in taken and names.plain(name) not in _NOT_COUNTS]
    if columns[:1] == ["column 1"] and "column 2" not in columns:  # row numbers
        columns.pop(0)
    columns = [name for name in columns if not sheet.is_measured(name)]
    return [name for name in columns if not faults(sheet.labels(name)[1])[1].any()]


def row_counts(sheet: Sheet, options: Options, roles: dict[str, str]) -> tuple[np.ndarray, list[str]]:
    """The trials that each row stands for, and a sentence about their column, which is added to `roles`."""
    given = options.count if isinstance(options.count, str) else sheet.weights
    column = None if options.count is False else pick(sheet, given, names.COUNT, "count", roles)
    if column is None or (given is None and not _is_tally(sheet, column, roles)):
        return np.ones(len(sheet.frame), np.int64), []
    roles[column] = "count"
    weights = ", by which the file is weighted," * (column == sheet.weights)
    return counts_in(sheet, column), [f'Column "{column}"{weights} gives the number of trials in each row.']


def _is_tally(sheet: Sheet, column: str, roles: Mapping[str, str]) -> bool:
    """Whether a column with a usual name counts trials, and is no trial's number or word's frequency."""
    frame, name = sheet.frame.head(_JUDGED_ROWS), names.plain(column)
    values = numbers(frame[column])
    rising = 0 if values is None or len(values) <= 12 else np.mean(values[1:] == values[:-1] + 1)
    if name in names.COUNT[0] and (values is None or len(values) <= 12 or (values == 1).all()):
        return True
    if rising >= 0.9 or (name not in names.COUNT[0] and np.isnan(values_of(sheet.labels(column)[1])).all()):
        return False
    # Among counts no row repeats another's conditions and answer, and conditions recur for each answer.
    answers = [other for other, role in roles.items() if role != "stimulus"]
    others = [other for other in frame if other != column and other not in answers]
    design = [other for other in others if other in roles or 2 * frame[other].nunique() <= max(len(frame), 2)]
    repeats = frame.duplicated(design + answers).mean()
    recur = not design or frame.duplicated(design).any()
    if name in names.COUNT[0]:
        are_trials = rising > 0.45 or (bool(names.usual(names.TRIAL, others)) and not recur)
        if not are_trials and frame.duplicated(others + answers).mean() <= 0.3:
            return True
        raise _may_count(
            sheet, column, "may or may not count trials", is_likely=not are_trials and repeats < 0.6
        )
    if repeats == 0 and recur and name in names.COUNT[1]:
        return True
    is_other = name in names.COUNT[2] and (values is None or bool((values % 1).any()))
    if repeats > 0.3 or is_other or (name.startswith(("freq", "weight")) and not recur):
        return False
    raise _may_count(sheet, column, "may or may not count trials", is_likely=recur)


def _may_count(sheet: Sheet, column: str, found: str, is_likely: bool) -> Exception:
    choices = [
        Choice({"count": column}, "each row stands for that many trials"),
        Choice({"count": False}, "each row is one trial"),
    ]
    return ask(sheet, column, f'column "{column}" {found}.', choices[:: 1 if is_likely else -1])


def refuse_uncounted(sheet: Sheet, category: np.ndarray, roles: Mapping[str, str], options: Options) -> None:
    """Stops at a table of counts whose count column has no usual name, which would give a flat table."""
    if "count" in roles.values() or options.count is False:
        return
    if len(category) > _JUDGED_ROWS or np.ptp(np.bincount(category)):
        return
    for column in count_like(sheet, roles):
        others = [name for name in sheet.columns if name != column]
        if sheet.levels(column) > 2 and not sheet.frame.duplicated(others).any():
            found = "seems to count trials, since every answer stands once for each stimulus"
            raise _may_count(sheet, column, found, is_likely=True)
