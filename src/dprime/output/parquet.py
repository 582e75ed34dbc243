"""Tables as Parquet files, which keep each column's type and the order of its levels."""

import io
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from dprime.data.tables.labels import quoted
from dprime.errors import InputError


def _column(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.as_unordered()  # R would give an ordered factor polynomial contrasts
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError):  # values of several types
        return pa.array(values.map(str, na_action="ignore"))


def parquet_bytes(frame: pd.DataFrame) -> bytes:
    names, content = list(map(str, frame.columns)), io.BytesIO()
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"Parquet needs a name for each column, but {quoted(repeated)} heads several.")
    pyarrow.parquet.write_table(pa.table([_column(own) for _, own in frame.items()], names=names), content)
    return content.getvalue()
