"""Terms to the columns of a design matrix, with as many contrasts as leave none redundant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from dprime.errors import InputError, unknown
from dprime.formulas.columns import Rows
from dprime.formulas.terms import Term
from dprime.formulas.variables import Variable, computed

MAX_COLUMNS = 2000
MAX_ENTRIES = 100_000_000
INTERCEPT = "Intercept"


@dataclass(frozen=True, eq=False)
class TermColumns:
    """Neighbouring columns of a design matrix, over distinct rows."""

    names: list[str]
    values: np.ndarray  # (rows, columns)
    centred: np.ndarray  # the same, made from covariates less their means
    scales: np.ndarray  # for each column, the product of its covariates' SDs
    covariates: frozenset[str] = frozenset()
    is_mean: bool = False  # an intercept or cell means, as against differences or slopes


def code_terms(terms: Sequence[Term], rows: Rows) -> list[TermColumns]:
    @cache
    def coded(variable: Variable, every_level: bool) -> TermColumns:
        return _factor(variable, every_level, rows) if variable.contrast else _covariate(variable, rows)

    ones = np.ones((len(rows), 1))
    blocks, width = [], 0
    for parts in _without_redundancy([tuple(_settled(v, rows) for v in term) for term in terms]):
        block = coded(*parts[0]) if parts else TermColumns([INTERCEPT], ones, ones, np.ones(1), is_mean=True)
        for part in parts[1:]:
            block = _interaction(block, coded(*part), rows)
        width += len(block.names)
        _check_size(width, rows, "It")
        blocks.append(block)
    return [block for block in blocks if block.names]


def _settled(variable: Variable, rows: Rows) -> Variable:
    is_bare = not variable.compute and not variable.contrast
    is_text = is_bare and not rows.columns[variable.label].is_numeric
    return replace(variable, contrast="treatment") if is_text else variable


def _without_redundancy(terms: Sequence[Term]) -> Iterator[list[tuple[Variable, bool]]]:
    """Products of variables, each marked if it needs a column for every level and not only contrasts.

    A term spans the products of the contrasts of each subset of its factors. Those that earlier terms span
    are left out, and the rest are merged: x together with x times the contrasts of f is x times all of f.
    """
    spanned: set[tuple[frozenset[str], frozenset[str]]] = set()
    for term in terms:
        term = tuple({(v.label, bool(v.contrast)): v for v in term}.values())
        factors = [variable.label for variable in term if variable.contrast]
        covariates = frozenset(variable.label for variable in term if not variable.contrast)
        subsets = [frozenset(s) for size in range(len(factors) + 1) for s in combinations(factors, size)]
        pieces = [(subset, frozenset[str]()) for subset in subsets if (covariates, subset) not in spanned]
        spanned.update((covariates, subset) for subset in subsets)
        for factor in reversed(factors):
            remaining = dict.fromkeys(pieces)
            for contrasted, whole in pieces:
                if factor in contrasted and (without := (contrasted - {factor}, whole)) in remaining:
                    del remaining[without], remaining[contrasted, whole]
                    remaining[without[0], whole | {factor}] = None
            pieces = list(remaining)
        for contrasted, whole in pieces:
            yield [(v, v.label in whole) for v in term if not v.contrast or v.label in contrasted | whole]


def _factor(variable: Variable, every_level: bool, rows: Rows) -> TermColumns:
    column = rows.columns[variable.label]
    column.require_known()
    _check_size(column.known - (not every_level), rows, f'"{column.name}" has {column.known:,} levels, so it')
    is_sum = variable.contrast == "sum" and not every_level
    omitted: int | None = column.known - 1 if is_sum else 0
    if variable.reference is not None and (omitted := column.find(variable.reference)) is None:
        raise unknown(f'level of "{column.name}" called', variable.reference, column.labels)
    if column.known == 1 and not every_level:
        raise InputError(f'"{column.name}" is always "{column.labels[0]}", so it has no effect to estimate.')
    kept = [level for level in range(column.known) if every_level or level != omitted]
    levels = rows.levels(column.name)
    values = (levels[:, None] == kept).astype(float)
    if is_sum:
        values[levels == omitted] = -1
    prefix = f"sum({column.name})" if is_sum else column.name
    names = [f"{prefix}={column.labels[level]}" for level in kept]
    return TermColumns(names, values, values, np.ones(len(kept)), is_mean=every_level)


def _covariate(variable: Variable, rows: Rows) -> TermColumns:
    x = computed(variable, rows)
    if (unusable := ~(np.abs(x) < 1e100)).any():
        where = rows.describe(int(unusable.argmax()), variable.columns)
        raise InputError(f"{variable.label} is undefined or too large where {where}.")
    if not x[rows.weights > 0].any():
        raise InputError(f"{variable.label} is always 0, so it has no effect to estimate.")
    columns = _orthogonal_powers(variable, x, rows) if variable.degree else [x]
    names = [f"{variable.label}{power + 1}" for power in range(variable.degree)] or [variable.label]
    means, sds = np.array([(rows.mean(column), rows.sd(column)) for column in columns]).T
    is_constant = sds <= 1e-14 * np.abs(means)
    values = np.column_stack(columns)
    centred = values - np.where(is_constant, 0, means)
    return TermColumns(
        names, values, centred, np.where(is_constant, abs(means), sds), frozenset([variable.label])
    )


def _orthogonal_powers(variable: Variable, x: np.ndarray, rows: Rows) -> list[np.ndarray]:
    """Polynomials that are uncorrelated over the cells, each with mean 0 and SD 1."""
    if len(np.unique(x[rows.weights > 0])) <= variable.degree:
        raise InputError(f"{variable.label} needs at least {variable.degree + 1} distinct values.")
    x = x - rows.mean(x)
    basis = [np.ones(len(x))]
    for _ in range(variable.degree):
        power = x * basis[-1]
        for lower in basis:
            power = power - lower * rows.mean(power * lower) / rows.mean(lower * lower)
        basis.append(power / rows.sd(power))
    return basis[1:]


def _interaction(a: TermColumns, b: TermColumns, rows: Rows) -> TermColumns:
    """Products of columns, without those for combinations that never occur."""
    is_known = rows.weights > 0
    in_a, in_b = ((block.values != 0).astype(np.float32) for block in (a, b))
    occurs = in_a[is_known].T @ in_b[is_known] > 0
    if (unseen := ((in_a[~is_known] @ ~occurs) * in_b[~is_known]).any(axis=1)).any():
        row = int(np.flatnonzero(~is_known)[unseen.argmax()])
        raise InputError(f"The data say nothing about the combination {rows.describe(row)}.")
    left, right = np.nonzero(occurs)
    _check_size(len(left), rows, "It")
    values = a.values[:, left] * b.values[:, right]
    covariates = a.covariates | b.covariates
    return TermColumns(
        [f"{a.names[i]}:{b.names[j]}" for i, j in zip(left, right, strict=True)],
        values,
        a.centred[:, left] * b.centred[:, right] if covariates else values,
        a.scales[left] * b.scales[right],
        covariates,
        a.is_mean and b.is_mean,
    )


def _check_size(columns: int, rows: Rows, subject: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{subject} needs more than the limit of {MAX_COLUMNS:,} coefficients. For a factor of many "
            "levels, fit each level apart (by), or use (1 | factor) in sample."
        )
    if columns * len(rows) > MAX_ENTRIES:
        raise InputError(
            f"{subject} needs {columns:,} coefficients for {len(rows):,} distinct rows, more than the limit "
            f"of {MAX_ENTRIES:,} entries in a design. Round its covariates, or use fewer terms."
        )
