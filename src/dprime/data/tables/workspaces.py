"""The tables among the nested variables that R and MATLAB save."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.tables.choosing import Candidate, chosen
from dprime.data.tables.frames import cell_text
from dprime.data.tables.header import from_rows, known_names
from dprime.data.tables.labelled import from_coded, in_ranges
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import NoTableError, Part, check_size


@dataclass(frozen=True)
class Vector:
    values: Any  # an array or a pandas Categorical
    labels: dict[Any, str] = field(default_factory=dict)
    missing: tuple[tuple[Any, Any], ...] = ()  # ranges


class Columns(dict[str, Vector]):
    """Vectors that are declared to be one table."""


def read_variables(variables: Any, options: FileOptions, advice: str) -> list[Part]:
    """`variables` nests dicts of `Columns`, vectors and matrices, and None for all else."""
    candidates = dict(_candidates("", variables, {}, options))
    if not candidates:
        raise NoTableError(f"it holds no table, matrix or vectors. {advice}")
    return chosen(candidates, options, "table")


def _candidates(
    title: str, value: Any, outer: Mapping[str, Vector], options: FileOptions
) -> Iterator[tuple[str, Candidate]]:
    """`outer` has the single values around `value` that hold for each of its rows."""
    if isinstance(value, Columns):
        yield title or "data", _of_columns(value, outer, options)
    elif isinstance(value, np.ndarray):
        known = known_names(list(map(cell_text, value[0].tolist())), options)
        yield title or "data", Candidate(known, len(value), value.shape[1], partial(_of_matrix, value, outer))
    elif isinstance(value, dict):
        by_length: dict[int, dict[str, Vector]] = defaultdict(dict)
        for name, inner in value.items():
            if isinstance(inner, Vector) and len(inner.values):
                by_length[len(inner.values)][name] = inner
        # Other single values are settings, or what a loop left behind, such as the last trial's response.
        singles = by_length.pop(1, {})
        outer = {**outer, **{name: one for name, one in singles.items() if options.names_people(name)}}
        for length, columns in by_length.items():
            name = (title or "vectors") + f"[{length}]" * (len(by_length) > 1)
            yield name, _of_columns(columns, outer, options)
        if not by_length and known_names(list(singles), options) > 1:
            yield title or "values", _of_columns(singles, outer, options)
        layers = _layers(value, options)
        if layers:
            yield f"{title}.matrices".lstrip("."), _of_columns(_long(layers), outer, options)
        for name, inner in value.items():
            if name not in layers:
                yield from _candidates(f"{title}.{name}".lstrip("."), inner, outer, options)
    elif isinstance(value, Vector) and not title:
        yield "data", _of_columns({"value": value}, outer, options)


def _layers(variables: Mapping[str, Any], options: FileOptions) -> dict[str, np.ndarray]:
    """Matrices of one shape that are a column each, as stimuli and responses by person and trial are."""
    by_shape: dict[tuple[int, ...], dict[str, np.ndarray]] = defaultdict(dict)
    for name, value in variables.items():
        if isinstance(value, np.ndarray):
            by_shape[value.shape][name] = value
    return next((alike for alike in by_shape.values() if known_names(list(alike), options) > 1), {})


def _long(layers: Mapping[str, np.ndarray]) -> dict[str, Vector]:
    height, width = next(iter(layers.values())).shape
    rows, columns = np.mgrid[1 : height + 1, 1 : width + 1]
    order: Any = "C" if height <= width else "F"  # the longer side is likelier the trials
    matrices = {"matrix_row": rows, "matrix_column": columns, **layers}
    return {name: Vector(matrix.ravel(order)) for name, matrix in matrices.items()}


def _of_columns(
    columns: Mapping[str, Vector], outer: Mapping[str, Vector], options: FileOptions
) -> Candidate:
    rows = max((len(one.values) for one in columns.values()), default=0)

    def read(options: FileOptions) -> Part:
        check_size(len(columns) + len(outer), rows)
        frame = pd.DataFrame(
            {name: one.values[[0] * rows] for name, one in outer.items()}
            | {name: one.values for name, one in columns.items()}
        )
        labels = {name: one.labels for name, one in columns.items() if one.labels}
        missing = {name: in_ranges(frame[name], one.missing) for name, one in columns.items() if one.missing}
        return from_coded(frame, labels, missing, options)

    return Candidate(known_names(list(columns), options), rows, len(columns), read)


def _of_matrix(matrix: np.ndarray, outer: Mapping[str, Vector], options: FileOptions) -> Part:
    check_size(matrix.shape[1], len(matrix))
    header = options.header if matrix.dtype == object else 0
    part = from_rows([list(map(cell_text, row)) for row in matrix.tolist()], replace(options, header=header))
    table = part.table
    for name, one in outer.items():
        if name not in table.column_names:
            table = table.append_column(name, [[cell_text(one.values.tolist()[0])] * len(table)])
    return replace(part, table=table)
