"""Reads a sheet in the categories of a tree, a ranking or a forced choice, matching them by their text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dprime.data import names
from dprime.data.counting import wide
from dprime.data.counting.accuracy import read_accuracy
from dprime.data.counting.classes import signal_trials
from dprime.data.counting.coding import Coding, from_columns, row_counts
from dprime.data.counting.counts import numbered
from dprime.data.counting.detection import find_stimulus, read_detection
from dprime.data.counting.matching import ACCURACY, Categories, places_of, regrouping, yes_no_places
from dprime.data.counting.options import Options
from dprime.data.counting.selection import drop_missing, stray_error
from dprime.data.tables.labels import key, quoted
from dprime.data.tables.sheet import Sheet
from dprime.tasks.detection import detection_categories


def read_categories(sheet: Sheet, categories: Categories, options: Options) -> Coding:
    if all(":" in category for category in categories):
        layouts = [_in_columns, _as_labels, _by_tree, _as_detection]
    elif categories == ACCURACY:
        layouts = [_right_and_wrong, _in_columns, _as_labels, _as_detection]
    else:
        layouts = [_in_columns, _as_labels, _as_pairs, _by_position, _as_detection]
    for layout in layouts:
        if coding := layout(sheet, categories, options):
            return coding
    absent = [name for name in categories if names.find_column(name, sheet.columns) is None]
    raise sheet.error(
        f"the model has the categories {quoted(categories, 20)}, but there is no column for "
        f"{'any of them' if len(absent) == len(categories) else quoted(absent)}, and none that holds them as "
        f"labels. The columns are {quoted(sheet.columns, 20)}. Rename them, or list the count columns in the "
        "model's order with --response A,B,…."
    )


def _count_columns(sheet: Sheet, categories: Sequence[str], options: Options) -> list[str] | None:
    if listed := wide.named_columns(sheet, options):
        if len(listed) != len(categories):
            if tree_column(sheet, options) and ":" in categories[0]:
                return None
            raise sheet.error(
                f"--response lists {len(listed)} columns for the categories {quoted(categories, 20)}."
            )
        places = places_of(listed, categories)
        by_name = sorted(places) == list(range(len(listed)))
        return [listed[place] for place in np.argsort(places)] if by_name else listed
    found = [names.find_column(category, sheet.columns) for category in categories]
    columns = list(dict.fromkeys(filter(None, found)))
    if options.response is not None or len(columns) < len(categories):
        return None
    for series in numbered(sheet.columns).values():
        further = [column for column in series.values() if column not in columns]
        if 0 < len(further) < len(series):
            raise sheet.error(
                f"there are also counts in {quoted(further)}, for which the model has no category. Use a "
                f"model that has, or leave them out by passing --response {','.join(columns)}."
            )
    return columns


def _in_columns(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    columns = _count_columns(sheet, categories, options)
    return None if columns is None else from_columns(sheet, columns, categories, options)


def _by_position(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    """Categories that are only numbered, for as many columns that are only numbered."""
    series = list(numbered(categories).values())
    if options.response or len(series) != 1 or list(series[0]) != list(range(1, len(categories) + 1)):
        return None
    found = [
        list(columns.values())
        for columns in numbered(sheet.columns).values()
        if len(columns) == len(categories) == max(columns) - min(columns) + 1
    ]
    if len(found) != 1 or find_stimulus(sheet, options):
        return None
    in_order = list(series[0].values())
    return from_columns(sheet, [found[0][in_order.index(name)] for name in categories], categories, options)


def _label_column(sheet: Sheet, categories: Sequence[str], options: Options, taken: list[str]) -> str | None:
    """The column whose labels are the categories. Numbers could be anything, so they need a telling name."""
    if options.one_response is not None:
        return sheet.column(options.one_response)
    telling = names.usual([names.CATEGORY[0] + names.RESPONSE[0]], sheet.columns)
    matches = {}
    for column in sheet.columns:
        if column in taken or sheet.levels(column) > 2 * len(categories) + 10:
            continue
        labels = sheet.labels(column)[1]
        matched = [
            label
            for label, place in zip(labels, places_of(labels, categories, column), strict=True)
            if place >= 0
        ]
        if 2 * len(matched) >= len(labels) and (column in telling or not any(map(str.isdigit, matched))):
            matches[column] = len(matched)
    best = [column for column, matched in matches.items() if matched == max(matches.values())]
    if len(best) > 1:
        raise sheet.error(
            f"columns {quoted(best)} could each hold the categories. Choose one with --response."
        )
    return best[0] if best else None


def _labels_to_places(sheet: Sheet, column: str, categories: Sequence[str]) -> np.ndarray:
    if merged := [label for label in sheet.joined.get(column, ()) if _has_twin(label, categories)]:
        raise sheet.error(
            f"{quoted(merged)} differ from other categories only in case: read with `categories=`."
        )
    codes, labels = sheet.labels(column)
    places = np.array(places_of(labels, categories, re.sub(r"\d+$", "", categories[0])))
    if (places < 0).any():
        strays = [label for label, place in zip(labels, places, strict=True) if place < 0]
        raise stray_error(sheet, column, strays, f"the model's categories are {quoted(categories, 20)}")
    return places[codes]


def _has_twin(label: str, categories: Sequence[str]) -> bool:
    return sum(key(category) == key(label) for category in categories) > 1


def _as_labels(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    column = _label_column(sheet, categories, options, [])
    if column is None:
        return None
    # Beside a stimulus, answers that name no category may still make one together with it.
    if max(places_of(sheet.labels(column)[1], categories)) < 0 and tree_column(sheet, options):
        return None
    return from_labels(drop_missing(sheet, [column], options), column, categories, options)


def from_labels(sheet: Sheet, column: str, categories: Categories, options: Options) -> Coding:
    roles, reading = {column: "category"}, [f'Categories: column "{column}".']
    category = _labels_to_places(sheet, column, categories)
    return Coding(sheet, category, row_counts(sheet, options, roles, reading), categories, roles, reading)


def _as_pairs(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    """Categories such as "EU" or "old_new", spelt as the stimulus and then the response."""
    stimulus = tree_column(sheet, options)
    response = sheet.pick(options.one_response, names.RESPONSE, "response", [stimulus])
    if stimulus is None or response is None:
        return None
    sheet = drop_missing(sheet, [stimulus, response], options)
    index, pairs = sheet.pairs(stimulus, response)
    places = np.array(places_of([first + second for first, second in pairs], categories))
    if (places < 0).all():
        return None
    if (places < 0).any():
        first, second = pairs[int(places.argmin())]
        raise sheet.error(
            f'{stimulus} "{first}" with {response} "{second}", in {{rows}}, is none of the model\'s '
            f"categories {quoted(categories, 20)}. To leave such rows out, pass --missing.",
            index == places.argmin(),
        )
    roles = {stimulus: "stimulus", response: "response"}
    reading = [f'Categories: column "{stimulus}" followed by column "{response}".']
    return Coding(
        sheet, places[index], row_counts(sheet, options, roles, reading), categories, roles, reading
    )


def _by_tree(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    """Categories such as "signal:know4": a column names the tree, and count columns or labels the answer."""
    pairs = [category.partition(":")[::2] for category in categories]
    trees, answers = (tuple(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    stimulus = tree_column(sheet, options)
    if stimulus is None or categories == detection_categories(len(answers)):
        return None
    if columns := _count_columns(sheet, answers, options):
        coding = from_columns(drop_missing(sheet, [stimulus], options, columns), columns, answers, options)
    elif column := _label_column(sheet, answers, options, [stimulus]):
        coding = from_labels(drop_missing(sheet, [stimulus, column], options), column, answers, options)
    elif yes_no_places(categories):
        return None
    else:
        raise sheet.error(
            f"the model has the responses {quoted(answers, 30)}. The data need a column of counts for each, "
            f"or one column with these labels. The columns are {quoted(sheet.columns, 20)}."
        )
    tree, sentence = _trees_of_rows(coding.sheet, stimulus, trees, options)
    index = {pair: place for place, pair in enumerate(pairs)}
    places = np.array([[index.get((name, answer), -1) for answer in answers] for name in trees])
    category = places[tree[:, None] if columns else tree, coding.category]
    impossible = ((category < 0) & (coding.count > 0)).reshape(len(tree), -1).any(axis=1)
    if impossible.any():
        raise coding.sheet.error(
            "the answer in {rows} is one that the model's tree does not have.", impossible
        )
    roles, reading = {stimulus: "stimulus", **coding.roles}, [sentence, *coding.reading]
    return replace(coding, category=category, categories=categories, roles=roles, reading=reading)


def tree_column(sheet: Sheet, options: Options) -> str | None:
    return find_stimulus(sheet, options) or sheet.pick(None, [("source", "tree")], "stimulus")


def _trees_of_rows(sheet: Sheet, column: str, trees: Categories, options: Options) -> tuple[np.ndarray, str]:
    is_signal = [names.plain(tree) in names.SIGNAL for tree in trees]
    named = min(places_of(sheet.labels(column)[1], trees)) >= 0 and options.signal is None
    if named or sorted(is_signal) != [False, True]:
        return _labels_to_places(sheet, column, trees), f'Trees: column "{column}".'
    classes = signal_trials(sheet, column, options)
    return (classes.rows == is_signal[1]).astype(int), classes.as_stimulus(column)


def _right_and_wrong(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    return None if wide.named_columns(sheet, options) else read_accuracy(sheet, options)


def _as_detection(sheet: Sheet, categories: Categories, options: Options) -> Coding | None:
    rated = categories == detection_categories(len(categories) // 2)
    if not (rated or yes_no_places(categories) or (categories == ACCURACY and find_stimulus(sheet, options))):
        return None
    coding = read_detection(sheet, options)
    places = regrouping(coding.categories, coding.ratings, categories)
    if places is None:
        raise sheet.error(
            f"there are {coding.ratings} ratings, but the model has the categories {quoted(categories, 20)}."
        )
    return replace(coding, category=places[coding.category], categories=categories, ratings=None)
