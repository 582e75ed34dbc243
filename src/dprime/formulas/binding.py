"""Formulas and a table's cells to design matrices and integer group codes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from dprime.data.trials import renumbered
from dprime.errors import InputError
from dprime.formulas.arrays import Design, Effect, FixedEffects, Grouping
from dprime.formulas.coding import INTERCEPT, code_terms
from dprime.formulas.columns import CodedColumn, Rows, distinct_rows, read_column
from dprime.formulas.scaling import check_rank, standardising_map
from dprime.formulas.specification import Specification
from dprime.formulas.terms import Formula, GroupTerm, Term, columns_of

MAX_EFFECTS = 256


def bind(specification: Specification, cells: pd.DataFrame, like: pd.DataFrame | None = None) -> Design:
    """The design for these cells.

    With `like`, the cells that a model was fitted to, the design has their terms, levels, contrasts and
    centring. A grouping factor that `cells` lacks is then left out, which gives population-level values.
    """
    if not len(cells):
        raise InputError("There are no cells to build a design for.")
    table = _Cells(cells, None) if like is None else _Cells(like, cells)
    built: dict[tuple[Term, ...], FixedEffects] = {}
    fixed = []
    by_factor: dict[frozenset[str], list[tuple[Formula, GroupTerm]]] = {}
    for formula in specification.formulas.values():
        if formula.fixed not in built:
            with _naming(formula):
                built[formula.fixed] = _fixed_effects(formula, table)
        fixed.append(replace(built[formula.fixed], parameter=formula.parameter))
        for group in formula.groups:
            if like is None or set(group.columns) <= set(cells.columns):
                by_factor.setdefault(frozenset(group.columns), []).append((formula, group))
    groupings = tuple(_grouping(members, table) for members in by_factor.values())
    if not specification.intensity:
        return Design(tuple(fixed), groupings)
    intensity = read_column(specification.intensity, cells)
    return Design(tuple(fixed), groupings, intensity.values[intensity.codes])


def is_estimable(terms: Sequence[Term], cells: pd.DataFrame) -> bool:
    """Whether the cells tell every coefficient of these terms from the others."""
    try:
        _fixed_effects(Formula("", "", tuple(terms)), _Cells(cells, None))
    except InputError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class _Cells:
    """The cells that define a design, followed by any new ones that it is wanted for."""

    known: pd.DataFrame
    new: pd.DataFrame | None
    _columns: dict[str, CodedColumn] = field(default_factory=dict)

    @property
    def wanted(self) -> slice:
        return slice(0 if self.new is None else len(self.known), None)

    def rows(self, names: Sequence[str]) -> Rows:
        for name in names:
            if name not in self._columns:
                self._columns[name] = read_column(name, self.known, self.new)
        size = len(self.known) + (0 if self.new is None else len(self.new))
        return distinct_rows([self._columns[name] for name in names], size, len(self.known))


@contextmanager
def _naming(formula: Formula) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f'Formula "{formula}": {error}') from None


def _fixed_effects(formula: Formula, table: _Cells) -> FixedEffects:
    rows = table.rows(columns_of(formula.fixed))
    blocks = code_terms(formula.fixed, rows)
    if not blocks:
        raise InputError("Its terms are 0 in every cell.")
    terms = tuple(name for block in blocks for name in block.names)
    patterns = np.hstack([block.values for block in blocks])
    to_raw = standardising_map(blocks, rows)
    per_level = len(blocks) == 1 and blocks[0].is_mean
    if not per_level:
        check_rank(patterns[rows.weights > 0] @ to_raw, terms)

    codes, size = renumbered(rows.codes[table.wanted], len(rows))
    member = np.empty(size, np.int64)
    member[codes] = np.arange(len(codes))
    cells = table.known if table.new is None else table.new
    settings = {name: cells[name].array[member] for name in rows.columns}
    return FixedEffects(
        formula.parameter,
        terms,
        patterns if size == len(rows) else patterns[rows.codes[table.wanted][member]],
        codes,
        pd.DataFrame(settings, index=pd.RangeIndex(size), copy=False),
        per_level,
        has_covariate=any(block.covariates for block in blocks),
        to_raw=to_raw,
        is_mean=tuple(block.is_mean for block in blocks for _ in block.names),
    )


def _grouping(members: Sequence[tuple[Formula, GroupTerm]], table: _Cells) -> Grouping:
    columns = members[0][1].columns
    name = ":".join(columns)
    with _naming(members[0][0]):
        levels, codes = _levels(name, table.rows(columns))
    effects: list[Effect] = []
    blocks: dict[str | int, list[int]] = {}
    for formula, group in members:
        first = len(effects)
        with _naming(formula):
            for effect in _effects(formula.parameter, group, table):
                if any((e.parameter, e.term) == (effect.parameter, effect.term) for e in effects):
                    raise InputError(
                        f'"{effect.term}" varies by {name} twice. A bracket has an intercept unless it '
                        'starts with "0 +".'
                    )
                if len(effects) == MAX_EFFECTS:
                    raise InputError(f"More effects vary by {name} than the limit of {MAX_EFFECTS}.")
                block = group.tag or (first if group.correlated else len(effects))
                blocks.setdefault(block, []).append(len(effects))
                effects.append(effect)
    partition = tuple(map(tuple, blocks.values()))
    return Grouping(name, columns, levels, codes[table.wanted], tuple(effects), partition)


def _levels(name: str, rows: Rows) -> tuple[tuple[str, ...], np.ndarray]:
    if not rows.weights.all():
        raise InputError(f"The data say nothing about {rows.describe(int(rows.weights.argmin()))}.")
    if len(rows) < 2:
        raise InputError(f'"{name}" has only one level, so nothing can vary by it.')
    parts = [np.array(c.labels, object)[rows.levels(c.name)] for c in rows.columns.values()]
    return tuple(map(":".join, zip(*parts, strict=True))), rows.codes


def _effects(parameter: str, group: GroupTerm, table: _Cells) -> Iterator[Effect]:
    if group.terms == ((),):
        yield Effect(parameter, INTERCEPT, None)
        return
    rows = table.rows(columns_of(group.terms))
    for block in code_terms(group.terms, rows):
        is_intercept = block.names == [INTERCEPT] and block.is_mean
        for term, values, scale in zip(block.names, block.values.T, block.scales, strict=True):
            yield Effect(parameter, term, None if is_intercept else values[rows.codes[table.wanted]], scale)
