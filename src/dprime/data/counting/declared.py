"""Reads a sheet by the columns that a task declares, matching categories by their text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from dprime.data import names
from dprime.data.counting import columns, wide
from dprime.data.counting.classes import by_words, meanings, own_levels
from dprime.data.counting.coding import Coding, wide_counts
from dprime.data.counting.counts import row_counts
from dprime.data.counting.doubts import ASCENDING, DESCENDING
from dprime.data.counting.matching import places_of
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, ask, each, pick
from dprime.data.counting.scales import Scale, ordered, which_bins
from dprime.data.counting.selection import drop_missing, stray_question
from dprime.data.tables.labels import key, quoted
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import renumbered
from dprime.tasks.columns import CATEGORY, RESPONSE, STIMULUS, Column
from dprime.tasks.registry import task_for
from dprime.tasks.task import Layout, Task, Trial

_MOST_LABELS = 1_000


@dataclass(frozen=True, eq=False)
class _Values:
    """One column as the task sees it."""

    codes: np.ndarray  # each row's index into `levels`
    levels: Sequence[str]
    spelt: dict[str, str]  # the levels as the data spell them
    described: str = ""
    says_more: bool = False  # than the categories do, so that it is a condition too


def read_layout(
    sheet: Sheet, kind: type[Task], layout: Layout, wanted: Task | None, options: Options
) -> Coding | None:
    """The sheet as trials of this kind, in the `wanted` categories if there are any; None if it is not so."""
    found = _find(sheet, layout, wanted, options)
    if found is None:
        return None
    spread = next((where for where in found.values() if isinstance(where, list)), [])
    single = {column: where for column, where in found.items() if isinstance(where, str)}
    scales = {column: name for column, name in single.items() if column.ordered}
    labelled = [name for name in single.values() if name not in scales.values()]

    def read_labels(sheet: Sheet) -> dict[str, _Values]:
        return {c.role: _labels(sheet, c, at, wanted, options) for c, at in found.items() if not c.ordered}

    sheet = drop_missing(sheet, labelled, options, spread, spared=scales.values())
    values = read_labels(sheet)
    if scales:
        for column, name in scales.items():
            sheet = _filled(sheet, name, _matters(kind, column, values, scales))
        sheet = drop_missing(sheet, list(single.values()), options)
        values = read_labels(sheet)
    roles = {name: c.option or c.role for c, name in single.items()} | dict.fromkeys(spread, "counts")
    count, tally = (wide_counts(sheet, spread, options), []) if spread else row_counts(sheet, options, roles)
    needed = {column: _matters(kind, column, values, scales) for column in scales}
    graded = {
        c: _scale(sheet, c, scales[c], count * rows, options, _right(kind, values))
        for c, rows in needed.items()
        if rows.any()
    }
    values |= {column.role: _ranked(sheet, scales[column], scale) for column, scale in graded.items()}

    is_bare = len(found) == 1 and not columns.find_stimulus(sheet, options)
    if (sorted_out := _categorised(kind, values, wanted, is_bare)) is None:
        return None
    categories, index, seen, places = sorted_out
    category = places[index]
    if (strays := ((category < 0) & (count > 0)).reshape(len(count), -1).any(axis=1)).any():
        raise _unmatched(sheet, single, seen, places, categories, strays)
    _refuse_merged(sheet, labelled, categories)
    task = task_for(categories, has_confidence="confidence" in roles.values())
    task = task.with_labels({role: own.spelt for role, own in values.items()})

    # Confidence on which no category depends is kept beside them, and should rise with accuracy.
    confidence = None
    for column in scales.keys() - graded.keys():
        right = task.is_right(category) if type(task).is_right is not Task.is_right else None
        graded[column] = _scale(sheet, column, scales[column], count, options, right)
        confidence = graded[column].values.astype(float)
    how = {c: f", {graded[c].described()}" if c.ordered else values[c.role].described for c in single}
    reading = [
        f'{column.role.capitalize()}: column "{name}"{how[column]}.' for column, name in single.items()
    ]
    reading += [f"Counts: the columns {quoted(spread, 40)}."] if spread else tally
    reading += task.reading
    bins = tuple(cut for scale in graded.values() for cut in scale.cuts)
    mixed = tuple(name for c, name in single.items() if not c.ordered and values[c.role].says_more)
    return Coding(sheet, category, count, task, roles, reading, bins, confidence, mixed)


def _scale(
    sheet: Sheet,
    column: Column,
    name: str,
    count: np.ndarray,
    options: Options,
    high: np.ndarray | None = None,
) -> Scale:
    stating = "scale" if column.option == "response" else "confidence_scale"
    scale = ordered(sheet, name, stating, options, count, high)
    if names.plain(name) in column.falling.split() and getattr(options, stating) is None:
        choices = [
            Choice({stating: DESCENDING}, "it is"),
            Choice({stating: ASCENDING}, "it is the least sure"),
        ]
        raise ask(sheet, name, f'in a column called "{name}", the lowest value is often the surest.', choices)
    return scale


def _right(kind: type[Task], values: dict[str, _Values]) -> np.ndarray | None:
    index, seen = _distinct(values)
    right = [kind.was_right(trial) for trial in seen]
    return None if None in right else np.array(right)[index]


def _ranked(sheet: Sheet, name: str, scale: Scale) -> _Values:
    if scale.points is None:
        raise which_bins(sheet, name, scale, 3)
    ranks = [str(rank) for rank in range(1, len(scale.points) + 1)]
    return _Values(scale.values, ranks, dict(zip(ranks, scale.points, strict=True)))


def _categorised(
    kind: type[Task], values: dict[str, _Values], wanted: Task | None, is_bare: bool
) -> tuple[tuple[str, ...], np.ndarray, list[Trial], np.ndarray] | None:
    """The categories, each entry's kind of trial, those kinds, and each one's category or -1."""
    index, seen = _distinct(values)
    levels = (filter(None, column.levels) for column in values.values())
    possible = (dict(zip(values, one, strict=True)) for one in product(*levels))
    filled = [trial for trial in seen if all(trial.values())]
    own = wanted.categories if wanted and kind is Task else kind.categories_for(filled, possible)
    if not own:
        return None
    regrouped = wanted.regrouped(kind(own)) if wanted and own != wanted.categories else None
    categories = wanted.categories if wanted and regrouped is None else own
    # With nothing else to make the category, 2 also finds rank2.
    prefix = re.sub(r"\d+$", "", categories[0]) if is_bare and ":" not in categories[0] else ""
    places = np.array(places_of([kind.category(trial) for trial in seen], categories, prefix))
    places[[not all(trial.values()) for trial in seen]] = -1
    if wanted and regrouped is not None:
        categories, places = wanted.categories, np.append(regrouped, -1)[places]
    return (categories, index, seen, places) if places.max() >= 0 else None


def _find(
    sheet: Sheet, layout: Layout, wanted: Task | None, options: Options
) -> dict[Column, str | list[str]] | None:
    """For each of the layout's columns the sheet's; for the answer perhaps several, which count it."""
    uses = [column.option for column in layout]
    required = [column for column in layout if not column.optional]
    answer = [column for column in required if not column.ordered or column.option == "response"][-1]
    given = {name: getattr(options, name) for name in ("stimulus", "accuracy", "confidence")}
    given["response"] = options.one_response
    has_stimulus = "stimulus" in uses or options.stimulus or columns.find_stimulus(sheet, options)
    if wanted and options.response and len(required) == 1 and not has_stimulus:
        given[str(answer.option)] = given.pop("response")
    if any(given.get(name) and name not in uses for name in ("response", "accuracy")):
        return None
    takes_order = answer.option != "response" or answer.levels or answer.ordered
    if (not takes_order and (options.yes or options.scale)) or (
        not wanted and has_stimulus and "stimulus" not in uses
    ):
        return None

    found: dict[Column, str | list[str]] = {}
    for column in layout:
        name, sharing = given.get(str(column.option)), [one for one in layout if one.option == column.option]
        if isinstance(name, str) and (len(sharing) > 1 or column.option == "stimulus"):
            if len(listed := items(name, sheet.columns)) != len(sharing):
                return None
            name = listed[sharing.index(column)]
        where: str | list[str] | None
        if name is False:
            where = None
        elif column is answer:
            where = _find_answer(
                sheet, column, name, wanted, len(required) == 1, list(found.values()), options
            )
        elif column.tiers[0] == STIMULUS.tiers[0] and len(sharing) == 1:
            where = columns.find_stimulus(sheet, options, column)
        else:
            where = pick(sheet, name, column.tiers, column.option or column.role, list(found.values()))
        if where is None and not column.optional:
            return None
        if where is not None and not (column.optional and isinstance(found.get(answer), list)):
            found[column] = where
    return found


def _find_answer(
    sheet: Sheet,
    column: Column,
    given: str | None,
    wanted: Task | None,
    alone: bool,
    taken: list[str | list[str]],
    options: Options,
) -> str | list[str] | None:
    """A column of answers, or several that count them. Without a model, only what plainly is one."""
    listed = wide.named_columns(sheet, options)
    # A model's categories say which answers there are, unless they are spelt as pairs such as "EU".
    if wanted and not column.levels and not column.ordered and (alone or len(wanted.classes) > 1):
        answers = wanted.categories if alone else wanted.answers
        if not alone and (counted := wide.count_columns(sheet, answers, options)):
            return counted
        if given is None and ((found := _column_of(sheet, answers, taken)) or column is CATEGORY):
            return found
    free = [name for name in sheet.columns if name not in taken]
    usual = names.usual(column.tiers, free)
    if listed or not (given or usual):
        is_telling = not alone and (column.levels or column.pattern != RESPONSE.pattern)
        spread = _fitting(column, listed or [name for name in free if len(name) > 1]) if is_telling else []
        return spread if len(spread) >= max(2, len(listed or ())) else None
    if given is None and not wanted and len(usual) > 1:
        return None
    name = str(pick(sheet, given, column.tiers, str(column.option), taken))
    is_stated = options.scale and len(items(options.scale)) == len(column.levels)
    if wanted or column.ordered or is_stated or column.option == "accuracy":
        return name
    if sheet.levels(name) > _MOST_LABELS:
        return None
    labels = meanings(sheet, name)
    if column is CATEGORY:
        return None if (len(labels) < 3 if given else names.usual(RESPONSE.tiers, free)) else name
    return name if (name in usual or not alone) and 2 * len(_fitting(column, labels)) >= len(labels) else None


def _fitting(column: Column, labels: Sequence[str]) -> list[str]:
    if column.levels:
        return [one for one, at in zip(labels, by_words(labels, column.words), strict=True) if at >= 0]
    return [label for label in labels if re.fullmatch(column.pattern, label)]


def _column_of(sheet: Sheet, categories: Sequence[str], taken: Sequence[object]) -> str | None:
    """The column whose labels are the categories. Numbers could be anything, so they need a telling name."""
    telling = names.usual([CATEGORY.tiers[0] + RESPONSE.tiers[0]], sheet.columns)
    matches = {}
    for column in sheet.columns:
        if column in taken or sheet.levels(column) > 2 * len(categories) + 10:
            continue
        labels = sheet.labels(column)[1]
        matched = [
            one for one, at in zip(labels, places_of(labels, categories, column), strict=True) if at >= 0
        ]
        is_telling = column in telling or names.plain(categories[0]).startswith(names.plain(column))
        if 2 * len(matched) >= len(labels) and (is_telling or not any(map(str.isdigit, matched))):
            matches[column] = len(matched)
    best = [column for column, matched in matches.items() if matched == max(matches.values())]
    if len(best) > 1:
        raise ask(
            sheet, None, f"columns {quoted(best)} could each hold the categories.", each("response", best)
        )
    return best[0] if best else None


def _labels(
    sheet: Sheet, column: Column, where: str | list[str], wanted: Task | None, options: Options
) -> _Values:
    if isinstance(where, list):
        own = [list(column.levels)[at] for at in by_words(where, column.words)] if column.levels else where
        own = list(wanted.answers) if wanted and not column.levels else own
        return _Values(np.broadcast_to(np.arange(len(where)), (len(sheet.frame), len(where))), own, {})
    codes, labels = sheet.labels(where)
    if wanted and column.option == "stimulus":
        # A model's trees may be called old and new, whatever the data call them.
        sides = by_words(wanted.classes, STIMULUS.words)
        is_named = min(places_of(labels, wanted.classes)) >= 0 and options.signal is None
        if sorted(sides) == [0, 1] and not is_named:
            trees = wanted.classes[:: 1 if sides[1] else -1]
            column = replace(
                column, levels=dict(zip(trees, map(" ".join, STIMULUS.words.values()), strict=True))
            )
    if not column.levels:
        if column.option is None and (strays := {*labels} - {*_fitting(column, labels)}):
            raise stray_question(sheet, where, sorted(strays), f"that is no {column.role} of this task")
        says_more = column.is_condition and len(labels) > 1
        return _Values(codes % len(labels) if "" in labels else codes, labels, {}, says_more=says_more)
    division = own_levels(sheet, where, column, options)
    return _Values(
        division.rows,
        list(column.levels),
        division.spelt,
        f", with {division.described()}",
        column.option == "stimulus" and division.is_mixed,
    )


def _distinct(values: dict[str, _Values]) -> tuple[np.ndarray, list[Trial]]:
    """Each entry's index into the combinations of values that occur, and those."""
    wide = max(own.codes.ndim for own in values.values()) > 1
    codes = np.broadcast_arrays(
        *(own.codes[:, None] if wide and own.codes.ndim == 1 else own.codes for own in values.values())
    )
    index, size = np.zeros(codes[0].size, np.int64), 1
    for own, column in zip(values.values(), codes, strict=True):
        index, size = renumbered(index * len(own.levels) + column.ravel(), size * len(own.levels))
    member = np.empty(size, np.int64)
    member[index] = np.arange(len(index))
    labels = [
        np.array(own.levels)[column.ravel()[member]].tolist()
        for own, column in zip(values.values(), codes, strict=True)
    ]
    return index.reshape(codes[0].shape), [
        dict(zip(values, one, strict=True)) for one in zip(*labels, strict=True)
    ]


