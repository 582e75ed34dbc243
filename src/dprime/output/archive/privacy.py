"""What a saved result leaves out, since people share it: folders, and columns that it did not use."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import varies
from dprime.errors import unknown
from dprime.formulas.specification import Specification

ALL = "*"


def parts_of(value: Any) -> Iterator[Any]:
    """The value and everything in it. A field that is worked out on demand is left as it is."""
    yield value
    if isinstance(value, Mapping | tuple | list):
        inner = value.values() if isinstance(value, Mapping) else value
    else:
        inner = [vars(value).get(field.name) for field in fields(value)] if is_dataclass(value) else []
    for item in inner:
        if not isinstance(item, str | int | float):
            yield from parts_of(item)


def trimmed_data(result: object, keep: Collection[str]) -> dict[int, Data]:
    """For each Data in an analysis, by its id, the one to store. Data that are saved as such stay whole."""
    if isinstance(result, Data):
        return {}
    parts = list(parts_of(result))
    held = {id(part): part for part in parts if isinstance(part, Data)}
    rows = {id(data.rows) for data in held.values()}
    tables = {part.columns for part in parts if isinstance(part, Specification)}
    tables |= {tuple(part) for part in parts if isinstance(part, pd.DataFrame) and id(part) not in rows}
    used = {column for columns in tables for column in columns}
    used |= {c for data in held.values() for c in (data.participant, data.item, *data.study.columns()) if c}
    if not held and (named := set(keep) - {ALL}):
        raise unknown("column", named.pop(), ())
    by_rows: dict[int, Data] = {}
    for data in held.values():
        wanted = used | set(data.rows if ALL in keep else data.columns(keep))
        if id(data.rows) not in by_rows:
            by_rows[id(data.rows)] = _without(data, [c for c in data.rows if c not in wanted], tables)
    return {
        key: replace(
            data, rows=by_rows[id(data.rows)].rows, withheld=by_rows[id(data.rows)].withheld, undecided=None
        )
        for key, data in held.items()
    }


def _without(data: Data, columns: Collection[str], tables: Collection[tuple[str, ...]]) -> Data:
    """Only the columns' names stay, with the tables in whose cells they are constant, for "Summed over"."""
    kept = [column for column in data.rows if column not in columns]
    constant: dict[str, tuple[tuple[str, ...], ...]] = dict.fromkeys(columns, ())
    for table in sorted({(), *(tuple(c for c in kept if c in own) for own in tables)}) if columns else ():
        if not any(data.rows[c].hasnans and not data.unlabelled(c).any() for c in table):
            cells, cell = data.locate(table)
            for column in columns:
                constant[column] += (table,) * (not varies(data.rows[column], cell, len(cells)))
    return replace(
        data, rows=data.rows[kept] if columns else data.rows, withheld={**data.withheld, **constant}
    )


def _name(path: str) -> str:
    return PureWindowsPath(path).name or path  # which takes either slash


def _model_text(text: Any) -> Any:
    """Of "FILE", or "NAME: FILE; statements"."""
    if not isinstance(text, str):
        return text
    head, *rest = text.partition(";")
    *name, path = head.rpartition(": ")
    return "".join([*name, _name(path), *rest])


def without_folders(record: str, values: dict[str, Any]) -> dict[str, Any]:
    match record:
        case "input_file":
            return values | {"path": _name(values["path"])}
        case "account":
            return values | {"sources": tuple(map(_name, values["sources"]))}
        case "report_settings":
            models = tuple(map(_model_text, values["models"]))
            return values | {"models": models, "hierarchical": _model_text(values["hierarchical"])}
    return values
