"""Finds a table's header among the rows at the top of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from dprime.data import names
from dprime.data.tables.labels import GUARD
from dprime.errors import InputError

HEAD_ROWS = 100
MAX_COLUMNS = 5_000
_ROLES = (
    *names.PARTICIPANT,
    *names.STIMULUS,
    *names.RESPONSE,
    *names.CONFIDENCE,
    *names.COUNT,
    *names.CATEGORY,
    *names.OUTCOMES,
)
_HEADINGS = {name for name in chain(*_ROLES, names.DESIGN) if len(name) > 2} - {*names.SIGNAL, "hit", "miss"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")


@dataclass(frozen=True, eq=False)
class Part:
    """One file's or frame's table. A column is text, plain or as a dictionary, or numbers."""

    name: str
    table: pa.Table
    first_row: int  # the number of the table's first row, as a spreadsheet shows it
    counts: tuple[str, ...] = ()  # the columns of counts, if the format says which they are


def find_header(head: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[list[str], int]:
    """The column names, and how many rows stand above the data. `expected` are names of columns to come."""
    rows = {
        place: [re.sub(GUARD, r"\1", " ".join(cell.split())) for cell in row]
        for place, row in enumerate(head)
    }
    filled = {place: sum(map(bool, row)) for place, row in rows.items() if any(row)}
    filled = {place: cells for place, cells in filled.items() if rows[place][0][:2] != "# "} or filled
    if not filled:
        raise InputError("it is empty.")
    usual_width = max(Counter(filled.values()).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

    # A title is narrower than the table, or lacks the names that a header has.
    best, best_score = next(iter(filled)), (-1, False)
    for place, cells in filled.items():
        row = rows[place]
        if cells < usual_width - 1:
            continue
        known = known_names(row, expected)
        wide = cells >= usual_width or not row[0]
        numbers = any(map(_is_number, row))
        # R's header has no cell above the row names.
        under_header = numbers and not known and best == place - 1 and best_score[0] >= 0
        if (known, wide) > best_score and not (under_header and not any(map(_is_number, rows[best]))):
            best, best_score = place, (known, wide)
        if wide and numbers:
            break

    header = rows[best]
    cells_in_use = [cell for cell in header if cell]
    numbered = [str(number) for number in range(len(cells_in_use) + 1)]
    if all(map(_is_number, cells_in_use)) and not (
        cells_in_use in (numbered[1:], numbered[:-1])
        or 1 < len(set(cells_in_use) & set(expected)) == len(cells_in_use)
    ):
        return [""] * len(header), best
    return header, best + 1


def known_names(row: Sequence[str], expected: Collection[str]) -> int:
    """How many cells hold a usual or an expected name. One category alone is more likely a value."""
    words = [cell for cell in row if not _is_number(cell)]
    found = {word for word in words if word in expected}
    return sum(names.plain(word) in _HEADINGS or (word in found and len(found) > 1) for word in words)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def from_rows(name: str, rows: Sequence[Sequence[str]], expected: Collection[str], pad: bool = True) -> Part:
    """The table in rows of text that may differ in length. With `pad`, a short row lacks its last cells."""
    header, above = find_header(rows[:HEAD_ROWS], expected)
    body = rows[above:]
    longer = [place for place, row in enumerate(body) if "".join(row[len(header) :]).strip()]
    if longer and all(len(row) == len(header) + 1 for row in body if row):
        firsts = [row[0] for row in body if row]
        if len(set(firsts)) == len(firsts):  # R writes row names with no heading
            header, longer = ["", *header], []
    if longer:
        raise InputError(
            f"row {above + longer[0] + 1} has {len(body[longer[0]])} cells, but the header in row {above} "
            f"has {len(header)}. A value that holds the separator, such as a decimal comma, needs quotes."
        )
    if not pad and (shorter := [place for place, row in enumerate(body) if 0 < len(row) < len(header)]):
        raise InputError(
            f"row {above + shorter[0] + 1} has {len(body[shorter[0]])} of {len(header)} values, and spaces "
            "do not show which is missing. Write NA in its place, or save the file with commas."
        )
    check_width(len(header))
    columns = [
        pa.array([row[place] if place < len(row) else "" for row in body], pa.string())
        for place in range(len(header))
    ]
    return Part(name, pa.table(columns, names=header), above + 1)
