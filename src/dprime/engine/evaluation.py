"""Evaluating expressions on NumPy arrays, with nothing to compile."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dprime.engine.calculus import expand, in_order
from dprime.engine.expression import NUMBER, POINT, SYMBOL, Expr

_CHUNK = 8192  # elements at a time, so that intermediate values stay in the cache


@lru_cache(maxsize=256)
def _schedule(outputs: tuple[Expr, ...]) -> tuple[tuple[Expr, ...], list[Expr], dict[Expr, Expr]]:
    expanded = expand(outputs)
    nodes = in_order(expanded)
    last_user = {argument: node for node in nodes for argument in node.arguments}
    for output in expanded:
        last_user.pop(output, None)
    return expanded, nodes, last_user


def evaluate(outputs: Sequence[Expr], values: Mapping[Expr, ArrayLike]) -> np.ndarray:
    """The outputs along the last axis; the symbols' values broadcast against each other."""
    expanded, nodes, last_user = _schedule(tuple(outputs))
    arrays = {name: np.asarray(value, dtype=float) for name, value in values.items()}
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    flat = {name: np.broadcast_to(a, shape).ravel() if a.ndim else a for name, a in arrays.items()}
    result = np.empty((int(np.prod(shape)), len(expanded)))
    chunk = _CHUNK // 8 if any(node.operation is POINT for node in nodes) else _CHUNK
    with np.errstate(all="ignore"):
        for start in range(0, len(result), chunk):
            part = slice(start, start + chunk)
            known: dict[Expr, Any] = {}
            for node in nodes:
                if node.operation is NUMBER:
                    known[node] = node.value
                elif node.operation is SYMBOL:
                    known[node] = flat[node][part] if flat[node].ndim else flat[node]
                elif node.operation is POINT:
                    known[node] = node.value.points[:, None]
                elif node.operation.is_sum:
                    point, term = node.arguments
                    known[node] = np.einsum("i,ij->j", point.value.weights, known[term])
                elif node.operation.compute:
                    known[node] = node.operation.compute(*[known[argument] for argument in node.arguments])
                for argument in node.arguments:
                    if last_user.get(argument) is node:
                        known.pop(argument, None)
            for column, output in enumerate(expanded):
                result[part, column] = known[output]
    return result.reshape(*shape, len(expanded))
