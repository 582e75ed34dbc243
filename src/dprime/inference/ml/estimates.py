"""From coefficients to the quantities that users read, with standard errors by the delta method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dprime.engine.calculus import jacobian
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import NUMBER, Expr
from dprime.engine.maximise import UNDETERMINED, Maxima
from dprime.engine.search import FAR
from dprime.formulas.ranges import link_unit_of, unit_of
from dprime.inference.conditions import conditions_of
from dprime.inference.ml.blocks import CoefficientBlock
from dprime.inference.ml.problem import Problem
from dprime.models.parameters import LOG, Parameter


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays of shape (groups, names). What has no finite or no determined value is NaN."""

    names: tuple[str, ...]
    value: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    present: np.ndarray  # False where the group lacks that condition
    profiled: np.ndarray  # the interval is from the profile likelihood, not from the standard error


@dataclass(frozen=True, eq=False)
class Estimand:
    """One column of the estimates: a function of the coefficients, for every group."""

    name: str
    parameter: Parameter
    value: np.ndarray  # (groups,)
    slopes: np.ndarray  # (groups, coefficients)
    present: np.ndarray
    on_link_scale: bool = False
    coefficient: tuple[CoefficientBlock, int, float] | None = (
        None  # where it rests on one alone, with its multiple
    )

    @property
    def index(self) -> int | None:
        """Of that one coefficient."""
        return None if self.coefficient is None else self.coefficient[0].place.start + self.coefficient[1]


def _in_conditions(
    problem: Problem, x: np.ndarray, named: Sequence[tuple[Parameter, Expr]]
) -> Iterator[Estimand]:
    """These expressions of the model's parameters, in each condition that matters to any of them."""
    outputs = problem.express([expression for _, expression in named])
    conditions = conditions_of(outputs, problem.design, problem.table.cells)
    if conditions is None:
        return
    rows = [block.rows(conditions.cell) for block in problem.blocks]
    inputs = {
        block.parameter.symbol: x[:, block.place] @ row.T
        for block, row in zip(problem.blocks, rows, strict=True)
    }
    shape = (len(x), len(conditions.cell), len(outputs) * (1 + len(inputs)))
    values = np.broadcast_to(evaluate([*outputs, *jacobian(outputs, list(inputs))], inputs), shape)
    by_input = np.nan_to_num(values[..., len(outputs) :], posinf=0, neginf=0).reshape(
        *shape[:2], len(outputs), -1
    )
    present = problem.reached(conditions.codes, len(conditions.cell))
    sizes = [len(block.fixed.terms) for block in problem.blocks]
    direct = {block.natural: index for index, block in enumerate(problem.blocks) if block.fixed.per_level}
    for c, suffix in enumerate(conditions.suffixes):
        weights = np.concatenate([np.zeros(0), *(row[c] for row in rows)])
        for k, ((parameter, _), output) in enumerate(zip(named, outputs, strict=True)):
            own = direct.get(output)
            yield Estimand(
                parameter.name + suffix,
                parameter,
                values[:, c, k],
                np.repeat(by_input[:, c, k], sizes, axis=1) * weights,
                present[:, c],
                coefficient=None
                if own is None
                else (problem.blocks[own], int(rows[own][c].argmax()), rows[own][c].max()),
            )


def _link_coefficients(problem: Problem, x: np.ndarray, block: CoefficientBlock) -> Iterator[Estimand]:
    in_use = problem.reached(block.fixed.codes, len(block.fixed.patterns)) @ (block.fixed.patterns != 0)
    for k, term in enumerate(block.fixed.terms):
        slopes = np.zeros(x.shape[1])
        slopes[block.place] = block.to_raw[k]
        yield Estimand(
            f"{block.parameter.name}:{term}",
            block.parameter,
            x @ slopes,
            np.broadcast_to(slopes, x.shape),
            in_use[:, k],
            on_link_scale=True,
            coefficient=(block, k, block.to_raw[k, k]) if np.count_nonzero(slopes) == 1 else None,
        )


def parameter_quantities(problem: Problem, x: np.ndarray) -> list[Estimand]:
    definition, values = problem.specification.model.definition, problem.specification.values
    quantities: list[Estimand] = []
    for parameter in definition.parameters:
        value = values.get(parameter.name)
        if value is not None and (value.operation is not NUMBER or value.value != parameter.held_at):
            quantities += _in_conditions(problem, x, [(parameter, parameter.symbol)])
    for block in problem.blocks[: len(problem.design.fixed)]:
        if not block.fixed.per_level:
            quantities += _link_coefficients(problem, x, block)
    # What is derived from a function of intensity is an intensity, with the threshold's unit and range.
    like = definition.parameters[0] if problem.specification.intensity else Parameter("")
    for name, expression in definition.derived:
        quantities += _in_conditions(problem, x, [(replace(like, name=name), expression)])
    return quantities


def threshold_quantities(problem: Problem, x: np.ndarray) -> list[Estimand]:
    thresholds = problem.specification.model.definition.thresholds
    named = [(Parameter(f"threshold{k}", maps_responses=True), t) for k, t in enumerate(thresholds, 1)]
    return list(_in_conditions(problem, x, named)) if named else []


def on_bounds(problem: Problem, found: Maxima) -> np.ndarray:
    lower, upper = problem.search.lower, problem.search.upper
    return ((found.x <= lower) | (found.x >= upper)) & (lower < upper)


