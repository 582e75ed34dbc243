"""Columns of a few labels: which stimulus is the signal, which answer says so, and a task's own levels."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from dprime.data import names
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, ask, each
from dprime.data.counting.scales import stated, stated_points
from dprime.data.counting.selection import gaps_in, leaving_out, refuse_gaps, stray_question, trials_of
from dprime.data.tables.labels import key, quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import listing, option
from dprime.tasks.columns import STIMULUS, Column

MOST_CLASSES = 12


@dataclass(frozen=True, eq=False)
class Division:
    """A column's rows, divided among some levels."""

    rows: np.ndarray  # each row's level
    labels: Mapping[str, list[str]]  # each level's labels in the data

    def described(self) -> str:
        sides = reversed(list(self.labels.items()))
        return listing(f"{quoted(labels, 6)} as {level}" for level, labels in sides if labels)

    @property
    def spelt(self) -> dict[str, str]:
        """Each level as the data spell it."""
        return {level: "/".join(labels) or level for level, labels in self.labels.items()}

    @property
    def is_mixed(self) -> bool:
        return any(len(labels) > 1 for labels in self.labels.values())

    @property
    def sides(self) -> list[set[str]]:
        """The words that mean noise and signal in this study."""
        noise, signal = ({key(label) for label in labels} for labels in self.labels.values())
        # If the user has made "new" the signal, a "yes" could mean either.
        if any(names.plain(label) in names.NOISE for label in signal):
            return [noise, signal]
        return [noise | set(names.NOISE) - signal, signal | set(names.SIGNAL) - noise]


def _divided(sheet: Sheet, column: str, levels: Sequence[str], places: Sequence[int]) -> Division:
    codes, labels = sheet.labels(column)
    own = {
        level: [one for one, at in zip(labels, places, strict=True) if levels[at] == level]
        for level in levels
    }
    return Division(np.array(places, np.int16)[codes], own)


def _split(sheet: Sheet, column: str, levels: Sequence[str], positive: Collection[str]) -> Division:
    return _divided(sheet, column, levels, [label in positive for label in sheet.labels(column)[1]])


def by_words(labels: Sequence[str], words: Mapping[str, Collection[str]]) -> list[int]:
    """The level whose usual labels have each label, or -1. A label may explain itself in parentheses."""
    spelt = [names.plain(re.sub(r" \(.*\)$", "", key(label))) for label in labels]
    # "f" is a key more often than it is "false", unless its partner is "t".
    spelt = ["" if word == "f" and "t" not in spelt else word for word in spelt]
    return [next((at for at, usual in enumerate(words.values()) if word in usual), -1) for word in spelt]


def meanings(sheet: Sheet, column: str) -> list[str]:
    """A column's labels, with the file's value labels in place of its codes."""
    return [sheet.value_labels.get(column, {}).get(label, label) for label in sheet.labels(column)[1]]


def _named(sheet: Sheet, column: str, given: str | list[str], name: str) -> list[str]:
    labels = sheet.labels(column)[1]
    wanted = items(given, labels)
    keys = set(map(key, wanted))
    found = [
        one for one, text in zip(labels, meanings(sheet, column), strict=True) if {key(one), key(text)} & keys
    ]
    # A participant may never have given the answer, but among two values a name that fits neither is a slip.
    if not found and (len(labels) > 1 or name != "yes"):
        raise sheet.error(
            f'{option(name)} names {quoted(wanted)}, but column "{column}" has {quoted(labels)}.'
        )
    return found


