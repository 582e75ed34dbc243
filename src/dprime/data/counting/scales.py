"""Ordered columns: ratings, confidence, and sliders cut into bins."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dprime.data.counting.bins import cuts_of
from dprime.data.counting.options import MAX_RATINGS, items
from dprime.data.counting.selection import refuse_gaps, stray_error
from dprime.data.tables.labels import key, quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, listing

_FINE_STEPS = 21  # a scale with more points, most of them unused, is a slider


@dataclass(frozen=True, eq=False)
class Scale:
    """A column's rows in order. A slider without bins has values and no points."""

    values: np.ndarray  # each row's index into `points`, or its raw value on a slider
    points: list[str] | None
    cuts: tuple[float, ...] = ()

    def described(self) -> str:
        if self.points is None:
            return "a slider, left without bins"
        if self.cuts:
            cuts = listing((f"{cut:.6g}" for cut in self.cuts), MAX_RATINGS)
            return f"{len(self.points)} bins, cut at {cuts}"
        return f"{len(self.points)} levels from {quoted(self.points[:1])} to {quoted(self.points[-1:])}"


def check_ratings(ratings: int) -> None:
    if ratings > MAX_RATINGS:
        raise InputError(
            f"The scale has {ratings:,} ratings, and the limit is {MAX_RATINGS}. Merge them with --bins."
        )


def stated_points(given: str | list[str], option: str) -> list[str]:
    points = items(given)
    check_ratings(len(points))
    if len(points) < 2 or len(set(map(key, points))) < len(points):
        raise InputError(f"--{option} needs two or more different values, with commas between: not {given}.")
    return points


def ordered(
    sheet: Sheet,
    column: str,
    given: str | list[str] | None,
    option: str,
    bins: str | list[str] | None,
    count: np.ndarray,
) -> Scale:
    """A column on the scale that `option` gave, or else on that of its numbers."""
    if given is not None:
        scale = _stated(sheet, column, stated_points(given, option), option)
        if bins is not None:
            raise InputError(f"Give either --{option} or --bins, not both.")
        return scale
    refuse_gaps(sheet, column, f"If it is a point of the scale, list it in --{option}.")
    if sheet.is_measured(column):
        distinct, codes = np.unique(sheet.frame[column].to_numpy(), return_inverse=True)
        place = np.arange(len(distinct))
    else:
        codes, labels = sheet.labels(column)
        distinct, place = np.unique(_numbers(sheet, column, labels, option), return_inverse=True)
    _refuse_strays(sheet, column, distinct, option)
    if bins is not None:
        cuts = cuts_of(bins, distinct, np.bincount(place[codes], count))
        points = [f"bin {number}" for number in range(1, len(cuts) + 2)]
        return Scale(
            np.searchsorted(cuts, distinct, side="right")[place][codes], points, tuple(cuts.tolist())
        )
    grid = _grid(distinct)
    if grid is None:
        return Scale(distinct[place][codes], None)
    _refuse_fractions(sheet, column, distinct, option)
    ratings = np.searchsorted(grid, distinct - 1e-6).astype(np.int16)[place]
    scale = Scale(ratings[codes], [f"{point:.10g}" for point in grid])
    if option == "scale":
        _refuse_rare_zero(sheet, column, scale, count)
    return scale


def _refuse_fractions(sheet: Sheet, column: str, distinct: np.ndarray, option: str) -> None:
    """Stops at a 3.5 among whole ratings, which would double the scale's points."""
    whole = distinct[distinct % 1 == 0]
    if 0 < 3 * (len(distinct) - len(whole)) < len(whole):
        labels = sheet.labels(column)[1]
        raise stray_error(
            sheet,
            column,
            [label for label, value in zip(labels, values_of(labels), strict=True) if value % 1],
            f"all others are whole numbers from {whole[0]:g} to {whole[-1]:g}",
            f"If it is a rating, list the whole scale in --{option}.",
        )


