"""MATLAB's .mat files up to version 7. SciPy reads their values, and runs nothing."""

from __future__ import annotations

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.tables.content import all_bytes, check_bytes
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part
from dprime.data.tables.workspaces import Columns, Vector, read_variables
from dprime.errors import InputError

MAX_MAT_BYTES = 200_000_000  # unpacked
_MATRIX, _COMPRESSED = 14, 15  # kinds of element
_PLAIN = {*range(1, 8), 9, 12, 13, 16, 17, 18}  # those that hold numbers or text
_CELL, _STRUCT, _CHAR, _LAST_NUMBER = 1, 2, 4, 15  # classes of matrix
_ADVICE = "MATLAB keeps a table, string or categorical in a form of its own: save it there with writetable."


def read_matlab(path: Path, options: FileOptions) -> list[Part]:
    from scipy.io.matlab import MatReadError, loadmat

    with path.open("rb") as stream:
        content = all_bytes(stream, limit=MAX_MAT_BYTES)
    objects: list[int] = []
    try:
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(io.BytesIO(_checked(content, objects)))
        found = {name: _value(value) for name, value in variables.items() if not name.startswith("__")}
        first, *others = read_variables(found, options, _ADVICE)
    except InputError:
        raise
    except (
        *(ValueError, TypeError, LookupError, ArithmeticError, RecursionError, OSError),
        *(MatReadError, struct.error, zlib.error),
    ) as error:
        raise InputError(f"it cannot be read as a MATLAB file of version 5 to 7 ({error}).") from None
    note = {"objects": f"some variables are objects, and were not read. {_ADVICE}"} if objects else {}
    return [replace(first, notes=first.notes | note), *others]


def _checked(content: bytes, objects: list[int]) -> bytes:
    """The file unpacked, with only sound cells, structs, text and numbers: SciPy trusts sizes and kinds."""
    order = {b"IM": "<", b"MI": ">"}.get(content[126:128])
    if order is None or 0 in content[:4]:
        raise ValueError("it does not begin as one")
    kept, size = [content[:128]], 0
    for kind, data in _elements(memoryview(content)[128:], order):
        if kind == _COMPRESSED:
            unpacked = zlib.decompressobj().decompress(data, MAX_MAT_BYTES - size + 1)
            check_bytes(size := size + len(unpacked), MAX_MAT_BYTES)
            [(kind, data)] = _elements(memoryview(unpacked), order)
        if matrix := _matrix(kind, data, order, objects):
            kept.append(_element(_MATRIX, matrix, order))
    return b"".join(kept)


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    place = 0
    while place < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, place)
        if kind >> 16:  # a small element has its size beside its kind, and its data in the same 8 bytes
            yield kind & 0xFFFF, content[place + 4 : place + 4 + min(kind >> 16, 4)]
            place += 8
            continue
        if place + 8 + size > len(content):
            raise ValueError("it is cut short")
        yield kind, content[place + 8 : place + 8 + size]
        place += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _element(kind: int, data: bytes | memoryview, order: str) -> bytes:
    return b"".join((struct.pack(f"{order}II", kind, len(data)), data, bytes(-len(data) % 8)))


def _matrix(kind: int, data: memoryview, order: str, objects: list[int]) -> bytes:
    """A matrix written anew from its checked elements. Any other class is left empty, and in `objects`."""
    if kind != _MATRIX:
        raise ValueError("a variable is damaged")
    if not (elements := list(_elements(data, order))):
        return b""
    flags, _ = struct.unpack(f"{order}II", elements[0][1])
    family, is_complex = flags & 0xFF, flags & 0x800
    if is_complex or not (family in (_CELL, _STRUCT, _CHAR) or 6 <= family <= _LAST_NUMBER):
        objects.append(family)
        return b""
    shape = np.frombuffer(elements[1][1], f"{order}u4").tolist()
    plain = {_CELL: 3, _STRUCT: 5}.get(family, 4)  # flags, shape, name, and then fields' names or values
    fields = int(family == _CELL)
    if family == _STRUCT:
        fields = len(elements[4][1]) // struct.unpack(f"{order}I", elements[3][1])[0]
    if (
        len(elements) != plain + fields * math.prod(shape[:32])
        or len(shape) > 32
        or math.prod(filter(None, shape)) > (len(data) if all(shape) else 10_000)
        or not _PLAIN.issuperset(kind for kind, _ in elements[:plain])
    ):
        raise ValueError("a variable is damaged")
    inner = [_element(_MATRIX, _matrix(*element, order, objects), order) for element in elements[plain:]]
    return b"".join([*(_element(*element, order) for element in elements[:plain]), *inner])


def _value(array: np.ndarray) -> Any:
    if not array.size or sum(length > 1 for length in array.shape) > 2:
        return None
    if array.dtype.names:
        records = [{name: _value(record[name]) for name in array.dtype.names} for record in array.ravel("F")]
        return records[0] if len(records) == 1 else _stacked(records)
    if array.dtype == object:
        cells = [None if cell is None else _value(cell) for cell in array.ravel("F")]
        if not all(map(_is_single, cells)):
            return {str(place): cell for place, cell in enumerate(cells, start=1)}
        array = np.array([cell and cell.values.item() for cell in cells], object).reshape(
            array.shape, order="F"
        )
    array = array.squeeze().astype(array.dtype.newbyteorder("="))
    return array if array.ndim == 2 else Vector(np.atleast_1d(array))


def _is_single(value: Any) -> bool:
    return value is None or (isinstance(value, Vector) and len(value.values) == 1)


def _stacked(records: list[dict[str, Any]]) -> Any:
    """A struct for each trial is a table. Structs that hold more, as for a participant each, stay apart."""
    names = [name for name in records[0] if all(_is_single(record[name]) for record in records)]
    if 2 * len(names) <= len(records[0]) or all(
        sum(not _is_single(value) for value in record.values()) > 1 for record in records
    ):
        return {str(place): record for place, record in enumerate(records, start=1)}
    return Columns(
        (name, Vector(pd.array([one[name] and one[name].values.item() for one in records], object)))
        for name in names
    )