def runaway(problem: Problem, found: Maxima) -> np.ndarray:
    """(groups, coefficients): those still gaining, too slowly to count as flat, on their way to 0 or ∞."""
    x, variance = found.x, np.diagonal(found.covariance, axis1=1, axis2=2)
    away = np.where(problem.objective.is_scale, (x <= 10 / FAR) | (x >= FAR / 10), np.abs(x) >= FAR)
    for block in problem.blocks:
        if not block.fixed.per_level:
            away[:, block.place] |= (variance[:, block.place] > FAR) & (
                variance[:, block.place] < UNDETERMINED
            )
    return away & (problem.search.lower < problem.search.upper)


def _variance(quantity: Estimand, covariance: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(quantity.slopes.any(axis=0))
    slopes = quantity.slopes[:, used]
    return np.einsum("gi,gij,gj->g", slopes, covariance[:, used[:, None], used], slopes)


def _is_flat(quantity: Estimand, variance: np.ndarray) -> np.ndarray:
    """Judged per unit of the coefficients, so that a quantity's own unit does not matter."""
    return variance > UNDETERMINED * np.square(quantity.slopes).sum(axis=1)


def flat_quantities(quantities: Sequence[Estimand], found: Maxima) -> np.ndarray:
    """(groups, quantities): those that lie along a direction in which the likelihood is flat."""
    flags = [_is_flat(quantity, _variance(quantity, found.covariance)) for quantity in quantities]
    return np.array(flags, bool).reshape(len(quantities), len(found.x)).T


def _follows_runaway(quantity: Estimand, found: Maxima, away: np.ndarray) -> np.ndarray:
    """Whether the quantity keeps moving as a runaway coefficient is multiplied, or if a log, shifted."""
    group, i = np.nonzero(away)
    along = found.covariance[group, i] / found.covariance[group, i, i, None]
    x = np.abs(found.x[group, i])
    drift = np.abs((quantity.slopes[group] * along).sum(axis=1)) * np.where((x < 1) | (x > 100), x, 1)
    on_log_scale = quantity.parameter.link is LOG and not quantity.on_link_scale
    unit = (link_unit_of if quantity.on_link_scale else unit_of)(quantity.parameter)
    moving = drift > 0.02 * (np.minimum(np.abs(quantity.value[group]), unit) if on_log_scale else unit)
    return np.bincount(group, moving, len(away)) > 0


def estimate(
    problem: Problem,
    quantities: Sequence[Estimand],
    found: Maxima,
    hopeless: np.ndarray,
    errors: np.ndarray,
    margins: np.ndarray,
) -> Estimates:
    """The arrays are by group and quantity.

    `hopeless` marks what the design cannot identify. `errors` and `margins` are the standard error and half
    the interval, as multiples of the standard error that independent trials give.
    """
    shape = (len(found.x), len(quantities))
    value, se, lower, upper = np.full((4, *shape), np.nan)
    present, profiled = np.zeros((2, *shape), bool)
    away, bound = runaway(problem, found), on_bounds(problem, found)
    # In a valley that has led this far, the information is too ill-conditioned to give any standard error.
    is_remote = (away & (np.abs(found.x) >= FAR) & (problem.objective.is_scale == 0)).any(axis=1)
    for k, quantity in enumerate(quantities):
        variance = _variance(quantity, found.covariance)
        lost = hopeless[:, k] | ~np.isfinite(found.g2) | ~quantity.present
        open_ended = _is_flat(quantity, variance) | ~np.isfinite(quantity.value)
        if quantity.index is not None and quantity.parameter.bounds[1] == np.inf:
            # The likelihood may be level at a bound and still fall away from it, as its profile shows.
            open_ended &= ~(bound[:, quantity.index] & (found.limits[:, quantity.index, 1] < FAR))
        if away.any():
            open_ended |= _follows_runaway(quantity, found, away)
            open_ended |= is_remote & (
                quantity.parameter.maps_responses
                | (np.abs(quantity.value) > FAR / 100 * unit_of(quantity.parameter))
            )
        irregular = is_remote if quantity.index is None else is_remote | bound[:, quantity.index]
        value[:, k] = np.where(lost | open_ended, np.nan, quantity.value)
        se[:, k] = np.where(
            lost | open_ended | irregular | (variance <= 0), np.nan, np.sqrt(np.abs(variance))
        )
        lower[:, k], upper[:, k] = _wald_interval(quantity, value[:, k], margins[:, k] * se[:, k])
        present[:, k] = quantity.present
        if quantity.coefficient:
            block, _, multiple = quantity.coefficient
            limits = np.sort(found.limits[:, quantity.index] * multiple, axis=1)
            profiled[:, k] = own = ~np.isnan(limits[:, 0]) & ~lost
            limits = np.log(limits) if block.fixed.per_level and block.parameter.is_log_width else limits
            lower[own, k], upper[own, k] = np.where(np.isfinite(limits), limits, np.nan)[own].T
    return Estimates(tuple(q.name for q in quantities), value, se * errors, lower, upper, present, profiled)


def _wald_interval(
    quantity: Estimand, value: np.ndarray, margin: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if quantity.on_link_scale:
        return value - margin, value + margin
    least, most = quantity.parameter.bounds
    if quantity.parameter.link is LOG and least == 0:
        return value * np.exp(-margin / value), value * np.exp(margin / value)
    return np.maximum(value - margin, least), np.minimum(value + margin, most)
