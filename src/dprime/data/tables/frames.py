"""Data frames and Parquet files, with the index and the order of levels that they declare."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import NoTableError, Part, check_size
from dprime.errors import InputError

INDEX = "index"  # the column of rows' names that have no heading


def is_frame(source: object) -> bool:
    return (
        isinstance(source, pd.DataFrame | Mapping)
        or hasattr(source, "__arrow_c_stream__")
        or _is_lazy(source)
    )


def _is_lazy(source: object) -> bool:
    return hasattr(type(source), "collect")  # as Polars' LazyFrame has


def read_frame(frame: Any) -> Part:
    frame = frame.collect() if _is_lazy(frame) else frame
    try:
        if isinstance(frame, Mapping):
            frame = pd.DataFrame([frame] if all(map(pd.api.types.is_scalar, frame.values())) else frame)
        return from_frame(frame)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data frame cannot be read: {error}") from None


def with_labels_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that does more than number the rows is a column of labels."""
    return frame.reset_index() if any(frame.index.names) or frame.index.dtype.kind not in "iu" else frame


def read_parquet(path: Path, _: FileOptions) -> list[Part]:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
        for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"] is not None:  # a range is not stored row by row
                rows = index["start"] + index["step"] * np.arange(len(table))
                table = table.append_column(str(index["name"]), pa.array(rows))
    except (pa.ArrowException, ValueError, KeyError) as error:
        raise InputError(f"it cannot be read as Parquet ({error}).") from None
    unnamed = [field for field in table.schema if field.name.startswith("__index_level_")]
    table = table.drop_columns([field.name for field in unnamed if pa.types.is_integer(field.type)])
    names = [name.replace("__index_level_0__", INDEX) for name in table.column_names]
    return [from_frame(table.rename_columns(names))]


def from_frame(frame: Any) -> Part:
    """A pandas frame, or any frame that speaks Arrow, such as Polars'."""
    if isinstance(frame, pd.DataFrame):
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        headings, columns = list(frame.columns), [column for _, column in frame.items()]
        orders = [_order_in_pandas(column) for column in columns]
    else:
        table = pa.table(frame)
        headings, columns = table.column_names, table.columns
        orders = list(map(_order_in_arrow, table.schema, columns))
    check_size(len(headings))
    if not headings:
        raise NoTableError("it has no columns.")
    names = [("_".join(map(str, one)) if isinstance(one, tuple) else str(one)).strip() for one in headings]
    return Part(
        pa.table(list(map(_column, columns)), names=names),
        orders={
            name: list(map(cell_text, order)) for name, order in zip(names, orders, strict=True) if order
        },
    )


def _order_in_pandas(column: pd.Series) -> list[Any]:
    return column.cat.categories.tolist() if isinstance(column.dtype, pd.CategoricalDtype) else []


def _order_in_arrow(field: pa.Field, column: pa.ChunkedArray) -> list[Any]:
    # Polars' Categorical, unlike its Enum, lists levels as they happened to appear.
    by_chance = any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ())
    if by_chance or not pa.types.is_dictionary(field.type):
        return []
    return list(dict.fromkeys(level for chunk in column.chunks for level in chunk.dictionary.to_pylist()))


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
        return pa.array(map(cell_text, cells), pa.string())


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # A float holds every whole number below 2⁵³, such as most IDs of 16 digits.
        return "" if cell != cell else f"{cell:.16g}" if 1e15 <= abs(cell) < 2**53 else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None or cell is pd.NA else str(cell)
