"""SPSS's and Stata's files, and any columns whose codes have labels or are declared missing."""

from __future__ import annotations

import struct
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dprime.data.tables.frames import cell_text, from_frame, read_frame
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part, check_size
from dprime.data.tables.readstat_process import DamagedFileError, ReadstatProcess
from dprime.errors import InputError

CODING = "dprime_coding"  # in a frame's `attrs`: the `labels` and `missing` that `from_coded` takes


def read_coded_frame(frame: Any, options: FileOptions) -> Part:
    if isinstance(frame, pd.DataFrame) and CODING in frame.attrs:
        labels, missing = frame.attrs[CODING]
        return from_coded(frame.copy(), labels, missing, options)
    return read_frame(frame)


def read_spss_or_stata(path: Path, options: FileOptions, process: ReadstatProcess) -> list[Part]:
    try:
        about = process.read(path, metadataonly=True)[1]
        check_size(about.number_columns, about.number_rows or 0)
        columns, about = process.read(path, user_missing=True)
    except DamagedFileError as error:
        raise InputError(
            f"it cannot be read as an SPSS or Stata file ({error}). Save it again, or export it as CSV."
        ) from None
    frame, is_stata = pd.DataFrame(columns), path.suffix.lower() == ".dta"
    labels = dict(about.variable_value_labels)
    missing = {
        column: in_ranges(frame[column], [(one["lo"], one["hi"]) for one in ranges])
        for column, ranges in about.missing_ranges.items()
    }
    for column, letters in about.missing_user_values.items():  # Stata writes them .a to .z
        dotted = {letter: f".{letter}" for letter in letters}
        frame[column], missing[column] = frame[column].replace(dotted), list(dotted.values())
        labels[column] = {dotted.get(code, code): label for code, label in labels.get(column, {}).items()}
    part = from_coded(frame, labels, missing, options)
    if is_stata or (weights := _weights(path, about.variable_storage_width)) is None:
        return [part]
    note = f'the cases are weighted by "{weights}", so each row counts that many times.'
    return [replace(part, weights=weights, notes={"weights": note})]


def in_ranges(column: pd.Series, ranges: Collection[tuple[Any, Any]]) -> list[Any]:
    """The codes in use that lie in any of the ranges."""
    return [code for code in sorted(column.dropna().unique()) if any(lo <= code <= hi for lo, hi in ranges)]


def from_coded(
    frame: pd.DataFrame,
    labels: Mapping[str, Mapping[Any, str]],
    missing: Mapping[str, Collection[Any]],
    options: FileOptions,
) -> Part:
    """Labels take their codes' place and order, except on a scale. Codes for "missing" stay as they are."""
    kept, orders = {}, {}
    for column, of_code in labels.items():
        gaps = {code: cell_text(code) for code in missing.get(column, ())}
        codes = sorted(set(frame[column].dropna()) - gaps.keys())
        shown = {code: of_code.get(code, "") for code in codes} | gaps
        on_scale = len(codes) > 2 and options.answers([column])
        if on_scale or not all(shown.values()) or len(set(shown.values())) < len(shown):
            kept[column] = {cell_text(code): label for code, label in of_code.items()}
        else:
            frame[column], orders[column] = frame[column].map(shown), list(shown.values())
            kept[column] = {gaps[code]: of_code[code] for code in gaps if code in of_code}
    part = from_frame(frame)
    return replace(
        part,
        orders=part.orders | orders,
        factors=tuple(part.orders),
        value_labels={column: of_code for column, of_code in kept.items() if of_code},
        declared_missing={column: tuple(map(cell_text, codes)) for column, codes in missing.items() if codes},
    )


def _weights(path: Path, widths: Mapping[str, int]) -> str | None:
    """The variable of WEIGHT BY, which the library does not tell. The header gives its slot."""
    with path.open("rb") as stream:
        header = stream.read(80)
    (wanted,), slot = struct.unpack_from("<i" if header[64] else ">i", header, 76), 1
    for column, width in widths.items():
        if slot == wanted:
            return column
        # A slot has 8 bytes. Text of over 255 is stored in pieces of 252, of which all but the last take 32.
        pieces = (width - 1) // 252 if width > 255 else 0
        slot += 32 * pieces + max(-((252 * pieces - width) // 8), 1)
    return None
