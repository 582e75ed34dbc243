"""Which rows are used: `where`, `missing`, and the rows that call for one of them."""

from __future__ import annotations

import operator
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, OpenQuestions, ask
from dprime.data.tables.labels import MANY_FRACTIONS, key, means_no_value, quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import varies
from dprime.errors import option

_CONDITION = re.compile(r"(.+?)\s*(!=|==|=|<=|>=|<|>)\s*(.*)", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PRACTICE = re.compile(r"\b(is)?(practi[cs]e|pract?|warm ?up|übung|uebung)(trials?|block|phase)?\b")
_TRAINING = re.compile(r"\b(is)?(train(ing)?|tutorial|demo|example|famil\w+ation)(trials?|block|phase)?\b")
_NEGATED = re.compile(r"\b(no|not|non|post|after|without)\b")
_NO_ANSWER = re.compile(
    r"(no|keine) ?(resp\w*|answer|antwort|angabe)|not answered|missing|timed? ?out"
    r"|too (slow|late)|skipped|refused"
)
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
            f'{option("where")} names {quoted(absent)}, but column "{column}" has only {quoted(labels, 20)}.'
        )
    return values


def _compared(sheet: Sheet, column: str, relation: str, value: str) -> np.ndarray:
    limit = values_of([value])[0]
    if np.isnan(limit):
        raise sheet.error(f'{option("where", column + relation + value)} needs a number after "{relation}".')
    if sheet.is_measured(column):
        return _COMPARISONS[relation](sheet.frame[column].to_numpy(), limit)
    codes, labels = sheet.labels(column)
    numbers = values_of(labels)
    words = [label for label, number in zip(labels, numbers, strict=True) if number != number]
    if words := [word for word in words if not means_no_value(word)]:
        raise sheet.error(
            f'{option("where")} compares column "{column}" with a number, but it holds {quoted(words, 4)}.'
        )
    return _COMPARISONS[relation](numbers, limit)[codes]


def _few_labels(sheet: Sheet, named: set[str], most: int) -> Iterable[tuple[str, list[str]]]:
    for column, kind in sheet.frame.dtypes.items():
        if column not in named and isinstance(kind, pd.CategoricalDtype) and len(kind.categories) <= most:
            yield str(column), kind.categories.tolist()


def _refuse_practice(sheet: Sheet, named: set[str]) -> None:
    for column, labels in _few_labels(sheet, named, max(200, len(sheet.parts))):
        if _marks_practice(column, True) and len(labels) <= 2:
            practice = [label for label in labels if key(label) in ("1", "true", "yes", "y")]
        else:
            # A list of words may have "train" or "practice" among them.
            is_short = len(labels) <= 12 or len(labels) == len(sheet.parts)
            is_items = not is_short and names.usual(names.ITEM, [column])
            practice = [] if is_items else [label for label in labels if _marks_practice(label, is_short)]
        practice += [
            label for label in labels if _marks_practice(column, True) and _marks_practice(label, True)
        ]
        if practice:
            rows, rule, most = (
                holding(sheet, column, practice),
                f"{column}!={','.join(dict.fromkeys(practice))}",
                1.0,
            )
        elif re.match(r"(?i)(prac|train|übung).*\.thisN$", column):  # PsychoPy's counter of a loop
            rows, rule, most = ~holding(sheet, column, [""]), f"{column}=", 0.5
        else:
            continue
        if 0 < rows.mean() < most and not _is_group(sheet, column, rows):
            choices = [
                Choice({"where": rule}, "they are"),
                Choice({"keep_practice": True}, "they belong to the test"),
            ]
            raise ask(sheet, column, f'column "{column}" marks {{rows}} as practice.', choices, rows)


def _marks_practice(text: str, or_training: bool) -> bool:
    words = names.spaced(text)
    found = _PRACTICE.search(words) or (or_training and _TRAINING.search(words))
    return bool(found) and len(words.split()) <= 6 and not _NEGATED.search(words)


def _is_group(sheet: Sheet, column: str, rows: np.ndarray) -> bool:
    """Whether the rows are all the trials of some people, as those of a training group are."""
    people = [name for name in names.usual(names.PARTICIPANT, sheet.columns) if name != column]
    if not people:
        return False
    person, labels = sheet.labels(people[0])
    return len(np.unique(person[rows])) > 1 and not varies(rows, person, len(labels))


def _refuse_summaries(sheet: Sheet, named: set[str]) -> None:
    """A row of totals under a table would count every trial twice."""
    for column, labels in _few_labels(sheet, named, 20_000):
        for label in (label for label in labels if label.lower().rstrip(":") in _SUMMARIES):
            rows = holding(sheet, column, [label])
            if rows[-1] and rows.mean() <= 1 / 3:
                found = f'column "{column}" has "{label}" in {{rows}}, which seems to sum up other rows.'
                leave = Choice({"where": f"{column}!={label}"}, "it does")
                raise ask(sheet, column, f"{found} To use it, rename it.", [leave], rows)


