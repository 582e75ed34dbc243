"""The order in which layouts are tried, with a model's categories and without."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dprime.data import names
from dprime.data.counting import columns, wide
from dprime.data.counting.coding import Coding, from_columns, with_rest
from dprime.data.counting.counts import count_like, faults, numbered
from dprime.data.counting.declared import read_layout
from dprime.data.counting.detection import read_detection
from dprime.data.counting.matching import in_categories, yes_no_places
from dprime.data.counting.options import Options
from dprime.data.counting.people import named_participant
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, option
from dprime.tasks.columns import CATEGORY, RESPONSE, SOURCE
from dprime.tasks.detection import detection_task
from dprime.tasks.registry import TASKS, task_for
from dprime.tasks.task import Task


def read_any(sheet: Sheet, options: Options) -> tuple[Coding, str]:
    """Detection data, or else the first other task that fits, and then why they are no detection data."""
    try:
        return read_detection(sheet, options), ""
    except InputError as error:
        if options.outcomes or (coding := _other_task(sheet, options)) is None:
            raise
        return coding, str(error)


def _other_task(sheet: Sheet, options: Options) -> Coding | None:
    if sheet.counts and not options.response:
        return from_columns(sheet, sheet.counts, task_for(sheet.counts), options)
    stated = options.stimulus or options.signal or options.yes or options.scale
    has_classes = stated or columns.find_stimulus(sheet, options)
    for kind in sorted(TASKS, key=_known_labels, reverse=True):
        if not has_classes and (coding := _by_usual_names(sheet, kind, options)):
            return coding
        for layout in kind.layouts:
            is_signed = any(column.option == "stimulus" and column.levels for column in layout)
            if (is_signed or options.signal is None) and (
                coding := read_layout(sheet, kind, layout, None, options)
            ):
                return coding
    if has_classes:
        return None
    if coding := read_layout(sheet, Task, (CATEGORY,), None, options):
        return coding
    found = wide.named_columns(sheet, options) or _unnamed_counts(sheet, options)
    if not found:
        return None
    coding = from_columns(sheet, found, task_for(found), options)
    return replace(coding, reading=coding.reading + _near_misses(sheet, found))


def _known_labels(kind: type[Task]) -> bool:
    """Whether it knows the labels of class and answer, which say more than a column of accuracy does."""
    return any(sum(bool(column.levels) for column in layout) > 1 for layout in kind.layouts)


def read_categories(sheet: Sheet, wanted: Task, options: Options) -> Coding:
    """The sheet in the categories of a model."""
    kind, categories = type(wanted), wanted.categories
    if coding := _by_usual_names(sheet, kind, options):
        return coding
    beside_classes = (
        len(wanted.classes) > 1
        and wide.named_columns(sheet, options)
        and columns.find_stimulus(sheet, options)
    )
    if not beside_classes and (found := wide.count_columns(sheet, categories, options)):
        return from_columns(sheet, found, wanted, options)
    layouts = [(kind, layout) for layout in (*kind.layouts, *kind.layouts_on_request)]
    layouts += [(Task, (CATEGORY,))] + [(Task, (SOURCE, RESPONSE))] * (not wanted.has_roc)
    for reader, layout in layouts:
        if coding := read_layout(sheet, reader, layout, wanted, options):
            return coding
    if found := _by_position(sheet, categories, options):
        return from_columns(sheet, found, wanted, options)
    regroups = wanted.regrouped(detection_task(("no", "yes"))) is not None and columns.find_stimulus(
        sheet, options
    )
    if wanted.has_roc or yes_no_places(categories) or regroups:
        coding = read_detection(sheet, options)
        if (matched := in_categories(coding.task, categories)) is None:
            raise sheet.error(
                f"there are {coding.task.description}, but the model has the categories "
                f"{quoted(categories, 20)}."
            )
        return replace(coding, category=matched[0][coding.category], task=matched[1])
    absent = [name for name in categories if names.find_column(name, sheet.columns) is None]
    raise sheet.error(
        f"the model has the categories {quoted(categories, 20)}, but there is no column for "
        f"{'any of them' if len(absent) == len(categories) else quoted(absent)}, and none that holds them as "
        f"labels. The columns are {quoted(sheet.columns, 20)}. Rename them, or list the count columns in the "
        f"model's order with {option('response')}."
    )


def _by_usual_names(sheet: Sheet, kind: type[Task], options: Options) -> Coding | None:
    """Count columns with a task's usual names; of two categories, the second may be left to a total."""
    found = [names.usual([usual.split()], sheet.columns) for usual in kind.count_names.values()]
    if not found or options.response or options.accuracy or len(found[0]) != 1:
        return None
    task = task_for(tuple(kind.count_names))
    if all(len(one) == 1 for one in found):
        return from_columns(sheet, [one[0] for one in found], task, options)
    part, totals = found[0][0], names.usual(names.TOTAL, sheet.columns)
    if len(found) != 2 or len(totals) != 1 or part not in count_like(sheet):
        return None
    if values_of(sheet.labels(part)[1]).max() <= 1 and names.plain(part) == task.categories[0]:
        return None  # 1 and 0 for each trial, and how often each occurred
    sheet = drop_missing(sheet, [], options, [part, *totals])
    coding = from_columns(
        sheet, [part, *totals], task, options, f'"{part}" {task.categories[0]}, out of "{totals[0]}"'
    )
    return replace(coding, count=with_rest(coding.sheet, part, totals[0]))


def _by_position(sheet: Sheet, categories: tuple[str, ...], options: Options) -> list[str] | None:
    """Categories that are only numbered, for as many columns that are only numbered."""
    series = list(numbered(categories).values())
    if options.response or len(series) != 1 or list(series[0]) != list(range(1, len(categories) + 1)):
        return None
    found = [
        list(own.values())
        for own in numbered(sheet.columns).values()
        if len(own) == len(categories) == max(own) - min(own) + 1
    ]
    if len(found) != 1 or columns.find_stimulus(sheet, options):
        return None
    return [found[0][list(series[0].values()).index(name)] for name in categories]


def _unnamed_counts(sheet: Sheet, options: Options) -> list[str] | None:
    """The columns that plainly hold counts, of categories that only a model can explain."""
    found = count_like(sheet, named_participant(sheet, options))
    series = list(numbered(sheet.columns).values())
    if len(series) == 1 and len(set(found) & set(series[0].values())) * 2 > len(found):
        found = list(series[0].values())
    trial_like = names.usual([(*RESPONSE.tiers[0], *names.TRIAL[0], "rt")], sheet.columns) or options.response
    if len(found) < 2 or trial_like or (len(wide.spelt_out_outcomes(sheet.columns)) > 1 and len(found) <= 4):
        return None
    # Trials in code have few values in many rows; counts have many values.
    largest = [np.nan_to_num(values_of(sheet.labels(column)[1])).max() for column in found]
    are_codes = len(sheet.frame) > 20 and min(largest) == 1 and len(found) < 6
    return None if are_codes or sum(value > 2 for value in largest) < 2 else found


def _near_misses(sheet: Sheet, used: list[str]) -> list[str]:
    """What is wrong with columns that hold counts in most rows, as a model that needs them will find."""
    sentences = []
    for name in sheet.columns:
        if name not in used and not sheet.is_measured(name):
            codes, labels = sheet.labels(name)
            if 0 < (unsound := faults(labels)[1][codes]).mean() <= 0.5:
                sentences.append(
                    f'Column "{name}" is not read as counts, because of {sheet.places(unsound)}.'
                )
    return sentences
