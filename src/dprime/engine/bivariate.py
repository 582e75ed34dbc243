"""Bivariate normal probabilities, with exact derivatives and a small relative error far into the tails.

Two limits cut the plane of independent normals into four wedges, and one of these has both edges pointing
away from the origin. About its apex, its probability is an integral over the angle of a smooth, positive,
rational function. The other three follow from it, without the difference of two nearly equal numbers.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from numpy.polynomial.legendre import leggauss

from dprime.engine.calculus import expand, weighted_sum
from dprime.engine.distributions import NORMAL, mills_ratio
from dprime.engine.expression import ZERO, Expr, Operation, Rule, exp, if_less, maximum, minimum, sqrt

_ANGLES = Rule(*leggauss(24))
_FARTHEST = 40.0  # an apex beyond this has no probability that a float can hold

# Rounding must not make a probability negative, nor cost it its derivative.
_not_negative = Operation("not_negative", expand=lambda x: maximum(x, 0), partials=lambda *_: (1,))


class Split(NamedTuple):
    """An event's probability in two parts, each accurate by itself: below a variable's cut, and above."""

    below: Expr
    above: Expr


def _apex(h: Expr, k: Expr, r: Expr, residual: Expr) -> tuple[Expr, Expr]:
    """Its places along the lines X = h and Y = k, from each line's nearest point to the origin."""
    along_h = (k - r * h) / residual
    return (
        along_h,
        residual * h - r * along_h,
    )  # by rotation, so that both describe one point despite rounding


def _outer_wedge(h: Expr, k: Expr, along_h: Expr, along_k: Expr) -> Expr:
    radius = sqrt(h * h + along_h * along_h)
    # The edges' angles from the outward direction, as the tangents of their halves.
    last = if_less(along_k, 0, -h, h) / (radius + abs(along_h))
    first = if_less(along_h, 0, k, -k) / (radius + abs(along_k))
    tangent = (last + first) / 2 + (last - first) / 2 * _ANGLES.point
    slope = 2 / (1 + tangent * tangent)
    outward = minimum(radius, _FARTHEST) * (slope - 1)
    integral = weighted_sum(_ANGLES.point, slope * (1 - outward * mills_ratio(outward)))
    return exp(-0.5 * (radius * radius)) * (last - first) * integral / (4 * math.pi)


def _quadrant(sign: int) -> Operation:
    """P(X > h and sign·Y > sign·k)."""

    def value(h: Expr, k: Expr, r: Expr, residual: Expr) -> Expr:
        h = if_less(abs(h) + abs(k), 1e-100, 1e-100, h)  # at the origin no direction is outward
        along_h, along_k = _apex(h, k, r, residual)
        wedge = _outer_wedge(h, k, along_h, along_k)
        beyond_h, beyond_k = NORMAL.survival(h), (NORMAL.survival if sign > 0 else NORMAL.cdf)(k)
        strip = NORMAL.interval(h, -k) if sign > 0 else NORMAL.interval(h, k)
        same_side = if_less(along_k, 0, beyond_k - wedge, wedge)
        other_side = if_less(along_k, 0, strip + wedge, beyond_h - wedge)
        sides = (other_side, same_side) if sign > 0 else (same_side, other_side)
        return expand([maximum(if_less(along_h, 0, *sides), 0)])[0]

    def partials(_: Expr, h: Expr, k: Expr, r: Expr, residual: Expr) -> tuple[Expr, ...]:
        along_h, along_k = _apex(h, k, r, residual)
        return (
            -NORMAL.density(h) * (NORMAL.survival if sign > 0 else NORMAL.cdf)(along_h),
            -sign * NORMAL.density(k) * NORMAL.survival(along_k),
            sign * NORMAL.density(h) * NORMAL.density(along_h) / residual,
            ZERO,  # it follows from r
        )

    return Operation(f"bivariate_normal_{'above' if sign > 0 else 'below'}", expand=value, partials=partials)


_BELOW, _ABOVE = _quadrant(-1), _quadrant(1)


def quadrants(h: Expr, k: Expr, r: Expr, residual: Expr) -> Split:
    """P(X > h), split at Y = k, for standard normals with correlation r. Both parts share one integral.

    `residual` is √(1 − r²) and above 0. The caller can work it out exactly where r is near ±1.
    """
    if r is ZERO:
        return Split(NORMAL.survival(h) * NORMAL.cdf(k), NORMAL.survival(h) * NORMAL.survival(k))
    return Split(_BELOW(h, k, r, residual), _ABOVE(h, k, r, residual))


def intervals(splits: Sequence[Split]) -> list[Expr]:
    """The parts below, between and above rising cuts, each taken from its nearer tail."""
    inner = (
        _not_negative(if_less(low.above, high.below, low.above - high.above, high.below - low.below))
        for low, high in pairwise(splits)
    )
    return [splits[0].below, *inner, splits[-1].above]