def signal_trials(sheet: Sheet, column: str, options: Options, kind: Column = STIMULUS) -> Division:
    """Two classes, of which `signal` names the second."""
    labels, levels = sheet.labels(column)[1], list(kind.levels)
    signal = None if options.signal is None else _named(sheet, column, options.signal, "signal")
    noise = None if options.noise is None else _named(sheet, column, options.noise, "noise")
    rest = [label for label in labels if label not in [*(signal or ()), *(noise or ())]]
    if signal is not None and noise is not None:
        if both := [label for label in signal if label in noise]:
            raise sheet.error(f"{quoted(both)} cannot be both {option('signal')} and {option('noise')}.")
        if rest:
            raise stray_question(
                sheet, column, rest, f"these are neither {option('signal')} nor {option('noise')}"
            )
        return _split(sheet, column, levels, signal)
    is_named = bool(signal or noise)
    if not (is_named and len(rest) == 1 and rest != [""]) and set(gaps := gaps_in(sheet, column)) & set(rest):
        refuse_gaps(
            sheet, column, *each("noise", gaps * (len(labels) == 2 and all(gaps)), "it is a kind of stimulus")
        )
    places = by_words(meanings(sheet, column), kind.words)
    if not is_named:
        if min(places) < 0 or len(set(places)) < len(places):
            raise _unclear_stimulus(sheet, column, levels, places)
        return _divided(sheet, column, levels, places)
    if len(rest) > 1:
        given, other = ("signal", "noise") if noise is None else ("noise", "signal")
        unusual = [label for label, place in zip(labels, places, strict=True) if place < 0 and label in rest]
        choices = [Choice({other: rest}, f"all of these are {other}")] if len(rest) <= 100 else []
        if 0 < len(unusual) < len(rest):
            choices.append(leaving_out(column, unusual, f"{quoted(unusual)} is no part of the test"))
        raise ask(sheet, column, f'besides the {given}, column "{column}" has {quoted(rest)}.', choices)
    return _split(sheet, column, levels, rest if signal is None else signal)


def _unclear_stimulus(sheet: Sheet, column: str, levels: Sequence[str], places: Sequence[int]) -> Exception:
    labels = sheet.labels(column)[1]
    found = f'column "{column}" has the value{"s" * (len(labels) > 1)} {quoted(labels, 6)}'
    known = dict(zip(labels, places, strict=True))
    if len(labels) <= 2:
        # Among codes, 1 is no likelier to be the signal than 2 is.
        likely = sorted(labels, key=lambda one: 0 if one.isdigit() else (-1, 1, 0)[known[one]])[::-1]
        which = "the signal" if levels[1] == "signal" else f'"{levels[1]}"'
        return ask(sheet, column, f"{found}, which do not say which is {which}.", each("signal", likely))
    noise, signal, others = ([one for one in labels if known[one] == place] for place in (0, 1, -1))
    choices = []
    if noise and signal and others:
        choices.append(leaving_out(column, others, f"{quoted(others)} is no part of the test"))
    splits = [(signal, noise + others)] if signal else []
    splits += [(signal + others, noise)] if noise and others else []
    if len(labels) <= 4 and (not splits or any(map(str.isdigit, labels))):
        splits += [
            ([one], [other for other in labels if other != one]) for one in labels[::-1] if [one] != signal
        ]
    choices += [
        Choice({"signal": one, "noise": other}, "these are the classes") for one, other in splits[:4] if other
    ]
    advice = (
        f"{option('signal')} and {option('noise')} sort them, and {option('stimulus')} names another column."
    )
    return ask(sheet, column, f"{found}, where {listing(levels[::-1])} were expected. {advice}", choices)


def which_is_yes(labels: Sequence[str], stimulus: Division) -> list[str] | None:
    """Those of two answers that mean "signal", if the labels leave no doubt."""
    noise, signal = ({key(label) for label in own} for own in stimulus.labels.values())
    if all(key(label) in signal | noise for label in labels):
        return [label for label in labels if key(label) in signal]
    places = by_words(labels, STIMULUS.words)
    if min(places) < 0 or len(set(places)) < len(places) or signal & set(names.NOISE):
        return None
    return [label for label, place in zip(labels, places, strict=True) if place]


