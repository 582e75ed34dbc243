"""What formulas, restrictions and priors share as text: statements, parsing, and errors that point."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Any, TypeAlias

from dprime.errors import InputError

MAX_CHARACTERS = 100_000
MAX_DEPTH = 20

Node: TypeAlias = Any  # a Lark tree or token
Texts: TypeAlias = str | Sequence[str] | Mapping[str, str]

_TERMINALS = r"""
NAME: /[^\W\d][\w.]*|`[^`]+`/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
SIGN: /[-+−]/
%ignore /\s+/
"""
# For grammars that take constants, such as -1, 1/3 or 2e-3.
CONSTANT = 'constant: SIGN? NUMBER ("/" NUMBER)?\n'
_QUOTED = r"""`[^`\n]*`|"[^"\n]*"|'[^'\n]*'|\[[^\[\]\n]*\]"""
_STATEMENT = re.compile(rf"#.*|((?:{_QUOTED}|(?<=[+~])[ \t]*\n|\n(?=[ \t]*\+)|[^;#\n])+)")


@dataclass(frozen=True)
class Statement:
    text: str
    source: str  # "formula", or "restrictions.txt, line 3"

    def error(self, at: Node | int, problem: object) -> InputError:
        """An error that shows the statement, with a mark under the place."""
        located: Any = getattr(at, "meta", at)
        place = at if isinstance(at, int) else located.start_pos
        first = max(0, place - 70)
        shown = "".join(c if c.isprintable() else " " for c in self.text[first : place + 40])
        mark = " " * (place - first) + "^"
        return InputError(f"{self.source}, character {place + 1}: {problem}\n    {shown}\n    {mark}")

    def typed(self, node: Node) -> str:
        located: Any = getattr(node, "meta", node)
        return self.text[located.start_pos : located.end_pos]

    def parse(self, grammar: str, example: str) -> Node:
        from lark import UnexpectedInput

        bare = re.sub(_QUOTED, lambda quoted: " " * len(quoted[0]), self.text)
        for place, depth in enumerate(accumulate((c == "(") - (c == ")") for c in bare)):
            if depth > MAX_DEPTH:
                raise self.error(place, f"Brackets nest deeper than the limit of {MAX_DEPTH}.")
        try:
            return _parser(grammar).parse(self.text)
        except UnexpectedInput as error:
            token = getattr(error, "token", None)
            place = error.pos_in_stream or 0
            problem = f'"{(token or self.text[place : place + 1])[:20]}" is not expected here.'
            if token is not None and token.type == "$END":
                unclosed = bare.count("(") > bare.count(")")
                place, problem = len(self.text), 'A ")" is missing.' if unclosed else "It ends too soon."
            raise self.error(place, f"{problem} {example}") from None

    def constant(self, node: Node) -> float:
        numerator, *denominator = (float(token) for token in node.children if token.type == "NUMBER")
        value = math.inf if denominator == [0] else numerator / math.prod(denominator)
        if not math.isfinite(value):
            raise self.error(node, "This is not a finite number.")
        return -value if is_minus(node.children[0]) else value


@cache
def _parser(grammar: str) -> Any:
    from lark import Lark

    return Lark(grammar + _TERMINALS, parser="lalr", lexer="basic", propagate_positions=True)


def kind(node: Node) -> str:
    """The name of a node's rule or terminal."""
    return str(node.type if isinstance(node, str) else node.data)  # type: ignore[attr-defined]


def is_minus(node: Node) -> bool:
    return kind(node) == "SIGN" and node != "+"


def name_of(token: Node) -> str:
    return str(token).strip("`")


def spelt(name: str) -> str:
    """A name as a formula must spell it."""
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"`{name}`"


def statements(text: object, source: str, *, numbered: bool = False) -> Iterator[Statement]:
    """The parts of a text between semicolons and line ends, without comments."""
    if not isinstance(text, str):
        raise InputError(f"A {source.lower()} is given as text, not as {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: the text is longer than the limit of {MAX_CHARACTERS:,} characters.")
    text = "\n".join(text.splitlines())
    line, counted = 1, 0
    for match in _STATEMENT.finditer(text):
        if part := (match[1] or "").strip():
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            yield Statement(part.replace("\n", " "), f"{source}, line {line}" if numbered else source)


def tilde_statements(texts: Texts | None, source: str) -> list[Statement]:
    """Statements of the form `left ~ right`, which a mapping gives as its keys and values."""
    if isinstance(texts, Mapping):
        texts = [_joined(str(left), str(right), source) for left, right in texts.items()]
    return [statement for text in listed(texts) for statement in statements(text, source)]


def _joined(left: str, right: str, source: str) -> str:
    repeated, _, rest = right.rpartition("~")
    if repeated.strip() not in ("", left):
        raise InputError(f'The {source.lower()} "{right}" is given for {left}, but names {repeated.strip()}.')
    return f"{left} ~ {rest.strip()}"


def listed(given: Any) -> list[Any]:
    """One thing, several or none, as a list."""
    return [] if given is None else list(given) if isinstance(given, list | tuple | set) else [given]
