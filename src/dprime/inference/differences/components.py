"""What a paired difference's variance is made of, from which a study of another size can be planned."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from dprime.data.study import Study
from dprime.data.tables.labels import coded
from dprime.inference.differences.conditions import CellEstimates, comparisons


class Components(NamedTuple):
    """Of one participant's difference, at the study's own number of items."""

    spread: float  # its variance over participants, who had the same items; NaN for one
    error: float  # its variance over samples of items
    shared: float  # the part of that which participants have in common
    participants: float


def components(
    cells: pd.DataFrame, found: CellEstimates, study: Study, between: Collection[str]
) -> Components:
    """The means over the pairs of levels that have any participant in common; NaN if there is none."""
    assert found.items
    who = coded(cells[study.participant])[0] if study.participant else np.zeros(len(cells))
    who, parts = who.astype(np.int64), []
    for pair, reference, level in comparisons(cells, study.columns()):
        _, first, second = np.intersect1d(who[level], who[reference], return_indices=True)
        rows = np.stack([level[first], reference[second]])
        rows = rows[:, np.isfinite(found.values[rows]).all(axis=0)]
        if pair.column not in between or not (size := rows.shape[1]):
            continue
        weights, shared = np.zeros((len(cells), 1)), 0.0
        weights[rows, 0] = [[1 / size], [-1 / size]]
        if study.item and size > 1:
            shared = found.items.between_participants(weights, who, np.where(weights[:, 0], 0, -1))[0].item()
        of_mean = found.items.of_sums(weights).item() * (1 - 1 / found.units)
        spread = pd.Series(np.subtract(*found.values[rows])).var()
        parts.append((spread, size * of_mean - (size - 1) * shared, shared, size))
    spread, error, shared, size = pd.DataFrame(parts, columns=Components._fields, dtype=float).mean()
    return Components(spread, error, max(shared, 0), size)
