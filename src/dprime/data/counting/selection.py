"""Which rows are used: `where`, `missing`, and the rows that call for one of them."""

from __future__ import annotations

import operator
import re
import shlex
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.counting.options import Options, items
from dprime.data.tables.labels import MANY_FRACTIONS, key, means_no_value, quoted, values_of
from dprime.data.tables.sheet import Sheet

_CONDITION = re.compile(r"(.+?)\s*(!=|==|=|<=|>=|<|>)\s*(.*)", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PRACTICE = re.compile(r"(is)?(practi[cs]e|prac|warmup|übung)(trials?|block|phase)?\d*")
_SUMMARIES = ("total", "totals", "sum", "grand total", "mean", "average", "summe", "gesamt")


def holding(sheet: Sheet, column: str, values: Iterable[str]) -> np.ndarray:
    """The rows in which a column has one of the values."""
    keys = set(map(key, values))
    # Among many numbers, words such as NA have become blanks.
    if sheet.levels(column) > MANY_FRACTIONS and any(map(means_no_value, keys)):
        keys.add("")
    if sheet.is_measured(column):
        cells = sheet.frame[column].to_numpy()
        return np.isin(cells, values_of(list(keys))) | (np.isnan(cells) & ("" in keys))
    codes, labels = sheet.labels(column)
    return np.array([key(label) in keys for label in labels])[codes]


def choose_rows(sheet: Sheet, options: Options) -> Sheet:
    """The rows that meet every `where`. Several values for one column are alternatives."""
    conditions: dict[tuple[str, str], list[str]] = {}
    for text in options.where or ():
        parsed = None if names.find_column(text, sheet.columns) else _CONDITION.fullmatch(text)
        name, relation, value = parsed.groups() if parsed else (text, "filled", "")
        conditions.setdefault((sheet.column(name), relation.replace("==", "=")), []).append(value)
    whole = sheet
    for (column, relation), values in conditions.items():
        if relation == "filled":
            codes, labels = sheet.labels(column)
            sheet = sheet.without(
                np.array(list(map(means_no_value, labels)))[codes], f"{column} is not filled"
            )
        elif relation in _COMPARISONS:
            for value in values:
                fails = ~_compared(sheet, column, relation, value)
                sheet = sheet.without(fails, f"{column} is not {relation} {value}")
        else:
            values = _known_values(whole, column, values)
            shown = " or ".join(value or "blank" for value in values)
            held = holding(sheet, column, values)
            sheet = sheet.without(
                held ^ (relation == "="), f"{column} is {'not ' * (relation == '=')}{shown}"
            )
    named = {column for column, _ in conditions}
    if not options.keep_practice:
        _refuse_practice(sheet, named)
    _refuse_summaries(sheet, named)
    return sheet


def _known_values(sheet: Sheet, column: str, given: list[str]) -> list[str]:
    labels = sheet.labels(column)[1]
    values = [value for text in given for value in items(text, labels)]
    keys = {"", *map(key, labels)}
    # 0.5 finds 0.50, unless a label is spelt just so.
    by_number = {} if keys >= set(map(key, values)) else dict(zip(values_of(labels), labels, strict=True))
    values = [one if key(one) in keys else by_number.get(values_of([one])[0], one) for one in values]
    if sheet.levels(column) > MANY_FRACTIONS:
        keys |= {key(value) for value in values if means_no_value(value)}
    if absent := [value for value in values if key(value) not in keys]:
        raise sheet.error(
            f'--where names {quoted(absent)}, but column "{column}" has only {quoted(labels, 20)}.'
        )
    return values


def _compared(sheet: Sheet, column: str, relation: str, value: str) -> np.ndarray:
    limit = values_of([value])[0]
    if np.isnan(limit):
        raise sheet.error(f'--where {column}{relation}{value} needs a number after "{relation}".')
    if sheet.is_measured(column):
        return _COMPARISONS[relation](sheet.frame[column].to_numpy(), limit)
    codes, labels = sheet.labels(column)
    numbers = values_of(labels)
    words = [label for label, number in zip(labels, numbers, strict=True) if number != number]
    if words := [word for word in words if not means_no_value(word)]:
        raise sheet.error(
            f'--where compares column "{column}" with a number, but it holds {quoted(words, 4)}.'
        )
    return _COMPARISONS[relation](numbers, limit)[codes]


def _few_labels(sheet: Sheet, named: set[str], most: int) -> Iterable[tuple[str, list[str]]]:
    for column, kind in sheet.frame.dtypes.items():
        if column not in named and isinstance(kind, pd.CategoricalDtype) and len(kind.categories) <= most:
            yield str(column), kind.categories.tolist()


def _refuse_practice(sheet: Sheet, named: set[str]) -> None:
    for column, labels in _few_labels(sheet, named, 200):
        practice = [label for label in labels if _PRACTICE.fullmatch(names.plain(label))]
        if _PRACTICE.fullmatch(names.plain(column)):
            practice = [label for label in labels if key(label) in ("1", "true", "yes")] * (len(labels) <= 2)
        if practice:
            rows, rule = holding(sheet, column, practice), f"{column}!={','.join(practice)}"
        elif re.match(r"(?i)(prac|train|übung).*\.thisN$", column):  # PsychoPy's counter of a loop
            rows, rule = ~holding(sheet, column, [""]), f"{column}="
        else:
            continue
        if 0 < rows.sum() < len(rows) / 2:
            raise sheet.error(
                f'column "{column}" marks {{rows}} as practice. To leave them out, pass '
                f"--where {shlex.quote(rule)}; to use them, pass --keep-practice.",
                rows,
            )


def _refuse_summaries(sheet: Sheet, named: set[str]) -> None:
    """A row of totals under a table would count every trial twice."""
    for column, labels in _few_labels(sheet, named, 20_000):
        for label in (label for label in labels if label.lower().rstrip(":") in _SUMMARIES):
            rows = holding(sheet, column, [label])
            if rows[-1] and rows.mean() <= 1 / 3:
                raise sheet.error(
                    f'column "{column}" has "{label}" in {{rows}}, which seems to sum up other rows. To '
                    f"leave it out, pass --where {shlex.quote(f'{column}!={label}')}; to use it, rename it.",
                    rows,
                )


def drop_missing(
    sheet: Sheet, labelled: Sequence[str], options: Options, counts: Sequence[str] = ()
) -> Sheet:
    """Leaves out the rows that `missing` names, and those that have no stimulus and are blank throughout."""
    columns = [*labelled, *counts]
    if labelled and len(columns) > 1 and sheet.frame[columns[0]].hasnans:
        blank = sheet.frame[columns].isna().all(axis=1).to_numpy()
        sheet = sheet.without(blank, "there is neither a stimulus nor a response")
    for text in options.missing or ():
        name, equals, rest = text.partition("=")
        if equals and (only := names.find_column(name, sheet.columns)):
            sheet = _drop_values(sheet, [only], items(rest))
            continue
        values = items(
            text, [text] if any(holding(sheet, column, [text]).any() for column in labelled) else ()
        )
        sheet = _drop_values(sheet, labelled, values)
        sheet = _drop_values(sheet, counts, [value for value in values if not value.isdigit()])
    return sheet


def _drop_values(sheet: Sheet, columns: Sequence[str], values: Sequence[str]) -> Sheet:
    for value in values:
        found = [column for column in columns if holding(sheet, column, [value]).any()]
        for column in found:
            # With a stimulus coded 0 and 1, "--missing 0" is about the ratings.
            one_of_two = (
                len(found) > 1 and sum(not means_no_value(one) for one in sheet.labels(column)[1]) == 2
            )
            if means_no_value(value) or not one_of_two:
                sheet = sheet.without(holding(sheet, column, [value]), f"{column} is {value or 'blank'}")
    return sheet


def how_to_leave_out(values: Sequence[str]) -> str:
    return " ".join(f"--missing {shlex.quote(value) if value else chr(34) * 2}" for value in values[:4])


def stray_error(sheet: Sheet, column: str, strays: Sequence[str], others: str, advice: str = "") -> Exception:
    """The error for values that fit no reading; `others` says what the column's other values are."""
    found = (
        "is blank" if list(strays) == [""] else f"has the value{'s' * (len(strays) > 1)} {quoted(strays, 6)}"
    )
    subject = "this means" if len(strays) == 1 else "these mean"
    return sheet.error(
        f'column "{column}" {found} in {{rows}}; {others}.\n'
        f'If {subject} "no answer" or "no trial", pass {how_to_leave_out(strays)}. {advice}'.rstrip(),
        holding(sheet, column, strays),
    )


def refuse_gaps(sheet: Sheet, column: str, advice: str = "") -> None:
    """Stops at blanks and at words such as NA, which the user has neither left out nor named as labels."""
    if sheet.is_measured(column):
        if sheet.frame[column].hasnans:
            raise stray_error(sheet, column, [""], "all others are numbers")
        return
    labels = sheet.labels(column)[1]
    if gaps := [label for label in labels if means_no_value(label)]:
        others = [label for label in labels if label not in gaps]
        described = f"all others are {quoted(others, 8)}" if others else "it has no other values"
        raise stray_error(sheet, column, gaps, described, advice)
