"""Conditions that each have a value of their own for every parameter, as fits of their own.

Together, a start would have to suit all of them at once, and each step would cost the cube of their number.
"""

from typing import NamedTuple

import numpy as np

from dprime.engine.scoring import Objective
from dprime.engine.search import Guess, Search


class Parts(NamedTuple):
    objective: Objective
    search: Search  # its groups are the parts
    group: np.ndarray  # of each part
    places: np.ndarray  # (parts, parameters): among the group's values
    cells: np.ndarray  # the place of each of their cells among the groups'
    to_values: np.ndarray  # from a group's coefficients. The identity, unless some are contrasts

    @property
    def has_contrasts(self) -> bool:
        return not np.array_equal(self.to_values, np.eye(len(self.to_values)))


def _values(objective: Objective, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """From a cell of each condition: the places of their values, `Parts.to_values`, and each one's unit."""
    size, parameters = len(objective.is_scale), objective.cells.parameters
    coefficient, weight = objective.coefficient[examples], objective.weight[examples]
    terms = [np.flatnonzero(objective.parameter == parameter) for parameter in range(parameters)]
    # A parameter is one coefficient of the condition's own, or a sum of the same contrasts in all.
    places = np.column_stack(
        [coefficient[:, own[0]] if len(own) == 1 else coefficient[0, own] for own in terms]
    )
    contrasts = (weight[:, own] for own in terms if len(own) > 1)
    if len(np.unique(places)) < size or any(np.linalg.matrix_rank(own) < len(own) for own in contrasts):
        return None
    units, to_values = np.array([np.abs(weight[:, own]).max() for own in terms]), np.zeros((size, size))
    to_values[places[:, objective.parameter], coefficient] = weight / units[objective.parameter]
    return places, to_values, units


def transformed(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """No matrix product: after one, BLAS's threads spin, and take a core from the fits that follow."""
    return np.asarray(np.einsum("gj,ij->gi", rows, matrix))


def parts_of(objective: Objective, search: Search) -> Parts | None:
    size, counts = len(objective.is_scale), objective.cells
    if size == counts.parameters or size % counts.parameters or not len(search.lower):
        return None
    rows = np.hstack([objective.coefficient, objective.weight])
    _, examples, condition = np.unique(rows.view(f"V{rows[0].nbytes}")[:, 0], True, True)
    is_square = len(examples) * counts.parameters == size
    if not (is_square and set(np.bincount(objective.parameter)) <= {1, len(examples)}):
        return None
    if not (found := _values(objective, examples)):
        return None
    (places, to_values, units), (x, is_alone) = found, search.guess
    group = np.repeat(np.arange(len(search.lower)), np.diff(search.first_cell))
    cells = np.argsort(key := group * size + condition, kind="stable")
    first = np.flatnonzero(np.diff(key[cells], prepend=-1))
    group, usual, own = group[cells[first]], np.sort(places, axis=0)[0], places[condition[cells[first]]]
    return Parts(
        objective._replace(
            cells=counts._replace(counts=counts.counts[cells], trials=counts.trials[cells]),
            parameter=np.arange(len(units), dtype=np.uint32),
            coefficient=np.tile(np.arange(len(units), dtype=np.uint32), (len(cells), 1)),
            weight=np.tile(units, (len(cells), 1)),
            is_scale=objective.is_scale[usual],
            has_corner=objective.has_corner[usual],
        ),
        search._replace(
            first_cell=np.append(first, len(cells)),
            lower=search.lower[group[:, None], own],  # contrasts have no bounds, and nor have their sums
            upper=search.upper[group[:, None], own],
            starts=transformed(search.starts, to_values[usual]),
            remote=search.remote.take(usual, axis=1),
            guess=Guess(transformed(x, to_values)[group[:, None], own], is_alone[group])
            if len(x)
            else search.guess,
        ),
        group,
        own,
        cells,
        to_values,
    )
