"""Which columns hold the stimulus and the answer."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.counting.classes import MOST_CLASSES, by_words, meanings
from dprime.data.counting.counts import MAX_COUNT
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, ask, each, pick
from dprime.data.counting.selection import gaps_in
from dprime.data.tables.labels import key, numbers, quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import option
from dprime.tasks.choice import CORRECT
from dprime.tasks.columns import CONFIDENCE, RESPONSE, STIMULUS, Column

_SAMPLE = 20_000
_NO_STIMULUS = re.compile(r"\b(prev\w*|last|next|cue|prime|resp\w*|choice|said)\b")
_SHOWN = re.compile(r"</\w+>|\.(png|jpe?g|bmp|gif|svg|wav|mp3|mp4)$")
_EXPECTED = re.compile(r"\b(corr|correct|expected|true|right)\b")  # as in correct_response
_ANSWER = re.compile(r"resp|key|answer|button|press|said|choice|judg|rating|antwort")


def answers_in(sheet: Sheet, column: str) -> set[str]:
    """What a column of a few labels says, apart from its gaps."""
    if sheet.levels(column) > 4 * MOST_CLASSES:
        return set()
    texts = dict(zip(sheet.labels(column)[1], meanings(sheet, column), strict=True))
    return {key(text) for label, text in texts.items() if label not in gaps_in(sheet, column)}


def _named(sheet: Sheet, options: Options) -> list[str | None]:
    return [names.find_column(name, sheet.columns) for name in options.columns]


def _association(sheet: Sheet, first: str, second: str) -> float:
    """Cramér's V² in an even sample of the trials that have both values."""
    step = len(sheet.frame) // _SAMPLE + 1
    counted = [numbers(sheet.frame[name][::step]) for name in names.usual(names.COUNT[:1], sheet.columns)]
    weights = np.ones(len(sheet.frame.index[::step])) if not counted or counted[0] is None else counted[0]
    for column in (first, second):
        codes, labels = sheet.labels(column)
        weights = weights * ~np.isin(labels, gaps_in(sheet, column))[codes[::step]]
    kept = (weights > 0) & (weights <= MAX_COUNT)
    if not kept.any():
        return 0
    pair = [pd.factorize(sheet.labels(column)[0][::step][kept])[0] for column in (first, second)]
    table = np.zeros([own.max() + 1 for own in pair])
    np.add.at(table, tuple(pair), weights[kept])
    ratios = table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))
    return float(ratios.sum() - 1) / max(min(table.shape) - 1, 1)


def _could_be_classes(sheet: Sheet, column: str) -> bool:
    """Not the word or picture that was shown, nor a label that all rows share, such as a plugin's name."""
    own = answers_in(sheet, column)
    if len(own) > 2 and any(map(_SHOWN.search, own)):
        return False
    return 1 < len(own) <= MOST_CLASSES or (len(own) == 1 and by_words(list(own), STIMULUS.words)[0] >= 0)


def stimulus_candidates(sheet: Sheet, options: Options, kind: Column = STIMULUS) -> list[str]:
    """The columns that could hold the classes. The first is the one, and any others are worth naming."""
    if options.stimulus is not None:
        return [sheet.column(options.stimulus)]
    free = [name for name in sheet.columns if name not in _named(sheet, options)]
    usual = [name for tier in kind.tiers for name in names.usual([tier], free)]
    stated = {key(one) for given in (options.signal, options.noise) if given for one in items(given)}
    fitting = [name for name in usual if stated & answers_in(sheet, name)]
    usual = fitting or [name for name in usual if _could_be_classes(sheet, name)] or usual * bool(stated)
    responses = [options.one_response] if options.one_response else names.usual(RESPONSE.tiers, free)
    response = names.find_column(responses[0], sheet.columns) if len(responses) == 1 else None
    said = answers_in(sheet, response) if response else set()
    best = []
    # Two columns of 0 and 1 share their labels by accident.
    if response and not fitting and len(said) > 1 and not said <= {"0", "1", "true", "false", "yes", "no"}:
        sharing = [
            name
            for name in free
            if name != response and len(said & (own := answers_in(sheet, name))) == len(own) == 2
        ]
        best = [name for name in usual if name in sharing]
        is_clear = usual and min(by_words(list(answers_in(sheet, usual[0])) or [""], STIMULUS.words)) >= 0
        if not best and not is_clear and all(map(str.isalpha, said)):
            ranked = _ranked(sheet, response, [*_named(sheet, options)], usual)
            best = [name for name in ranked[:1] if name in sharing and not stated - said]
            best *= bool(best) and _association(sheet, best[0], response) < 1
    chosen = best or usual
    if len(chosen) > 1:
        chosen = [str(pick(sheet, None, kind.tiers, "stimulus", set(sheet.columns) - set(chosen)))]
    return [*map(sheet.column, chosen), *(name for name in usual if name not in chosen)]


def find_stimulus(sheet: Sheet, options: Options, kind: Column = STIMULUS) -> str | None:
    return next(iter(stimulus_candidates(sheet, options, kind)), None)


