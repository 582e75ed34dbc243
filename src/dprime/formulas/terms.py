"""Formulas in the notation of lme4 and brms, from text to terms. The text is never run as code."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from dprime.formulas.syntax import Node, Statement, is_minus, kind, name_of, spelt
from dprime.formulas.variables import Variable, VariableReader

MAX_TERMS = 2000
MAX_ORDER = 10  # variables in one interaction

Term = tuple[Variable, ...]  # an interaction; the intercept is ()

_GRAMMAR = r"""
start: targets "~" sum
targets: TIMES | NAME ((SIGN | ",") NAME)*
?sum: SIGN? product (SIGN product)*
?product: interaction (TIMES interaction)*
?interaction: power (":" power)*
?power: atom (POWER SIGN? atom)?
?atom: NAME | NUMBER | STRING | "(" sum ")"
     | "(" sum (BAR sum)+ ")" -> bar
     | NAME "(" argument ("," argument)* ")" -> call
?argument: sum | NAME "=" sum -> keyword
TIMES: /[*\/]/
POWER.2: /\^|\*\*/
BAR: /\|\|?/
STRING: /"[^"]*"|'[^']*'/
"""
_EXAMPLE = 'A formula reads like "d ~ condition * group"; `backticks` quote an unusual name.'


@dataclass(frozen=True)
class GroupTerm:
    """What stands in brackets with a bar, for one grouping factor."""

    terms: tuple[Term, ...]
    columns: tuple[str, ...]
    correlated: bool = True
    tag: str | None = None  # the p of (1 | p | g)


@dataclass(frozen=True)
class Formula:
    parameter: str
    right: str  # as typed
    fixed: tuple[Term, ...] = ((),)
    groups: tuple[GroupTerm, ...] = ()
    bars: tuple[str, ...] = ()  # the terms with a bar, as typed; (0 | participant) is one, and has no effects

    @property
    def has_bar(self) -> bool:
        return bool(self.groups or self.bars)

    @property
    def is_constant(self) -> bool:
        return self.fixed == ((),) and not self.groups

    @property
    def variables(self) -> tuple[Variable, ...]:
        terms = [*self.fixed, *(term for group in self.groups for term in group.terms)]
        return tuple(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def columns(self) -> tuple[str, ...]:
        parts: list[Variable | GroupTerm] = [*self.variables, *self.groups]
        return tuple(dict.fromkeys(column for part in parts for column in part.columns))

    def same_terms(self, other: Formula) -> bool:
        return (self.fixed, self.groups) == (other.fixed, other.groups)

    def __str__(self) -> str:
        return f"{spelt(self.parameter)} ~ {self.right}"


def default_formula(parameter: str, participant: str | None) -> Formula:
    if participant is None:
        return Formula(parameter, "1")
    return Formula(parameter, f"1 + (1 | {spelt(participant)})", groups=(GroupTerm(((),), (participant,)),))


def columns_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(column for term in terms for variable in term for column in variable.columns))


def parse_formula(statement: Statement, resolve: Callable[[str], str] = str) -> list[Formula]:
    """One formula for each parameter on the left. `resolve` finds a column from its name as typed."""
    targets, right = statement.parse(_GRAMMAR, _EXAMPLE).children
    for token in targets.children:
        if is_minus(token) or token == "/":
            raise statement.error(token, 'On the left, write a parameter, several joined by "+", or "*".')
    reader = _TermReader(statement, resolve)
    fixed = reader.model(right, outermost=True)
    bars = [node for _, node in _addends(right) if kind(node) == "bar"]
    groups = tuple(group for node in bars for group in reader.groups(node))
    text = statement.text[statement.text.index("~", targets.meta.end_pos) + 1 :].strip()
    names = (name_of(token) for token in targets.children if kind(token) != "SIGN")
    return [Formula(name, text, fixed, groups, tuple(map(statement.typed, bars))) for name in names]


def with_factors(statement: Statement, is_factor: Callable[[str], bool]) -> Statement:
    """The statement with C() around each such column that stands bare in a term."""

    def bare(node: Node) -> Iterator[Node]:
        if kind(node) == "NAME":
            yield node
        elif not isinstance(node, str) and kind(node) != "call":
            for child in node.children[:1] if kind(node) == "bar" else node.children:
                yield from bare(child)

    text = statement.text
    for name in reversed([*bare(statement.parse(_GRAMMAR, _EXAMPLE).children[1])]):
        if is_factor(name_of(name)):
            text = f"{text[: name.start_pos]}C({name}){text[name.end_pos :]}"
    return replace(statement, text=text)


def _addends(node: Node) -> Iterator[tuple[bool, Node]]:
    """Each part of a sum, and whether it is taken away."""
    removed = False
    for child in node.children if kind(node) == "sum" else [node]:
        if kind(child) == "SIGN":
            removed = is_minus(child)
        else:
            yield removed, child


def distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Variable], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
    return list(found.values())


class _TermReader(VariableReader):
    def model(self, node: Node, *, outermost: bool = False) -> tuple[Term, ...]:
        """The terms of a whole right-hand side, which has an intercept unless it says otherwise."""
        parts = []
        for removed, addend in _addends(node):
            if kind(addend) == "NUMBER" and addend == "0":
                parts.append((not removed, addend.update(value="1")))
            elif kind(addend) != "bar" or removed or not outermost:
                parts.append((removed, addend))
        if not (terms := self._sum([()], parts)):
            raise self.statement.error(node, 'No term is left here. Write "1" for an intercept alone.')
        return tuple(sorted(terms, key=len))

    def groups(self, node: Node) -> list[GroupTerm]:
        left, bar, *middle, right = node.children
        if middle and (len(middle) > 2 or "||" in (bar, middle[1]) or not isinstance(middle[0], str)):
            raise self.statement.error(bar, "Write (x | g), (x || g), or (x | p | g) with any tag p.")
        terms, factors = () if left == "0" else self.model(left), self._terms(right)
        if not all(factors) or any(v.compute for factor in factors for v in factor):
            raise self.statement.error(right, "After the bar comes a column, or several as in a/b or a:b.")
        tag = name_of(middle[0]) if middle else None
        return [GroupTerm(terms, tuple(columns_of([factor])), bar == "|", tag) for factor in factors if terms]

    def _terms(self, node: Node) -> list[Term]:
        match kind(node):
            case "NUMBER" if node == "1":
                return [()]
            case "NUMBER":
                raise self.statement.error(
                    node,
                    'The only numbers in a formula are 1 and a leading "0 +". Arithmetic goes inside I(), '
                    'and a restriction such as "d = 0.5" holds a parameter at a value.',
                )
            case "bar":
                raise self.statement.error(node, "A term with a bar can only be added to a formula, with +.")
            case "sum":
                return self._sum([], _addends(node))
            case "interaction":
                terms: list[Term] = [()]
                for child in node.children:
                    terms = self._crossed(terms, self._terms(child), child)
                return terms
            case "product":
                return self._product(*node.children)
            case "power":
                return self._power(node)
        return [(replace(self.variable(node), text=self.statement.typed(node)),)]

    def _sum(self, start: list[Term], parts: Iterable[tuple[bool, Node]]) -> list[Term]:
        terms = {frozenset(term): term for term in start}
        for removed, node in parts:
            for term in self._terms(node):
                if removed:
                    terms.pop(frozenset(term), None)
                else:
                    terms.setdefault(frozenset(term), term)
            self._limit(len(terms), node)
        return list(terms.values())

    def _product(self, first: Node, *rest: Node) -> list[Term]:
        terms = self._terms(first)
        for operator, node in zip(rest[::2], rest[1::2], strict=True):
            right = self._terms(node)
            if operator == "*":
                terms = distinct([*terms, *right, *self._crossed(terms, right, node)])
            else:
                outer = tuple(variable for term in terms for variable in term)
                terms = distinct([*terms, *self._crossed([outer], right, node)])
        return terms

    def _power(self, node: Node) -> list[Term]:
        base, operator, *exponent = node.children
        terms = singles = self._terms(base)
        if len(terms) < 2 or exponent[0] not in map(str, range(1, MAX_ORDER + 1)):
            raise self.statement.error(
                operator,
                "For a power write I(x^2). Outside I(), (a + b + c)^2 means all two-way interactions.",
            )
        for _ in range(int(exponent[0]) - 1):
            terms = distinct([*terms, *self._crossed(terms, singles, operator)])
        return terms

    def _crossed(self, left: list[Term], right: list[Term], node: Node) -> list[Term]:
        self._limit(len(left) * len(right), node)
        terms = distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)
        if any(len(term) > MAX_ORDER for term in terms):
            raise self.statement.error(node, f"An interaction has more than the limit of {MAX_ORDER} parts.")
        return terms

    def _limit(self, count: int, node: Node) -> None:
        if count > MAX_TERMS:
            raise self.statement.error(node, f"The formula has more than the limit of {MAX_TERMS:,} terms.")
