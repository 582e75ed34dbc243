"""Conditions that share no coefficient, as fits of their own.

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
    coefficients: np.ndarray  # (parts, terms): their places in the group
    cells: np.ndarray  # the place of each of their cells among the groups'


def parts_of(objective: Objective, search: Search) -> Parts | None:
    """None unless any two cells have the same coefficients or none in common, and some have none."""
    rows, size = objective.coefficient, len(objective.is_scale)
    if rows.shape[1] == size or not rows.size:
        return None
    row_with = np.empty((size, rows.shape[1]), rows.dtype)
    for column in rows.T:
        row_with[column] = rows
    if any((row_with[column] != rows).any() for column in rows.T):
        return None
    group = np.repeat(np.arange(len(search.lower)), np.diff(search.first_cell))
    cells = np.argsort(key := group * size + rows[:, 0], kind="stable")
    first = np.flatnonzero(np.diff(key[cells], prepend=-1))
    group, own, counts = group[cells[first]], rows[cells[first]], objective.cells
    x, is_alone = search.guess
    return Parts(
        objective._replace(
            cells=counts._replace(counts=counts.counts[cells], trials=counts.trials[cells]),
            coefficient=np.tile(np.arange(rows.shape[1], dtype=rows.dtype), (len(cells), 1)),
            weight=objective.weight[cells],
            is_scale=objective.is_scale[own[0]],
            has_corner=objective.has_corner[own[0]],
        ),
        search._replace(
            first_cell=np.append(first, len(cells)),
            lower=search.lower[group[:, None], own],
            upper=search.upper[group[:, None], own],
            starts=search.starts.take(own[0], axis=1),
            remote=search.remote.take(own[0], axis=1),
            guess=Guess(x[group[:, None], own], is_alone[group]) if len(x) else search.guess,
        ),
        group,
        own,
        cells,
    )
