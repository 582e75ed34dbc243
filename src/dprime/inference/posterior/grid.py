"""The conditions, and participants or other levels, at which a quantity is reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.trials import varies
from dprime.errors import InputError, listing, unknown
from dprime.formulas.arrays import Design, Grouping
from dprime.formulas.binding import bind
from dprime.formulas.columns import CodedColumn, read_column
from dprime.formulas.defaults import FEW_VALUES
from dprime.formulas.syntax import listed
from dprime.formulas.terms import columns_of
from dprime.inference.bayes.problem import BayesProblem
from dprime.inference.conditions import combinations

MAX_ROWS = 200_000

At = Mapping[str, Sequence[Any]]


@dataclass(frozen=True, eq=False)
class Grid:
    settings: pd.DataFrame  # a row of labels for each place: the `by` columns, then the conditions
    design: Design
    cells: np.ndarray  # of the design, one for each place
    groupings: tuple[int, ...]  # those whose effects count
    at_mean: tuple[str, ...]  # the covariates that are held at their means


def used_column(problem: BayesProblem, name: str) -> str:
    column, used = problem.data.column(name), problem.specification.columns
    if column not in used:
        raise InputError(
            f'No formula uses "{column}", so no estimate depends on it.'
            + (f" The formulas use {listing(used)}." if used else "")
        )
    return column


def checked_at(problem: BayesProblem, at: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    if not isinstance(at, Mapping | None):
        raise InputError(f'at maps columns to values, as in {{"lag": [0, 10]}}; it is not {at!r}.')
    given = {used_column(problem, name): np.ravel(values).tolist() for name, values in (at or {}).items()}
    if empty := [name for name, values in given.items() if not values]:
        raise InputError(f"at gives no value for {listing(empty)}.")
    return given


def level_columns(problem: BayesProblem, by: str | Sequence[str] | None) -> tuple[str, ...]:
    """The columns that `by` names, which may be written as a grouping factor's name, "study:participant"."""
    factors = {grouping.name: grouping.columns for grouping in problem.design.groupings}
    names = (column for name in listed(by) for column in factors.get(name, [name]))
    return tuple(dict.fromkeys(used_column(problem, name) for name in names))


def covariates(problem: BayesProblem) -> list[str]:
    """The columns that the formulas use as numbers alone."""
    formulas, cells = problem.specification.formulas.values(), problem.table.cells
    factors = {v.label for formula in formulas for v in formula.variables if v.contrast}
    factors |= {column for grouping in problem.design.groupings for column in grouping.columns}
    return [name for name in cells if name not in factors and read_column(name, cells).is_numeric]


def is_continuous(problem: BayesProblem, name: str) -> bool:
    return problem.table.cells[name].nunique() > FEW_VALUES and name in covariates(problem)


def straight_lines(problem: BayesProblem) -> list[str]:
    """The covariates with so few values that their rows could pass for a factor's."""
    variables = [v for formula in problem.specification.formulas.values() for v in formula.variables]
    curved = {name for variable in variables if variable.compute for name in variable.columns}
    few = [name for name in covariates(problem) if 2 < problem.table.cells[name].nunique() <= FEW_VALUES]
    return [name for name in few if name not in curved]


def condition_columns(problem: BayesProblem) -> list[str]:
    """The columns of the population's terms that have a few levels or values."""
    formulas = problem.specification.formulas.values()
    used = columns_of(term for formula in formulas for term in formula.fixed)
    return [name for name in used if not is_continuous(problem, name)]


def groupings_within(problem: BayesProblem, by: Sequence[str]) -> tuple[int, ...]:
    """The grouping factors that belong to a level of `by`: a participant's own, and its study.

    A factor such as participant:condition belongs to it in each condition.
    """
    conditions = condition_columns(problem) if by else []

    def belongs(own: Grouping) -> bool:
        within = [
            name for name in own.columns if name in conditions and not set(own.columns) <= {*conditions}
        ]
        level, first = combinations(problem.table.cells, list(dict.fromkeys([*by, *within])))
        return not varies(own.codes, level, len(first))

    return tuple(g for g, own in enumerate(problem.design.groupings) if by and belongs(own))


