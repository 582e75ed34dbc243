"""The tables of several files, or of one data frame, joined into one sheet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.data.tables.labels import key, labelled
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part
from dprime.data.tables.sheet import Sheet
from dprime.data.tables.spelling import find_column, plain
from dprime.data.tables.tidying import MANY_LABELS, tidy
from dprime.errors import InputError, listing

UNNAMED = "column "  # and its place, counted from 1


def join(parts: Sequence[Part], options: FileOptions) -> Sheet:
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

    columns, joined = _tidied(table, options)
    lacking = {
        name: absent
        for name in (columns if len(headings) > 1 else ())
        if (absent := [part.name for part in parts if name not in headings[tuple(part.table.column_names)]])
    }

    def merged(declared: Iterable[Mapping[str, Iterable[str]]]) -> dict[str, tuple[str, ...]]:
        values: dict[str, dict[str, None]] = {}
        for name, some in chain.from_iterable(one.items() for one in declared):
            values.setdefault(find_column(name, columns) or name, {}).update(dict.fromkeys(some))
        return {name: tuple(some) for name, some in values.items()}

    orders = merged(part.orders for part in parts)
    for name, order in orders.items():
        if isinstance(columns.get(name), pd.Categorical):
            columns[name] = _in_order(columns[name], order)
    return Sheet(
        pd.DataFrame(columns, index=index, copy=False),
        tuple(part.name for part in parts),
        np.cumsum([0, *(len(part.table) for part in parts[:-1])]),
        np.array([part.first_row for part in parts]),
        lacking,
        tuple(repeated),
        joined,
        {"the header is repeated": len(headers)} if len(headers) else {},
        tuple(merged(dict.fromkeys(part.counts, ()) for part in parts)),
        _value_labels(parts, columns),
        merged(part.declared_missing for part in parts),
        _notes(parts),
        _weights(parts, columns),
        unread=dict(sum((Counter(part.unread) for part in parts if part.unread), Counter())),
        ordered=tuple(orders),
        factors=tuple(merged(dict.fromkeys(part.factors, ()) for part in parts)),
    )


def by_part(labels: Sequence[str], sheet: Sheet) -> pd.Categorical:
    """A column in which each row has the label of its part."""
    of_part = pd.Categorical(tidy(pa.chunked_array([labels]), labels, as_labels=True)[0])
    return labelled(np.repeat(of_part.codes, np.diff(sheet.bounds)), of_part.categories)


def free_name(name: str, taken: Collection[str]) -> str:
    return free_name(f"source_{name}", taken) if plain(name) in map(plain, taken) else name


def _in_order(column: pd.Categorical, order: Sequence[str]) -> pd.Categorical:
    """The declared order of levels decides which is a formula's reference."""
    places = {key(level): place for place, level in enumerate(order)}
    return column.reorder_categories(
        sorted(column.categories, key=lambda one: places.get(key(one), len(order)))
    )


def _value_labels(parts: Sequence[Part], columns: Collection[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for part in parts:
        for name, labels in part.value_labels.items():
            known = found.setdefault(find_column(name, columns) or name, {})
            known |= labels | known
    return found


def _weights(parts: Sequence[Part], columns: Collection[str]) -> str | None:
    declared = {part.weights and find_column(part.weights, columns): part.name for part in parts}
    if len(declared) > 1:
        raise InputError(
            f"{listing(declared.values())} are not weighted by the same column. Save them alike."
        )
    return next(iter(declared))


def _notes(parts: Sequence[Part]) -> tuple[str, ...]:
    """For each subject the first file's note, and the other files that have one."""
    by_subject: dict[str, dict[str, str]] = {}
    for part in parts:
        for subject, note in part.notes.items():
            by_subject.setdefault(subject, {}).setdefault(part.file, note)
    return tuple(
        f"{first}: {notes[first]}" + f" Likewise {listing(others, 4)}." * bool(others)
        for notes in by_subject.values()
        for first, *others in [notes]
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


def _tidied(table: pa.Table, options: FileOptions) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The columns that have a name or a value, and for each the spellings that were read as others."""

    def one(name: str) -> tuple[Any, list[str]]:
        return tidy(table[name], options.keep_case, as_labels=options.names_people(name))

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