def _refuse_rare_zero(sheet: Sheet, column: str, scale: Scale, count: np.ndarray) -> None:
    """Stops at a few 0s beside ratings 1 to 6: a code for "no answer" that would make the scale lopsided."""
    assert scale.points is not None
    if len(scale.points) < 5 or len(scale.points) % 2 == 0 or scale.points[0] != "0":
        return
    trials = np.bincount(scale.values, count)
    if trials[0] < 0.02 * trials.sum() and trials[0] < 0.2 * trials[1]:
        advice = f"If it is a rating, pass --scale 0..{scale.points[-1]}."
        raise stray_error(
            sheet, column, ["0"], f"all others are {scale.points[1]} to {scale.points[-1]}", advice
        )


def _stated(sheet: Sheet, column: str, points: list[str], option: str) -> Scale:
    codes, labels = sheet.labels(column)
    places: dict[object, int] = {key(point): place for place, point in enumerate(points)}
    places |= {value: place for place, value in enumerate(values_of(points)) if value == value}
    found = [
        places.get(key(label), places.get(value, -1))
        for label, value in zip(labels, values_of(labels), strict=True)
    ]
    if strays := [label for label, place in zip(labels, found, strict=True) if place < 0]:
        raise stray_error(sheet, column, strays, f"--{option} lists only {quoted(points)}")
    return Scale(np.array(found)[codes], points)


def _numbers(sheet: Sheet, column: str, labels: list[str], option: str) -> np.ndarray:
    values = values_of(labels)
    words = [label for label, value in zip(labels, values, strict=True) if not np.isfinite(value)]
    if 0 < 2 * len(words) < len(labels):
        span = f"all others are {np.nanmin(values):g} to {np.nanmax(values):g}"
        raise stray_error(sheet, column, words, span, f"Otherwise list the whole scale in --{option}.")
    if words:
        order = "sure noise to sure signal" if option == "scale" else "least to most sure"
        raise sheet.error(
            f'column "{column}" has {quoted(labels)}, whose order is not known. List them from {order} in '
            f'--{option} "A,B,…", and leave out any that are no answer with --missing.'
        )
    return values


def _grid(distinct: np.ndarray) -> np.ndarray | None:
    """The evenly spaced scale that holds the values, unused points included; None for a slider."""
    if len(distinct) == 1:
        return distinct
    if len(distinct) > MAX_RATINGS or np.abs(distinct).max() > 1e9:
        return None
    ticks = np.round(distinct * 1e6).astype(np.int64)
    step = int(np.gcd.reduce(np.diff(ticks))) or 1
    if step % 10**6 == 0 and ticks[0] % 10**6 == 0 and distinct[0] >= 0 and distinct[-1] <= 10:
        step = 10**6  # 1, 3 and 5 are three of five ratings
    size = (ticks[-1] - ticks[0]) // step + 1
    if size > MAX_RATINGS or (size > _FINE_STEPS and len(distinct) < 0.9 * size):
        return None
    grid = np.arange(ticks[0], ticks[-1] + 1, step) / 1e6
    # Scales such as -3 to 3 often have no 0.
    return grid[grid != 0] if distinct[0] == -distinct[-1] and 0 not in distinct else grid


def _refuse_strays(sheet: Sheet, column: str, distinct: np.ndarray, option: str) -> None:
    """Stops at codes such as 99 or -1 that lie apart from the scale."""
    rest = distinct
    if len(rest) > 2 and rest[0] < 0 <= rest[1] and rest[-1] != -rest[0] and rest[0] % 1 == 0:
        rest = rest[1:]
    for size in range(max(2, len(rest) - 3), len(rest)):
        span, gap = rest[size - 1] - rest[0], rest[size] - rest[size - 1]
        grid = _grid(rest[:size]) if size > 2 or gap > 6 * span else None
        on_scale = grid is not None and 1 < len(grid) <= size + 2 and gap > 2.5 * (grid[1] - grid[0])
        if (on_scale and (size == len(rest) - 1 or gap > span)) or (size > _FINE_STEPS and gap > span):
            rest = rest[:size]
            break
    if len(rest) < len(distinct):
        strays = values_of(labels := sheet.labels(column)[1])
        raise stray_error(
            sheet,
            column,
            [
                label
                for label, value in zip(labels, strays, strict=True)
                if value < rest[0] - 1e-9 or value > rest[-1] + 1e-9
            ],
            f"all others are {rest[0]:g} to {rest[-1]:g}",
            f"If it is a rating, list the whole scale in --{option}.",
        )
