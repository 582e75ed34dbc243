"""The tables of several files, or of one data frame, joined into one sheet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.data.names import PARTICIPANT, find_column, plain, usual
from dprime.data.tables import formats
from dprime.data.tables.header import Part
from dprime.data.tables.labels import labelled
from dprime.data.tables.sheet import Sheet
from dprime.data.tables.tidying import MANY_LABELS, tidy
from dprime.errors import InputError, listing

FILE_COLUMN = "file"
UNNAMED = "column "  # and its place, counted from 1


def is_frame(source: object) -> bool:
    return (
        isinstance(source, pd.DataFrame | Mapping)
        or hasattr(source, "__arrow_c_stream__")
        or _is_lazy(source)
    )


def _is_lazy(source: object) -> bool:
    return hasattr(type(source), "collect")  # as Polars' LazyFrame has


def sheet_of_frame(frame: Any, categories: Collection[str], participant: str | None) -> Sheet:
    frame = frame.collect() if _is_lazy(frame) else frame
    try:
        part = formats.from_frame("", pd.DataFrame(frame) if isinstance(frame, Mapping) else frame)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data frame cannot be read: {error}") from None
    sheet = join([part], None, categories, participant)
    if not isinstance(frame, pd.DataFrame):
        return sheet
    # A categorical's own order decides which level is a formula's reference.
    ordered = {
        name: sheet.frame[name].cat.reorder_categories(order)
        for name, column in frame.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
        and name in sheet.frame
        and sheet.frame[name].dtype != float
        if set(order := list(map(str, column.cat.remove_unused_categories().cat.categories)))
        == set(sheet.frame[name].cat.categories)
    }
    return replace(sheet, frame=sheet.frame.assign(**ordered))


def join(
    parts: Sequence[Part], stems: Sequence[str] | None, categories: Collection[str], participant: str | None
) -> Sheet:
    """With `stems`, a first column says which file each row is from."""
    spellings: dict[str, str] = {}
    headings: dict[tuple[str, ...], list[str]] = {}
    repeated: list[str] = []
    tables = []
    for part in parts:
        header = tuple(part.table.column_names)
        if header not in headings:
            headings[header] = _headings(header, spellings, repeated)
        tables.append(part.table.rename_columns(headings[header]))
    table = _stacked(tables)
    sizes = [len(part.table) for part in parts]
    empty, headers = _rows_like(table, blank=True), _rows_like(table, blank=False)
    headers = np.setdiff1d(headers, empty)
    index: pd.Index = pd.RangeIndex(len(table))
    if len(empty) or len(headers):
        kept = np.ones(len(table), bool)
        kept[empty] = kept[headers] = False
        table, index = table.filter(pa.array(kept)), index[kept]
    if not len(table):
        raise InputError(
            f"{listing(part.name for part in parts) or 'The data frame'}: there are no rows of data."
        )

    columns, joined = _tidied(table, categories, participant)
    counts = dict.fromkeys(name for part in parts for name in part.counts)
    lacking = {
        name: absent
        for name in (columns if len(headings) > 1 else ())
        if (absent := [part.name for part in parts if name not in headings[tuple(part.table.column_names)]])
    }
    if stems is not None:
        name = FILE_COLUMN if FILE_COLUMN not in map(plain, columns) else "source_file"
        of_part = tidy(pa.chunked_array([stems]), stems, as_labels=True)[0]
        codes = np.repeat(pd.Categorical(of_part).codes, sizes)[index]
        columns = {name: labelled(codes, pd.Categorical(of_part).categories.astype(str)), **columns}
    return Sheet(
        pd.DataFrame(columns, index=index, copy=False),
        tuple(part.name for part in parts),
        np.cumsum([0, *sizes[:-1]]),
        np.array([part.first_row for part in parts]),
        lacking,
        tuple(repeated),
        joined,
        {"the header is repeated": len(headers)} if len(headers) else {},
        tuple(dict.fromkeys(find_column(name, columns) or name for name in counts)),
    )


def _stacked(tables: list[pa.Table]) -> pa.Table:
    if len(tables) == 1:
        return tables[0]
    kinds = Counter(name for name, _ in {(field.name, field.type) for one in tables for field in one.schema})
    if mixed := {name for name, number in kinds.items() if number > 1}:
        tables = [
            one.cast(pa.schema((f.name, pa.string() if f.name in mixed else f.type) for f in one.schema))
            for one in tables
        ]
    table = pa.concat_tables(tables, promote_options="default")
    return table.combine_chunks() if table.nbytes < 2**28 else table


def _tidied(
    table: pa.Table, categories: Collection[str], participant: str | None
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The columns that have a name or a value, and for each the spellings that were read as others."""

    def one(name: str) -> tuple[Any, list[str]]:
        names_people = bool(usual([*PARTICIPANT, [plain(participant or "")]], [name]))
        return tidy(table[name], categories, as_labels=names_people)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        each = pool.map if len(table) > MANY_LABELS else map
        found = dict(zip(table.column_names, each(one, table.column_names), strict=True))
    columns = {
        name: values
        for name, (values, _) in found.items()
        if not (name.startswith(UNNAMED) and pd.isna(values).all())
    }
    return columns, {name: others for name, (_, others) in found.items() if others}


def _headings(header: Sequence[str], spellings: dict[str, str], repeated: list[str]) -> list[str]:
    """Distinct names for a part's columns, spelt as in the first part that had them."""
    alike = Counter(map(plain, header))
    seen: Counter[str] = Counter()
    headings = []
    for place, name in enumerate(header, start=1):
        if not name:
            name = f"{UNNAMED}{place}"
        elif alike[plain(name)] == 1:
            name = spellings.setdefault(plain(name), name)
        seen[name] += 1
        if seen[name] > 1:
            repeated.append(name)
        headings.append(name if seen[name] == 1 else f"{name} ({UNNAMED}{place})")
    return headings


def _rows_like(table: pa.Table, blank: bool) -> np.ndarray:
    """The rows that are wholly blank, or else those that repeat the header."""
    rows = None
    for name, texts in zip(table.column_names, table.columns, strict=True):
        if not blank and name.startswith(UNNAMED):
            continue
        if not blank and name.isdigit() and rows is None:
            continue  # counts can equal numbers that head their columns
        found = _rows_with(texts if rows is None else texts.take(rows), "" if blank else name)
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.empty(0, int) if rows is None else rows


def _rows_with(column: pa.ChunkedArray, text: str) -> np.ndarray:
    """The rows that hold a text, or nothing because their file lacks the column."""

    def same(values: pa.Array | pa.ChunkedArray) -> Any:
        return pc.equal(pc.ascii_trim_whitespace(values.cast(pa.string())), text).fill_null(True)

    if pa.types.is_dictionary(column.type):
        if not column.null_count and not any(same(chunk.dictionary).true_count for chunk in column.chunks):
            return np.empty(0, int)
    elif not pa.types.is_string(column.type):
        return np.flatnonzero(column.is_null().to_numpy())
    return np.flatnonzero(same(column).to_numpy())
