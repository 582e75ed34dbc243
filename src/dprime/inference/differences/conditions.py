"""Applies the tests that a study calls for to estimates for each participant and condition."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from dprime.data.study import Study
from dprime.data.tables.labels import coded
from dprime.errors import InputError, listing
from dprime.inference.differences.jackknife import Jackknife
from dprime.inference.differences.statistics import Contrast, OverallTest, TTest, effect_weights, of_groups

MAX_COMPARED = 200  # conditions
MOST_FOR_ALL_PAIRS = 8
TEST_NAMES = {
    "paired_t": "paired t test",
    "welch_t": "Welch's t test",
    "z": "z test",
    "jackknife_t": "jackknife t test",
    "obuchowski_rockette": "Obuchowski and Rockette's test",
}


class Pair(NamedTuple):
    column: str
    level: str
    reference: str
    at: str  # the other columns' levels


class Estimates(NamedTuple):
    """One quantity in each cell."""

    values: np.ndarray
    errors: np.ndarray  # for one observer: standard errors, or the covariance of all cells
    items: Jackknife | None = None  # for participants who share items
    units: float = np.inf  # how many items a covariance rests on


@dataclass(frozen=True, eq=False)
class Differences:
    pairs: pd.DataFrame  # each level less its reference
    overall: pd.DataFrame  # main effects and interactions; empty for one factor of two levels
    means: pd.DataFrame  # each condition's
    notes: tuple[str, ...]


def comparisons(cells: pd.DataFrame, factors: Sequence[str]) -> Iterator[tuple[Pair, np.ndarray, np.ndarray]]:
    """Each column's levels at each combination of the others', with the reference's rows and the level's.

    That is every pair of a few levels, and of more, each with the first.
    """
    for column in factors:
        others = [other for other in factors if other != column]
        for key, part in cells.groupby(others, observed=True) if others else [((), cells)]:
            at = ", ".join(f"{other} {value}" for other, value in zip(others, key, strict=True))
            rows = {str(level): own.index.to_numpy() for level, own in part.groupby(column, observed=True)}
            pairs = list(combinations(rows, 2))
            for reference, level in pairs if len(rows) <= MOST_FOR_ALL_PAIRS else pairs[: len(rows) - 1]:
                yield Pair(column, level, reference, at), rows[reference], rows[level]


@dataclass(frozen=True, eq=False)
class _Grid:
    """The cells as participants by conditions."""

    study: Study
    conditions: pd.DataFrame
    row: np.ndarray  # (participants, conditions): the cell, or -1
    participant: np.ndarray  # of each cell
    names: list[str]
    lacking: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by quantity

    @classmethod
    def of(cls, cells: pd.DataFrame, study: Study, factors: list[str]) -> "_Grid":
        condition = cells.groupby(factors, observed=True).ngroup().to_numpy()
        first = np.unique(condition, return_index=True)[1]
        if len(first) > MAX_COMPARED:
            raise InputError(
                f"There are {len(first):,} conditions in {listing(factors)}, and at most {MAX_COMPARED} can "
                "be compared. Name fewer columns, or group their values."
            )
        who, names = coded(cells[study.participant]) if study.participant in cells else (0 * condition, [])
        row = np.full((who.max() + 1, len(first)), -1)
        row[who, condition] = np.arange(len(cells))
        return cls(study, cells[factors].iloc[first].reset_index(drop=True), row, who.astype(np.int64), names)

    def contrast(
        self, name: str, found: Estimates, groups: Sequence[Sequence[int]], weights: np.ndarray
    ) -> tuple[Contrast, list[int]]:
        """The contrasts with these (conditions, contrasts) weights, and each group's size.

        A group is the conditions that the same participants had.
        """
        if not self.names:
            used = np.concatenate(groups)
            rows, own = self.row[0, used], weights[used]
            errors = found.errors
            covariance = np.diag(errors[rows] ** 2) if errors.ndim == 1 else errors[np.ix_(rows, rows)]
            known = Contrast(found.values[rows] @ own, 0 * own.T @ covariance @ own)
            return known.with_items(own.T @ covariance @ own, found.units), [1] * len(groups)
        values = np.where(self.row >= 0, found.values[self.row], np.nan)
        present = np.array([(self.row[:, own] >= 0).any(axis=1) for own in groups])
        scores, of_row = [], np.zeros((len(found.values), weights.shape[1]))
        group = np.full(len(found.values), -1)
        for place, own in enumerate(groups):
            complete = np.isfinite(values[:, own]).all(axis=1) & (present.sum(axis=0) == 1)
            self.lacking[name] |= set(np.flatnonzero(present[place] & ~complete))
            scores.append(values[complete][:, own] @ weights[own])
            rows = self.row[complete][:, own]
            of_row[rows], group[rows] = weights[own] / max(len(rows), 1), place
        contrast, sizes = of_groups(scores), [len(own) for own in scores]
        if found.items and min(sizes) > 1 and (group[found.items.row] >= 0).any():
            contrast = contrast.with_items(*found.items.between_participants(of_row, self.participant, group))
        return contrast, sizes

    def pairs(self, name: str, found: Estimates, between: Sequence[str], level: float) -> Iterator[tuple]:
        for pair, (reference,), (other,) in comparisons(self.conditions, list(self.conditions)):
            if pair.column not in between:
                continue
            weights = np.zeros((len(self.conditions), 1))
            weights[[other, reference], 0] = 1, -1
            paired = (self.row[:, [other, reference]] >= 0).all(axis=1).sum() > 1
            groups = [[other, reference]] if paired else [[other], [reference]]
            contrast, sizes = self.contrast(name, found, groups, weights)
            if not self.names:
                test = "jackknife_t" if contrast.uncertainty > 0 else "z"
            else:
                test = "obuchowski_rockette" if found.items else "paired_t" if paired else "welch_t"
            yield name, *pair, *map(float, contrast.t_test(level)), sizes[0], sizes[-1], test

    @property
    def sizes(self) -> dict[str, int]:
        """The number of levels of each factor that has several."""
        return {str(name): size for name, size in self.conditions.nunique().items() if size > 1}

    @property
    def is_factorial(self) -> bool:
        return prod(self.sizes.values()) == len(self.conditions)

    def effects(self, name: str, found: Estimates, between: Sequence[str]) -> Iterator[tuple]:
        factors, sizes = list(self.sizes), list(self.sizes.values())
        apart = [column for column in factors if not self.study.factor(column).within_participants]
        groups = [np.arange(len(self.conditions))]
        if apart:
            groups = list(self.conditions.groupby(apart, observed=True).indices.values())
        for order in range(1, len(factors) + 1):
            for places in combinations(range(len(factors)), order):
                if set(between) & set(effect := [factors[place] for place in places]):
                    contrast, used = self.contrast(name, found, groups, effect_weights(sizes, places))
                    known = not self.names and contrast.uncertainty == 0
                    test = contrast.chi2_test() if known else contrast.f_test()
                    people = sum(used) if self.names else 1
                    yield name, " × ".join(effect), *map(float, test), people, "chi2" if known else "f"

    def means(self, name: str, found: Estimates, level: float) -> Iterator[tuple]:
        for place, labels in enumerate(self.conditions.itertuples(index=False)):
            contrast, (size,) = self.contrast(name, found, [[place]], np.ones((len(self.conditions), 1)))
            test = contrast.t_test(level)
            yield name, "/".join(map(str, labels)), size, *map(float, (*test[:3], test.lower, test.upper))


def differences(
    cells: pd.DataFrame,
    estimates: Mapping[str, Estimates | tuple[np.ndarray, np.ndarray]],
    study: Study,
    *,
    between: Sequence[str] | None = None,
    level: float = 0.95,
    symbols: Mapping[str, str] | None = None,
) -> Differences:
    """Tests the study's factors in each quantity, given by its values and standard errors in `cells`.

    `cells` has the factors, and the participant unless there is one observer. `between` picks the factors
    whose levels are compared, and `symbols` are the quantities' names in the notes.
    """
    factors = [column for column in study.columns() if column in cells]
    grid, between = _Grid.of(cells, study, factors), between or factors
    pairs, effects, means = [], [], []
    for name, given in estimates.items():
        found = Estimates(*given)
        pairs += grid.pairs(name, found, between, level)
        means += grid.means(name, found, level)
        if len(grid.conditions) > 2 and grid.is_factorial:
            effects += grid.effects(name, found, between)
    frame = pd.DataFrame(
        pairs, columns=["measure", *Pair._fields, *TTest._fields, "n", "n_reference", "test"]
    )
    frame["p_holm"] = frame["p"].astype(float).groupby(frame["measure"]).transform(_holm)
    return Differences(
        frame,
        pd.DataFrame(effects, columns=["measure", "effect", *OverallTest._fields, "n", "test"]),
        pd.DataFrame(means, columns=["measure", "condition", "n", "estimate", "se", "df", "lower", "upper"]),
        tuple(_notes(grid, frame, symbols or {name: name for name in estimates})),
    )


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.sort_values()
    return (ordered * (p.count() - np.arange(len(p)))).cummax().clip(upper=1).reindex(p.index)


def _notes(grid: _Grid, pairs: pd.DataFrame, symbols: Mapping[str, str]) -> Iterator[str]:
    quantities = defaultdict(list)
    for name, people in grid.lacking.items():
        if people:
            quantities[tuple(sorted(people))].append(symbols[name])
    for left_out, names in quantities.items():
        yield (
            f"Left out of one or more tests of {listing(names)}, for lack of a value or of its pair: "
            f"{grid.study.participant} {listing(grid.names[one] for one in left_out)}."
        )
    if untested := [symbols[name] for name in pairs["measure"][pairs["p"].isna()].unique()]:
        needs = "two or more participants whose values differ" if grid.names else "standard errors"
        yield f"A difference in {listing(untested)} has no test, which needs {needs}."
    if not grid.is_factorial:
        yield f"Some combinations of {listing(grid.sizes)} have no trials, so there are no overall tests."
