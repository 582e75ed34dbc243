"""Counts: checking them, and finding the columns that hold them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from dprime.data import names
from dprime.data.tables.labels import numbers, quoted, values_of
from dprime.data.tables.sheet import Sheet

MAX_COUNT = 10**12
_JUDGED_ROWS = 100_000
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'’ ]\d{3})+")
_THREE_DECIMALS = re.compile(r"(0|\d{4,})\.000")
_NOT_COUNTS = {*chain(*names.PARTICIPANT, *names.STIMULUS, *names.RESPONSE, *names.CONFIDENCE), *names.DESIGN}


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
            "totals out with --where, or remove them. If they are no totals, move them up.",
            last,
        )


def numbered(columns: Collection[str]) -> dict[str, dict[int, str]]:
    """Series of columns such as r1, r2, r3: for each prefix, the columns in the order of their numbers."""
    series: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if match := re.fullmatch(r"(\D*)([0-9]{1,4})", column):
            series[names.plain(match[1]).rstrip(":")][int(match[2])] = column
    return {prefix: dict(sorted(found.items())) for prefix, found in series.items() if len(found) > 1}


def count_like(sheet: Sheet, taken: Collection[object] = ()) -> list[str]:
    """The columns that could be a tree's categories: whole numbers, and not named as something else."""
    columns = [name for name in sheet.columns if name not in taken and names.plain(name) not in _NOT_COUNTS]
    if columns[:1] == ["column 1"] and "column 2" not in columns:  # row numbers
        columns.pop(0)
    columns = [name for name in columns if not sheet.is_measured(name)]
    return [name for name in columns if not faults(sheet.labels(name)[1])[1].any()]


def is_tally(sheet: Sheet, column: str, roles: Mapping[str, str]) -> bool:
    """Whether a column with a usual name counts trials, and is no trial's number or word's frequency."""
    frame = sheet.frame.head(_JUDGED_ROWS)
    values = numbers(frame[column])
    if names.plain(column) in names.COUNT[0]:
        return values is None or len(values) <= 12 or np.mean(values[1:] == values[:-1] + 1) < 0.9
    if np.isnan(values_of(sheet.labels(column)[1])).all():
        return False
    # Among counts no row repeats another's conditions and answer, and conditions recur for each answer.
    answers = [name for name, role in roles.items() if role != "stimulus"]
    others = [name for name in frame if name != column and name not in answers]
    design = [name for name in others if name in roles or 2 * frame[name].nunique() <= max(len(frame), 2)]
    repeats = frame.duplicated(design + answers).mean()
    recur = not design or frame.duplicated(design).any()
    if repeats == 0 and recur:
        return True
    if repeats > 0.3 or (names.plain(column).startswith("freq") and not recur):
        return False
    raise sheet.error(
        f'column "{column}" may or may not count trials. If it does, pass --count {column}; '
        "if not, rename it."
    )
