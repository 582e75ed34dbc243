"""Labels: comparing them, showing them, and reading them as numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.errors import listing

MANY_FRACTIONS = 100  # a column with more distinct values, not all whole, holds measurements
GUARD = r"^'([-=+@])"  # the apostrophe that keeps a spreadsheet from computing a label
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_CELL_ERRORS = ("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
NO_VALUE = ("na", "n/a", "nan", "none", "null", ".", "-", "<na>", "undefined", "[]", *_CELL_ERRORS)


def key(label: object) -> str:
    """What two spellings of one label share: 1 and 1.0, or old and OLD."""
    return re.sub(
        r"^(-?\d+)\.00?$", r"\1", " ".join(normalize("NFKD", str(label)).split()).lower().replace("−", "-")
    )


def means_no_value(label: str) -> bool:
    return not label or key(label) in NO_VALUE


def quoted(labels: Iterable[object], most: int = 12) -> str:
    return listing((f'"{_shortened(str(label))}"' if label != "" else "blank" for label in labels), most)


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"


def as_numbers(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Each text's value, or NaN where it is no number."""
    matched = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
    return pc.cast(matched, pa.float64()).to_numpy(zero_copy_only=False)


def values_of(labels: Iterable[str]) -> np.ndarray:
    return as_numbers(pa.array(labels, pa.string()))


def numbers(column: pd.Series) -> np.ndarray | None:
    """A column's values as floats, NaN where blank; None unless all its labels are numbers."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.to_numpy(float) if pd.api.types.is_numeric_dtype(column) else None
    codes, labels = coded(column)
    values = np.append(values_of(labels[:-1]), np.nan)
    return None if np.isnan(values[:-1]).any() else values[codes]


def coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the labels in use. The last label is "", which blanks (-1) point at."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, labels = column.array.codes, column.array.categories.tolist()
        used = np.zeros(len(labels) + 1, bool)
        for rows in (codes[:10_000], codes):  # the first rows often settle it
            if not used[:-1].all():
                used[rows] = True
        if not used[:-1].all():
            codes = np.append(np.cumsum(used[:-1]) - 1, -1)[codes]
            labels = [label for label, kept in zip(labels, used, strict=False) if kept]
        return codes, [*map(str, labels), ""]
    codes, values = pd.factorize(column, sort=True)
    return codes, [*(f"{value:.15g}" if isinstance(value, float) else str(value) for value in values), ""]


def labelled(codes: np.ndarray, labels: Iterable[str]) -> pd.Categorical:
    dtype = pd.CategoricalDtype(pd.Index(labels, dtype=str), ordered=True)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
