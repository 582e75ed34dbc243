"""One line of a model file, parsed into an expression. Nothing in a file ever runs as code."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from dprime.engine.expression import Expr, as_expr, symbol
from dprime.errors import InputError, unknown
from dprime.models import own
from dprime.models.checks import NAME

MAX_LINE = 20_000
MAX_DEPTH = 50
FUNCTIONS = {"pnorm": own.pnorm, "exp": own.exp, "log": own.log, "sqrt": own.sqrt}
LABEL = r"[^\s;*()\ufffd\x00-\x1f\x7f-\x9f]+"

_EQUATION = "An equation is a tree's name, a category's name and a probability, separated by spaces."
_GRAMMAR = rf"""
equation: LABEL LABEL sum
?sum: term | sum "+" term -> add | sum _MINUS term -> subtract
?term: signed | term "*" signed -> multiply | term "/" signed -> divide
?signed: power | _MINUS signed -> negate
?power: atom | atom ("^" | "**") signed -> power
?atom: NUMBER -> number | NAME -> name | NAME "(" sum ")" -> call | "(" sum ")"
LABEL: /{LABEL}/
NAME: /{NAME}/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
_MINUS: /[-−–]/
%ignore /\s+/
"""


class FormulaSyntaxError(InputError):
    """A fault at a column of a line, counted from 1."""

    def __init__(self, problem: str, column: int | None) -> None:
        super().__init__(problem)
        self.column = column or 1


@dataclass(frozen=True)
class Equation:
    tree: str
    category: str
    probability: Expr


def _rule(function: Callable[..., Any]) -> Any:
    return lambda _, *children: function(*children)


@v_args(inline=True)
class _Builder(Transformer):
    add, subtract, negate = _rule(operator.add), _rule(operator.sub), _rule(operator.neg)
    multiply, divide, power = _rule(operator.mul), _rule(operator.truediv), _rule(operator.pow)

    def number(self, text: Token) -> Expr:
        return as_expr(float(text))

    def name(self, text: Token) -> Expr:
        return symbol(str(text))

    def call(self, function: Token, argument: Expr) -> Expr:
        if function not in FUNCTIONS:
            raise FormulaSyntaxError(
                f"{unknown('function', function, FUNCTIONS)} A product needs a *.", function.column
            )
        return FUNCTIONS[function](argument)

    def equation(self, tree: Token, category: Token, probability: Expr) -> Equation:
        return Equation(str(tree), str(category), probability)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["equation", "sum"], transformer=_Builder())


def _explained(error: UnexpectedInput, line: str) -> FormulaSyntaxError:
    expected = error.expected if isinstance(error, UnexpectedToken) else set()
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        unclosed = line.count("(") > line.count(")")
        problem = 'A ")" is missing.' if unclosed else "The line ends where a probability should follow."
        return FormulaSyntaxError(_EQUATION if "LABEL" in expected else problem, len(line.rstrip()) + 1)
    found = line[error.column - 1]
    if found == "\ufffd" or not found.isprintable():
        problem = "This is not UTF-8 text. Save the file as UTF-8."
    elif found == ",":
        problem = "A comma cannot stand here. Write decimals with a point, and give a function one argument."
    elif "LABEL" in expected:
        problem = _EQUATION
    elif "STAR" in expected and re.match(r"[\w(]", found):
        problem = 'An operator such as "*" is missing here.'
    else:
        problem = f'"{found}" cannot stand here.'
    return FormulaSyntaxError(problem, error.column)


def _parse(line: str, start: str) -> Any:
    if len(line) > MAX_LINE:
        raise FormulaSyntaxError(
            f"The line has {len(line):,} characters; the limit is {MAX_LINE:,}.", MAX_LINE
        )
    for column, depth in enumerate(accumulate((c == "(") - (c == ")") for c in line), 1):
        if depth > MAX_DEPTH:
            raise FormulaSyntaxError(f"Brackets are nested more than {MAX_DEPTH} deep.", column)
    try:
        return _parser().parse(line, start=start)
    except UnexpectedInput as error:
        raise _explained(error, line) from None


def parse_equation(line: str) -> Equation:
    return _parse(line, "equation")


def parse_formula(line: str) -> Expr:
    return _parse(line, "sum")
