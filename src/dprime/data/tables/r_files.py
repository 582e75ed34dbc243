"""R's .rds and .rda files. Only vectors and lists are looked at, so no function or promise ever runs."""

from __future__ import annotations

import bz2
import gzip
import lzma
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.tables.content import all_bytes
from dprime.data.tables.frames import INDEX
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part, check_size
from dprime.data.tables.workspaces import Columns, Vector, read_variables
from dprime.errors import InputError

MAX_R_BYTES = 100_000_000  # unpacked; the parser makes an object of each text
MAX_IMPLIED = 10_000_000  # values that a file only describes, as in 1:n
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_ADVICE = "In R, save the data frame alone, with saveRDS or write.csv."
# The parser tells of a damaged file by whatever error it runs into.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, NameError),
    *(RuntimeError, MemoryError, EOFError, OSError, lzma.LZMAError, zlib.error),
)


def read_r(path: Path, options: FileOptions) -> list[Part]:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    implied = 0

    def expand(kind: bytes, state: Any) -> Any:
        nonlocal implied
        if not kind.startswith(b"wrap"):
            first = state.value[0]
            implied += abs(first) if kind.startswith(b"compact") else len(first.value)
            if not implied <= MAX_IMPLIED:
                raise InputError(f"its sequences have more than the limit of {MAX_IMPLIED:,} values.")
        return DEFAULT_ALTREP_MAP[kind](state)

    with path.open("rb") as stream:
        opener = _OPENERS.get(stream.read(2), open)
    try:
        with opener(path, "rb") as stream:
            content = all_bytes(stream, limit=MAX_R_BYTES)
        if not content.startswith((b"RD", b"X\n", b"A\n", b"A\r", b"B\n")):
            raise ValueError("it does not begin as one")
        with warnings.catch_warnings(action="ignore"):
            parsed = parse_data(
                content, altrep_constructor_dict={kind: partial(expand, kind) for kind in DEFAULT_ALTREP_MAP}
            )
            variables = _value(parsed.object, parsed.extra.encoding or "utf-8")
        return read_variables(variables, options, _ADVICE)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"it cannot be read as a file of R ({error or 'damaged'}). {_ADVICE}") from None


def _pairs(node: Any) -> Iterator[tuple[str, Any]]:
    """The names and values in one of R's linked lists, which hold attributes and a workspace's variables."""
    while node is not None and node.info.type.name == "LIST":
        if node.tag is not None:
            yield (node.tag.referenced_object or node.tag).value.value.decode(errors="replace"), node.value[0]
        node = node.value[1]


def _texts(node: Any, encoding: str) -> list[Any]:
    if node is None or node.info.type.name != "STR":
        return []
    # Flags mark a text as Latin-1 or UTF-8; any other is in the encoding of the session that saved it.
    return [
        one.value
        and one.value.decode("latin-1" if one.info.gp & 4 else "utf-8" if one.info.gp & 8 else encoding)
        if one.value != b""
        else ""
        for one in node.value
    ]


def _value(node: Any, encoding: str) -> Any:
    kind, about = node.info.type.name, dict(_pairs(node.attributes))
    classes, names = _texts(about.get("class"), encoding), _texts(about.get("names"), encoding)
    if kind == "LIST":
        return {name: _value(inner, encoding) for name, inner in _pairs(node)}
    if kind == "VEC":
        inner = _named(names, [_value(one, encoding) for one in node.value])
        if "data.frame" not in classes:
            return inner
        columns = Columns(_row_names(_texts(about.get("row.names"), encoding)))
        for name, column in inner.items():
            if isinstance(column, Vector):
                columns[name] = column
            elif isinstance(column, Columns):  # as aggregate makes
                columns |= {f"{name}.{below}": one for below, one in column.items()}
        return columns
    if kind not in ("LGL", "INT", "REAL", "STR"):
        return None
    values = _array(node, classes, about, encoding)
    if "dim" in about and len(shape := about["dim"].value) > 1 and shape[1:].prod() != 1:
        return _matrix(values, shape.tolist(), about.get("dimnames"), encoding)

    def attribute(name: str) -> list[Any]:
        return _array(about[name], [], {}, encoding).tolist() if name in about else []

    # The package haven keeps what SPSS and Stata declare in these attributes.
    labels = (
        _texts(dict(_pairs(about["labels"].attributes)).get("names"), encoding) if "labels" in about else []
    )
    missing = [(code, code) for code in attribute("na_values")] + [tuple(attribute("na_range"))]
    return Vector(values, dict(zip(attribute("labels"), labels, strict=False)), tuple(filter(None, missing)))


def _array(node: Any, classes: list[str], about: dict[str, Any], encoding: str) -> Any:
    if node.info.type.name == "STR":
        return np.array(_texts(node, encoding), object)
    values = np.ma.asarray(node.value)
    if "factor" in classes:
        levels = ["NA" if level is None else level for level in _texts(about["levels"], encoding)]
        return pd.Categorical.from_codes(values.filled(0) - 1, levels)
    if "integer64" in classes:  # data.table's long IDs, stored in a double's bits
        whole = values.data.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    if values.dtype == bool:
        return pd.arrays.BooleanArray(values.data, np.ma.getmaskarray(values))
    numbers = np.ma.filled(values.astype(float), np.nan)
    if "Date" in classes and not (abs(numbers) > 1e6).any():
        return np.where(np.isnan(numbers), None, np.nan_to_num(numbers).astype("datetime64[D]").astype(str))
    return numbers


def _matrix(values: Any, shape: list[int], dimnames: Any, encoding: str) -> Any:
    if len(shape) > 2 or not len(values):
        return None
    check_size(shape[1])
    matrix = np.asarray(values).reshape(shape, order="F")
    rows, headings = (_texts(one, encoding) for one in dimnames.value) if dimnames else ([], [])
    if not headings:
        return matrix
    return Columns(_row_names(rows) | _named(headings, list(map(Vector, matrix.T))))


def _row_names(names: list[str]) -> dict[str, Vector]:
    return {} if all(map(str.isdigit, names)) else {INDEX: Vector(np.array(names, object))}


def _named(names: list[str], values: list[Any]) -> dict[str, Any]:
    """R allows a name to be missing or to recur."""
    named: dict[str, Any] = {}
    for place, value in enumerate(values, start=1):
        name = names[place - 1] if names else None
        named[f"{name} ({place})" if name in named else name or str(place)] = value
    return named