def drop_missing(
    sheet: Sheet,
    labelled: Sequence[str],
    options: Options,
    counts: Sequence[str] = (),
    spared: Collection[str] = (),
) -> Sheet:
    """Leaves out the rows that `missing` names, and those that have no stimulus and are blank throughout."""
    columns = [*labelled, *counts]
    if labelled and len(columns) > 1 and sheet.frame[columns[0]].hasnans:
        blank = sheet.frame[columns].isna().all(axis=1).to_numpy()
        sheet = sheet.without(blank, "there is neither a stimulus nor a response")
    confined, anywhere = [], []
    for text in options.missing or ():
        name, equals, rest = text.partition("=")
        if equals and (only := names.find_column(name, sheet.columns)):
            known = [] if sheet.is_measured(only) else sheet.labels(only)[1]
            confined += [(only, value) for value in items(rest, known) if only not in spared]
        else:
            anywhere += items(
                text, [text] if any(holding(sheet, one, [text]).any() for one in labelled) else ()
            )
    for value in anywhere:
        if value not in (own for _, own in confined):
            found = _columns_with(sheet, labelled, value)
            confined += [(column, value) for column in [*found, *(() if value.isdigit() else counts)]]
    for column, value in confined:
        sheet = sheet.without(holding(sheet, column, [value]), f"{column} is {value or 'blank'}")
    return sheet


def _columns_with(sheet: Sheet, columns: Sequence[str], value: str) -> list[str]:
    """The columns in which a value is meant as missing, if the user did not say."""
    shares = {column: share for column in columns if (share := holding(sheet, column, [value]).mean())}
    if len(shares) < 2 or means_no_value(value):
        return list(shares)
    # With a stimulus coded 0 and 1, a missing 0 is about the ratings.
    found = [
        column
        for column in shares
        if len(sheet.labels(column)[1]) - len(gaps_in(sheet, column)) != 2 or is_gap(sheet, column, value)
    ]
    found.sort(key=shares.__getitem__)
    if len(found) > 1 and shares[found[-1]] > max(0.1, 2 * shares[found[0]]):
        where = " and ".join(f'in {shares[column]:.0%} of column "{column}"' for column in found)
        choices = [Choice({"missing": f"{column}={value}"}) for column in found]
        raise ask(sheet, None, f'the missing value "{value}" stands {where}. Which is meant?', choices)
    return found


def trials_of(sheet: Sheet, column: str, count: np.ndarray | None = None) -> np.ndarray:
    """The trials, or else the rows, of each of a column's labels."""
    codes, labels = sheet.labels(column)
    return np.bincount(codes.astype(np.intp) % len(labels), count, len(labels))


def is_gap(sheet: Sheet, column: str, label: str) -> bool:
    """Whether a label says that there is no value: by itself, or by what the file declares about it."""
    meaning = sheet.value_labels.get(column, {}).get(label, label)
    is_declared = label in sheet.declared_missing.get(column, ())
    return is_declared or means_no_value(meaning) or bool(_NO_ANSWER.fullmatch(names.spaced(meaning)))


def gaps_in(sheet: Sheet, column: str) -> list[str]:
    if sheet.is_measured(column):
        declared = [
            code for code in sheet.declared_missing.get(column, ()) if holding(sheet, column, [code]).any()
        ]
        return declared + [""] * sheet.frame[column].hasnans
    return [label for label in sheet.labels(column)[1] if is_gap(sheet, column, label)]


def leaving_out(column: str, values: Sequence[str], when: str) -> Choice:
    return Choice({"missing": f"{column}={','.join(values)}"}, when)


def stray_question(
    sheet: Sheet, column: str, strays: Sequence[str], others: str, *further: Choice, first: bool = False
) -> OpenQuestions:
    """About values that fit no reading. `first` says that the further choices are the likelier ones."""
    texts = sheet.value_labels.get(column, {})
    found = (
        "is blank" if list(strays) == [""] else f"has the value{'s' * (len(strays) > 1)} {quoted(strays, 6)}"
    )
    if labels := [texts[stray] for stray in strays if stray in texts]:
        found += f", labelled {quoted(labels, 6)},"
    elif set(strays) & set(sheet.declared_missing.get(column, ())):
        found += ", declared as missing,"
    leave = leaving_out(
        column,
        strays[:100],
        f'{"this means" if len(strays) == 1 else "these mean"} "no answer" or "no trial"',
    )
    choices = [*further, leave] if first else [leave, *further]
    return ask(
        sheet,
        column,
        f'column "{column}" {found} in {{rows}}; {others}.',
        choices,
        holding(sheet, column, strays),
    )


def refuse_gaps(sheet: Sheet, column: str, *further: Choice) -> None:
    """Stops at blanks, words such as NA and declared codes, which the user has neither left out nor named."""
    if gaps := gaps_in(sheet, column):
        if sheet.is_measured(column):
            raise stray_question(sheet, column, gaps, "all others are numbers")
        others = [label for label in sheet.labels(column)[1] if label not in gaps]
        described = f"all others are {quoted(others, 8)}" if others else "it has no other values"
        if len(others) > 3 and np.isfinite(values := values_of(others)).all():
            described = f"all others are {values.min():g} to {values.max():g}"
        raise stray_question(sheet, column, gaps, described, *further)
