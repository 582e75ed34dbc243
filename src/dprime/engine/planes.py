"""Expressions over many rows at once: compiled where that repays the compiling."""

from collections.abc import Iterator, Sequence

import numpy as np

from dprime.engine.evaluation import evaluate
from dprime.engine.expression import Expr
from dprime.engine.kernels import LANES, KernelSpec, compile_kernel
from dprime.engine.loops import call_kernel

_WORTH_COMPILING = 130_000  # rows; every portion of a larger job has more
_ROWS_AT_ONCE = 200_000


def evaluate_planes(
    outputs: Sequence[Expr], inputs: Sequence[Expr], planes: np.ndarray, often: bool = False
) -> np.ndarray:
    """(outputs, …) from (inputs, …). Outputs that will be wanted `often` are compiled even for few rows."""
    shape, rows = planes.shape[1:], int(np.prod(planes.shape[1:]))
    if rows < _WORTH_COMPILING and not often:
        values = evaluate(outputs, dict(zip(inputs, planes, strict=True)))
        return np.moveaxis(np.broadcast_to(values, (*shape, len(outputs))), -1, 0).copy()
    kernel = compile_kernel(KernelSpec(tuple(inputs), tuple(outputs), lanes=LANES))
    flat = np.ascontiguousarray(planes, float).reshape(len(inputs), rows)
    if rows % LANES:
        flat = np.pad(flat, ((0, 0), (0, -rows % LANES)))
    results = np.empty((len(outputs), flat.shape[1]))
    call_kernel(kernel.address, flat.shape[1], 0, 0, flat.ctypes.data, results.ctypes.data, 0)
    return results[:, :rows].reshape(len(outputs), *shape)


def portions(count: int, each: int) -> Iterator[slice]:
    """Even slices of `count` things of `each` rows, small enough that memory does not grow with `count`."""
    step = -(-count // max(round(count * each / _ROWS_AT_ONCE), 1)) or 1
    return (slice(start, start + step) for start in range(0, count, step))
