"""A column as it was found, to ordered labels or to measurements."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dprime.data.tables.labels import GUARD, MANY_FRACTIONS, NO_VALUE, as_numbers, labelled

MANY_LABELS = 100_000  # beyond this, whole numbers are measurements too, and text is left unsorted
GAPS = ["", "NA", "NaN", "None", "null"]  # the usual spellings of a missing measurement
_STRAY = ' .,;:"`\\'  # at either end of a word; marks such as + - ? * and a prime can be meant
_RARE = 0.25  # of the usual spelling's rows
_WITH_COMMA = r"^([-+]?\d*),(\d+([eE][-+]?\d+)?)$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def tidy(
    column: pa.ChunkedArray, apart: Collection[str] = (), as_labels: bool = False
) -> tuple[pd.Categorical | np.ndarray, list[str]]:
    """A column of text or numbers as labels or measurements, and the spellings that were joined to others.

    Labels in `apart` stay distinct even if they differ only in letter case.
    """
    if not as_labels and (measured := _measurements(column)) is not None:
        return measured, []
    codes, spellings = _encoded(column)
    spellings = pc.replace_substring_regex(pc.utf8_trim_whitespace(spellings), r"[\s\p{Z}]+", " ")
    spellings = _as_plain_numbers(pc.replace_substring_regex(spellings, GUARD, r"\1"))
    keys = pc.utf8_lower(pc.utf8_normalize(spellings, "NFKD"))
    keys = pc.replace_substring_regex(keys, r"^(-?\d+)\.00?$", r"\1")
    if apart:
        kept = pc.is_in(spellings, pa.array(list(apart), pa.string()))
        keys = pc.if_else(kept, pc.binary_join_element_wise(spellings, "", "\n"), keys)
    if not as_labels and len(keys) <= MANY_FRACTIONS:
        keys = _without_slips(keys.to_pylist(), codes)
    level = pc.dictionary_encode(keys).indices.to_numpy()

    # A level is printed in its commonest spelling.
    rank = np.arange(len(level))
    joined: list[str] = []
    if len(level) and level.max() + 1 < len(level):
        rank = np.argsort(-np.bincount(codes), kind="stable")
    names = spellings.take(rank[np.unique(level[rank], return_index=True)[1]])
    if len(names) < len(level):
        joined = pc.unique(spellings.filter(pc.not_equal(spellings, names.take(level)))).to_pylist()

    values = as_numbers(names)
    filled = np.flatnonzero(pc.not_equal(names, "").to_numpy(zero_copy_only=False))
    is_number = ~np.isnan(values)
    if not as_labels and is_number.sum() > MANY_FRACTIONS and _all_numbers(names, values):
        if np.modf(values[is_number])[0].any():
            return values[level][codes], []
        filled = np.flatnonzero(is_number)
    order = filled[_order(names.take(filled), values[filled])]
    place = np.full(len(names), -1, np.min_scalar_type(-len(names) - 1))
    place[order] = np.arange(len(order))
    return labelled(pc.take(place[level], codes).to_numpy(), names.take(order).to_pandas()), joined


def _without_slips(keys: list[str], codes: np.ndarray) -> pa.Array:
    """A rare word that only stray punctuation tells from a frequent one, such as "shallow.", becomes that."""
    alike: dict[str, set[str]] = {}
    for key in keys:
        alike.setdefault(key.strip(_STRAY), set()).add(key)
    meant: dict[str, str] = {}
    for word, spellings in alike.items():
        if len(spellings) > 1 and re.search(r"[^\W\d_]{2}", word):
            rows = {one: np.isin(codes, np.flatnonzero(np.array(keys) == one)).sum() for one in spellings}
            usual = max(rows, key=rows.__getitem__)
            meant |= {one: usual for one in spellings if rows[one] <= _RARE * rows[usual]}
    return pa.array([meant.get(key, key) for key in keys], pa.string())


def _encoded(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each row's index into the distinct texts, of which all are in use."""
    was_encoded = pa.types.is_dictionary(column.type)
    encoded = (column if was_encoded else pc.dictionary_encode(column)).combine_chunks()
    texts = pa.concat_arrays([_written(encoded.dictionary).fill_null(""), pa.array([""])])
    indices = encoded.indices
    codes = (indices.cast(pa.int32()).fill_null(len(texts) - 1) if indices.null_count else indices).to_numpy()
    used = np.zeros(len(texts), bool)
    used[codes[:MANY_LABELS]] = True
    if not used[:-1].all() or indices.null_count:
        used[pc.unique(codes).to_numpy()] = True
    return codes if used[:-1].all() else (np.cumsum(used) - 1)[codes], texts.filter(pa.array(used))


def _written(values: pa.Array) -> pa.Array:
    """Values as text, with no exponent on whole numbers."""
    if pa.types.is_floating(values.type):
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    return values.cast(pa.string())


def look_measured(column: pa.ChunkedArray) -> bool:
    """Whether the first rows of a long column hold ever new numbers, such as response times."""
    sample = _written(pc.unique(column.slice(0, MANY_LABELS)))
    if (
        len(sample) == MANY_LABELS
        and pc.all(pc.match_substring_regex(sample, r"^(0|[1-9]\d{0,14})$")).as_py()
    ):
        return True
    return len(sample) > MANY_FRACTIONS and bool((np.modf(as_numbers(sample))[0] ** 2 > 0).any())


def _measurements(column: pa.ChunkedArray) -> np.ndarray | None:
    """A short cut for long columns of measurements, which are slow to index."""
    if len(column) <= MANY_LABELS or pa.types.is_dictionary(column.type) or not look_measured(column):
        return None
    if pa.types.is_string(column.type):
        column = pc.if_else(pc.is_in(column, pa.array(GAPS)), None, column)
    try:
        return column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _all_numbers(texts: pa.Array, values: np.ndarray) -> bool:
    """Whether all texts that have no value are blank, or words for that such as NA."""
    words = pc.utf8_lower(texts.filter(pa.array(np.isnan(values))))
    return pc.all(pc.is_in(words, pa.array(["", *NO_VALUE])), min_count=0).as_py()


def _as_plain_numbers(texts: pa.Array) -> pa.Array:
    """In a column of numbers, 0,5 becomes 0.5 and a typographic minus a hyphen."""
    if not pc.any(pc.match_substring_regex(texts, "[,−０-９]")).as_py():
        return texts
    plain = pc.replace_substring(pc.utf8_normalize(texts, "NFKD"), "−", "-")
    with_comma = plain.filter(pc.match_substring(plain, ","))
    if pc.all(pc.match_substring_regex(with_comma, _THOUSANDS)).as_py():
        return texts  # 1,250 has two readings, unless a value such as 0,25 settles it
    plain = pc.replace_substring_regex(plain, _WITH_COMMA, r"\1.\2")
    return plain if _all_numbers(plain, as_numbers(plain)) else texts


def _order(labels: pa.Array, values: np.ndarray) -> np.ndarray:
    """Numbers by value, then text as people sort it: S2 before S10."""
    if len(labels) > MANY_LABELS:
        return np.argsort(values, kind="stable")
    texts = labels.to_pylist()

    def natural(index: int) -> tuple[object, ...]:
        if not np.isnan(values[index]):
            return (0, values[index], texts[index])
        parts = re.split(r"([0-9]+)", texts[index].lower())
        return (1, [part.zfill(20) if place % 2 else part for place, part in enumerate(parts)], texts[index])

    return np.array(sorted(range(len(texts)), key=natural), int)
