"""Expression graphs as JSON, for `static/js/math/program.js` to evaluate."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from dprime.engine import expression as ex
from dprime.engine.calculus import expand, in_order, without_loops
from dprime.engine.distributions import mills_ratio, rational_mills_ratio
from dprime.engine.expression import Expr, Operation, symbol
from dprime.errors import InputError

PRIMITIVES = (
    ex.add, ex.subtract, ex.multiply, ex.negate, ex.reciprocal, ex.absolute,
    ex.sqrt, ex.exp, ex.log, ex.expm1, ex.log1p, ex.if_less,
)  # fmt: skip
_FORMS = {mills_ratio: rational_mills_ratio}  # of operations that kernels write in their own way


class GraphWriter:
    """Collects expressions in one list of nodes, so that what related models share is written once.

    An operation such as the normal distribution function stays one node, with its expansion given apart.
    The page has no loops, so a quadrature is written out.
    """

    def __init__(self) -> None:
        self._indices: dict[Expr, int] = {}
        self._nodes: list[Any] = []
        self._operations: dict[str, Any] = {}

    def add(self, outputs: Iterable[Expr]) -> list[int]:
        """The outputs' places among the nodes."""
        wanted = without_loops(list(outputs))
        for node in in_order(output for output in wanted if output not in self._indices):
            if node not in self._indices:
                self._nodes.append(self._written(node))
                self._indices[node] = len(self._nodes) - 1
        return [self._indices[output] for output in wanted]

    def document(self) -> dict[str, Any]:
        return {"nodes": self._nodes, "operations": self._operations}

    def _written(self, node: Expr) -> Any:
        if node.operation is ex.NUMBER and not math.isfinite(node.value):  # which JSON lacks
            sign = 0 if math.isnan(node.value) else math.copysign(1, node.value)
            self._nodes.append(["reciprocal", *self.add([ex.ZERO])])
            return ["multiply", len(self._nodes) - 1, *self.add([ex.as_expr(sign)])]
        if not node.arguments:
            return node.value
        if node.operation not in PRIMITIVES and node.operation.name not in self._operations:
            self._operations[node.operation.name] = _expansion(node.operation, len(node.arguments))
        return [node.operation.name, *(self._indices[argument] for argument in node.arguments)]


@lru_cache(maxsize=256)
def _expansion(operation: Operation, arity: int) -> dict[str, Any]:
    if not operation.expand and operation not in _FORMS:
        raise InputError(f'The explorer cannot evaluate the operation "{operation.name}".')
    writer = GraphWriter()
    node = operation(*(symbol(str(place)) for place in range(arity)))
    [output] = writer.add(expand([node], _FORMS))
    return {"nodes": writer.document()["nodes"], "output": output}