def _ranked(
    sheet: Sheet, response: str | None, taken: Collection[object], also: Collection[str] = ()
) -> list[str]:
    """The columns of two values that the answer does not decide, with those that predict it best first."""

    def is_set_beforehand(name: str) -> bool:
        words = names.spaced(name)
        if _EXPECTED.search(words) and not answers_in(sheet, name) <= {
            *CORRECT.words["correct"],
            *CORRECT.words["incorrect"],
        }:
            return True
        return not (_NO_STIMULUS.search(words) or names.FOLLOWS_RESPONSE.search(words))

    people = names.usual(names.PARTICIPANT, sheet.columns)
    found = [
        name
        for name in sheet.columns
        if name not in (response, *taken, *people)
        if name in also or (len(answers_in(sheet, name)) == 2 and is_set_beforehand(name))
    ]
    if response is not None and sheet.levels(response) <= 1000:
        return _clearest({name: _association(sheet, name, response) for name in found}, sheet)
    # With no answer known, the stimulus is likeliest among the columns that go with some other one.
    others = [name for name in sheet.columns[:100] if 1 < len(answers_in(sheet, name)) <= MOST_CLASSES]
    links = {
        name: max([0, *(link for other in others if (link := _association(sheet, name, other)) < 0.999)])
        for name in found[:30]
        if not _ANSWER.search(name.lower())
    }
    return _clearest({name: round(link, 1 + (link < 0.1)) for name, link in links.items()}, sheet)


def _clearest(links: dict[str, float], sheet: Sheet) -> list[str]:
    """Columns by their association, without those that have none to speak of beside one that has."""
    best = max(links.values(), default=0)
    least = best / 20 if best * min(len(sheet.frame), _SAMPLE) > 50 else -1
    return sorted((name for name in links if links[name] > least), key=lambda name: -links[name])


def find_confidence(sheet: Sheet, options: Options, taken: Collection[object]) -> str | None:
    if options.confidence is False:
        return None
    given = options.confidence if isinstance(options.confidence, str) else None
    return pick(sheet, given, CONFIDENCE.tiers, "confidence", taken)


def find_response(sheet: Sheet, options: Options, taken: Collection[object]) -> str | None:
    if options.one_response is not None:
        return sheet.column(options.one_response)
    taken = [*taken, *_named(sheet, options)]
    found = names.usual(RESPONSE.tiers, (name for name in sheet.columns if name not in taken))
    if len(found) == 2 and (rating := names.usual([("rating",)], found)):
        answer = next(name for name in found if name not in rating)
        choices = [
            Choice(
                {"response": answer, "confidence": rating[0]}, f'"{rating[0]}" is confidence in the answer'
            ),
            Choice({"response": rating[0]}, f'"{rating[0]}" runs from sure noise to sure signal'),
        ]
        is_whole_scale = sheet.levels(rating[0]) < 1000 and _association(sheet, answer, rating[0]) > 0.9
        raise ask(
            sheet, None, f"there are the columns {quoted(found)}.", choices[:: -1 if is_whole_scale else 1]
        )
    # Beside a truth, a score is the test's. Elsewhere it is more often the participant's points.
    scores = names.SCORE if "truth" in (names.plain(str(name)) for name in taken) else ()
    return pick(sheet, None, (*RESPONSE.tiers, scores), "response", taken)


def _classes_elsewhere(sheet: Sheet, options: Options) -> list[str]:
    named = [name for name in _named(sheet, options) if name]
    response = names.find_column(options.one_response or "", sheet.columns)
    response = response or next(iter(names.usual(RESPONSE.tiers, sheet.columns)), None)
    return _ranked(sheet, response or next(iter(_possible_answers(sheet, None, named)), None), named)


def which_stimulus(sheet: Sheet, options: Options) -> Exception:
    return _not_found(sheet, "the stimulus (signal or noise)", "stimulus", _classes_elsewhere(sheet, options))


def refuse_unclear(sheet: Sheet, stimulus: str, options: Options) -> None:
    """Stops where a column with a usual name has many unknown labels, and another one has two classes."""
    own = list(answers_in(sheet, stimulus))
    if (
        options.stimulus
        or options.signal
        or options.noise
        or len(own) < 3
        or max(by_words(own, STIMULUS.words)) >= 0
    ):
        return
    if others := _classes_elsewhere(sheet, options):
        found = f'column "{stimulus}" has {quoted(sheet.labels(stimulus)[1], 6)}, and not two classes.'
        raise ask(sheet, None, found, each("stimulus", [*others[:3], stimulus]))


def which_response(sheet: Sheet, stimulus: str, options: Options) -> Exception:
    found = _possible_answers(sheet, stimulus, _named(sheet, options))
    return _not_found(sheet, "the answer or rating", "response", found)


def _possible_answers(sheet: Sheet, stimulus: str | None, taken: Collection[object]) -> list[str]:
    """Columns of a few values: first those named like an answer, then those that go with the class."""
    people = names.usual(names.PARTICIPANT, sheet.columns)
    found = [
        name
        for name in sheet.columns
        if name not in (stimulus, *taken, *people)
        and names.plain(name) not in (*names.DESIGN, *names.COUNT[0])
        if 0 < len(answers_in(sheet, name)) <= MOST_CLASSES and len(sheet.labels(name)[1]) > 1
        if not _EXPECTED.search(names.spaced(name))
    ]
    if stimulus is None:
        return [name for name in found if _ANSWER.search(name.lower())]
    links = {name: _association(sheet, name, stimulus) for name in found}
    copies = [
        name for name in found if links[name] > 0.999
    ]  # of the stimulus, or a faultless observer's answers
    found = _clearest({name: links[name] for name in found if name not in copies}, sheet)
    return sorted(found, key=lambda name: not _ANSWER.search(name.lower())) + copies


def _not_found(sheet: Sheet, job: str, name: str, found: list[str]) -> Exception:
    if all(column.startswith("column ") for column in sheet.columns):
        return sheet.error(
            "the columns have no names. Add a header row, such as: participant,stimulus,response."
        )
    two = [column for column in sheet.columns if len(answers_in(sheet, column)) == 2]
    offer = f" Of these, {quoted(two, 8)} {'has' if len(two) == 1 else 'have'} two values." if two else ""
    return ask(
        sheet,
        None,
        f"no column is recognised as {job}, which {option(name)} names. The columns are "
        f"{quoted(sheet.columns, 20)}.{offer}",
        each(name, found),
    )
