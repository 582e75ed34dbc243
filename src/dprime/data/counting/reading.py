"""From files, frames and typed counts to `Data`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.account import Account, InputFile, counted
from dprime.data.counting.categories import read_categories
from dprime.data.counting.coding import Coding
from dprime.data.counting.detection import read_detection
from dprime.data.counting.matching import regrouping
from dprime.data.counting.options import Options
from dprime.data.counting.selection import choose_rows
from dprime.data.counting.typed import from_counts as from_counts
from dprime.data.counting.undecided import first_reading
from dprime.data.dataset import Data, Undecided
from dprime.data.tables.files import find_files, sheet_of_files
from dprime.data.tables.joining import FILE_COLUMN, is_frame, sheet_of_frame
from dprime.data.tables.labels import coded, labelled, quoted
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import varies
from dprime.errors import InputError, listing, unknown
from dprime.tasks.registry import task_for

_FEWEST_ITEMS = 5
_ROW = "row"  # as the participant: each row of counts is one

Values = str | float | Sequence[str | float | None] | None


def read(
    source: Any,
    *,
    stimulus: str | None = None,
    signal: Values = None,
    noise: Values = None,
    response: str | Sequence[str] | None = None,
    yes: Values = None,
    accuracy: str | None = None,
    confidence: str | bool | None = None,
    confidence_scale: Values = None,
    scale: Values = None,
    bins: Values = None,
    count: str | None = None,
    participant: str | None = None,
    item: str | bool | None = None,
    missing: Values = None,
    where: str | Sequence[str] | Mapping[str, Values] | None = None,
    keep_practice: bool = False,
    sheet: str | None = None,
    header: int | None = None,
    skip_empty: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    categories: Sequence[str] | None = None,
) -> Data:
    """Read trials or counts from files, a folder, "-" (standard input), or a pandas or Polars frame.

    Each keyword is the command-line option of the same name, and may be left out where there is one reading.

    Args:
        stimulus: The column that says whether a trial was signal or noise.
        signal, noise: Its value, or values, for each class.
        response: The column of answers or ratings, or a list of count columns from sure noise to sure signal.
        yes: The answer, or answers, that mean "signal".
        accuracy: A column of right and wrong, in place of `response`.
        confidence: The column of confidence in the answer, or False to ignore one.
        confidence_scale: Its values, from least to most sure.
        scale: The ratings, from sure noise to sure signal.
        bins: For a slider, a number of equally full bins or a list of cuts.
        count: The column that says how many trials a row stands for.
        participant: The column that names participants; "file" for the files' names, "row" for a row each.
        item: The column that names items, such as words or cases, or False to ignore one.
        missing: Values of the stimulus, answer or confidence whose rows are left out; "" for blanks.
        where: Rows to keep: "phase=test", "phase!=practice", "rt>0.2", "loop.thisN" (filled), or a dict.
        keep_practice: Use rows that look like practice trials.
        sheet: The sheet of a workbook.
        header: The row that holds the columns' names, counted from 1.
        skip_empty: Leave out, and count, the files that hold no trials.
        separator: What separates a text file's columns: a character, "tab" or "space".
        encoding: The encoding of a text file that is neither Unicode nor Windows-1252.
        categories: A tree's categories. Fitting a tree supplies them, so they are rarely needed here.
    """
    options = Options.of({name: value for name, value in locals().items() if name in Options.__annotations__})
    wanted = None if categories is None else tuple(map(str, categories))
    if wanted is not None and len(set(wanted)) < max(len(wanted), 2):
        raise InputError(f"A model has two or more different categories, not {list(wanted)}.")
    if is_frame(source):
        found, origin = sheet_of_frame(source, wanted or (), options.participant), Account(0, 0)
    else:
        sources = _paths(source)
        paths = find_files(sources)
        files = tuple(InputFile.at(path) for path in paths if str(path) != "-")
        found, origin = (
            sheet_of_files(paths, options, wanted or ()),
            Account(0, 0, sources=sources, files=files),
        )
    origin = replace(
        origin, rows_read=len(found.frame) + sum(found.left_out.values()), options=options.given()
    )
    return _interpret(choose_rows(found, options), options, origin, wanted)


def _paths(source: Any) -> tuple[str, ...]:
    sources = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(sources, Sequence) or hasattr(sources, "__next__")):
        sources = [source]
    sources = list(sources)
    if not sources or not all(isinstance(one, str | os.PathLike) and str(one) for one in sources):
        raise InputError(
            "Data come from a path, a list of paths, or a pandas or Polars data frame. "
            "For counts, use from_counts."
        )
    return tuple(str(os.fspath(one)) for one in sources)


def _interpret(sheet: Sheet, options: Options, origin: Account, categories: tuple[str, ...] | None) -> Data:
    participant = _participant(sheet, options, categories or sheet.counts)
    if categories is not None:
        return _assembled(read_categories(sheet, categories, options), participant, origin)
    try:
        coding, not_detection = read_detection(sheet, options), ""
    except InputError as error:
        first = first_reading(sheet, options, participant)
        if first is None:
            raise
        coding, not_detection = first, "" if first.ratings else str(error)
    return replace(_assembled(coding, participant, origin), undecided=Undecided(sheet, not_detection))


def _participant(sheet: Sheet, options: Options, categories: Sequence[str]) -> str | None:
    if options.participant == _ROW and names.find_column(_ROW, sheet.columns) is None:
        return _ROW
    if options.participant is not None:
        return sheet.column(options.participant)
    found = names.usual(names.PARTICIPANT, (name for name in sheet.columns if name not in categories))
    # Several such columns are no matter if they name the same people.
    if len(found) > 1 and len(sheet.frame[found].drop_duplicates()) == sheet.frame[found].nunique().min():
        return found[0]
    if found:
        return sheet.pick(None, [list(map(names.plain, found))], "participant")
    return sheet.columns[0] if len(sheet.parts) > 1 else None


def _assembled(coding: Coding, participant: str | None, origin: Account) -> Data:
    sheet = coding.sheet
    # Where a class has several labels, they are a condition of that class.
    mixed = any(len(labels) > 1 for labels in coding.classes.values())
    used = [column for column, role in coding.roles.items() if not (mixed and role == "stimulus")]
    rows = sheet.frame.drop(columns=used)
    category, count, confidence = coding.category, coding.count, coding.confidence
    has_whole_rows = count.shape[1:] == (len(coding.categories),)
    if participant is None and has_whole_rows and len(rows) > 1 and rows.columns.empty:
        participant = _ROW  # a bare matrix of counts, as TreeBUGS and MPTinR take it
    if is_numbered := participant == _ROW and _ROW not in sheet.columns:
        if not has_whole_rows:
            raise sheet.error("--participant row needs rows that each hold the counts of every category.")
        rows[_ROW] = labelled(np.arange(len(rows)), (rows.index + 1).astype(str))
    if count.ndim == 2 or not count.all():
        kept = np.nonzero(count)
        rows, category, count = rows.take(kept[0]), category[kept], count[kept]
        confidence = None if confidence is None else confidence[kept[0]]
    if not len(count):
        raise sheet.error("all counts are 0, so there are no trials.")
    reading = [*_titles(sheet), *coding.reading]
    if participant in rows:
        origin_of_names = "the files' names" if participant == FILE_COLUMN else f'column "{participant}"'
        how = "one for each row" if is_numbered else f"by {origin_of_names}"
        reading.append(f"Participants: {rows[participant].nunique():,}, {how}.")
    for column, spellings in sheet.joined.items():
        if column in coding.roles or column == participant:
            reading.append(
                f'In column "{column}", other spellings were read as the same label: {quoted(spellings, 6)}.'
            )
    account = replace(
        origin,
        rows_used=len(sheet.frame),
        left_out=sheet.left_out,
        reading=tuple(reading),
        roles=coding.roles,
        scale=coding.scale,
        bins=coding.bins,
        warnings=_differences(sheet),
    )
    participant = participant if participant in rows else None
    rows = rows.reset_index(drop=True)
    scale = coding.scale if 2 * len(coding.scale) == len(coding.categories) else ()
    labels = {name: "/".join(labels) for name, labels in coding.classes.items() if any(labels)}
    has_confidence = "confidence" in coding.roles.values()
    task = task_for(
        coding.categories, class_labels=labels, answer_labels=scale, has_confidence=has_confidence
    )
    item = _item(
        rows.drop(columns=list(coding.roles), errors="ignore"), participant, origin.options.get("item")
    )
    return Data(rows, category, count, task, participant, account, confidence, item)


def _item(rows: pd.DataFrame, participant: str | None, given: str | bool | None) -> str | None:
    """The column that was named, or one with a usual name whose levels recur over participants."""
    if isinstance(given, str):
        if (found := names.find_column(given, rows.columns)) is None:
            raise unknown("column", given, rows.columns)
        return found
    for column in names.usual(names.ITEM, rows.columns) if participant and given is None else ():
        (item, items), person = coded(rows[column]), coded(rows[participant])[0]
        if len(items) > _FEWEST_ITEMS and item.min() >= 0 and varies(person, item, len(items)):
            return column
    return None


def _titles(sheet: Sheet) -> list[str]:
    headers = sheet.first_rows[sheet.first_rows > 2] - 1
    if not len(headers):
        return []
    where = f"In {counted(len(headers), 'file')} the" if len(sheet.parts) > 1 else "The"
    rows = " or ".join(map(str, np.unique(headers)))
    return [f"{where} header is in row {rows}, and what stands above it was not read."]


def _differences(sheet: Sheet) -> tuple[str, ...]:
    by_files: dict[tuple[str, ...], list[str]] = {}
    for column, files in sheet.lacking.items():
        by_files.setdefault(tuple(files), []).append(column)
    return tuple(
        f"The files' columns differ: {quoted(columns, 6)} {'is' if len(columns) == 1 else 'are'} not in "
        f"{listing(files, 6)}."
        for files, columns in list(by_files.items())[:10]
    )


def to_data(source: Any) -> Data:
    """Whatever the user passed as `Data`, in the reading that it has by itself."""
    if isinstance(source, Data):
        return source
    return from_counts(source) if _is_counts(source) else read(source)


def _is_counts(source: Any) -> bool:
    if isinstance(source, np.ndarray) or getattr(source, "ndim", None) == 1:
        return True
    return isinstance(source, list | tuple) and any(isinstance(one, Number | list | tuple) for one in source)


def as_data(source: Any, categories: Sequence[str] | None = None, *, sliders: bool = False) -> Data:
    """A `Data`, path, frame or flat list of counts, as the data that a model needs.

    With `categories`, the result has exactly these, in this order. Without, it is detection data; and
    confidence from a slider must have been binned, unless `sliders` says that the answers alone will do.
    """
    wanted = None if categories is None else tuple(map(str, categories))
    if wanted is not None and not isinstance(source, Data) and not _is_counts(source):
        return read(source, categories=wanted)
    data = to_data(source)
    if wanted is not None:
        data = _in_categories(data, wanted)
    elif data.ratings is None:
        raise InputError(_why_not_detection(data))
    elif data.confidence is not None and not sliders:
        raise InputError(
            "Confidence comes from a slider, and a rating model needs it in bins. Pass --bins 3 for three "
            "equally full bins, or the cuts, as in --bins 33,67. To use the answers alone, pass "
            "--no-confidence."
        )
    return data if data.undecided is None else replace(data, undecided=None)


def _why_not_detection(data: Data) -> str:
    if data.undecided is not None and data.undecided.not_detection:
        return (
            f"{data.undecided.not_detection}\nAs they stand, the data have the categories "
            f"{quoted(data.categories)}, which suit a model that has these."
        )
    if "counts" in data.account.options:
        return (
            f"--counts takes hits, misses, false alarms and correct rejections, and there are "
            f"{counted(len(data.categories), 'count')}. For ratings, pass --noise-counts and --signal-counts."
        )
    return f"Signal and noise trials are needed, but the data have the categories {quoted(data.categories)}."


def _in_categories(data: Data, wanted: tuple[str, ...]) -> Data:
    if data.categories == wanted:
        return data
    places = regrouping(data.categories, data.ratings, wanted)
    typed = data.account.options.get("counts")
    if typed is not None and (places is None or data.ratings is None):
        return from_counts(typed, categories=wanted)
    if places is not None:
        return replace(data, category=places[data.category], task=task_for(wanted))
    if data.undecided is not None:
        return _interpret(data.undecided.sheet, Options(**data.account.options), data.account, wanted)
    if "noise_counts" in data.account.options and wanted[0].startswith("noise:"):
        return from_counts(data.tabulate().counts[0], categories=wanted)
    raise InputError(
        f"The model has the categories {quoted(wanted, 20)}, but the data have {quoted(data.categories, 20)}."
    )


def category_names(source: Any) -> tuple[str, ...]:
    """The count columns or labels that could be a model's categories, with no "noise:" or "signal:"."""
    categories = to_data(source).categories
    return tuple(dict.fromkeys(name.removeprefix("noise:").removeprefix("signal:") for name in categories))
