"""What a model reports on the natural scale: its parameters, derived values, area and thresholds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.engine.calculus import symbols_in
from dprime.engine.expression import Expr
from dprime.engine.planes import evaluate_planes, portions
from dprime.engine.threads import mapped
from dprime.errors import InputError, unknown
from dprime.formulas.syntax import listed
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.grid import At, Grid, columns_behind, groupings_within, make_grid
from dprime.inference.posterior.spreads import PATTERN, named_spreads, spreads
from dprime.models.definition import SWEEP

_CHORDS = 48  # with extrapolation, they give an area to far better than its posterior SD


@dataclass(frozen=True, eq=False)
class Quantity:
    name: str
    outputs: tuple[Expr, ...]  # of link-scale values: one, or the false-alarm and hit rate of an ROC
    parameters: tuple[int, ...]  # the free ones that it depends on
    place: int | None = None  # in a draw, of a group-level SD or correlation, which needs no outputs


def quantity_of(draw_set: DrawSet, name: str, expressions: Sequence[Expr]) -> Quantity:
    outputs = draw_set.linked(expressions)
    used = set(symbols_in(outputs))
    inputs = draw_set.problem.hierarchy.inputs
    return Quantity(name, outputs, tuple(p for p, symbol in enumerate(inputs) if symbol in used))


def all_quantities(draw_set: DrawSet) -> dict[str, Quantity]:
    """Those that the restrictions leave free to vary."""
    specification = draw_set.problem.specification
    definition = specification.model.definition
    named: dict[str, Sequence[Expr]] = {
        p.name: [p.symbol] for p in definition.parameters if p.name in specification.values
    }
    further: dict[str, Sequence[Expr]] = {name: [value] for name, value in definition.derived}
    if definition.roc:
        further["area"] = definition.roc
    if definition.thresholds not in map(tuple, named.values()):
        further |= {f"threshold{k}": [value] for k, value in enumerate(definition.thresholds, 1)}
    named |= {name: outputs for name, outputs in further.items() if name not in named}
    found = (quantity_of(draw_set, name, outputs) for name, outputs in named.items())
    return {quantity.name: quantity for quantity in found if quantity.parameters}


def chosen(draw_set: DrawSet, known: Mapping[str, Quantity], names: str | Sequence[str]) -> list[Quantity]:
    """The name "thresholds" stands for all of them, as do "sds" and "correlations"."""
    picked = []
    for name in listed(names):
        if name in known:
            picked.append(known[name])
        elif name == "thresholds" and (own := [q for q in known.values() if q.name.startswith(name[:-1])]):
            picked += own
        elif name in draw_set.problem.specification.values:
            raise InputError(f"{name} is held at one value, so there is nothing to estimate.")
        elif fitting := named_spreads(draw_set.problem, str(name)):
            picked += [Quantity(own.name, (), (), own.place) for own in fitting]
        else:
            choices = [own.name for own in spreads(draw_set.problem)] if re.match(PATTERN, str(name)) else []
            raise unknown("quantity", name, choices or known)
    return picked


def varies_by(draw_set: DrawSet, quantity: Quantity, by: Sequence[str]) -> bool:
    problem = draw_set.problem
    owners = {p for g in groupings_within(problem, by) for p in problem.hierarchy.factors[g].parameters}
    return bool(owners & set(quantity.parameters) or set(by) & set(columns_of(draw_set, quantity, ())))


def columns_of(draw_set: DrawSet, quantity: Quantity, by: Sequence[str]) -> tuple[str, ...]:
    """The columns whose values matter to it, in the order of the formulas."""
    problem = draw_set.problem
    used = columns_behind(problem, quantity.parameters, groupings_within(problem, by))
    return tuple(name for name in problem.specification.columns if name in used)


def grid_of(draw_set: DrawSet, quantity: Quantity, by: Sequence[str], at: At) -> Grid:
    return make_grid(draw_set.problem, columns_of(draw_set, quantity, by), by, at)


def draws_on(draw_set: DrawSet, quantity: Quantity, grid: Grid) -> np.ndarray:
    """(places, draws)."""
    if quantity.place is not None:
        return np.tile(draw_set.values[:, quantity.place], (len(grid.cells), 1))
    is_area = len(quantity.outputs) == 2
    result = np.empty((len(grid.cells), len(draw_set)))

    def fill(part: slice) -> None:
        planes = draw_set.predictors(grid.cells[part], grid.groupings, grid.design, quantity.parameters)
        if is_area:
            curve = roc_points(draw_set, quantity, planes, _CHORDS)
            result[part] = (4 * _under(curve) - _under(curve[:, ::2])) / 3
        else:
            result[part] = evaluate_planes(quantity.outputs, _inputs(draw_set, quantity), planes)[0]

    mapped(fill, portions(len(grid.cells), len(draw_set) * (_CHORDS if is_area else 1)))
    return result


def roc_points(draw_set: DrawSet, roc: Quantity, planes: np.ndarray, chords: int) -> np.ndarray:
    """(2, points, places, draws): false-alarm and hit rates, from the strictest criterion on.

    Where the curve is made of straight pieces, every corner is among the even points.
    """
    pieces = 2 * len(draw_set.problem.data.task.answers)
    sweep = np.clip(np.linspace(0, 1, pieces * math.ceil(chords / pieces) + 1), 1e-12, 1 - 1e-12)
    swept = np.empty((len(planes) + 1, len(sweep), *planes.shape[1:]))
    swept[:-1], swept[-1] = planes[:, None], sweep[:, None, None]
    return evaluate_planes(roc.outputs, [*_inputs(draw_set, roc), SWEEP], swept)


def _inputs(draw_set: DrawSet, quantity: Quantity) -> list[Expr]:
    return [draw_set.problem.hierarchy.inputs[p] for p in quantity.parameters]


def _under(curve: np.ndarray) -> np.ndarray:
    x, y = curve
    return np.trapezoid(y, x, axis=0) + (x[0] * y[0] + (1 - x[-1]) * (1 + y[-1])) / 2
