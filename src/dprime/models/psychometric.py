"""Psychometric functions: how the chance of a right answer, or of "yes", grows with intensity."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from functools import update_wrapper
from typing import Any

import numpy as np

from dprime.engine.distributions import DISTRIBUTIONS, GUMBEL_MAX, GUMBEL_MIN, NORMAL, Distribution
from dprime.engine.expression import Expr, exp, if_less, log, maximum, sqrt
from dprime.errors import InputError
from dprime.models.declaration import Size
from dprime.models.definition import Definition, Tree
from dprime.models.model import Family
from dprime.models.parameters import DefaultPrior, Parameter, positive, probability, real

# A model with an option of this name takes this parameter's value, in each cell, from the column so named.
INTENSITY = real("intensity", "the stimulus's strength, which the data give")
YES_NO, RIGHT_WRONG = ("yes", "no"), ("correct", "incorrect")
MAX_LEVELS = 100

_USUAL_LEVELS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0)
_RARE = DefaultPrior(-1.5, 0.62, 0.5, 2)  # close to beta(1, 10)
_LAPSE = probability(
    "lapse", "how far the curve ends below 1", prior=_RARE, bounds=(0, 0.5), slider=(0, 0.2), is_shape=True
)
_GUESS = replace(_LAPSE, name="guess", meaning="where the curve begins", is_shape=False, maps_responses=True)


class _WithNumberLists(Family):
    def _checked(self, option: str, value: Any) -> Any:
        if option not in ("performance", "levels", "span") or value is None:
            return super()._checked(option, value)
        try:
            parts = re.split(r"[,\s]+", value.strip(" ()[]")) if isinstance(value, str) else np.ravel(value)
            numbers = tuple(dict.fromkeys(map(float, parts)))
        except (TypeError, ValueError):
            numbers = ()
        if not 0 < len(numbers) <= MAX_LEVELS or not all(map(math.isfinite, numbers)):
            raise InputError(f"{option} takes up to {MAX_LEVELS} numbers, such as 0.6,0.75, not {value!r}.")
        return numbers


def span_of(values: np.ndarray, axis: str, column: str) -> tuple[float, float]:
    """The range of a column's distinct values. On a log axis 0 is a catch trial, which lies outside it."""
    if axis == "log" and values.min() < 0:
        raise InputError(
            f'Column "{column}" holds {values.min():g}, which a log axis cannot. If these are logarithms or '
            "decibels already, use the linear axis."
        )
    if len(usable := values[(values > 0) | (axis == "linear")]) < 2:
        raise InputError(f'A psychometric function needs several intensities, but column "{column}" has one.')
    return usable.min(), usable.max()


def _quantile(distribution: Distribution, p: Expr) -> Expr:
    """NaN unless p lies between 0 and 1."""
    if distribution in (GUMBEL_MIN, GUMBEL_MAX):
        return log(-log(1 - p)) if distribution is GUMBEL_MIN else -log(-log(p))
    if distribution is not NORMAL:
        return log(p / (1 - p))
    tail = if_less(p, 0.5, p, 1 - p)
    z = sqrt(-2 * log(tail)) - 1
    for _ in range(4):  # Newton's method on the log of the tail, which is concave
        beyond = NORMAL.survival(z)
        z = z + log(beyond / tail) * beyond / NORMAL.density(z)
    return if_less(p, 0.5, -z, z)


def _location_and_scale(low: float, high: float, axis: str) -> tuple[Parameter, Parameter]:
    """With priors and sliders in proportion to the range of the intensities, so that no unit matters."""
    if not (high > low and (axis == "linear" or low > 0)):
        raise InputError(
            f"The intensities must span a range{', above 0 on a log axis' * (axis == 'log')}; these run from "
            f"{low:g} to {high:g}."
        )
    start, end = (low, high) if axis == "linear" else (math.log(low), math.log(high))
    size = end - start
    threshold = (real if axis == "linear" else positive)(
        "threshold",
        "the intensity at the curve's centre",
        prior=DefaultPrior((start + end) / 2, size / 2, size / 3, 5 / size),
        slider=(low, high),
        is_sensitivity=True,
    )
    prior = DefaultPrior(math.log(size / 6), 1, 0.7, 2)
    meaning = "the scale of the curve's rise: the inverse of its steepness"
    return threshold, positive("spread", meaning, prior=prior, slider=(size / 30, size / 2))


