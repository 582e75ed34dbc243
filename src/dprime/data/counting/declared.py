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
from dprime.data.counting.matching import places_of
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, ask, each, pick
from dprime.data.counting.scales import ordered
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
    is_mixed: bool = False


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
        return {
            c.role: _labels(sheet, c, where, wanted, options) for c, where in found.items() if not c.ordered
        }

    sheet = drop_missing(sheet, labelled, options, spread, spared=scales.values())
    values, needed = read_labels(sheet), {}
    for column, name in scales.items():
        sheet = _filled(sheet, name, _matters(kind, column, values, scales))
    if scales:
        sheet = drop_missing(sheet, list(single.values()), options)
        values = read_labels(sheet)
        needed = {column: _matters(kind, column, values, scales) for column in scales}
    roles = {name: column.role for column, name in single.items()} | dict.fromkeys(spread, "counts")
    count, tally = (wide_counts(sheet, spread, options), []) if spread else row_counts(sheet, options, roles)

    bins: tuple[float, ...] = ()
    confidence, sentences = None, {role: own.described for role, own in values.items()}
    for column, name in scales.items():
        option = "scale" if column.option == "response" else "confidence_scale"
        weights = count * needed[column] if needed[column].any() else count
        scale = ordered(sheet, name, option, options, weights)
        bins, sentences[column.role] = scale.cuts, f", {scale.described()}"
        if not needed[column].any():
            confidence = scale.values.astype(float)
        elif scale.points is None:
            raise ask(
                sheet,
                name,
                f'column "{name}" looks like a slider.',
                [Choice({"bins": 3}, "equally full bins will do")],
            )
        else:
            ranks = [str(rank) for rank in range(1, len(scale.points) + 1)]
            values[column.role] = _Values(scale.values, ranks, dict(zip(ranks, scale.points, strict=True)))

    index, seen = _distinct(values)
    possible = (
        dict(zip(values, one, strict=True)) for one in product(*(own.levels for own in values.values()))
    )
    filled = [trial for trial in seen if all(trial.values())]
    own = (
        ()
        if wanted and kind is Task
        else kind.categories_for(filled, (one for one in possible if all(one.values())))
    )
    if not own and not (wanted and kind is Task):
        return None
    categories = wanted.categories if wanted else own
    prefix = re.sub(r"\d+$", "", categories[0])
    places = np.array(places_of([kind.category(trial) for trial in seen], categories, prefix))
    places[[not all(trial.values()) for trial in seen]] = -1
    if places.max() < 0:
        return None
    category = places[index]
    if ((category < 0) & (count > 0)).any():
        strays = ((category < 0) & (count > 0)).reshape(len(count), -1).any(axis=1)
        raise _unmatched(
            sheet, {c.role: name for c, name in single.items()}, seen, places, categories, strays
        )
    _refuse_merged(sheet, labelled, categories)

    reading = [f'{c.role.capitalize()}: column "{name}"{sentences[c.role]}.' for c, name in single.items()]
    reading += [f"Counts: the columns {quoted(spread, 40)}."] if spread else tally
    task = task_for(categories, has_confidence="confidence" in roles.values())
    task = task.with_labels({role: own.spelt for role, own in values.items()})
    mixed = [name for c, name in single.items() if c.option == "stimulus" and values[c.role].is_mixed]
    return Coding(sheet, category, count, task, roles, reading, bins, confidence, tuple(mixed))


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
    def fitting(labels: Sequence[str]) -> list[str]:
        if column.levels:
            return [one for one, at in zip(labels, by_words(labels, column.words), strict=True) if at >= 0]
        return [label for label in labels if re.fullmatch(column.pattern, label)]

    is_open = not column.levels and not column.ordered
    # A model's categories say which answers there are, unless they are spelt as pairs such as "EU".
    answers = () if not (wanted and is_open) else wanted.categories if alone else wanted.answers
    if not alone and len(wanted.classes if wanted else ()) < 2:
        answers = ()
    if answers and not alone and (counted := wide.count_columns(sheet, answers, options)):
        return counted
    if listed := wide.named_columns(sheet, options):
        return (
            listed
            if not alone and not answers and column.pattern != RESPONSE.pattern and fitting(listed)
            else None
        )
    if answers and given is None and (by_content := _column_of(sheet, answers, taken)):
        return by_content
    if answers and alone and given is None and column is CATEGORY:
        return None
    usual = names.usual(column.tiers, (name for name in sheet.columns if name not in taken))
    if given is None and not wanted and len(usual) > 1:
        return None
    name = pick(sheet, given, column.tiers, str(column.option), taken)
    if name is None:
        is_telling = not alone and (column.levels or column.pattern != RESPONSE.pattern)
        spread = (
            fitting([name for name in sheet.columns if name not in taken and len(name) > 1])
            if is_telling
            else []
        )
        return spread if len(spread) > 1 else None
    if wanted or column.ordered or (column.levels and options.scale) or column.option == "accuracy":
        return name
    labels = meanings(sheet, name)
    if alone and column is not CATEGORY and name not in usual:
        return None
    if column is CATEGORY and (
        len(labels) > _MOST_LABELS
        or (len(labels) < 3 if given else names.usual(RESPONSE.tiers, sheet.columns))
    ):
        return None
    return name if 2 * len(fitting(labels)) >= len(labels) else None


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
        return _Values(codes % len(labels) if "" in labels else codes, labels, {})
    division = own_levels(sheet, where, column, options)
    return _Values(
        division.rows,
        list(column.levels),
        division.spelt,
        f", with {division.described()}",
        division.is_mixed,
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
    found: dict[str, str],
    seen: list[Trial],
    places: np.ndarray,
    categories: Sequence[str],
    rows: np.ndarray,
) -> Exception:
    for role, name in reversed(found.items()):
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
