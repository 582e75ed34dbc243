"""A first reading of data that are no detection data, to stand until a model names its categories."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from dprime.data import names
from dprime.data.counting import wide
from dprime.data.counting.categories import from_labels, read_categories, tree_column
from dprime.data.counting.coding import Coding, from_columns
from dprime.data.counting.counts import count_like, faults, numbered
from dprime.data.counting.detection import find_stimulus
from dprime.data.counting.matching import ACCURACY, yes_no_places
from dprime.data.counting.options import Options
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import values_of
from dprime.data.tables.sheet import Sheet
from dprime.tasks.detection import detection_categories

MAX_LABELS = 1_000
_REMEMBER_KNOW = re.compile(r"(new|guess|know|remember)\d*")


def first_reading(sheet: Sheet, options: Options, participant: str | None) -> Coding | None:
    """Count columns, a column of category labels, or accuracy; None if the sheet plainly has none of them."""
    if options.yes is not None or options.scale is not None:
        return None
    if sheet.counts and not options.response:
        return from_columns(sheet, sheet.counts, sheet.counts, options)
    if stimulus := find_stimulus(sheet, options):
        return _beside_stimulus(sheet, stimulus, options)
    if (source := tree_column(sheet, options)) and (coding := _beside_stimulus(sheet, source, options)):
        return coding
    if options.signal is not None:
        return None
    if listed := wide.named_columns(sheet, options):
        return from_columns(sheet, listed, tuple(listed), options)
    if options.accuracy or (
        not options.response and names.usual([(*names.ACCURACY[0], "ncorrect")], sheet.columns)
    ):
        return read_categories(sheet, ACCURACY, options)
    if column := sheet.pick(options.one_response, names.CATEGORY, "response"):
        return _of_labels(sheet, column, options)
    columns = count_like(sheet, [participant])
    series = list(numbered(sheet.columns).values())
    if len(series) == 1 and len(set(columns) & set(series[0].values())) * 2 > len(columns):
        columns = list(series[0].values())
    trial_like = names.usual([(*names.RESPONSE[0], "trial", "trialindex", "rt")], sheet.columns)
    if len(columns) < 2 or trial_like or _has_some_outcomes(sheet):
        return None
    # Trials in code have few values in many rows; counts have many values.
    largest = [np.nan_to_num(values_of(sheet.labels(column)[1])).max() for column in columns]
    if sum(value > 2 for value in largest) < 2 or (
        len(sheet.frame) > 20 and min(largest) == 1 and len(columns) < 6
    ):
        return None
    coding = from_columns(sheet, columns, tuple(columns), options)
    return replace(coding, reading=coding.reading + _near_misses(sheet, columns))


def _near_misses(sheet: Sheet, columns: list[str]) -> list[str]:
    """What is wrong with columns that hold counts in most rows, as a model that needs them will find."""
    sentences = []
    for name in sheet.columns:
        if name not in columns and not sheet.is_measured(name):
            codes, labels = sheet.labels(name)
            unsound = faults(labels)[1][codes]
            if 0 < unsound.mean() <= 0.5:
                sentences.append(
                    f'Column "{name}" is not read as counts, because of {sheet.places(unsound)}.'
                )
    return sentences


def _has_some_outcomes(sheet: Sheet) -> bool:
    return 2 <= len(names.spelt_out_outcomes(sheet.columns)) <= 4 and len(count_like(sheet)) <= 4


def _of_labels(sheet: Sheet, column: str, options: Options) -> Coding | None:
    sheet = drop_missing(sheet, [column], options)
    labels = tuple(label for label in sheet.labels(column)[1] if label)
    if not 0 < len(labels) <= MAX_LABELS or (options.response and len(labels) < 3):
        return None
    if names.plain(column) == "rank" and all(re.fullmatch("[1-9][0-9]{0,2}", label) for label in labels):
        labels = tuple(f"rank{rank}" for rank in range(1, max(map(int, labels)) + 1))
    coding = from_labels(sheet, column, labels, options)
    order = yes_no_places(labels)
    if order is None:
        return coding
    return replace(
        coding, category=np.argsort(order)[coding.category], categories=detection_categories(2), ratings=2
    )


def _beside_stimulus(sheet: Sheet, stimulus: str, options: Options) -> Coding | None:
    """Remember/know judgements, or three or more sources that are also the answers."""
    listed = wide.named_columns(sheet, options)
    if options.response is None and len(names.usual(names.RESPONSE, sheet.columns)) > 1:
        return None
    response = None if listed else sheet.pick(options.one_response, names.RESPONSE, "response")
    labels = sheet.labels(response)[1] if response else listed or sheet.columns
    answers = [label for label in labels if _REMEMBER_KNOW.fullmatch(names.plain(label))]
    if any(names.plain(answer).startswith("remember") for answer in answers):
        return read_categories(
            sheet, tuple(f"{side}:{one}" for side in ("noise", "signal") for one in answers), options
        )
    sources = [label for label in sheet.labels(stimulus)[1] if label]
    alike = {label.lower() for label in labels} == {source.lower() for source in sources}
    if response and options.signal is None and alike and 3 <= len(sources) <= 30:
        return read_categories(
            sheet, tuple(f"{first}_{second}" for first in sources for second in sources), options
        )
    return None
