"""Sections as plain text for a terminal."""

from __future__ import annotations

import math
import re
import shutil
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dprime.result import Section

if TYPE_CHECKING:
    import pandas as pd

_CONTROL_CHARACTERS = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029], " ")
_P_VALUE = re.compile(r"(Holm['’]s )?p( of \w+)?")  # a column's heading


def printable(text: str) -> str:
    """On one line, and unable to steer a terminal."""
    return text.translate(_CONTROL_CHARACTERS)


def cell_text(value: Any) -> str:
    """A table's value as it is shown: three decimals, and a dash for what is missing."""
    if value is None or str(value) == "<NA>" or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, float):
        return f"{value:.2e}" if abs(value) >= 1e9 else f"{round(value, 3) + 0.0:.3f}"
    return str(value)


def column_text(name: object, values: pd.Series) -> list[str]:
    """A column as it is shown. A p value is never shown as zero."""
    is_p = bool(_P_VALUE.fullmatch(str(name))) and values.dtype.kind == "f"
    return ["< .001" if is_p and 0 <= value < 0.001 else cell_text(value) for value in values.tolist()]


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def _table(frame: pd.DataFrame) -> str:
    columns = []
    for name, values in frame.items():
        cells = [printable(text) for text in (str(name), *column_text(name, values))]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if is_numeric(values) else cell.ljust(width) for cell in cells])
    return "\n".join(("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True))


def as_text(sections: Sequence[Section], columns: int | None = None) -> str:
    width = min(max(columns or shutil.get_terminal_size((110, 24)).columns, 60), 110)
    blocks = []
    for section in sections:
        paragraphs = [section.title, *(f"! {warning}" for warning in section.warnings), *section.text]
        lines = [
            textwrap.fill(
                printable(paragraph),
                width,
                subsequent_indent="  ",
                break_on_hyphens=False,
                break_long_words=False,
            )
            for paragraph in paragraphs
            if paragraph
        ]
        blocks.append("\n".join(lines if section.table is None else [*lines, _table(section.table)]))
    return "\n\n".join(filter(None, blocks))
