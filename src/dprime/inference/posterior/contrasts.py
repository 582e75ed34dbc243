"""Differences between conditions, and other arithmetic on natural-scale quantities."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from dprime.engine.planes import portions
from dprime.errors import InputError, listing, unknown
from dprime.formulas.columns import read_column
from dprime.formulas.syntax import Node, Statement, is_minus, kind, listed, name_of, spelt, statements
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import Names, PosteriorEstimates, summarised, whose
from dprime.inference.posterior.grid import (
    MAX_ROWS,
    At,
    Grid,
    checked_at,
    is_continuous,
    keyed,
    level_columns,
    used_column,
    with_level_order,
)
from dprime.inference.posterior.quantities import (
    Quantity,
    all_quantities,
    chosen,
    columns_of,
    draws_on,
    grid_of,
)
from dprime.inference.posterior.spreads import PATTERN, named_spreads

MAX_TERMS = 200
_GRAMMAR = (
    r"""
start: sum
sum: SIGN? product (SIGN product)*
product: _atom (TIMES _atom)*
_atom: key | call | NUMBER | "(" sum ")"
call: NAME "(" sum ")"
key: NAME WHERE? | SPREAD
TIMES: /[*\/]/
WHERE: /\[[^\[\]]*\]/
"""
    + f"SPREAD.2: /{PATTERN}/\n"
)
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {"log": np.emath.log, "exp": np.exp}
_UNDEFINED = "In some draws this divides by zero, takes the log of a value below zero, or is too large."
_EXAMPLE = 'A contrast is a name such as "d", or arithmetic such as "d[depth=deep] - d[depth=shallow]".'


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(PosteriorEstimates):
    heading: ClassVar[str] = "contrast"
    key: ClassVar[str] = "contrasts"


_Draws = Callable[[DrawSet], np.ndarray]  # (places, draws)


class _Rows(NamedTuple):
    names: list[str]
    levels: pd.DataFrame
    summary: pd.DataFrame


def _differences(draws: _Draws, later: np.ndarray, earlier: np.ndarray, draw_set: DrawSet) -> np.ndarray:
    return draws(draw_set)[later] - draws(draw_set)[earlier]


def _with_direction(draws: np.ndarray, level: float) -> pd.DataFrame:
    above, below = (np.heaviside(own, 0).mean(axis=1) for own in (draws, -draws))
    return summarised(draws, level).assign(p_positive=above, p_direction=np.maximum(above, below))


@dataclass(frozen=True, eq=False)
class _Asked:
    draw_set: DrawSet
    known: Mapping[str, Quantity]
    by: tuple[str, ...]
    at: At
    grids: list[tuple[Quantity, Grid]] = field(default_factory=list)  # all that were used

    def conditions(self, quantity: Quantity) -> list[str]:
        return [name for name in columns_of(self.draw_set, quantity, self.by) if name not in self.by]

    def draws(self, quantity: Quantity, at: At) -> tuple[pd.DataFrame, _Draws]:
        grid = grid_of(self.draw_set, quantity, self.by, {**self.at, **at})
        self.grids.append((quantity, grid))
        return grid.settings, cache(partial(draws_on, quantity=quantity, grid=grid))

    def alone(self, quantity: Quantity) -> _Rows:
        """Against zero."""
        settings, draws = self.draws(quantity, {})
        summary = _with_direction(self.draw_set.informed(draws), self.draw_set.level)
        return _Rows([quantity.name] * len(summary), settings, summary)

    def pairs(self, quantity: Quantity, column: str) -> Iterator[_Rows]:
        """Each later level of the column less each earlier one, with all other columns alike."""
        spread = column not in self.at and is_continuous(self.draw_set.problem, column)
        settings, draws = self.draws(quantity, {column: self._low_and_high(column)} if spread else {})
        others = [name for name in settings if name != column]
        alike = list(settings.groupby(others, sort=False).indices.values()) if others else [settings.index]
        if (count := sum(len(rows) * (len(rows) - 1) // 2 for rows in alike)) > MAX_ROWS:
            raise InputError(f"That makes {count:,} contrasts, and the limit is {MAX_ROWS:,}. Name one.")
        pairs = np.array(sorted(pair for rows in alike for pair in combinations(rows, 2)), int).reshape(-1, 2)
        keys = keyed(spelt(quantity.name), settings.drop(columns=list(self.by)))
        for part in portions(len(pairs), len(self.draw_set)):
            earlier, later = pairs[part].T
            differences = self.draw_set.informed(partial(_differences, draws, later, earlier))
            yield _Rows(
                [f"{keys[b]} - {keys[a]}" for a, b in pairs[part]],
                settings[list(self.by)].iloc[earlier],
                _with_direction(differences, self.draw_set.level),
            )

    def _low_and_high(self, name: str) -> list[float]:
        column = read_column(name, self.draw_set.problem.table.cells)
        values = column.values[column.codes]
        low, high = np.quantile(values, [0.1, 0.9], method="nearest")
        return [float(f"{end:.6g}") for end in ((low, high) if low < high else (values.min(), values.max()))]

    def arithmetic(self, statement: Statement, tree: Node) -> _Rows:
        keys = list(tree.find_data("key"))
        if not 0 < len(keys) <= MAX_TERMS:
            raise statement.error(0, f"A contrast names from 1 to {MAX_TERMS} quantities. {_EXAMPLE}")
        for function, _ in (call.children for call in tree.find_data("call")):
            if function not in _FUNCTIONS:
                raise statement.error(function, unknown("function", function, [*_FUNCTIONS, "sd", "cor"]))
        terms = {}
        for key in keys:
            try:
                terms[key] = self._term(*key.children)
            except InputError as error:
                raise statement.error(key, error) from None
        places = [{label: row for row, label in enumerate(labels)} for labels, _ in terms.values()]
        shared = [label for label in places[0] if all(label in own for own in places)]
        if not shared:
            raise statement.error(0, f"No {':'.join(self.by)} has all these conditions.")
        rows = {key: [own[label] for label in shared] for key, own in zip(terms, places, strict=True)}

        def computed(draw_set: DrawSet) -> np.ndarray:
            with np.errstate(all="ignore"):
                found = _computed(
                    tree.children[0], {key: terms[key][1](draw_set)[rows[key]] for key in terms}
                )
            if draw_set is self.draw_set and (np.iscomplexobj(found) or not np.isfinite(found).all()):
                raise statement.error(0, _UNDEFINED)
            return found

        draws = self.draw_set.informed(computed)
        levels = pd.DataFrame(shared, columns=list(self.by), index=range(len(shared)), dtype=object)
        return _Rows([statement.text] * len(shared), levels, _with_direction(draws, self.draw_set.level))

    def _term(self, name: Node, where: str = "[]") -> tuple[list[tuple[str, ...]], _Draws]:
        quantity, *more = chosen(self.draw_set, self.known, name if kind(name) == "SPREAD" else name_of(name))
        if more:
            raise InputError(f"Name one of them, such as {quantity.name}.")
        at = {}
        for part in filter(None, re.split(r"[:,](?=[^:,=]+=)", where[1:-1].strip())):
            typed, has_value, value = (word.strip() for word in part.partition("="))
            if not has_value:
                raise InputError(f'Write the column too, as in "{name}[column={typed}]".')
            if (column := used_column(self.draw_set.problem, typed)) not in self.conditions(quantity):
                raise _independent(quantity.name, [column])
            at[column] = [value]
        settings, draws = self.draws(quantity, at)
        levels = list(map(tuple, settings[list(self.by)].to_numpy(object)))
        if len(set(levels)) < len(levels):
            example = keyed(name, settings.drop(columns=list(self.by)))[0]
            raise InputError(f"{name} has several values here. Name one, such as {example}.")
        return levels, draws


def _computed(node: Node, values: Mapping[Node, np.ndarray]) -> Any:
    if kind(node) in ("key", "NUMBER"):
        return values[node] if kind(node) == "key" else np.float64(node)
    if kind(node) == "call":
        return _FUNCTIONS[node.children[0]](_computed(node.children[1], values))
    result: Any = 0.0
    operation: np.ufunc = np.add
    for child in node.children:
        if kind(child) == "SIGN":
            operation = np.subtract if is_minus(child) else np.add
        elif kind(child) == "TIMES":
            operation = np.multiply if child == "*" else np.divide
        else:
            result = operation(result, _computed(child, values))
    return result


def _independent(subject: str, columns: Sequence[str]) -> InputError:
    return InputError(
        f"{subject} does not depend on {listing(columns) or 'any condition'}, so there is no contrast. "
        f'Sample with a formula that has the condition, such as "d ~ {next(iter(columns), "condition")}".'
    )


def _between(
    asked: _Asked, quantities: Sequence[Quantity], between: Sequence[str], subject: str
) -> list[_Rows]:
    wanted = [(q, name) for q in quantities for name in asked.conditions(q) if not between or name in between]
    if not wanted:
        raise _independent(subject, between)
    if not (rows := [part for quantity, name in wanted for part in asked.pairs(quantity, name)]):
        within = f" within a {':'.join(asked.by)}" if asked.by else ""
        columns = listing(dict.fromkeys(name for _, name in wanted))
        raise InputError(f"No two conditions{within} differ in only one of {columns}. {_EXAMPLE}")
    return rows


def contrasts(
    draw_set: DrawSet, texts: Names, between: Names, by: Names, at: Mapping[str, Any] | None
) -> Contrasts:
    problem, known = draw_set.problem, all_quantities(draw_set)
    asked = _Asked(draw_set, known, level_columns(problem, by), checked_at(problem, at))
    columns = [used_column(problem, name) for name in listed(between)]
    given = [statement for text in listed(texts) for statement in statements(text, "Contrast")]
    parameters = [quantity for name, quantity in known.items() if name in problem.specification.values]
    rows = [] if given else _between(asked, parameters, columns, "The model")
    for statement in given:
        if statement.text not in known and (own := named_spreads(problem, statement.text)) and not columns:
            rows += map(asked.alone, (Quantity(one.name, (), (), one.place) for one in own))
        elif statement.text in known or statement.text.isidentifier():
            rows += _between(asked, chosen(draw_set, known, statement.text), columns, statement.text)
        elif columns:
            raise statement.error(0, 'between goes with a name alone, such as "d", not with arithmetic.')
        else:
            rows.append(asked.arithmetic(statement, statement.parse(_GRAMMAR, _EXAMPLE)))
    return Contrasts(
        tuple(name for part in rows for name in part.names),
        with_level_order(pd.concat([part.levels for part in rows], ignore_index=True), problem),
        pd.concat([part.summary for part in rows], ignore_index=True),
        asked.by,
        draw_set.level,
        draw_set.source,
        whose(draw_set, asked.by, asked.grids),
        draw_set.warnings,
    )
