"""Ordered columns: ratings, confidence, and sliders cut into bins."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.checks import MAX_RATINGS
from dprime.data.counting.doubts import ASCENDING, DESCENDING, ORDERS, ScaleEvidence, grid_of, place_by_words
from dprime.data.counting.options import Options, items
from dprime.data.counting.questions import Choice, ask
from dprime.data.counting.selection import gaps_in, refuse_gaps, stray_question
from dprime.data.tables.labels import key, quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, listing, option


@dataclass(frozen=True, eq=False)
class Scale:
    """A column's rows in order. A slider without bins has values and no points."""

    values: np.ndarray  # each row's index into `points`, or its raw value on a slider
    points: list[str] | None
    cuts: tuple[float, ...] = ()  # in the column's own numbers
    sign: int = 1  # what a slider's numbers were multiplied by, so that they rise
    scores: np.ndarray | None = None  # a slider's values, beside bins that nobody asked for

    def in_bins(self, number: int, count: np.ndarray) -> Scale:
        """Of a slider: at most so many equally full bins."""
        distinct, place = np.unique(self.values[count > 0], return_inverse=True)
        cuts = _even_cuts(min(number, len(distinct)), distinct, np.bincount(place, count[count > 0]))
        own = tuple(np.sort(self.sign * cuts).tolist())
        return Scale(np.searchsorted(cuts, self.values), _bin_names(cuts)[:: self.sign], own, 1, self.values)

    def described(self) -> str:
        if self.points is None:
            return "a slider, left without bins"
        if self.cuts:
            cuts = listing((f"{cut:.6g}" for cut in self.cuts), MAX_RATINGS)
            return f"{len(self.points)} bins, cut at {cuts}"
        return f"{len(self.points)} levels from {quoted(self.points[:1])} to {quoted(self.points[-1:])}"


def _bin_names(cuts: np.ndarray) -> list[str]:
    return [f"bin {number}" for number in range(1, len(cuts) + 2)]


def check_ratings(ratings: int) -> None:
    if ratings > MAX_RATINGS:
        raise InputError(
            f"The scale has {ratings:,} ratings, and the limit is {MAX_RATINGS}. Merge them with "
            f"{option('bins')}."
        )


def stated_points(given: str | list[str], name: str) -> list[str]:
    points = items(given)
    check_ratings(len(points))
    if len(points) < 2 or len(set(map(key, points))) < len(points):
        raise InputError(
            f"{option(name)} needs two or more different values, with commas between: not {given}."
        )
    return points


def ordered(
    sheet: Sheet,
    column: str,
    name: str,
    options: Options,
    count: np.ndarray,
    high: np.ndarray | None = None,
    sides: Sequence[Collection[str]] = (),
) -> Scale:
    """A column on the scale that the option `name` gave, or else on that of its numbers.

    `high` is odd for the rows that should lie higher, and 2 more for those of a second group to be judged
    apart. `sides` has the words for each end of a rating scale.
    """
    given, bins = getattr(options, name), options.bins
    if given not in (None, ASCENDING, DESCENDING):
        if bins is not None:
            raise InputError(f"Give either {option(name)} or {option('bins')}, not both.")
        return stated(sheet, column, stated_points(given, name), name)
    refuse_gaps(sheet, column, *_with_gaps(sheet, column, name))
    high = np.zeros(len(count), bool) if high is None else high
    if sheet.is_measured(column):
        distinct, codes = np.unique(sheet.frame[column].to_numpy(), return_inverse=True)
        place = np.arange(len(distinct))
    else:
        codes, labels = sheet.labels(column)
        if not np.isfinite(values_of(labels)).all():
            raise _about_words(sheet, column, name, _tally(codes, len(labels), high, count), sides)
        distinct, place = np.unique(values_of(labels), return_inverse=True)
    tallies = _tally(codes, len(place), high, count).T
    table = np.column_stack([np.bincount(place, tally) for tally in tallies])
    evidence = ScaleEvidence(sheet, column, name, distinct, table.reshape(-1, 2, 2), sides, bins is not None)
    grid = grid_of(distinct) if given else evidence.points()
    sign, cuts = -1 if given == DESCENDING else 1, np.empty(0)
    if bins is not None:
        cuts = _cuts_of(bins, distinct, table.sum(axis=1))
        ratings = np.searchsorted(cuts, distinct, side="right")
        points = _bin_names(cuts)
    elif grid is None:
        return Scale(sign * distinct[place][codes], None, sign=sign)
    else:
        ratings, points = np.searchsorted(grid, distinct - 1e-6), [f"{point:.10g}" for point in grid]
    ratings = ratings if sign > 0 else len(points) - 1 - ratings
    return Scale(ratings.astype(np.int16)[place][codes], points[::sign], tuple(cuts.tolist()))