def _matters(
    kind: type[Task], scale: Column, values: dict[str, _Values], scales: dict[Column, str]
) -> np.ndarray:
    """The rows whose category depends on a scale. Confidence in rejecting a lineup, say, may not count."""
    index, seen = _distinct(values)
    lowest = {column.role: "1" for column in scales}
    pairs = [
        (kind.category({**one, **lowest}), kind.category({**one, **lowest, scale.role: "2"})) for one in seen
    ]
    return np.array([first != second for first, second in pairs])[index]


def _filled(sheet: Sheet, column: str, needed: np.ndarray) -> Sheet:
    """With a usual value in the rows that need none, so that their blanks and codes are no fault."""
    usual = sheet.frame[column][needed].mode()
    if needed.all() or usual.empty:
        return sheet
    return replace(
        sheet, frame=sheet.frame.assign(**{column: sheet.frame[column].where(needed, usual.iloc[0])})
    )


def _unmatched(
    sheet: Sheet,
    found: dict[Column, str],
    seen: list[Trial],
    places: np.ndarray,
    categories: Sequence[str],
    rows: np.ndarray,
) -> Exception:
    for column, name in reversed(found.items()):
        role = column.role
        known = {trial.get(role) for trial, place in zip(seen, places, strict=True) if place >= 0}
        unknown = {trial.get(role) for trial in seen} - known
        if strays := [label for label in sheet.labels(name)[1] if label in unknown]:
            return stray_question(sheet, name, strays, f"the categories are {quoted(categories, 20)}")
    return sheet.error(f"the answer in {{rows}} is none of the categories {quoted(categories, 20)}.", rows)


def _refuse_merged(sheet: Sheet, used: Sequence[str], categories: Sequence[str]) -> None:
    keys = [key(category) for category in categories]
    if merged := [one for column in used for one in sheet.joined.get(column, ()) if keys.count(key(one)) > 1]:
        raise sheet.error(
            f"{quoted(merged)} differ from other categories only in case: read with `categories=`."
        )
