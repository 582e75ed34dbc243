"""One table as a file or a frame holds it, and the limits on its size."""

from __future__ import annotations

from dataclasses import dataclass, field

import pyarrow as pa

from dprime.errors import InputError

MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000  # of a table that a short file could declare


class NoTableError(InputError):
    """The file is sound, but holds something else than a table of data."""


@dataclass(frozen=True, eq=False)
class Part:
    """A column is text, plain or as a dictionary, or numbers. The later fields are as in `Sheet`."""

    table: pa.Table
    first_row: int = 1  # the number of the table's first row, as a spreadsheet shows it
    file: str = ""
    title: str = ""  # of the sheet or object, in a file that has several
    orders: dict[str, list[str]] = field(default_factory=dict)  # for a column, its levels' declared order
    counts: tuple[str, ...] = ()
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    declared_missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    weights: str | None = None
    notes: dict[str, str] = field(default_factory=dict)  # by subject; each follows the file's name
    unread: dict[str, int] = field(default_factory=dict)
    factors: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.title}" if self.title else self.file


def check_size(columns: int, rows: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
    if columns * rows > MAX_CELLS:
        raise InputError(
            f"it has {columns * rows:,} cells, and the limit is {MAX_CELLS:,}. Save it as CSV or Parquet."
        )
