"""The predictors that formulas can name: columns, factors, and a short list of functions of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from dprime.errors import InputError, unknown
from dprime.formulas.syntax import Node, Statement, is_minus, kind, name_of

MAX_DEGREE = 10


class Covariates(Protocol):
    """Rows of data, of which some may be new and so take no part in means."""

    def numbers(self, column: str) -> np.ndarray: ...
    def mean(self, values: np.ndarray) -> float: ...
    def sd(self, values: np.ndarray) -> float: ...


Compute = Callable[[Covariates], np.ndarray]
_FUNCTIONS: dict[str, Callable[[Covariates, np.ndarray], np.ndarray]] = {
    "I": lambda _, x: x,
    "log": lambda _, x: np.log(x),
    "log2": lambda _, x: np.log2(x),
    "log10": lambda _, x: np.log10(x),
    "exp": lambda _, x: np.exp(x),
    "sqrt": lambda _, x: np.sqrt(x),
    "abs": lambda _, x: np.abs(x),
    "center": lambda source, x: x - source.mean(x),
    "centre": lambda source, x: x - source.mean(x),
    "scale": lambda source, x: (x - source.mean(x)) / source.sd(x),
}
_FACTORS = ("C", "factor", "as.factor")
_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add, "-": np.subtract, "−": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "**": np.power,
}  # fmt: skip


@dataclass(frozen=True)
class Variable:
    """With neither `compute` nor `contrast` it is a bare column, whose values decide what it is."""

    label: str
    columns: tuple[str, ...]
    compute: Compute | None = field(default=None, compare=False)
    degree: int = 0  # of `poly`
    contrast: str | None = None  # "treatment" or "sum"
    reference: str | None = None
    text: str = field(default="", compare=False)  # as typed


@dataclass(frozen=True)
class VariableReader:
    statement: Statement
    resolve: Callable[[str], str]  # from a name as typed to the data's column

    def variable(self, node: Node) -> Variable:
        if kind(node) == "NAME":
            try:
                column = self.resolve(name_of(node))
            except InputError as error:
                raise self.statement.error(node, error) from None
            return Variable(column, (column,))
        if kind(node) != "call":
            raise self.statement.error(node, "A column's name is expected here. `Backticks` quote a name.")
        if (function := node.children[0]) in _FACTORS:
            return self._factor(*node.children[1:])
        variable = self._polynomial(node) if function == "poly" else self._quantity(node)
        if not variable.columns:
            raise self.statement.error(node, "This term uses no column.")
        return variable

    def _factor(self, column: Node, *options: Node) -> Variable:
        if kind(column) != "NAME":
            raise self.statement.error(column, "C() takes the name of a column.")
        factor = replace(self.variable(column), contrast="treatment")
        for option in options:
            keyword, value = option.children if kind(option) == "keyword" else (None, option)
            word = value.lower().removeprefix("contr.").strip("\"'") if isinstance(value, str) else None
            if keyword in ("ref", "reference", "base") and (level := _level(value)) is not None:
                factor = replace(factor, reference=level)
            elif keyword in (None, "contrast") and word in ("sum", "treatment"):
                factor = replace(factor, contrast=word)
            else:
                raise self.statement.error(option, 'The options of a factor are C(x, sum) and C(x, ref="a").')
        return factor

    def _polynomial(self, node: Node) -> Variable:
        degree = node.children[-1]
        if kind(degree) == "keyword" and degree.children[0] == "degree":
            degree = degree.children[1]
        if len(node.children) != 3 or degree not in map(str, range(1, MAX_DEGREE + 1)):
            raise self.statement.error(node, f"Write poly(x, 2), with a degree from 1 to {MAX_DEGREE}.")
        inner = self._quantity(node.children[1])
        return replace(inner, label=f"poly({inner.label},{degree})", degree=int(degree))

    def _quantity(self, node: Node) -> Variable:
        match kind(node):
            case "NAME":
                column = self.variable(node)
                return replace(column, compute=lambda source: source.numbers(column.label))
            case "NUMBER":
                return Variable(str(node), (), lambda _: np.array(float(node)))
            case "sum" | "product" | "power":
                return self._arithmetic(node)
            case "call":
                return self._function(*node.children)
        raise self.statement.error(node, "Only columns, numbers and + - * / ^ can stand inside a function.")

    def _function(self, name: Node, argument: Node, *further: Node) -> Variable:
        if name in (*_FACTORS, "poly"):
            raise self.statement.error(name, f"{name}() cannot stand inside another function.")
        if name not in _FUNCTIONS:
            raise self.statement.error(name, unknown("function", name, [*_FUNCTIONS, "poly", *_FACTORS]))
        if further:
            raise self.statement.error(further[0], f"{name}() takes one argument.")
        inner = self._quantity(argument)
        return Variable(
            f"{name}({inner.label})",
            inner.columns,
            lambda source: _FUNCTIONS[name](source, computed(inner, source)),
        )

    def _arithmetic(self, node: Node) -> Variable:
        steps, label, operator, negated = [], "", "+", False
        for child in node.children:
            if kind(child) in ("SIGN", "TIMES", "POWER"):
                if operator in ("^", "**"):
                    negated = is_minus(child)
                else:
                    operator = str(child)
                label += child
                continue
            operand = self._quantity(child)
            steps.append((_OPERATORS[operator], -1 if negated else 1, operand))
            label += operand.label if kind(child) in _binds_tighter(kind(node)) else f"({operand.label})"

        def compute(source: Covariates) -> np.ndarray:
            value = np.array(0.0)
            for operation, sign, operand in steps:
                value = operation(value, sign * computed(operand, source))
            return value

        return Variable(label, tuple(dict.fromkeys(c for *_, step in steps for c in step.columns)), compute)


def computed(variable: Variable, source: Covariates) -> np.ndarray:
    with np.errstate(all="ignore"):
        return variable.compute(source) if variable.compute else source.numbers(variable.label)


def _binds_tighter(operation: str) -> tuple[str, ...]:
    order = ("sum", "product", "power", "call", "NAME", "NUMBER")
    return order[order.index(operation) + 1 :]


def _level(node: Node) -> str | None:
    if kind(node) == "sum" and [kind(child) for child in node.children] == ["SIGN", "NUMBER"]:
        return "".join(node.children)
    if kind(node) == "STRING":
        return str(node)[1:-1]
    return name_of(node) if isinstance(node, str) else None
