"""Two-valued columns: which stimulus is the signal, which answer says so, and which trials were right."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.data import names
from dprime.data.counting.options import Options, items
from dprime.data.counting.selection import refuse_gaps, stray_error
from dprime.data.tables.labels import key, means_no_value, quoted
from dprime.data.tables.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Dichotomy:
    """A column's rows, divided in two."""

    rows: np.ndarray  # true for signal, yes or right
    positive: list[str]
    negative: list[str]

    def described(self, positive: str, negative: str) -> str:
        sides = [(self.positive, positive), (self.negative, negative)]
        return " and ".join(f"{quoted(labels, 6)} as {meaning}" for labels, meaning in sides if labels)

    @property
    def classes(self) -> dict[str, list[str]]:
        return {"noise": self.negative, "signal": self.positive}

    def as_stimulus(self, column: str) -> str:
        return f'Stimulus: column "{column}", with {self.described("signal", "noise")}.'


def _split(sheet: Sheet, column: str, positive: Collection[str]) -> Dichotomy:
    codes, labels = sheet.labels(column)
    marked = np.array([label in positive for label in labels])
    return Dichotomy(
        marked[codes],
        *([label for label in labels if (label in positive) is side] for side in (True, False)),
    )


def _by_words(
    labels: Sequence[str], positive: Collection[str], negative: Collection[str]
) -> list[str] | None:
    """The label that is a `positive` word, if there is at most one of each kind and no other."""
    words = [names.plain(key(label)) for label in labels]
    # "f" is a key more often than it is "false", unless its partner is "t".
    if "f" in words and "t" not in words:
        return None
    kinds = [word in positive for word in words if word in positive or word in negative]
    if len(set(kinds)) < len(labels):
        return None
    return [label for label, word in zip(labels, words, strict=True) if word in positive]


def _named(sheet: Sheet, column: str, given: str | list[str], option: str) -> list[str]:
    labels = sheet.labels(column)[1]
    wanted = items(given, labels)
    keys = set(map(key, wanted))
    found = [label for label in labels if key(label) in keys]
    # A participant may never have given the answer, but among two values a name that fits neither is a slip.
    if not found and (len(labels) > 1 or option != "yes"):
        raise sheet.error(f'--{option} names {quoted(wanted)}, but column "{column}" has {quoted(labels)}.')
    return found


def two_valued(sheet: Sheet, taken: Collection[object] = ()) -> list[str]:
    """Columns that could be a stimulus or an answer, to offer in an error."""
    few = [name for name in sheet.columns if name not in taken and sheet.levels(name) < 50]
    return [name for name in few if sum(not means_no_value(label) for label in sheet.labels(name)[1]) == 2]


def signal_trials(sheet: Sheet, column: str, options: Options) -> Dichotomy:
    labels = sheet.labels(column)[1]
    signal = None if options.signal is None else _named(sheet, column, options.signal, "signal")
    noise = None if options.noise is None else _named(sheet, column, options.noise, "noise")
    rest = [label for label in labels if label not in [*(signal or ()), *(noise or ())]]
    if signal is not None and noise is not None:
        if both := [label for label in signal if label in noise]:
            raise sheet.error(f"{quoted(both)} cannot be both --signal and --noise.")
        if rest:
            raise stray_error(sheet, column, rest, "these are neither --signal nor --noise")
        return _split(sheet, column, signal)
    sole_other = len(rest) == 1 and rest != [""] and (signal or noise)
    if not sole_other and any(map(means_no_value, rest)) and len(labels) <= 12:
        refuse_gaps(sheet, column, "If it is a kind of stimulus, name it with --signal or --noise.")
    if signal is None and noise is None:
        signal = _by_words(labels, names.SIGNAL, names.NOISE)
        if signal is None:
            raise _unclear_stimulus(sheet, column, labels)
    elif len(rest) > 1:
        given, other = ("signal", "noise") if noise is None else ("noise", "signal")
        raise sheet.error(
            f'besides the {given}, column "{column}" has {quoted(rest)}. If all of these are {other}, pass '
            f"--{other} {shlex.quote(','.join(rest[:12]))}. To leave some out, pass --missing or --where."
        )
    return _split(sheet, column, rest if signal is None else signal)


def _unclear_stimulus(sheet: Sheet, column: str, labels: list[str]) -> Exception:
    found = f'column "{column}" has the value{"s" * (len(labels) > 1)} {quoted(labels, 6)}'
    if len(labels) <= 2:
        choices = " or ".join(f"--signal {shlex.quote(label)}" for label in reversed(labels))
        return sheet.error(f"{found}, which do not say which is the signal. Pass {choices}.")
    others = two_valued(sheet)
    offer = f" Columns with two values: {quoted(others, 8)}." if others else ""
    return sheet.error(
        f"{found}, where signal and noise were expected. Sort them with --signal and --noise, leave some out "
        f"with --missing or --where, or name another column with --stimulus.{offer}"
    )


def which_is_yes(labels: Sequence[str], stimulus: Dichotomy) -> list[str] | None:
    """Those of two answers that mean "signal", if the labels leave no doubt."""
    signal, noise = set(map(key, stimulus.positive)), set(map(key, stimulus.negative))
    if all(key(label) in signal | noise for label in labels):
        return [label for label in labels if key(label) in signal]
    # If the user has made "new" the signal, a "yes" could mean either.
    if any(names.plain(label) in names.NOISE for label in signal):
        return None
    return _by_words(labels, names.SIGNAL, names.NOISE)


def yes_answers(sheet: Sheet, column: str, stimulus: Dichotomy, options: Options) -> Dichotomy:
    labels = sheet.labels(column)[1]
    if options.yes is None:
        refuse_gaps(
            sheet, column, 'If it is the answer "no", as in a go/no-go task, name the other with --yes.'
        )
        yes = which_is_yes(labels, stimulus)
        if yes is None:
            raise sheet.error(
                f'column "{column}" has {quoted(labels)}, which do not say which answer means "signal". '
                f"Pass {' or '.join(f'--yes {shlex.quote(label)}' for label in labels[:3])}; or, if these "
                "are ratings, the whole scale from sure noise to sure signal in --scale."
            )
        return _split(sheet, column, yes)
    yes = _named(sheet, column, options.yes, "yes")
    rest = [label for label in labels if label not in yes]
    if len(rest) > 1:
        if gaps := [label for label in rest if means_no_value(label)]:
            raise stray_error(
                sheet, column, gaps, f"all others are {quoted((one for one in labels if one not in gaps), 8)}"
            )
        if len(items(options.yes, labels)) == 1:
            raise sheet.error(
                f'besides {quoted(yes)}, column "{column}" has {quoted(rest)}, where one answer for "no" was '
                "expected. Leave the others out with --missing, or give the ratings' order with --scale."
            )
    return _split(sheet, column, yes)


def right_answers(sheet: Sheet, column: str) -> Dichotomy:
    refuse_gaps(sheet, column)
    labels = sheet.labels(column)[1]
    right = _by_words(labels, (*names.RIGHT, "t"), (*names.WRONG, "f"))
    if right is None:
        strays = [label for label in labels if names.plain(key(label)) not in (*names.RIGHT, *names.WRONG)]
        raise stray_error(
            sheet, column, strays or labels, "accuracy is 1 or 0, true or false, correct or incorrect"
        )
    return _split(sheet, column, right)
