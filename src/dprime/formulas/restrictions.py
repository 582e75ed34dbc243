"""Restrictions such as `a = 0.5`, `a = b = c` and `a < b < c`: reading them, and solving the equalities."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from dprime.errors import InputError, listing, unknown
from dprime.formulas.syntax import CONSTANT, MAX_CHARACTERS, Statement, kind, listed, name_of, statements
from dprime.models.parameters import Parameter
from dprime.models.values import checked_value

MAX_CONSTANT = 1_000_000

Restrictions: TypeAlias = str | Path | Sequence[str | Path]
Side: TypeAlias = str | float  # a parameter's name, or a constant

_GRAMMAR = (
    """
start: _side (RELATION _side)+
_side: NAME | constant
RELATION: /[<>=]=?|[≤≥]/
"""
    + CONSTANT
)
_EXAMPLE = 'A restriction reads like "g = 0.5", "a = b = c" or "G1 < G2 < G3".'


@dataclass(frozen=True)
class Relation:
    """`left = right`, `left < right` or `left <= right`."""

    left: Side
    operator: str
    right: Side
    statement: Statement
    place: int

    @property
    def names(self) -> list[str]:
        return [side for side in (self.left, self.right) if isinstance(side, str)]

    def error(self, problem: object) -> InputError:
        return self.statement.error(self.place, problem)


def read_restrictions(restrictions: Restrictions | None) -> list[Statement]:
    return [statement for given in listed(restrictions) for statement in _read(given)]


def _read(given: str | Path) -> Iterable[Statement]:
    is_text = isinstance(given, str)
    if not isinstance(given, Path) and not (is_text and os.path.isfile(given)):  # noqa: PTH113 (never raises)
        if is_text and set(given) & set("./\\") and not set(given) & set("=<>≤≥#\n"):
            raise InputError(f'There is no restriction file "{given}". {_EXAMPLE}')
        return statements(given, "Restriction")
    try:
        with Path(given).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"Cannot read the restriction file {given}: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{given} is not UTF-8 text. Save it as plain text in UTF-8.")
    if not (found := list(statements(text, str(given), numbered=True))):
        raise InputError(f"{given} holds no restrictions. {_EXAMPLE}")
    return found


def parse_restriction(statement: Statement) -> Iterator[Relation]:
    nodes = statement.parse(_GRAMMAR, _EXAMPLE).children
    sides = [name_of(node) if kind(node) == "NAME" else statement.constant(node) for node in nodes[::2]]
    for node, side in zip(nodes[::2], sides, strict=True):
        if not isinstance(side, str) and abs(side) > MAX_CONSTANT:
            raise statement.error(node, f"This number is beyond the limit of {MAX_CONSTANT:,}.")
    for left, token, right in zip(sides, nodes[1::2], sides[1:], strict=False):
        operator = {"==": "=", "≤": "<=", "≥": ">="}.get(token, str(token))
        if operator.startswith(">"):
            left, operator, right = right, operator.replace(">", "<"), left
        yield Relation(left, operator, right, statement, token.start_pos)


def check_relations(relations: Iterable[Relation], parameters: Mapping[str, Parameter]) -> None:
    for relation in relations:
        for name in relation.names:
            if name not in parameters:
                found = re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", relation.statement.text)
                place = found.start() if found else relation.place
                raise relation.statement.error(place, unknown("parameter", name, parameters))


def solve_equalities(
    relations: Sequence[Relation], parameters: Mapping[str, Parameter], preferred: Collection[str]
) -> dict[str, Side]:
    """For each parameter, its constant or the parameter that stands for all those equal to it.

    That is the one with the narrowest range, then one in `preferred`, then the last named.
    """
    equal: dict[str, list[str]] = {name: [name] for name in parameters}
    equalities = [relation for relation in relations if relation.operator == "="]
    for relation in equalities:
        if len(names := relation.names) == 2 and equal[names[0]] is not equal[names[1]]:
            joined = equal[names[0]] + equal[names[1]]
            equal |= dict.fromkeys(joined, joined)

    solved: dict[str, Side] = {}
    for relation in equalities:
        constants = [side for side in (relation.left, relation.right) if not isinstance(side, str)]
        if len(set(constants)) > 1:
            raise relation.error(f"{constants[0]:g} is not {constants[1]:g}.")
        for name in equal[relation.names[0]] if constants and relation.names else ():
            if solved.setdefault(name, constants[0]) != constants[0]:
                raise relation.error(f"{name} cannot be both {solved[name]:g} and {constants[0]:g}.")
            check_in_range(parameters[name], constants[0], relation)
    for name, members in equal.items():
        if name not in solved:
            solved |= dict.fromkeys(members, _representative([parameters[m] for m in members], preferred))
    return solved


def check_in_range(parameter: Parameter, value: float, relation: Relation) -> None:
    try:
        checked_value(parameter, value)
    except InputError as error:
        raise relation.error(error) from None


def _representative(members: Sequence[Parameter], preferred: Collection[str]) -> str:
    common = (max(p.bounds[0] for p in members), min(p.bounds[1] for p in members))
    if not (narrowest := [p for p in reversed(members) if p.bounds == common]):
        raise InputError(
            f"{listing(p.name for p in members)} have different ranges, so cannot be made equal."
        )
    return max(narrowest, key=lambda p: (not p.is_log_width, p.name in preferred)).name
