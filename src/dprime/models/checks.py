"""Whether a user's model is a model at all, and whether its parameters can be told apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dprime.engine.calculus import in_order, jacobian, symbols_in
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr
from dprime.errors import InputError, listing
from dprime.models.definition import EVIDENCE, SWEEP, Definition
from dprime.models.parameters import Parameter

MAX_PARAMETERS = 300
MAX_CATEGORIES = 1000
MAX_NODES = 50_000
NAME = r"[^\W\d][\w.]*"
_POINTS = 64
_TOLERANCE = 1e-6  # lets 0.3333333 stand for a third


def probe_points(parameters: Sequence[Parameter], spread: float = 1.0, count: int = _POINTS) -> np.ndarray:
    """Points of shape (count, parameters): the initial values, then seeded ones scattered about them."""
    values = np.tile([float(p.initial) for p in parameters], (count, 1))
    noise = spread * np.random.default_rng(0).uniform(-1.5, 1.5, (len(parameters), count - 1))
    for column, (p, steps) in enumerate(zip(parameters, noise, strict=True)):
        if p.held_at is None:
            values[1:, column] = np.clip(
                p.link.natural(p.link.from_natural(values[0, column]) + steps), *p.bounds
            )
    return values


def _at(outputs: Sequence[Expr], parameters: Sequence[Parameter], points: np.ndarray) -> np.ndarray:
    return evaluate(outputs, {p.symbol: column for p, column in zip(parameters, points.T, strict=True)})


def is_proper(definition: Definition) -> bool:
    """Whether no probability is negative or undefined anywhere that was tried."""
    parameters = definition.parameters
    return bool((_at(definition.probabilities, parameters, probe_points(parameters)) > -1e-12).all())


def check_size(parameters: int, probabilities: Sequence[Expr]) -> None:
    for what, found, limit in (
        ("parameters", parameters, MAX_PARAMETERS),
        ("categories", len(probabilities), MAX_CATEGORIES),
        ("distinct terms", len(in_order(probabilities)), MAX_NODES),
    ):
        if found > limit:
            raise InputError(f"The model has {found:,} {what}; the limit is {limit:,}.")


def _check_parameter(p: Parameter) -> None:
    if not re.fullmatch(NAME, p.name) or p.name == "thresholds":
        raise InputError(
            f'"{p.name}" cannot name a parameter. Begin with a letter; go on with letters or digits.'
        )
    lower, upper = p.bounds
    if not lower < upper or (p.held_at is not None and not p.allows(p.held_at)):
        raise InputError(
            f"{p.name} has the range {lower:g} to {upper:g}, which is empty or lacks its held value."
        )
    if not (np.isfinite(p.prior.mean) and p.prior.sd > 0 and p.prior.effect > 0 and p.prior.rate > 0):
        raise InputError(f"The prior of {p.name} needs a finite mean, and positive SDs and rate.")
    start = p.typical if p.start is None else p.start
    try:
        usable = lower <= start <= upper and np.isfinite(p.link.from_natural(start))
    except (ValueError, ZeroDivisionError):
        usable = False
    if not usable:
        raise InputError(f"{p.name} would start at {start:g}; give it a start inside its range.")


def _check_names(definition: Definition) -> None:
    trees = [tree.name for tree in definition.trees]
    names = [p.name for p in definition.parameters]
    for what, labels in (("tree", trees), ("parameter", names), ("category", definition.categories)):
        if not labels:
            raise InputError(f"The model has no {what}.")
        if twice := [label for label, count in Counter(labels).items() if count > 1]:
            raise InputError(f'The {what} "{twice[0]}" stands twice.')
    used = {node.value for node in symbols_in(definition.probabilities)}
    if idle := [name for name in names if name not in used]:
        raise InputError(f"No probability depends on {listing(idle)}.")
    quantities = [*definition.thresholds, *(value for _, value in definition.derived)]
    used |= {node.value for node in symbols_in(quantities)}
    for curves, axis in ((definition.roc, SWEEP), (definition.densities, EVIDENCE)):
        used |= {node.value for node in symbols_in(curves or ()) if node is not axis}
    if strangers := used - set(names):
        raise InputError(f"The model uses {listing(sorted(strangers))} but does not declare it.")


def _check_sums(definition: Definition, points: np.ndarray, probabilities: np.ndarray) -> None:
    for index, tree in enumerate(definition.trees):
        sums = probabilities[:, np.equal(definition.tree_of_category, index)].sum(axis=1)
        if (wrong := np.abs(sums - 1) > _TOLERANCE).any():
            row, used = wrong.argmax(), set(symbols_in(tree.probabilities))
            pairs = zip(definition.parameters, points[row], strict=True)
            where = listing(f"{p.name} = {value:.3g}" for p, value in pairs if p.symbol in used)
            raise InputError(
                f'The probabilities of tree "{tree.name}" sum to {sums[row]:.7g}, not 1'
                f"{f', at {where}' if where else ''}. "
                f"Look for a branch that is {'missing' if sums[row] < 1 else 'there twice'} or mistyped."
            )
        if len(tree.categories) < 2:
            raise InputError(f'Tree "{tree.name}" has only one category, so its trials say nothing.')


def checked(definition: Definition) -> Definition:
    """The definition, with its searches starting where every probability is positive."""
    parameters = definition.parameters
    check_size(len(parameters), definition.probabilities)
    _check_names(definition)
    for parameter in parameters:
        _check_parameter(parameter)
    points = probe_points(parameters)
    _check_sums(definition, points, _at(definition.probabilities, parameters, points))

    # Differences such as pnorm(c2) − pnorm(c1) or 1 − a − b are positive in only a part of the space.
    ordered = [_evenly_spaced_point(parameters, *ends) for ends in ((-1, 1), (1, -1), (-2, -2))]
    points = np.vstack([points[:1], *ordered, points[1:]])
    probabilities = _at(definition.probabilities, parameters, points)
    possible = (probabilities != 0).any(axis=0)
    positive = (probabilities > 0) | ~possible
    if not positive.all(axis=1).any():
        category = definition.categories[positive.sum(axis=0).argmin()]
        raise InputError(
            f'No parameter values were found that give "{category}" and every other category a probability '
            "above 0. Check its formula."
        )
    if (row := positive.all(axis=1).argmax()) == 0:
        return definition
    starts = zip(parameters, points[row].tolist(), strict=True)
    moved = (replace(p, start=start) if p.held_at is None else p for p, start in starts)
    return replace(definition, parameters=tuple(moved))


def _evenly_spaced_point(parameters: Sequence[Parameter], first: float, last: float) -> list[float]:
    """A point whose free values run evenly from one number to another on the link scale."""
    places = zip(parameters, np.linspace(first, last, len(parameters)), strict=True)
    return [
        float(np.clip(p.link.natural(x), *p.bounds)) if p.held_at is None else p.held_at for p, x in places
    ]


@dataclass(frozen=True)
class Identification:
    """What one table of counts can tell about the free parameters, near a typical point."""

    free_parameters: int
    free_categories: int
    rank: int  # of the Jacobian: how many combinations of the parameters the probabilities determine
    unidentified: tuple[str, ...]

    @property
    def identified(self) -> bool:
        return self.rank == self.free_parameters


def identification(definition: Definition) -> Identification:
    free = [p for p in definition.parameters if p.held_at is None]
    free_categories = len(definition.categories) - len(definition.trees)
    slopes = jacobian(definition.probabilities, [p.symbol for p in free])
    points = probe_points(definition.parameters, spread=0.4, count=5)[1:]  # the start itself may be special
    best = Identification(len(free), free_categories, 0, tuple(p.name for p in free))
    for flat in _at(slopes, definition.parameters, points) if free else ():
        matrix = np.nan_to_num(flat.reshape(-1, len(free)), posinf=0, neginf=0)
        lengths = np.linalg.norm(matrix, axis=0)
        _, singular, directions = np.linalg.svd(matrix / np.where(lengths > 1e-14, lengths, np.inf))
        if (rank := int((singular > 1e-9).sum())) > best.rank:
            loose = np.linalg.norm(directions[rank:], axis=0) > 1e-6
            names = tuple(p.name for p, is_loose in zip(free, loose, strict=True) if is_loose)
            best = replace(best, rank=rank, unidentified=names)
    return best
