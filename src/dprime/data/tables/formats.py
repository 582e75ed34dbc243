"""Workbooks, statistics packages' files, Parquet, JSON and data frames, each to a table."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.data import names
from dprime.data.tables.header import HEAD_ROWS, Part, check_width, from_rows, known_names
from dprime.data.tables.labels import quoted
from dprime.errors import InputError, unknown

_VISIBLE = re.compile(r"\S")


def read_workbook(name: str, path: Path, sheet: str | None, expected: Collection[str]) -> Part:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            titles = workbook.sheet_names
            if sheet is not None:
                if (found := names.find_column(sheet, titles)) is None:
                    raise unknown("sheet", sheet, titles)
                titles = [found]
            merged = path.suffix.lower() != ".ods"
            pages = {
                title: _cells(workbook.get_sheet_by_name(title, load_merged_cells=merged)) for title in titles
            }
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error}).") from None
    filled = {title: [list(map(_text, row)) for row in rows] for title, rows in pages.items() if rows}
    # Notes and code books are no rivals to a table, which has usual names side by side.
    scores = {
        title: max(known_names(row, expected) for row in rows[:HEAD_ROWS]) for title, rows in filled.items()
    }
    tables = [title for title, score in scores.items() if score > 1]
    tables = tables or [title for title, rows in filled.items() if len(rows[0]) > 1]
    if len(tables) > 1:
        raise InputError(f'it has the sheets {quoted(tables)}. Choose one, as in --sheet "{tables[0]}".')
    if not tables:
        return from_rows(name, next(iter(filled.values()), []), expected)
    return from_rows(name if len(filled) == 1 else f"{name}, sheet {tables[0]}", filled[tables[0]], expected)


def _cells(page: Any) -> list[list[Any]]:
    """A sheet's rows. A cell that is merged down a column holds for each of its rows."""
    rows = page.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in page.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def read_statistics_file(name: str, path: Path) -> Part:
    """An SPSS or Stata file. Value labels replace codes, except on a scale, whose codes give the order."""
    import pyreadstat

    reader = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        frame, about = reader(str(path))
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        raise InputError(f"it cannot be read as an SPSS or Stata file ({error}).") from None
    for column, labels in about.variable_value_labels.items():
        codes = set(frame[column].dropna())
        on_scale = len(codes) > 2 and names.usual(names.RESPONSE + names.CONFIDENCE, [column])
        distinct = len({labels.get(code) for code in codes}) == len(codes)
        if codes <= labels.keys() and distinct and not on_scale:
            frame[column] = frame[column].map(labels)
    return from_frame(name, frame)


def read_parquet(name: str, path: Path) -> Part:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise InputError(f"it cannot be read as Parquet ({error}).") from None
    return from_frame(name, table.drop_columns([n for n in table.column_names if n.startswith("__index_")]))


def read_json(name: str, text: str) -> Part:
    """A list of records, alone or inside an object; an object of columns; or one record a line."""
    try:
        documents = list(_documents(text))
        document = documents[0] if len(documents) == 1 else documents
        if isinstance(document, dict):
            lists = [value for value in document.values() if _is_records(value)]
            if {"columns", "data"} <= document.keys():
                document = [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
            elif len(lists) == 1:
                # What stands beside the records, such as the participant, holds for each of them.
                beside = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
                document = [beside | record for record in lists[0]]
            elif not any(isinstance(value, list | dict) for value in document.values()):
                document = [document]
        if not (isinstance(document, dict) or _is_records(document)):
            raise ValueError("it holds no list of records")
        check_width(len(document if isinstance(document, dict) else set().union(*document)))
        return from_frame(name, pd.DataFrame(document, dtype=object))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"it cannot be read as a table in JSON ({error}).") from None


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while found := _VISIBLE.search(text, end):
        document, end = decoder.raw_decode(text, found.start())
        yield document


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def from_frame(name: str, frame: Any) -> Part:
    """A pandas frame, or any frame that speaks Arrow, such as Polars'."""
    if isinstance(frame, pd.DataFrame):
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        headings, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        table = pa.table(frame)
        headings, columns = table.column_names, table.columns
    check_width(len(headings))
    if not headings:
        raise InputError("it has no columns.")
    headings = [
        "_".join(map(str, heading)) if isinstance(heading, tuple) else heading for heading in headings
    ]
    return Part(name, pa.table(list(map(_column, columns)), names=[str(one).strip() for one in headings]), 1)


def _column(column: Any) -> pa.Array | pa.ChunkedArray:
    try:
        values = pa.array(column) if isinstance(column, pd.Series) else column
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, values)
        if values.type in (pa.float64(), pa.int64(), pa.int32(), pa.int16(), pa.int8()):
            return values  # only their distinct values will be written as text
        return pc.fill_null(pc.cast(values, pa.string()), "")
    except (pa.ArrowException, OverflowError):  # mixed or nested values
        cells = column.tolist() if isinstance(column, pd.Series) else column.to_pylist()
        return pa.array(map(_text, cells), pa.string())


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None or cell is pd.NA else str(cell)