def which_bins(sheet: Sheet, column: str, slider: Scale, usual: int) -> InputError:
    found = (
        f'column "{column}" looks like a slider, with values from {slider.values.min():g} to '
        f"{slider.values.max():g}; a scale may have up to {MAX_RATINGS} ratings."
    )
    bins = min(usual, len(np.unique(slider.values)))
    return ask(sheet, column, found, [Choice({"bins": bins}, "equally full bins will do")])


def _tally(codes: np.ndarray, size: int, high: np.ndarray, count: np.ndarray) -> np.ndarray:
    pairs = codes.astype(np.min_scalar_type(4 * size)) * 4 + high
    weights = None if count.min() == count.max() == 1 else count
    return np.bincount(pairs, weights, 4 * size).reshape(-1, 4).astype(float)


def _with_gaps(sheet: Sheet, column: str, name: str) -> list[Choice]:
    """The way to keep numbers that the file calls missing. Words and blanks have no place among numbers."""
    if sheet.is_measured(column) or not gaps_in(sheet, column):
        return []
    are_numbers = np.isfinite(values_of(labels := sheet.labels(column)[1])).all()
    return [Choice({name: ",".join(labels)}, "all are points of the scale")] if are_numbers else []


def stated(sheet: Sheet, column: str, points: list[str], name: str) -> Scale:
    codes, labels = sheet.labels(column)
    places: dict[object, int] = {key(point): place for place, point in enumerate(points)}
    places |= {value: place for place, value in enumerate(values_of(points)) if value == value}
    found = [
        places.get(key(label), places.get(value, -1))
        for label, value in zip(labels, values_of(labels), strict=True)
    ]
    if strays := [label for label, place in zip(labels, found, strict=True) if place < 0]:
        if 2 * len(strays) > len(labels):
            raise sheet.error(
                f'{option(name)} lists {quoted(points)}, but column "{column}" has {quoted(labels)}.'
            )
        raise stray_question(sheet, column, strays, f"{option(name)} lists only {quoted(points)}")
    return Scale(np.array(found, np.int16)[codes], points)


def _about_words(
    sheet: Sheet, column: str, name: str, table: np.ndarray, sides: Sequence[Collection[str]]
) -> InputError:
    labels = sheet.labels(column)[1]
    values = values_of(labels)
    words = [label for label, value in zip(labels, values, strict=True) if not np.isfinite(value)]
    if 2 * len(words) < len(labels):
        return stray_question(
            sheet, column, words, f"all others are {np.nanmin(values):g} to {np.nanmax(values):g}"
        )
    shares = dict(zip(labels, (table[:, 1::2].sum(axis=1) + 1) / (table.sum(axis=1) + 2), strict=True))
    order = sorted(labels, key=lambda label: (place_by_words(label, sides), shares[label]))
    return ask(
        sheet,
        column,
        f'column "{column}" has {quoted(labels)}, whose order is not known. {option(name)} lists them from '
        f"{ORDERS[name]}.",
        [Choice({name: order}, "this is their order")] if len(labels) <= MAX_RATINGS else [],
    )


def _cuts_of(bins: str | list[str], distinct: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The stated cuts, or those of a number of bins. `trials` counts each of the rising `distinct` values."""
    if isinstance(bins, str) and bins.isascii() and bins.isdigit():
        if len(bins) > 9 or not 2 <= int(bins) <= MAX_RATINGS:
            raise InputError(
                f"{option('bins')} is a number of bins from 2 to {MAX_RATINGS}, or a list of cuts: not "
                f"{bins}. "
                f"For one cut, add a comma: {option('bins', bins + ',')}."
            )
        return _even_cuts(int(bins), distinct[trials > 0], trials[trials > 0])
    words = bins if isinstance(bins, list) else bins.rstrip(",").split(",")
    values = values_of([word.strip() for word in words])
    if not len(values) or not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        raise InputError(
            f"{option('bins')} is a number of bins, or rising cuts such as 25,50,75: not {','.join(words)}."
        )
    if values[-1] <= distinct[0] or values[0] > distinct[-1]:
        raise InputError(
            f"The cuts in {option('bins')} lie outside the values, which are {distinct[0]:g} to "
            f"{distinct[-1]:g}."
        )
    return values


def _even_cuts(number: int, distinct: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The cuts that fill the bins most evenly without parting equal values."""
    if len(distinct) < number:
        raise InputError(
            f"{option('bins', number)} asks for more bins than the {len(distinct)} values in the data."
        )
    # A pile at one value, as at a slider's end, weighs as one bin, and the other values share the rest.
    piles = np.sort(trials)[::-1][:number]
    shares = (trials.sum() - np.cumsum(piles) + piles) / np.arange(number, 0, -1)
    weights = np.minimum(trials, shares.min())
    below = np.cumsum(weights)[:-1]
    places: list[int] = []
    for made in range(number - 1):
        first, done = (places[-1] + 1, below[places[-1]]) if places else (0, 0)
        aim = done + (weights.sum() - done) / (number - made)
        room = below[first : len(below) - (number - 2 - made)]
        places.append(first + int(np.abs(room - aim).argmin()))
    return (distinct[places] + distinct[np.add(places, 1)]) / 2
