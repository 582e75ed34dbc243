"""Checking the parameter values and thresholds that users give, and finding the one from the other."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.calculus import jacobian, substitute, symbols_in
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr, symbol, symbols
from dprime.errors import InputError, listing
from dprime.models.definition import Definition
from dprime.models.parameters import Parameter


def as_numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be numeric, not {values!r}.") from None
    if np.isnan(numbers).any():
        raise InputError(f"{what} has a missing value.")
    return numbers


def common_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        found = listing(f"{name} {tuple(map(int, shape))}" for name, shape in shapes.items() if shape)
        raise InputError(f"These shapes do not broadcast together: {found}.") from None


def checked_value(parameter: Parameter, value: ArrayLike) -> np.ndarray:
    numbers = as_numbers(value, parameter.name)
    lower, upper = parameter.bounds
    if (outside := ~parameter.allows(numbers)).any():
        allowed = "above 0" if parameter.excludes_zero else f"between {lower:g} and {upper:g}"
        raise InputError(f"{parameter.name} must be {allowed}, not {numbers[outside].flat[0]:g}.")
    return numbers


def checked_thresholds(thresholds: ArrayLike, expected: int | None = None) -> np.ndarray:
    positions = np.atleast_1d(as_numbers(thresholds, "thresholds"))
    if expected is not None and positions.shape[-1] != expected:
        raise InputError(f"The model has {expected} thresholds, but {positions.shape[-1]} were given.")
    if (positions[..., 1:] < positions[..., :-1]).any():
        raise InputError("Thresholds must be in rising order.")
    return positions


def evaluate_at(
    definition: Definition,
    outputs: Sequence[Expr],
    values: Mapping[str, ArrayLike],
    along: tuple[Expr, np.ndarray] | None = None,
) -> np.ndarray:
    """The outputs at a user's values. `along` is a further symbol, whose values make a new axis."""
    known: dict[Expr, np.ndarray] = {
        p.symbol: np.asarray(p.held_at) for p in definition.parameters if p.held_at is not None
    }
    given = {n: checked_value(definition.parameter(n), v) for n, v in values.items() if n != "thresholds"}
    known |= {symbol(name): value for name, value in given.items()}
    shapes = {name: value.shape for name, value in given.items()}
    if "thresholds" in values:
        if both := [name for name in given if name in _threshold_parameters(definition)]:
            raise InputError(f"Give either thresholds or the parameters that place them ({listing(both)}).")
        positions = checked_thresholds(values["thresholds"], len(definition.thresholds))
        placed = symbols("threshold", positions.shape[-1])
        outputs = substitute(outputs, dict(zip(definition.thresholds, placed, strict=True)))
        known |= dict(zip(placed, np.moveaxis(positions, -1, 0), strict=True))
        shapes["thresholds"] = positions.shape[:-1]
    needed = set(symbols_in(outputs)) - set(known)
    if missing := [p.name for p in definition.parameters if p.symbol in needed]:
        raise InputError(f"The model needs a value for {listing(missing)}.")
    common_shape(**shapes)
    if along:
        known = {name: value[..., None] for name, value in known.items()} | dict([along])
    return evaluate(outputs, known)


def _threshold_parameters(definition: Definition) -> list[str]:
    involved = symbols_in(definition.thresholds)
    return [p.name for p in definition.parameters if p.maps_responses and p.symbol in involved]


def solve_thresholds(
    definition: Definition, positions: np.ndarray, given: Mapping[str, float]
) -> dict[str, float]:
    """Gauss–Newton on the first threshold and the logs of the gaps, in which each type is nearly linear."""
    gaps = np.diff(checked_thresholds(positions, len(definition.thresholds)))
    if positions.ndim > 1 or not np.isfinite(positions).all() or (gaps == 0).any():
        raise InputError("Give one set of finite, distinct thresholds: a gap of zero has no logarithm.")
    involved = [p for p in definition.parameters if p.symbol in symbols_in(definition.thresholds)]
    placing = [symbol(name) for name in _threshold_parameters(definition)]
    known: dict[Expr, ArrayLike] = {p.symbol: p.held_at for p in involved if p.held_at is not None}
    known |= {symbol(name): checked_value(definition.parameter(name), v) for name, v in given.items()}
    if missing := [p.name for p in involved if not p.maps_responses and p.symbol not in known]:
        raise InputError(f"These thresholds also depend on {listing(missing)}; give that too.")

    outputs = (*definition.thresholds, *jacobian(definition.thresholds, placing))
    x = np.array([definition.parameter(variable.value).initial for variable in placing], float)
    for _ in range(60):
        values = evaluate(outputs, known | dict(zip(placing, x, strict=True)))
        current, slopes = values[: len(positions)], values[len(positions) :].reshape(len(positions), -1)
        if np.abs(current - positions).max() < 1e-13 * (1 + np.abs(positions).max()):
            break
        residual = np.r_[positions[0] - current[0], np.log(gaps / np.diff(current))]
        slopes = np.vstack([slopes[:1], np.diff(slopes, axis=0) / np.diff(current)[:, None]])
        x += np.linalg.lstsq(slopes, residual, rcond=None)[0]
    if not np.allclose(current, positions, rtol=0, atol=1e-7):
        raise InputError(
            f"This threshold type cannot place them there; it comes no nearer than {np.round(current, 3)}. "
            'The type "log_distance" can place any rising set.'
        )
    return {variable.value: float(value) for variable, value in zip(placing, x, strict=True)}
