"""Integrals without a closed form, as weighted sums inside the expression graph."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from dprime.engine.calculus import in_order, substitute, weighted_sum
from dprime.engine.distributions import Distribution
from dprime.engine.expression import (
    ONE,
    POINT,
    Expr,
    Operand,
    Operation,
    Rule,
    exp,
    if_less,
    log,
    maximum,
    minimum,
    sqrt,
    symbol,
)

# An integral does not depend on where its nodes lie, so no derivative is taken through them.
_placement = Operation("node_placement", expand=lambda x: x)
_variables = itertools.count()

# Beyond these limits a density has no mass that matters; and the nodes that its integrals need.
_REACH = {
    "normal": (-7.0, 7.0, 36),
    "logistic": (-23.0, 23.0, 64),
    "gumbel_min": (-21.0, 4.5, 72),
    "gumbel_max": (-4.5, 21.0, 72),
}


def _asinh(x: Expr) -> Expr:
    size = log(abs(x) + sqrt(x * x + 1))
    return if_less(x, 0, -size, size)


@cache
def _evenly(count: int, depth: int) -> Rule:
    """From 0 to 1. An integral within another has a rule of its own, by its `depth`."""
    points = np.linspace(0, 1, 8 * math.ceil(count / 8))
    return Rule(points, np.ones_like(points))


def means(
    distribution: Distribution,
    functions: Callable[[Expr], Sequence[Expr]],
    span: tuple[Operand, Operand],
    centre: Expr,
    width: Expr,
    count: int,
) -> list[Expr]:
    """The means of functions of a variable, which are steep within about `width` of `centre`.

    The trapezoid rule converges exponentially here, and a sinh map crowds its points where they are needed.
    """
    variable = symbol(f"variable#{next(_variables)}")
    values = functions(variable)
    point = _evenly(count, sum(node.operation is POINT for node in in_order(values))).point
    centre, width = _placement(centre), _placement(width)
    first, last = (_placement(_asinh((end - centre) / width)) for end in span)
    rising = exp(first + (last - first) * point)
    z = centre + width / 2 * (rising - 1 / rising)
    weight = (rising + 1 / rising) * distribution.density(z)
    return [
        weighted_sum(point, weight * value) / weighted_sum(point, weight)
        for value in substitute(values, {variable: z})
    ]


def expectations(
    distribution: Distribution,
    location: Expr,
    scale: Expr,
    rivals: int,
    functions: Callable[[Expr], Sequence[Expr]],
) -> list[Expr]:
    """The means of functions of a signal that say how it fares among some noise rivals.

    The points span the signal and the rivals, since a rare outcome has its mass between the two.
    """
    below, above, base = _REACH[distribution.name]
    count = round(base * (0.6 + 0.4 * math.log2(rivals + 1)))
    if scale is not ONE and rivals < 8:  # a fit can drive the scale far out; many rivals bring nodes enough
        count *= 2
    centre = -location * minimum(1 / scale, rivals**2 * scale)
    width = minimum(3 / scale, 3) + 0.3 * abs(centre) * minimum(5 / scale, 1)
    span = (minimum(centre, 0) + below, maximum(centre, 0) + above)
    return means(distribution, lambda z: functions(location + scale * z), span, centre, width, count)
