"""Python's half of `methods.R`.

reticulate's own conversion of data frames turns a logical NA into TRUE, and cannot read the text and the
categories of pandas 3. So columns cross as plain arrays.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.tables.frames import INDEX, with_labels_as_columns
from dprime.data.tables.labelled import CODING, in_ranges
from dprime.errors import in_r


def factor(codes: np.ndarray, levels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=str))


def logical(values: np.ndarray, is_missing: np.ndarray) -> pd.arrays.BooleanArray:
    return pd.arrays.BooleanArray(values.copy(), is_missing.copy())


def text(codes: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    return np.array([*labels, None], object)[codes]


def frame(
    names: Sequence[str],
    columns: Sequence[Any],
    row_names: Sequence[str] | None,
    labels: Mapping[str, Sequence[tuple[Any, str]]],
    missing: Mapping[str, Sequence[tuple[Any, Any]]],
) -> pd.DataFrame:
    """`labels` has pairs of a code and its label, and `missing` ranges of codes, as haven declares them."""
    table = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
    if row_names:
        table.index = pd.Index(row_names, name=INDEX)
    table.attrs[CODING] = (
        {name: dict(pairs) for name, pairs in dict(labels).items()},
        {name: in_ranges(table[name], ranges) for name, ranges in dict(missing).items()},
    )
    return table


@dataclass(frozen=True)
class LeavingFrame:
    rows: int
    names: list[str]
    columns: list[dict[str, Any]]


def _column(values: pd.Series) -> dict[str, Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return {"codes": values.array.codes + np.int32(1), "levels": list(map(str, values.array.categories))}
    kind = pd.api.types.infer_dtype(values)
    if kind in ("boolean", "integer", "floating", "mixed-integer-float"):
        numbers = values.to_numpy(float, na_value=np.nan)
        is_integer = kind == "integer" and not (abs(numbers) >= 2**31).any()
        return {
            "numbers": numbers,
            "mode": "logical" if kind == "boolean" else "integer" if is_integer else "double",
        }
    codes, labels = pd.factorize(values.map(str, na_action="ignore"))
    return {"codes": (codes + 1).astype(np.int32), "labels": list(labels)}


def for_r(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        table = with_labels_as_columns(value)
        return LeavingFrame(len(table), list(map(str, table)), [_column(own) for _, own in table.items()])
    if isinstance(value, Mapping):
        return {str(name): for_r(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(for_r, value))  # of one type, it becomes a vector
    return str(value) if isinstance(value, PurePath) else value


def attribute(owner: object, name: str) -> Any:
    return for_r(getattr(owner, name))


def call(function: Callable[..., Any], positional: Sequence[Any], named: Mapping[str, Any]) -> Any:
    def spoken_in_r() -> Any:
        in_r.set(True)
        return for_r(function(*positional, **dict(named)))

    return copy_context().run(spoken_in_r)
