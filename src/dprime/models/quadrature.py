"""Integrals without a closed form, written out as sums inside the expression graph."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.polynomial.legendre import leggauss

from dprime.engine.calculus import expand
from dprime.engine.distributions import NORMAL, Distribution
from dprime.engine.expression import ONE, Expr, Operation, exp, if_less, log, maximum, minimum, sqrt, total

# An integral does not depend on where its nodes lie, so no derivative is taken through them.
_placement = Operation("node_placement", expand=lambda x: x)

# Beyond these limits a density has no mass that matters; and the nodes that its integrals need.
_REACH = {
    "normal": (-7.0, 7.0, 36),
    "logistic": (-23.0, 23.0, 64),
    "gumbel_min": (-21.0, 4.5, 72),
    "gumbel_max": (-4.5, 21.0, 72),
}
_STRIP_REACH = 44.0  # a strip ends where its density has fallen by exp(−22)


def _asinh(x: Expr) -> Expr:
    size = log(abs(x) + sqrt(x * x + 1))
    return if_less(x, 0, -size, size)


def expectations(
    distribution: Distribution,
    location: Expr,
    scale: Expr,
    rivals: int,
    functions: Callable[[Expr], Sequence[Expr]],
) -> list[Expr]:
    """The means of functions of a signal that say how it fares among some noise rivals.

    The trapezoid rule converges exponentially here. Its nodes span the signal and the rivals, since a rare
    outcome has its mass between the two, and a sinh map crowds them where the functions are steep.
    """
    below, above, base = _REACH[distribution.name]
    count = round(base * (0.6 + 0.4 * math.log2(rivals + 1)))
    if scale is not ONE and rivals < 8:  # a fit can drive the scale far out; many rivals bring nodes enough
        count *= 2
    centre = _placement(-location * minimum(1 / scale, rivals**2 * scale))
    width = _placement(minimum(3 / scale, 3) + 0.3 * abs(centre) * minimum(5 / scale, 1))
    first = _placement(_asinh((minimum(centre, 0) + below - centre) / width))
    step = _placement((_asinh((maximum(centre, 0) + above - centre) / width) - first) / (count - 1))
    rising, falling = exp(first), exp(-first)
    weights, terms = [], []
    for _ in range(count):
        z = centre + width / 2 * (rising - falling)
        weights.append((rising + falling) * distribution.density(z))
        terms.append([weights[-1] * value for value in functions(location + scale * z)])
        rising, falling = rising * exp(step), falling * exp(-step)
    return [total(column) / total(weights) for column in zip(*terms, strict=True)]


def _strip(side: Operation, sign: int, nodes: int) -> Operation:
    """The operation ∫ φ(u)·side(offset + slope·u) du from lower to upper: a bivariate normal probability."""

    def value(lower: Expr, upper: Expr, offset: Expr, slope: Expr) -> Expr:
        peak = minimum(maximum(lower, 0), upper)
        reach = sqrt(peak * peak + _STRIP_REACH)
        start, end = maximum(lower, -reach), minimum(upper, reach)
        # Gauss–Legendre nodes crowd at a panel's ends, so two panels meet near where the integrand turns.
        turn = minimum(maximum(-offset * slope / (1 + slope * slope), start), end)
        meeting = if_less(0, (turn - start) * (end - turn), turn, start + (end - start) * _split(turn, end))
        weights, terms = [], []
        for left, right in ((start, meeting), (meeting, end)):
            for node, weight in zip(*leggauss(nodes), strict=True):
                u = left + (right - left) * ((node + 1) / 2)
                weights.append((right - left) * weight * exp((peak * peak - u * u) / 2))
                terms.append(weights[-1] * side(offset + slope * u))
        share = if_less(0, total(weights), total(terms) / total(weights), 0)
        return expand([NORMAL.interval(lower, upper) * share])[0]

    def partials(_: Expr, lower: Expr, upper: Expr, offset: Expr, slope: Expr) -> tuple[Expr, ...]:
        spread = sqrt(1 + slope * slope)
        mean = -offset * slope / (1 + slope * slope)
        a, b = spread * (lower - mean), spread * (upper - mean)
        height = sign * NORMAL.density(offset / spread) / spread
        by_offset = height * NORMAL.interval(a, b)
        return (
            -NORMAL.density(lower) * side(offset + slope * lower),
            NORMAL.density(upper) * side(offset + slope * upper),
            by_offset,
            mean * by_offset + height / spread * (NORMAL.density(a) - NORMAL.density(b)),
        )

    return Operation(f"strip_{side.name}_{nodes}", expand=value, partials=partials)


def _split(turn: Expr, end: Expr) -> Expr:
    """Where the turn lies outside, the shorter panel is the one next to it."""
    return if_less(turn, end, 0.35, 0.65)


@dataclass(frozen=True)
class BivariateStrips:
    """P(lower < U ≤ upper and V ≤ offset + slope·U) for independent standard normals, and the same with >."""

    below: Operation
    above: Operation


NARROW, WIDE = (BivariateStrips(_strip(NORMAL.cdf, 1, n), _strip(NORMAL.survival, -1, n)) for n in (10, 18))