def _psychometric(
    m: int | None = None,
    dist: str = "normal",
    axis: str = "linear",
    intensity: str | None = None,
    span: tuple[float, ...] | None = None,
    performance: tuple[float, ...] | None = None,
    levels: tuple[float, ...] | None = None,
) -> Definition:
    """P(right, or yes) = guess + (1 − guess − lapse)·F((x − threshold)/spread).

    With m alternatives guess is 1/m; m = 1 is yes/no, where it is free. The column `intensity` gives x.
    Without data, each of the `levels` is a kind of trial.
    """
    assert m is not None
    distribution, levels = DISTRIBUTIONS[dist], levels or _USUAL_LEVELS
    usable = span or [level for level in levels if level or axis == "linear"] or levels
    parameters = [*_location_and_scale(min(usable), max(usable), axis), _GUESS, _LAPSE]
    if m > 1:
        prior = replace(_RARE, mean=_GUESS.link.from_natural(1 / m))
        parameters[2] = replace(_GUESS, prior=prior, bounds=(0, 1), slider=(0, 0.6), held_at=1 / m)
    threshold, spread, guess, lapse = (parameter.symbol for parameter in parameters)
    centre, answers = threshold if axis == "linear" else log(threshold), RIGHT_WRONG if m > 1 else YES_NO

    def chances(x: Expr | float) -> tuple[Expr, Expr]:
        z = ((x if axis == "linear" else log(maximum(x, 1e-300))) - centre) / spread
        above, below = distribution.cdf(z), distribution.survival(z)
        return guess * below + (1 - lapse) * above, (1 - guess) * below + lapse * above

    def reaching(p: float) -> tuple[str, Expr]:
        if not (1 / m if m > 1 else 0) < p < 1:
            lowest = f"chance, {1 / m:.3g}," if m > 1 else "0"
            raise InputError(f"performance is a proportion between {lowest} and 1, not {p:g}.")
        x = centre + spread * _quantile(distribution, (p - guess) / (1 - guess - lapse))
        return f"threshold_{100 * p:.10g}".replace(".", "_"), x if axis == "linear" else exp(x)

    if intensity is None:
        names = [f"{level:.15g}" for level in levels]
        trees = [
            Tree(name, tuple(f"{name}:{answer}" for answer in answers), chances(level))
            for name, level in zip(names, levels, strict=True)
        ]
    else:
        trees = [Tree("answer", answers, chances(INTENSITY.symbol))]
        parameters.append(INTENSITY)
    # Few trials can favour a step between any two intensities.
    (low, high), steep = parameters[0].slider, parameters[1].slider[0]
    places = (np.linspace if axis == "linear" else np.geomspace)(low, high, 10).tolist()
    return Definition(
        tuple(parameters),
        tuple(trees),
        derived=tuple(map(reaching, performance or ())),
        remote_starts=tuple((("threshold", place), ("spread", steep)) for place in places),
    )


def _yes_no_in(names: Collection[str]) -> dict[str, int]:
    return {"m": 1} if tuple(names) == YES_NO else {}


psychometric = _WithNumberLists(
    "psychometric",
    "Psychometric function",
    "Wichmann, F. A., & Hill, N. J. (2001). The psychometric function: I. Fitting, sampling, and goodness of "
    "fit. Perception & Psychophysics, 63, 1293–1313.",
    _psychometric,
    choices={"dist": tuple(DISTRIBUTIONS), "axis": ("linear", "log")},
    sizes={"m": Size("the number of alternatives (1 for yes/no)", 1, 100, 2)},
    from_categories=_yes_no_in,
)
update_wrapper(psychometric, _psychometric)

FAMILIES: tuple[Family, ...] = (psychometric,)
