"""Order restrictions, by placing each parameter one step from those placed before it.

Steps have box bounds, and a tie is a step on its bound. The map is smooth everywhere, since an order of
placing is sought in which each parameter has at most one nearest neighbour on each side.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from dprime.engine.expression import Expr, as_expr, exp, expm1, log
from dprime.errors import InputError, listing
from dprime.formulas.ranges import confined, link_between, natural_range
from dprime.formulas.restrictions import Relation, Side, check_in_range
from dprime.models.parameters import DefaultPrior, Parameter, probability

MAX_ORDERED = 100


@dataclass(frozen=True, eq=False)
class Ordered:
    """Parameters that orders connect. Both mappings are keyed by their names."""

    free: Mapping[str, Parameter]  # what is estimated in each one's place
    values: Mapping[str, Expr]


@dataclass(frozen=True, eq=False)
class _Order:
    parameters: list[Parameter]
    less: np.ndarray  # less[i, j]: i lies below j, directly or by way of others
    lower: np.ndarray  # constant bounds, with those that follow from the order
    upper: np.ndarray


@dataclass(frozen=True)
class _Place:
    index: int
    floor: int | None  # the nearest parameter placed earlier on each side; else the constant bound holds
    ceiling: int | None
    below: int  # how many on each side are still to be placed
    above: int


def solve_orders(
    relations: Sequence[Relation],
    solved: Mapping[str, Side],
    parameters: Mapping[str, Parameter],
    hierarchical: bool,
) -> list[Ordered]:
    inequalities = list(_inequalities(relations, solved, parameters))
    names = [name for name in parameters if any(name in relation.names for relation in inequalities)]
    if not names:
        return []
    if len(names) > MAX_ORDERED:
        raise InputError(f"More parameters are ordered than the limit of {MAX_ORDERED}.")
    order = _closure(inequalities, [parameters[name] for name in names], hierarchical)
    connected = order.less | order.less.T | np.eye(len(names), dtype=bool)
    for index in range(len(names)):
        connected |= np.outer(connected[index], connected[index])
    parts = (
        _Order([order.parameters[i] for i in m], order.less[np.ix_(m, m)], order.lower[m], order.upper[m])
        for m in map(list, dict.fromkeys(tuple(np.flatnonzero(row)) for row in connected))
    )
    return [_reparametrised(part, hierarchical, parameters) for part in parts]


def _inequalities(
    relations: Sequence[Relation], solved: Mapping[str, Side], parameters: Mapping[str, Parameter]
) -> Iterator[Relation]:
    """The orders that remain once equal parameters are one, and held ones are constants."""
    for relation in dict.fromkeys(r for r in relations if r.operator != "="):
        left, right = (solved[s] if isinstance(s, str) else s for s in (relation.left, relation.right))
        if left == right and relation.operator == "<":
            raise relation.error("These two are equal, so one cannot be less than the other.")
        if not isinstance(left, str) and not isinstance(right, str):
            if left > right:
                raise relation.error(f"This asks that {left:g} be less than {right:g}.")
        elif left != right:
            for name, bound in ((relation.left, relation.right), (relation.right, relation.left)):
                if isinstance(name, str) and not isinstance(bound, str) and bound != 0:
                    check_in_range(parameters[name], bound, relation)
            yield replace(relation, left=left, right=right)


def _closure(inequalities: Sequence[Relation], parameters: list[Parameter], hierarchical: bool) -> _Order:
    index = {parameter.name: place for place, parameter in enumerate(parameters)}
    reach = np.eye(len(parameters), dtype=bool)
    lower, upper = np.array([natural_range(parameter, hierarchical) for parameter in parameters], float).T
    for relation in inequalities:
        left, right = relation.left, relation.right
        if isinstance(left, str) and isinstance(right, str):
            if reach[index[right], index[left]]:
                raise relation.error(f"{right} is already below {left}. To make them equal, write =.")
            reach |= np.outer(reach[:, index[left]], reach[index[right]])
        elif isinstance(left, str):
            upper[index[left]] = min(upper[index[left]], float(right))
        else:
            lower[index[str(right)]] = max(lower[index[str(right)]], left)
        lower = np.where(reach, lower[:, None], -np.inf).max(axis=0)
        upper = np.where(reach, upper, np.inf).min(axis=1)
        if (empty := lower >= upper).any():
            first = int(empty.argmax())
            raise relation.error(
                f"This leaves {parameters[first].name} no room: it would be at least {lower[first]:g} and "
                f"at most {upper[first]:g}. To hold it at a value, write =."
            )
    return _Order(parameters, reach & ~np.eye(len(parameters), dtype=bool), lower, upper)


def _plan(order: _Order) -> list[_Place]:
    """The best connected parameters come first: the ends of a diamond before its sides."""
    below, above = order.less.sum(axis=0), order.less.sum(axis=1)
    indices = range(len(below))
    rankings = [sorted(indices, key=lambda i: (-below[i] - above[i], side[i])) for side in (below, above)]
    for lead in indices:
        tried = (
            _placed_in_turn(order, [ranks[lead], *ranks[:lead], *ranks[lead + 1 :]]) for ranks in rankings
        )
        if plans := [plan for plan in tried if plan]:
            return min(plans, key=lambda plan: sum(place.below * place.above for place in plan))
    raise InputError(
        f"The order of {listing(p.name for p in order.parameters)} cannot be fitted: some parameter would be "
        "bounded on one side by two things that have no order themselves. Order those too, or drop one."
    )


def _placed_in_turn(order: _Order, ranking: Sequence[int]) -> list[_Place] | None:
    placed, places = np.zeros(len(ranking), bool), []
    for index in ranking:
        nearest: list[int | None] = []
        for less, bounds in ((order.less, order.lower), (order.less.T, order.upper)):
            candidates = np.flatnonzero(placed & less[:, index])
            closest = candidates[~less[np.ix_(candidates, candidates)].any(axis=1)]
            if len(closest) > 1 or (bounds[closest] != bounds[index]).any():
                return None
            nearest.append(int(closest[0]) if len(closest) else None)
        waiting = (int((~placed & side).sum()) for side in (order.less[:, index], order.less[index]))
        places.append(_Place(index, nearest[0], nearest[1], *waiting))
        placed[index] = True
    return places


def _reparametrised(order: _Order, hierarchical: bool, taken: Collection[str]) -> Ordered:
    # `fit` searches a width and not its log, so that it can be zero; the steps are then between widths.
    in_widths = (
        not hierarchical and len(order.parameters) > 1 and all(p.is_log_width for p in order.parameters)
    )
    free: dict[str, Parameter] = {}
    values: dict[int, Expr] = {}
    for place in _plan(order):
        parameter = order.parameters[place.index]
        bounds = float(order.lower[place.index]), float(order.upper[place.index])
        floor, ceiling = (
            values[neighbour] if neighbour is not None else _constant(bound, in_widths)
            for neighbour, bound in zip((place.floor, place.ceiling), bounds, strict=True)
        )
        is_enclosed = floor is not None and ceiling is not None
        stands_alone = place.floor is None and place.ceiling is None
        if stands_alone and not (hierarchical and is_enclosed and len(order.parameters) > 1):
            estimated = confined(parameter, *bounds, hierarchical)
            if len(order.parameters) > 1 and not in_widths:
                estimated = replace(estimated, is_log_width=False)
            value = exp(estimated.symbol) if in_widths else estimated.symbol
        else:
            name = f"{parameter.name}_step"
            while name in taken:
                name += "_"
            estimated, value = _step(name, place, floor, ceiling, hierarchical)
            meaning = f"where {parameter.name} lies in the room that its order leaves"
            estimated = replace(estimated, meaning=meaning, **parameter.roles)
        free[parameter.name], values[place.index] = estimated, value
    named = {order.parameters[i].name: log(value) if in_widths else value for i, value in values.items()}
    return Ordered(free, named)


def _constant(bound: float, in_widths: bool) -> Expr | None:
    value = exp(bound) if in_widths else as_expr(bound)
    return value if math.isfinite(value.value) else None


def _step(
    name: str, place: _Place, floor: Expr | None, ceiling: Expr | None, hierarchical: bool
) -> tuple[Parameter, Expr]:
    if floor is None or ceiling is None:
        gap = Parameter(name, "", link_between(0, math.inf), DefaultPrior(-1), (0, math.inf), start=0.3)
        if floor is not None:
            return gap, floor + gap.symbol
        assert ceiling is not None
        return gap, ceiling - gap.symbol

    # Where the ordered values are uniform, this one's share of its room is Beta(a, b).
    a, b = place.below + 1, place.above + 1
    step = probability(name)
    share = step.symbol
    if not hierarchical:
        step = replace(step, start=a / (a + b))
    elif a > 1 and b > 1:
        step = replace(step, prior=_probit_of_beta(a, b))
    elif a > 1:
        share = exp(log(share) / a)
    elif b > 1:
        share = -expm1(log(1 - share) / b)
    return step, floor + (ceiling - floor) * share


def _probit_of_beta(a: int, b: int) -> DefaultPrior:
    """The normal whose probit has the mean of Beta(a, b), and nearly its variance."""
    variance = 1 / (2 / math.pi * (a + b) - 0.27)  # exact for the uniform
    return DefaultPrior(
        round(NormalDist().inv_cdf(a / (a + b)) * math.sqrt(1 + variance), 2), round(math.sqrt(variance), 2)
    )