def columns_behind(problem: BayesProblem, parameters: Sequence[int], groupings: Sequence[int]) -> list[str]:
    """The columns of the terms that these free parameters depend on."""
    formulas = list(problem.specification.formulas.values())
    factors = [set(problem.design.groupings[g].columns) for g in groupings]
    terms = [term for p in parameters for term in formulas[p].fixed]
    groups = [group for p in parameters for group in formulas[p].groups if set(group.columns) in factors]
    conditions = condition_columns(problem) if groups else []
    within = [name for group in groups for name in group.columns if name in conditions]
    return columns_of([*terms, *(term for group in groups for term in group.terms)]) + within


def make_grid(problem: BayesProblem, columns: Sequence[str], by: Sequence[str], at: At) -> Grid:
    """The combinations of the columns that occur in the data, within each level of `by`."""
    cells = problem.table.cells
    read = {name: read_column(name, cells) for name in (*by, *columns)}
    level, members = combinations(cells, by)
    numeric = covariates(problem) if columns else []
    held = {name: _numbers(name, at[name]) for name in columns if name in at and name in numeric}
    at_mean = tuple(
        name
        for name in columns
        if name not in at and is_continuous(problem, name) and varies(read[name].codes, level, len(members))
    )
    held |= {name: [_rounded_mean(read[name])] for name in at_mean}
    first = combinations(cells, [name for name in read if name not in held])[1]
    for name in read.keys() & at.keys() - held.keys():
        first = first[np.isin(read[name].codes[first], [_level(read[name], value) for value in at[name]])]
    if not len(first):
        raise InputError(f"The data have no trials with that combination of {listing(at)}.")
    repeats = math.prod(map(len, held.values()))
    if len(first) * repeats > MAX_ROWS:
        raise InputError(f"That makes {len(first) * repeats:,} rows, and the limit is {MAX_ROWS:,}.")

    values = dict(zip(held, np.tile(list(product(*held.values())), (len(first), 1)).T, strict=True))
    first = np.repeat(first, repeats)
    labels = {
        name: [f"{value:.15g}" for value in values[name]]
        if name in held
        else np.array(column.labels, object)[column.codes[first]]
        for name, column in read.items()
    }
    settings = pd.DataFrame(labels, index=pd.RangeIndex(len(first)), dtype=object)
    design, places = problem.design, first
    if held:
        wanted = cells.iloc[first].reset_index(drop=True)
        for name, own in values.items():
            wanted[name] = own
        design, places = bind(problem.specification, wanted, like=cells), np.arange(len(first))
    return Grid(settings, design, places, groupings_within(problem, by), at_mean)


def with_level_order(settings: pd.DataFrame, problem: BayesProblem) -> pd.DataFrame:
    """Each column that holds levels of the data as a categorical, in their order."""
    levels = {name: read_column(name, problem.table.cells).labels for name in settings}
    known = [name for name in settings if settings[name].dropna().isin(levels[name]).all()]
    return settings.astype({name: pd.CategoricalDtype(levels[name], ordered=True) for name in known})


def condition_names(settings: pd.DataFrame) -> list[str]:
    """Such as "depth=deep:lag=3"; "" where there is no column."""
    rows = settings.to_numpy(object).tolist()
    return [
        ":".join(f"{name}={label}" for name, label in zip(settings, row, strict=True) if not pd.isna(label))
        for row in rows
    ]


def keyed(name: str, settings: pd.DataFrame) -> list[str]:
    return [f"{name}[{condition}]" if condition else name for condition in condition_names(settings)]


def _numbers(name: str, given: Sequence[Any]) -> list[float]:
    values = pd.to_numeric(pd.Series(given, dtype=object), errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        raise InputError(f'"{name}" is a covariate, so its values are numbers, unlike {listing(given)}.')
    return list(dict.fromkeys(values.tolist()))


def _rounded_mean(column: CodedColumn) -> float:
    values = column.values[column.codes]
    return round(float(values.mean()), 3 - math.floor(math.log10(values.std() or 1))) + 0.0


def _level(column: CodedColumn, value: Any) -> int:
    if (place := column.find(f"{value:.15g}" if isinstance(value, float) else str(value))) is None:
        raise unknown(f'level of "{column.name}" called', value, column.labels)
    return place
