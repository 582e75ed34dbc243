"""Short rows of numbers in whole vectors. The loops that LLVM vectorises by itself pay only on long ones."""

import numpy as np

from dprime.engine.kernels import LANES
from dprime.engine.loops import compiled


def padded(rows: int, width: int) -> np.ndarray:
    """Zeros, in rows of whole vectors that each start a cache line."""
    width += -width % LANES
    room = np.zeros(rows * width + LANES)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + rows * width].reshape(rows, width)


def add_vector(target: np.ndarray, source: np.ndarray, scale: float, at: int) -> None:
    """Inside a loop: one vector of `add_row`."""
    target[at : at + LANES] += scale * source[at : at + LANES]


@compiled
def add_row(target: np.ndarray, source: np.ndarray, scale: float, start: int = 0) -> None:
    """From the vector that holds `start`. `target` is `padded`, and `source` can be read as far."""
    for at in range(start & -LANES, len(target), LANES):
        add_vector(target, source, scale, at)
