"""Detection data with a column of counts for each answer."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from dprime.data import names
from dprime.data.counting.classes import Dichotomy, signal_trials, which_is_yes
from dprime.data.counting.coding import Coding, wide_counts
from dprime.data.counting.counts import counts_in, numbered
from dprime.data.counting.options import Options, items
from dprime.data.counting.scales import check_ratings, stated_points
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import key, numbers, quoted
from dprime.data.tables.sheet import Sheet
from dprime.tasks.detection import detection_categories

_ANSWER = re.compile(r"(said|say|response|resp|count|n)?(old|new|yes|no|signal|noise|present|absent)")
_RATING_PREFIXES = ("r", "rating", "resp", "response", "conf", "confidence", "c", "x", "n", "count", "")


def named_columns(sheet: Sheet, options: Options) -> list[str] | None:
    """The count columns, if `response` lists several."""
    listed = [] if options.response is None else items(options.response, sheet.columns)
    return [sheet.column(name) for name in listed] if len(listed) > 1 else None


def answer_columns(sheet: Sheet, stimulus: str) -> dict[str, str] | None:
    """Columns such as said_old and said_new, or r1 to r6, with the answer that each counts."""
    columns = [name for name in sheet.columns if name != stimulus]
    answers = {name: match[2] for name in columns if (match := _ANSWER.fullmatch(names.plain(name)))}
    if sorted(answer in names.SIGNAL for answer in answers.values()) == [False, True]:
        return answers
    series = {prefix: found for prefix, found in numbered(columns).items() if prefix in _RATING_PREFIXES}
    if len(series) > 1:
        first = ",".join(next(iter(series.values())).values())
        raise sheet.error(
            f"several series of columns could count ratings. Name one, as in --response {first}."
        )
    return next((_in_series(sheet, found) for found in series.values()), None)


def _in_series(sheet: Sheet, found: dict[int, str]) -> dict[str, str]:
    check_ratings(max(found) - min(found) + 1)
    if absent := [number for number in range(min(1, *found), max(found)) if number not in found]:
        raise sheet.error(
            f"there are the count columns {quoted(found.values())}, but none for rating {absent[0]}. Add it, "
            f"with zeros if it was never used, or pass --response {','.join(found.values())}."
        )
    return {name: str(number) for number, name in found.items()}


def by_stimulus(sheet: Sheet, stimulus: str, answers: dict[str, str], options: Options) -> Coding:
    """A row for each stimulus class, and a column for each answer."""
    sheet = drop_missing(sheet, [stimulus], options, list(answers))
    classes = signal_trials(sheet, stimulus, options)
    columns = _in_order(sheet, answers, classes, options)
    ratings = len(columns)
    check_ratings(ratings)
    reading = [
        classes.as_stimulus(stimulus),
        f'Counts: "{columns[1]}" for yes and "{columns[0]}" for no.'
        if ratings == 2
        else f'Counts: {ratings} ratings, from "{columns[0]}" (sure noise) to "{columns[-1]}" (sure signal).',
    ]
    return Coding(
        sheet,
        classes.rows[:, None] * ratings + np.arange(ratings),
        wide_counts(sheet, columns, options, classes.rows),
        detection_categories(ratings),
        {stimulus: "stimulus", **dict.fromkeys(columns, "counts")},
        reading,
        ratings,
        tuple(answers[column] for column in columns),
        classes=classes.classes,
    )


def _in_order(
    sheet: Sheet, answers: dict[str, str], classes: Dichotomy | None, options: Options
) -> list[str]:
    """The columns from sure noise to sure signal."""
    lookup = {key(word): column for column, answer in answers.items() for word in (answer, column)}
    if options.scale is not None:
        columns = [lookup.get(key(point), "") for point in stated_points(options.scale, "scale")]
        if sorted(columns) != sorted(answers):
            raise sheet.error(f"--scale must list each of the count columns {quoted(answers)} once.")
        return columns
    if options.yes is not None:
        yes = lookup.get(key(items(options.yes, lookup)[0]))
        if yes is None or len(answers) != 2:
            raise sheet.error(f"--yes must name one of two count columns, and there are {quoted(answers)}.")
        return sorted(answers, key=lambda column: column == yes)
    words = [match[2] for column in answers if (match := _ANSWER.fullmatch(names.plain(column)))]
    if classes is None or len(words) != 2 or len(answers) != 2:
        return list(answers)
    if not (said_yes := which_is_yes(words, classes)):
        raise sheet.error(f'which of {quoted(answers)} counts the answer "signal"? Name it with --yes.')
    return list(answers)[:: 1 if words[1] in said_yes else -1]


def out_of_total(sheet: Sheet, stimulus: str, options: Options) -> Coding | None:
    """A column that counts "yes" answers, beside one that counts all trials."""
    said = [
        name for name in sheet.columns if (m := _ANSWER.fullmatch(names.plain(name))) and m[2] in names.SIGNAL
    ]
    said = [sheet.column(options.one_response)] if options.one_response else said
    totals = names.usual(names.TOTAL, sheet.columns)
    if len(said) != 1 or len(totals) != 1 or not (match := _ANSWER.fullmatch(names.plain(said[0]))):
        return None
    values = numbers(sheet.frame[said[0]])
    if values is None or not (match[1] == "n" or (values > 1).any()):
        return None
    sheet = drop_missing(sheet, [stimulus], options, said + totals)
    classes = signal_trials(sheet, stimulus, options)
    if not which_is_yes([match[2]], classes):
        raise sheet.error(f'column "{said[0]}" does not seem to count the answer "signal". Check --signal.')
    yes, total = counts_in(sheet, said[0]), counts_in(sheet, totals[0])
    if (yes > total).any():
        raise sheet.error(f'column "{said[0]}" is larger than "{totals[0]}" in {{rows}}.', yes > total)
    return Coding(
        sheet,
        classes.rows[:, None] * 2 + np.arange(2),
        np.column_stack([total - yes, yes]),
        detection_categories(2),
        {stimulus: "stimulus", said[0]: "counts", totals[0]: "counts"},
        [
            classes.as_stimulus(stimulus),
            f'Counts: "{said[0]}" for yes, out of "{totals[0]}".',
        ],
        2,
        ("no", "yes"),
        classes=classes.classes,
    )


def in_one_row(sheet: Sheet, options: Options) -> Coding | None:
    """Both classes side by side: hits, misses and so on, or new1 to new6 and old1 to old6."""
    if columns := names.outcome_names(sheet.columns):
        meanings = ("correct rejections", "false alarms", "misses", "hits")
        pairs = [f'"{column}" for {meaning}' for column, meaning in zip(columns, meanings, strict=True)]
        return _side_by_side(sheet, columns, f"Counts: {', '.join(reversed(pairs))}.", options)
    series = numbered(sheet.columns)
    noise, signal = (
        [
            found
            for prefix, found in series.items()
            if len(prefix) > 2 and {prefix, prefix.removesuffix("r")} & {*words}
        ]
        for words in (names.NOISE, names.SIGNAL)
    )
    if len(noise) != 1 or len(signal) != 1:
        return None
    if noise[0].keys() != signal[0].keys():
        raise sheet.error(
            f"the columns {quoted(noise[0].values())} and {quoted(signal[0].values())} do not pair up."
        )
    first, second = (
        _in_order(sheet, _in_series(sheet, found[0]), None, options) for found in (noise, signal)
    )
    sentence = (
        f'Counts: {len(first)} ratings from sure noise to sure signal, "{first[0]}" to "{first[-1]}" for '
        f'noise trials and "{second[0]}" to "{second[-1]}" for signal trials.'
    )
    return _side_by_side(sheet, first + second, sentence, options)


def _side_by_side(sheet: Sheet, columns: Sequence[str], sentence: str, options: Options) -> Coding:
    sheet = drop_missing(sheet, [], options, columns)
    counts, ratings = wide_counts(sheet, columns, options), len(columns) // 2
    category = np.broadcast_to(np.arange(len(columns)), counts.shape)
    roles = dict.fromkeys(columns, "counts")
    return Coding(sheet, category, counts, detection_categories(ratings), roles, [sentence], ratings)
