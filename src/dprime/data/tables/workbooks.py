"""Excel's and LibreOffice's workbooks."""

from __future__ import annotations

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from dprime.data.tables.choosing import Candidate, chosen
from dprime.data.tables.content import check_bytes
from dprime.data.tables.frames import cell_text
from dprime.data.tables.header import HEAD_ROWS, from_rows, known_names
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part
from dprime.errors import InputError, option

_HIDDEN = "hidden_row"
_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ElementTree.ParseError)
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row(?=[^<>]* hidden=["'](?:1|true))[^<>]* r=["'](\d{1,9})""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, options: FileOptions) -> list[Part]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_path(path) as workbook:
            hidden = [one.name for one in workbook.sheets_metadata if one.visible != SheetVisibleEnum.Visible]
            candidates = {title: _candidate(workbook, title, path, options) for title in workbook.sheet_names}
        return chosen(candidates, options, "sheet", hidden)
    except (CalamineError, *_DAMAGE) as error:
        with path.open("rb") as stream:
            is_text = not stream.read(4).startswith((b"PK", b"\xd0\xcf"))
        advice = "If it is text, give it the extension .txt" if is_text else "Open it and save it anew"
        raise InputError(f"it cannot be read as a workbook ({error}). {advice}.") from None


def _candidate(workbook: Any, title: str, path: Path, options: FileOptions) -> Candidate:
    knows_merges = path.suffix.lower() != ".ods"
    page = workbook.get_sheet_by_name(title, load_merged_cells=knows_merges)
    known = [known_names(list(map(cell_text, row)), options) for row in page.to_python(nrows=HEAD_ROWS)]
    return Candidate(max(known, default=0), page.height, page.width, partial(_part, page, knows_merges, path))


def _part(page: Any, knows_merges: bool, path: Path, options: FileOptions) -> Part:
    from python_calamine import CellError

    rows = [
        [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row]
        for row in page.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    # A cell that is merged down a column holds for each of its rows.
    for (top, left), (bottom, right) in page.merged_cell_ranges if knows_merges else ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    part = from_rows(rows, options)
    hidden = np.zeros(len(rows), bool)
    for first, number in _hidden_rows(path, page.name):
        hidden[first : first + number] = True
    hidden = (hidden & np.array(list(map(any, rows))))[part.first_row - 1 :]
    if not hidden.any():
        return part
    marks = np.where(hidden, "yes", np.where(list(map(any, rows[part.first_row - 1 :])), "no", ""))
    note = (
        f"rows that a filter or the author hid ({hidden.sum():,}) were read with the others. "
        f"To leave them out, pass {option('where', f'{_HIDDEN}=no')}."
    )
    return replace(part, table=part.table.append_column(_HIDDEN, pa.array(marks)), notes={"hidden": note})


def _hidden_rows(path: Path, title: str) -> Iterator[tuple[int, int]]:
    """Each run's first row, counted from 0, and its length. The library does not tell them."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "content.xml" in archive.namelist():
                yield from _hidden_in_ods(archive.read("content.xml"), title)
            elif {_BOOK, _LINKS} <= set(archive.namelist()):
                yield from _hidden_in_xlsx(archive, title)


def _hidden_in_ods(content: bytes, title: str) -> Iterator[tuple[int, int]]:
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table") if b":visibility=" in content else []
    for table in (one for one in tables if one.get(f"{_ODS}name") == title):
        first = 0
        for row in table.iter(f"{_ODS}table-row"):
            number = int(row.get(f"{_ODS}number-rows-repeated", 1))
            if row.get(f"{_ODS}visibility", "visible") != "visible":
                yield first, number
            first += number


def _hidden_in_xlsx(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[int, int]]:
    book, links = (ElementTree.fromstring(archive.read(name)) for name in (_BOOK, _LINKS))
    sheets = [one for one in book.iterfind(".//{*}sheet") if one.get("name") == title]
    ids = [value for one in sheets for name, value in one.items() if name.endswith("}id")]
    targets = [posixpath.join("/xl", link.get("Target", ""))[1:] for link in links if link.get("Id") in ids]
    for member in set(targets) & set(archive.namelist()):
        yield from ((int(row) - 1, 1) for row in _HIDDEN_ROW.findall(archive.read(member)))
