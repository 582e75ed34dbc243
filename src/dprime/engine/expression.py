"""Symbolic expressions: a graph in which equal subexpressions are one node, so nothing is computed twice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from threading import Lock
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

Operand: TypeAlias = "Expr | float"

OPERATIONS: dict[str, Operation] = {}
_nodes: WeakValueDictionary[tuple[Any, ...], Expr] = WeakValueDictionary()
_NO_POINTS: frozenset[Rule] = frozenset()
_making_a_node = Lock()  # nodes are compared by identity, so two threads must not each make their own


@dataclass(frozen=True, eq=False)
class Operation:
    """One kind of node. It has either `compute` (a primitive) or `expand` (built from others)."""

    name: str
    compute: Callable[..., Any] | None = None
    expand: Callable[..., Expr] | None = None
    partials: Callable[..., Sequence[Operand]] | None = None  # of (node, *arguments)
    simplify: Callable[..., Expr | None] | None = None
    log: Callable[..., Expr] | None = None  # the node's logarithm where the node itself would underflow
    complement: Callable[..., Expr] | None = None  # 1 − node, without cancellation
    difference: Callable[..., Expr] | None = None  # f(a) − f(b), without cancellation
    is_sum: bool = False  # over the points that are its first argument

    def __post_init__(self) -> None:
        OPERATIONS[self.name] = self

    def __call__(self, *operands: Operand) -> Expr:
        arguments = [operand if isinstance(operand, Expr) else as_expr(operand) for operand in operands]
        if (
            self.compute
            and arguments[0].operation is NUMBER
            and all(a.operation is NUMBER for a in arguments)
        ):
            with np.errstate(all="ignore"):
                return as_expr(float(self.compute(*(argument.value for argument in arguments))))
        simpler = self.simplify(*arguments) if self.simplify else None
        return simpler or _node(self, tuple(arguments), None)


@dataclass(frozen=True, eq=False)
class Rule:
    """A quadrature. Kernels take its points eight at a time, so their number is a multiple of that."""

    points: np.ndarray
    weights: np.ndarray

    @property
    def point(self) -> Expr:
        """Stands for each point in turn, within `calculus.weighted_sum`."""
        return _node(POINT, (), self)


class Expr:
    """A number, a symbol, or an operation on other expressions. Build them with + − * / and **."""

    __slots__ = ("__weakref__", "arguments", "operation", "points", "value")
    __array_ufunc__ = None  # so that `numpy_scalar * expression` comes here
    operation: Operation
    arguments: tuple[Expr, ...]
    value: Any  # a number's float, a symbol's name, or a quadrature's rule
    points: frozenset[Rule]  # the rules over whose points it varies

    def __add__(self, other: Operand) -> Expr:
        return add(self, other)

    def __sub__(self, other: Operand) -> Expr:
        return subtract(self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return subtract(other, self)

    def __mul__(self, other: Operand) -> Expr:
        return multiply(self, other)

    def __truediv__(self, other: Operand) -> Expr:
        return multiply(self, reciprocal(other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return multiply(other, reciprocal(self))

    def __neg__(self) -> Expr:
        return negate(self)

    def __abs__(self) -> Expr:
        return absolute(self)

    def __pow__(self, power: Operand) -> Expr:
        power = as_expr(power)
        if power.operation is not NUMBER or not power.value.is_integer() or abs(power.value) > 1024:
            return exp(power * log(self))
        whole = int(power.value)
        if whole <= 0:
            return 1 / self**-whole if whole else ONE
        half = self ** (whole // 2)
        return half * half * self if whole % 2 else half * half

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"<{self.operation.name} expression>" if self.arguments else str(self.value)


def _node(operation: Operation, arguments: tuple[Expr, ...], value: Any) -> Expr:
    key = (operation, arguments, value)
    with _making_a_node:
        node = _nodes.get(key)
        if node is None:
            node = _nodes[key] = Expr()
            node.operation, node.arguments, node.value = key
            node.points = frozenset([value]) if operation is POINT else _NO_POINTS
            for argument in arguments:
                if argument.points and not operation.is_sum:
                    node.points |= argument.points
    return node


def symbol(name: str) -> Expr:
    return _node(SYMBOL, (), name)


def symbols(prefix: str, count: int) -> tuple[Expr, ...]:
    """Numbered symbols, named so that no model's parameter can clash with them."""
    return tuple(symbol(f"{prefix}#{index}") for index in range(count))