def yes_answers(
    sheet: Sheet, column: str, stimulus: Division, options: Options, count: np.ndarray
) -> Division:
    labels, gaps = sheet.labels(column)[1], gaps_in(sheet, column)
    answers = [label for label in labels if label not in gaps]
    if options.yes is None:
        if len(gaps) == len(answers) == 1:
            going = Choice({"yes": answers[0]}, 'it is the answer "no", as in a go/no-go task')
            raise stray_question(sheet, column, gaps, f"all others are {quoted(answers)}", going, first=True)
        if len(gaps) > len(answers) == 1:
            raise _among_gaps(sheet, column, gaps)
        refuse_gaps(sheet, column)
        texts = meanings(sheet, column)
        if (yes := which_is_yes(texts, stimulus)) is not None:
            return _divided(sheet, column, ("no", "yes"), [text in yes for text in texts])
        shares = trials_of(sheet, column, count * stimulus.rows) / np.maximum(
            trials_of(sheet, column, count), 1
        )
        raise ask(
            sheet,
            column,
            f'column "{column}" has {quoted(labels)}, which do not say which answer means "signal".',
            each("yes", [labels[place] for place in np.argsort(-shares, kind="stable")]),
        )
    yes = _named(sheet, column, options.yes, "yes")
    rest = [label for label in labels if label not in yes]
    if len(rest) > 1:
        if set(rest) <= set(gaps):
            raise _among_gaps(sheet, column, rest)
        if set(gaps) & set(rest):
            refuse_gaps(sheet, column)
        if len(items(options.yes, labels)) == 1:
            trials = dict(zip(labels, trials_of(sheet, column, count), strict=True))
            no = max(rest, key=trials.__getitem__)
            strays = [label for label in rest if label != no]
            raise stray_question(sheet, column, strays, f"all others are {quoted([*yes, no])}")
    return _split(sheet, column, ("no", "yes"), yes)


def _among_gaps(sheet: Sheet, column: str, gaps: Sequence[str]) -> Exception:
    """In a go/no-go task one sort of gap is the answer "no", and the others are lost trials."""
    trials = dict(zip(sheet.labels(column)[1], trials_of(sheet, column), strict=True))
    choices = [
        leaving_out(column, [other for other in gaps if other != no], f'{quoted([no])} is the answer "no"')
        for no in sorted(gaps, key=trials.__getitem__, reverse=True)
    ]
    return ask(sheet, column, f'column "{column}" has one answer, and also {quoted(gaps)}.', choices)


def own_levels(sheet: Sheet, column: str, kind: Column, options: Options) -> Division:
    """A column's rows in the levels that a task declares for it."""
    levels, labels = list(kind.levels), sheet.labels(column)[1]
    if kind.option == "stimulus" and len(levels) == 2:
        return signal_trials(sheet, column, options, kind)
    if kind.option == "response" and options.scale is not None:
        if len(points := stated_points(options.scale, "scale")) != len(levels):
            raise sheet.error(f"{option('scale')} needs a label for each of {quoted(levels)}, in this order.")
        own = {level: [point] for level, point in zip(levels, points, strict=True)}
        return Division(stated(sheet, column, points, "scale").values, own)
    if kind.option == "response" and options.yes is not None:
        if len(levels) != 2:
            raise sheet.error(f"{option('yes')} does not apply to the answers {quoted(levels)}.")
        named = set(map(key, items(options.yes, labels)))
        places = [int(key(label) in named) for label in labels]
        if places.count(0) > 1:
            raise sheet.error(f'besides {option("yes", options.yes)}, column "{column}" has several answers.')
        return _divided(sheet, column, levels, places)
    places = by_words(meanings(sheet, column), kind.words)
    if min(places) >= 0:
        return _divided(sheet, column, levels, places)
    strays = [label for label, place in zip(labels, places, strict=True) if place < 0]
    if (
        len(set(places)) > len(levels)
        or set(strays) <= set(gaps_in(sheet, column))
        or (kind.option is None and max(places) >= 0)
    ):
        raise stray_question(sheet, column, strays, f"all others are read as {quoted(levels)}")
    found = f'column "{column}" has {quoted(labels)}, where {quoted(levels)} were expected.'
    if kind.option != "response" or len(labels) != len(levels) or len(levels) > 4:
        raise sheet.error(f"{found} Rename its labels.")
    orders = [
        order
        for order in permutations(labels)
        if all(places[labels.index(one)] in (-1, at) for at, one in enumerate(order))
    ]
    raise ask(
        sheet,
        column,
        f"{found} {option('scale')} lists its labels in that order.",
        each("scale", [*map(list, orders)]),
    )
