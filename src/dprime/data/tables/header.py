"""Finds a table's header among the rows at the top of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from dprime.data.tables.labels import GUARD
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import NoTableError, Part, check_size
from dprime.data.tables.spelling import plain
from dprime.errors import InputError, option

HEAD_ROWS = 100
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")
# E-Prime's exports give each column's type, role and level above its name.
_FLAG = re.compile(r"STRING|INTEGER|FLOAT|EXPNAME|SUBJECT|SESSION|VARIABLE")


def find_header(head: Sequence[Sequence[str]], options: FileOptions) -> tuple[list[str], int]:
    """The column names, and how many rows stand above the data."""
    rows = {
        place: [re.sub(GUARD, r"\1", " ".join(cell.split())) for cell in row]
        for place, row in enumerate(head)
    }
    given = options.header_row or _below_flags(rows)
    if options.header_row == 0:
        return [""] * max(map(len, head), default=0), 0
    if given is not None:
        if not any(rows.get(given - 1, ())):
            raise InputError(f"row {given} is empty, so it is not the header.")
        return rows[given - 1], given
    filled = {place: sum(map(bool, row)) for place, row in rows.items() if any(row)}
    filled = {place: cells for place, cells in filled.items() if rows[place][0][:2] != "# "} or filled
    if not filled:
        raise NoTableError("it is empty.")
    usual_width = max(Counter(filled.values()).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

    # A title is narrower than the table, or lacks the names that a header has.
    best, best_score = next(iter(filled)), (-1, False)
    for place, cells in filled.items():
        row = rows[place]
        if cells < usual_width - 1:
            continue
        known = known_names(row, options)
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
        or 1 < len(set(cells_in_use) & set(options.expected_columns)) == len(cells_in_use)
    ):
        return [""] * len(header), best
    return header, best + 1


def _below_flags(rows: dict[int, list[str]]) -> int | None:
    flagged = [
        place
        for place in range(min(len(rows), 4))
        if len(rows[place]) > 1 and all(map(_FLAG.fullmatch, rows[place]))
    ]
    if len(flagged) < 2:
        return None
    has_levels = all(map(_is_number, rows.get(flagged[-1] + 1, [""])))
    return flagged[-1] + 2 + has_levels


def head_rows(options: FileOptions) -> int:
    return HEAD_ROWS + (options.header_row or 0)


def known_names(row: Sequence[str], options: FileOptions) -> int:
    """How many cells hold a usual or an expected name. One category alone is more likely a value."""
    words = [cell for cell in row if not _is_number(cell)]
    found = {word for word in words if word in options.expected_columns}
    return sum(plain(word) in options.known_columns or (word in found and len(found) > 1) for word in words)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def from_rows(rows: Sequence[Sequence[str]], options: FileOptions, pad: bool = True) -> Part:
    """The table in rows of text that may differ in length. With `pad`, a short row lacks its last cells."""
    header, above = find_header(rows[: head_rows(options)], options)
    body = rows[above:]
    longer = [place for place, row in enumerate(body) if "".join(row[len(header) :]).strip()]
    if longer and all(len(row) == len(header) + 1 for row in body if row):
        firsts = [row[0] for row in body if row]
        if len(set(firsts)) == len(firsts):  # R writes row names with no heading
            header, longer = ["", *header], []
    if longer:
        raise InputError(
            f"row {above + longer[0] + 1} has {len(body[longer[0]])} cells, but the header in row {above} "
            f"has {len(header)}. A value that holds the separator, such as a decimal comma, needs quotes. "
            f"If the header is in another row, name it with {option('header')}."
        )
    if not pad and (shorter := [place for place, row in enumerate(body) if 0 < len(row) < len(header)]):
        raise InputError(
            f"row {above + shorter[0] + 1} has {len(body[shorter[0]])} of {len(header)} values, and spaces "
            "do not show which is missing. Write NA in its place, or save the file with commas."
        )
    check_size(len(header))
    columns = [
        pa.array([row[place] if place < len(row) else "" for row in body], pa.string())
        for place in range(len(header))
    ]
    return Part(pa.table(columns, names=header), above + 1)
