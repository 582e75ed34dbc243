"""Cells that agree in some respects, so that work on them is done once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import compiled


class Alike(NamedTuple):
    first: np.ndarray  # (kinds,): a cell of each kind, in the order of the keys
    kind: np.ndarray  # (cells,)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Over the cells of each kind, which are the first axis."""
        return sums_by(self.kind, len(self.first), values)


def sums_by(codes: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    sums = np.zeros((count, *values.shape[1:]))
    bind_loop(
        _add_rows, np.ascontiguousarray(values).reshape(len(codes), -1), codes, sums.reshape(count, -1)
    )()
    return sums


@compiled
def _add_rows(values: np.ndarray, codes: np.ndarray, sums: np.ndarray) -> None:
    """Sum rows."""
    for row in range(len(values)):
        source, target = values[row], sums[codes[row]]
        for i in range(len(source)):
            target[i] += source[i]


def alike(keys: Iterable[np.ndarray]) -> Alike:
    """Each key has a value for every cell. The first key runs fastest."""
    distinct = list({key.tobytes(): key for key in keys}.values())
    telling = [key for key in distinct if key.min() < key.max()] or distinct[:1]
    order = np.lexsort(telling)
    is_new = np.zeros(len(order), bool)
    for key in telling:
        is_new[1:] |= np.diff(key[order]) != 0
    kind = np.empty_like(order)
    kind[order], is_new[0] = np.cumsum(is_new), True
    return Alike(order[is_new], kind)