def as_expr(operand: Operand) -> Expr:
    if isinstance(operand, Expr):
        return operand
    if not isinstance(operand, float | int | Real):
        raise TypeError(f"An expression takes numbers and other expressions, not {type(operand).__name__}.")
    return _node(NUMBER, (), float(operand) + 0.0)


def total(terms: Iterable[Operand]) -> Expr:
    return reduce(add, terms, ZERO)


def product(factors: Iterable[Operand]) -> Expr:
    return reduce(multiply, factors, ONE)


def maximum(a: Operand, b: Operand) -> Expr:
    return if_less(a, b, b, a)


def minimum(a: Operand, b: Operand) -> Expr:
    return if_less(b, a, b, a)


def polynomial(x: Expr, coefficients: Sequence[float]) -> Expr:
    """Horner's rule, with the constant term first."""
    return reduce(lambda value, term: value * x + term, reversed(coefficients), ZERO)


def _simplify_sum(a: Expr, b: Expr) -> Expr | None:
    return b if a is ZERO else a if b is ZERO else None


def _simplify_difference(a: Expr, b: Expr) -> Expr | None:
    if a is ONE and b.operation.complement:
        return b.operation.complement(*b.arguments)
    if a.operation is b.operation and a.operation.difference:
        return a.operation.difference(*a.arguments, *b.arguments)
    return a if b is ZERO else -b if a is ZERO else None


def _simplify_product(a: Expr, b: Expr) -> Expr | None:
    for factor, other in ((a, b), (b, a)):
        if factor.operation is NUMBER and factor.value in (0, 1, -1):
            return ZERO if factor.value == 0 else other if factor.value == 1 else -other
    return None


def _undoes(name: str) -> Callable[[Expr], Expr | None]:
    return lambda x: x.arguments[0] if x.operation.name == name else None


def _simplify_choice(a: Expr, b: Expr, then: Expr, otherwise: Expr) -> Expr | None:
    if a.operation is b.operation is NUMBER:
        return then if a.value < b.value else otherwise
    return then if then is otherwise else None


NUMBER, SYMBOL, POINT = Operation("number"), Operation("symbol"), Operation("point")
ZERO, ONE = as_expr(0), as_expr(1)

add: Operation = Operation("add", np.add, partials=lambda *_: (1, 1), simplify=_simplify_sum)
subtract: Operation = Operation(
    "subtract", np.subtract, partials=lambda *_: (1, -1), simplify=_simplify_difference
)
multiply: Operation = Operation(
    "multiply", np.multiply, partials=lambda _, a, b: (b, a), simplify=_simplify_product
)
negate: Operation = Operation("negate", np.negative, partials=lambda *_: (-1,), simplify=_undoes("negate"))
reciprocal = Operation("reciprocal", np.reciprocal, partials=lambda y, _: (-(y * y),))
absolute: Operation = Operation(
    "absolute",
    np.abs,
    partials=lambda _, x: (if_less(x, 0, -1, 1),),
    simplify=lambda x: absolute(x.arguments[0]) if x.operation is negate else None,
)
sqrt = Operation("sqrt", np.sqrt, partials=lambda y, _: (0.5 / y,))
exp = Operation("exp", np.exp, partials=lambda y, _: (y,), simplify=_undoes("log"), log=lambda x: x)
log = Operation("log", np.log, partials=lambda _, x: (1 / x,), simplify=_undoes("exp"))
expm1 = Operation("expm1", np.expm1, partials=lambda y, _: (y + 1,))
log1p = Operation("log1p", np.log1p, partials=lambda _, x: (1 / (1 + x),))
if_less: Operation = Operation(
    "if_less",  # if_less(a, b, then, otherwise)
    lambda a, b, then, otherwise: np.where(np.less(a, b), then, otherwise),
    partials=lambda _, a, b, *__: (0, 0, if_less(a, b, 1, 0), if_less(a, b, 0, 1)),
    simplify=_simplify_choice,
)
