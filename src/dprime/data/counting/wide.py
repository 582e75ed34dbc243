"""Data with a column of counts for each answer."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import permutations

import numpy as np

from dprime.data import names
from dprime.data.counting.classes import Division, signal_trials, which_is_yes
from dprime.data.counting.coding import Coding, from_columns, wide_counts, with_rest
from dprime.data.counting.counts import count_like, counts_in, numbered
from dprime.data.counting.matching import outcome_places, places_of
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import ask, each
from dprime.data.counting.scales import check_ratings, stated_points
from dprime.data.counting.selection import drop_missing
from dprime.data.tables.labels import key, numbers, quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import option
from dprime.tasks.detection import OUTCOME, detection_task

_ANSWER = re.compile(r"(said|say|response|resp|count|n)?(old|new|yes|no|signal|noise|present|absent)")
_RATING_PREFIXES = ("r", "rating", "resp", "response", "conf", "confidence", "c", "x", "n", "count", "")


def named_columns(sheet: Sheet, options: Options) -> list[str] | None:
    """The count columns, if `response` lists several."""
    listed = [] if options.response is None else items(options.response, sheet.columns)
    return [sheet.column(name) for name in listed] if len(listed) > 1 else None


def count_columns(sheet: Sheet, categories: Sequence[str], options: Options) -> list[str] | None:
    """A column for each of a model's categories: those that were listed, or those with their names."""
    if listed := named_columns(sheet, options):
        if len(listed) != len(categories):
            raise sheet.error(
                f"{option('response')} lists {len(listed)} columns for the categories "
                f"{quoted(categories, 20)}."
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
            unknown = f"there are also counts in {quoted(further)}, for which the model has no category."
            choices = each("response", [columns], "they are to be left out")
            raise ask(sheet, further[0], f"{unknown} Another model may have.", choices)
    return columns


def answer_columns(sheet: Sheet, stimulus: str) -> dict[str, str] | None:
    """Columns such as said_old and said_new, or r1 to r6, with the answer that each counts."""
    columns = [name for name in sheet.columns if name != stimulus]
    answers = {name: match[2] for name in columns if (match := _ANSWER.fullmatch(names.plain(name)))}
    if sorted(answer in names.SIGNAL for answer in answers.values()) == [False, True]:
        return answers
    series = {prefix: found for prefix, found in numbered(columns).items() if prefix in _RATING_PREFIXES}
    if len(series) > 1:
        choices = each("response", [list(found.values()) for found in series.values()])
        raise ask(sheet, None, "several series of columns could count ratings.", choices)
    return next((_in_series(sheet, found) for found in series.values()), None)


def _in_series(sheet: Sheet, found: dict[int, str]) -> dict[str, str]:
    check_ratings(max(found) - min(found) + 1)
    if absent := [number for number in range(min(1, *found), max(found)) if number not in found]:
        lacking = f"there are the count columns {quoted(found.values())}, but none for rating {absent[0]}."
        choices = each("response", [list(found.values())], "these are the whole scale")
        raise ask(sheet, None, f"{lacking} If it was never used, add a column of zeros.", choices)
    return {name: name.partition(" (")[2][:-1] or str(number) for number, name in found.items()}


def by_stimulus(sheet: Sheet, stimulus: str, answers: dict[str, str], options: Options) -> Coding:
    """A row for each stimulus class, and a column for each answer."""
    sheet = drop_missing(sheet, [stimulus], options, list(answers))
    classes = signal_trials(sheet, stimulus, options)
    columns = _in_order(sheet, answers, classes, options)
    check_ratings(len(columns))
    sentence = (
        f'"{columns[1]}" for yes and "{columns[0]}" for no'
        if len(columns) == 2
        else f'{len(columns)} ratings, from "{columns[0]}" (sure noise) to "{columns[-1]}" (sure signal)'
    )
    counts = wide_counts(sheet, columns, options, classes.rows > 0)
    return _beside(sheet, stimulus, classes, counts, columns, [answers[one] for one in columns], sentence)


def _beside(
    sheet: Sheet,
    stimulus: str,
    classes: Division,
    counts: np.ndarray,
    columns: Sequence[str],
    answers: Sequence[str],
    sentence: str,
) -> Coding:
    return Coding(
        sheet,
        classes.rows[:, None] * len(answers) + np.arange(len(answers)),
        counts,
        detection_task(answers, classes.spelt),
        {stimulus: "stimulus", **dict.fromkeys(columns, "counts")},
        [f'Stimulus: column "{stimulus}", with {classes.described()}.', f"Counts: {sentence}."],
        conditions=(stimulus,) * classes.is_mixed,
    )


def _in_order(sheet: Sheet, answers: dict[str, str], classes: Division | None, options: Options) -> list[str]:
    """The columns from sure noise to sure signal."""
    lookup = {key(word): column for column, answer in answers.items() for word in (answer, column)}
    if options.scale is not None:
        columns = [lookup.get(key(point), "") for point in stated_points(options.scale, "scale")]
        if sorted(columns) != sorted(answers):
            raise sheet.error(
                f"{option('scale')} must list each of the count columns {quoted(answers)} once."
            )
        return columns
    if options.yes is not None:
        yes = lookup.get(key(items(options.yes, lookup)[0]))
        if yes is None or len(answers) != 2:
            raise sheet.error(
                f"{option('yes')} must name one of two count columns, and there are {quoted(answers)}."
            )
        return sorted(answers, key=lambda column: column == yes)
    words = [match[2] for column in answers if (match := _ANSWER.fullmatch(names.plain(column)))]
    if classes is None or len(words) != 2 or len(answers) != 2:
        return list(answers)
    if not (said_yes := which_is_yes(words, classes)):
        found = f'which of {quoted(answers)} counts the answer "signal"?'
        raise ask(sheet, next(iter(answers)), found, each("yes", list(answers)))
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
        raise sheet.error(
            f'column "{said[0]}" does not seem to count the answer "signal". Check {option("signal")}.'
        )
    counts, sentence = (
        with_rest(sheet, said[0], totals[0])[:, ::-1],
        f'"{said[0]}" for yes, out of "{totals[0]}"',
    )
    return _beside(sheet, stimulus, classes, counts, said + totals, ("no", "yes"), sentence)


def spelt_out_outcomes(columns: Collection[str]) -> list[str]:
    """Names such as "hits"; "h" or "fa" could as well be a tree's categories."""
    return [
        name for usual in OUTCOME.words.values() for name in names.usual([usual], columns) if len(name) > 2
    ]


def which_outcomes(sheet: Sheet, options: Options) -> Exception | None:
    """The question about four columns of counts with unusual names, or about some that are lacking."""
    found = named_columns(sheet, options) or ([] if options.response else count_like(sheet))
    totals = [name for name in found if re.search("signal|noise|old|new|target|lure|trials", name.lower())]
    known = {
        name: at for at, usual in enumerate(OUTCOME.words.values()) for name in names.usual([usual], found)
    }
    if len(found) == 4 and not (known and totals) and all(counts_in(sheet, name).max() > 1 for name in found):
        orders = [
            order for order in permutations(found) if all(order[3 - at] == one for one, at in known.items())
        ]
        # Observers are mostly right, and see as many signals as each other.
        sums = {name: counts_in(sheet, name) for name in found}
        orders.sort(
            key=lambda order: (
                np.ptp(sums[order[0]] + sums[order[1]]) > 0,
                (sums[order[0]] - sums[order[1]] - sums[order[2]] + sums[order[3]]).sum() < 0,
            )
        )
        return ask(
            sheet,
            None,
            f"the columns {quoted(found)} seem to be counts. {option('outcomes')} lists those of hits, "
            "misses, "
            "false alarms and correct rejections, in this order.",
            each("outcomes", [list(order) for order in orders[:4]]),
        )
    if options.response is None and len(some := spelt_out_outcomes(sheet.columns)) > 1:
        return sheet.error(
            f"there are the columns {quoted(some)}, but counts in one row need one column each for hits, "
            "misses, false_alarms and correct_rejections. Misses are the signal trials minus the hits, and "
            f"correct rejections the noise trials minus the false alarms. {option('outcomes')} takes "
            "other names."
        )
    return None


def in_one_row(sheet: Sheet, options: Options) -> Coding | None:
    """Both classes side by side: hits, misses and so on, or new1 to new6 and old1 to old6."""
    columns = [sheet.column(name) for name in reversed(options.listed_outcomes)]
    if columns := columns or [sheet.columns[place] for place in outcome_places(sheet.columns)]:
        pairs = [f'"{column}" for {meaning}' for column, meaning in zip(columns, OUTCOME.levels, strict=True)]
        return from_columns(
            sheet, columns, detection_task(("no", "yes")), options, ", ".join(reversed(pairs))
        )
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
    ratings = _in_series(sheet, noise[0])
    first, second = (
        _in_order(sheet, _in_series(sheet, found[0]), None, options) for found in (noise, signal)
    )
    sentence = (
        f'{len(first)} ratings from sure noise to sure signal, "{first[0]}" to "{first[-1]}" for noise '
        "trials "
        f'and "{second[0]}" to "{second[-1]}" for signal trials'
    )
    classes = {
        "noise": re.sub(r"[\W_]*r?\d+$", "", first[0]),
        "signal": re.sub(r"[\W_]*r?\d+$", "", second[0]),
    }
    task = detection_task([ratings[column] for column in first], classes)
    return from_columns(sheet, first + second, task, options, sentence)
