"""Applies the tests that a study calls for to estimates for each participant and condition."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
    "fixed_participants": "z test with participants fixed",
}


class LevelPair(NamedTuple):
    column: str
    level: str
    reference: str
    at: str  # the other columns' levels


class CellEstimates(NamedTuple):
    """One quantity in each cell."""

    values: np.ndarray
    errors: np.ndarray  # for one observer: standard errors, or the covariance of all cells
    items: Jackknife | None = None  # for participants who share items
    bias: np.ndarray | None = None  # what each value is expected to be off by
    units: float = np.inf  # how many items a covariance rests on


@dataclass(frozen=True, eq=False)
class Differences:
    pairs: pd.DataFrame  # each level less its reference
    overall: pd.DataFrame  # main effects and interactions; empty for one factor of two levels
    means: pd.DataFrame  # each condition's
    notes: tuple[str, ...]


def comparisons(
    cells: pd.DataFrame, factors: Sequence[str]
) -> Iterator[tuple[LevelPair, np.ndarray, np.ndarray]]:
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
                yield LevelPair(column, level, reference, at), rows[reference], rows[level]


class _Contrasted(NamedTuple):
    contrast: Contrast
    sizes: list[int]  # of the groups
    lacking: frozenset[int] = frozenset()  # the participants who were left out
    margin: np.ndarray = np.zeros(1)  # the most that a bias may have added to the estimate


def _allowing(plain: _Contrasted, bias: np.ndarray | None) -> _Contrasted:
    if bias is None:
        return plain
    return plain._replace(contrast=plain.contrast.with_bias(bias), margin=plain.contrast.bias_margin(bias))


@dataclass(frozen=True, eq=False)
class _Grid:
    """The cells as participants by conditions."""

    study: Study
    conditions: pd.DataFrame
    row: np.ndarray  # (participants, conditions): the cell, or -1
    participant: np.ndarray  # of each cell
    names: list[str]
    is_fixed: bool  # the test is about these very participants

    @classmethod
    def of(cls, cells: pd.DataFrame, study: Study, factors: list[str], is_fixed: bool) -> "_Grid":
        condition = cells.groupby(factors or np.zeros(len(cells)), observed=True).ngroup().to_numpy()
        first = np.unique(condition, return_index=True)[1]
        if len(first) > MAX_COMPARED:
            raise InputError(
                f"There are {len(first):,} conditions in {listing(factors)}, and at most {MAX_COMPARED} can "
                "be compared. Name fewer columns, or group their values."
            )
        who, names = coded(cells[study.participant]) if study.participant in cells else (0 * condition, [])
        row = np.full((who.max() + 1, len(first)), -1)
        row[who, condition] = np.arange(len(cells))
        conditions = cells[factors].iloc[first].reset_index(drop=True)
        return cls(study, conditions, row, who.astype(np.int64), names, is_fixed or not names)

    def contrast(
        self, found: CellEstimates, groups: Sequence[np.ndarray], weights: np.ndarray
    ) -> _Contrasted:
        """`weights` are (conditions, contrasts). A group is the conditions that the same participants had."""
        if not self.names:
            used, errors = np.concatenate(groups), found.errors
            rows, own = self.row[0, used], weights[used]
            covariance = np.diag(errors[rows] ** 2) if errors.ndim == 1 else errors[np.ix_(rows, rows)]
            covariance = own.T @ covariance @ own
            known = Contrast(found.values[rows] @ own, 0 * covariance).with_items(covariance, found.units)
            return _allowing(_Contrasted(known, [1]), None if found.bias is None else found.bias[rows] @ own)
        values = np.where(self.row >= 0, found.values[self.row], np.nan)
        present = np.array([(self.row[:, own] >= 0).any(axis=1) for own in groups])
        scores, of_row = [], np.zeros((len(found.values), weights.shape[1]))
        group, lacking = np.full(len(found.values), -1), present.any(axis=0)
        for place, own in enumerate(groups):
            complete = np.isfinite(values[:, own]).all(axis=1) & (present.sum(axis=0) == 1)
            lacking &= ~complete
            scores.append(values[complete][:, own] @ weights[own])
            rows = self.row[complete][:, own]
            of_row[rows], group[rows] = weights[own] / max(len(rows), 1), place
        contrast, sizes = of_groups(scores), [len(own) for own in scores]
        if found.items and self.is_fixed:
            covariance = found.items.of_sums(of_row) * (1 - 1 / found.units)
            contrast = Contrast(contrast.estimate, 0 * covariance).with_items(covariance, found.units)
        elif found.items and min(sizes) > 1:
            contrast = contrast.with_items(*found.items.between_participants(of_row, self.participant, group))
        left_out = frozenset(np.flatnonzero(lacking).tolist())
        return _allowing(
            _Contrasted(contrast, sizes, left_out), None if found.bias is None else found.bias @ of_row
        )

    def pairs(self, name: str, found: CellEstimates, between: Sequence[str], level: float) -> Iterator[tuple]:
        for pair, (reference,), (other,) in comparisons(self.conditions, list(self.conditions)):
            if pair.column not in between:
                continue
            weights = np.zeros((len(self.conditions), 1))
            weights[[other, reference], 0] = 1, -1
            paired = (self.row[:, [other, reference]] >= 0).all(axis=1).sum() > 1
            groups = np.split(np.array([other, reference]), 1 if paired else 2)
            contrast, sizes, lacking, (margin,) = self.contrast(found, groups, weights)
            t = contrast.t_test(level)
            if margin * t.estimate <= 0:  # the true difference may be larger by that much
                t = t._replace(lower=t.lower - max(margin, 0), upper=t.upper - min(margin, 0))
            if not self.names:
                test = "jackknife_t" if contrast.uncertainty > 0 else "z"
            elif self.is_fixed:
                test = "fixed_participants"
            else:
                test = "obuchowski_rockette" if found.items else "paired_t" if paired else "welch_t"
            yield name, *pair, *map(float, t), sizes[0], sizes[-1], test, bool(margin), lacking

    @property
    def sizes(self) -> dict[str, int]:
        """The number of levels of each factor that has several."""
        return {str(name): size for name, size in self.conditions.nunique().items() if size > 1}

    @property
    def is_factorial(self) -> bool:
        return prod(self.sizes.values()) == len(self.conditions)

    def effects(self, name: str, found: CellEstimates, between: Sequence[str]) -> Iterator[tuple]:
        factors, sizes = list(self.sizes), list(self.sizes.values())
        apart = [column for column in factors if not self.study.factor(column).within_participants]
        groups = [np.arange(len(self.conditions))]
        if apart:
            groups = list(self.conditions.groupby(apart, observed=True).indices.values())
        for order in range(1, len(factors) + 1):
            for places in combinations(range(len(factors)), order):
                if set(between) & set(effect := [factors[place] for place in places]):
                    contrast, used, *_ = self.contrast(found, groups, effect_weights(sizes, places))
                    known = self.is_fixed and contrast.uncertainty == 0
                    test = contrast.chi2_test() if known else contrast.f_test()
                    yield name, " × ".join(effect), *map(float, test), sum(used), "chi2" if known else "f"

    def means(self, name: str, found: CellEstimates, level: float) -> Iterator[tuple]:
        for place, labels in enumerate(self.conditions.to_numpy(object)):
            contrast, (size,), *_ = self.contrast(
                found, [np.array([place])], np.ones((len(self.conditions), 1))
            )
            test = contrast.t_test(level)
            yield name, "/".join(map(str, labels)), size, *map(float, (*test[:3], test.lower, test.upper))


def differences(
    cells: pd.DataFrame,
    estimates: Mapping[str, CellEstimates | tuple[np.ndarray, np.ndarray]],
    study: Study,
    *,
    between: Sequence[str] | None = None,
    level: float = 0.95,
    symbols: Mapping[str, str] | None = None,
    fixed_participants: bool = False,
) -> Differences:
    """Tests the study's factors in each quantity, given by its values and standard errors in `cells`.

    `cells` has the factors, and the participant unless there is one observer. `between` picks the factors
    whose levels are compared, and `symbols` are the quantities' names in the notes. With
    `fixed_participants` all error is that of the items, so each quantity needs their jackknife.
    """
    factors = [column for column in study.columns() if column in cells]
    grid, between = _Grid.of(cells, study, factors, fixed_participants), between or factors
    pairs: list[tuple] = []
    effects: list[tuple] = []
    means: list[tuple] = []
    for name, given in estimates.items():
        found = CellEstimates(*given)
        pairs += grid.pairs(name, found, between, level)
        means += grid.means(name, found._replace(bias=None), level)
        if len(grid.conditions) > 2 and grid.is_factorial:
            effects += grid.effects(name, found, between)
    counts = ["n", "n_reference", "test", "allows_for_bias", "lacking"]
    frame = pd.DataFrame(pairs, columns=["measure", *LevelPair._fields, *TTest._fields, *counts])
    frame["p_holm"] = frame["p"].astype(float).groupby(frame["measure"]).transform(_holm)
    overall = pd.DataFrame(effects, columns=["measure", "effect", *OverallTest._fields, "n", "test"])
    return Differences(
        frame.drop(columns="lacking"),
        overall,
        pd.DataFrame(means, columns=["measure", "condition", "n", "estimate", "se", "df", "lower", "upper"]),
        tuple(_notes(grid, frame, overall, symbols or {name: name for name in estimates})),
    )


def _holm(p: pd.Series) -> pd.Series:
    ordered = p.sort_values()
    return (ordered * (p.count() - np.arange(len(p)))).cummax().clip(upper=1).reindex(p.index)


def _notes(
    grid: _Grid, pairs: pd.DataFrame, overall: pd.DataFrame, symbols: Mapping[str, str]
) -> Iterator[str]:
    def named(rows: pd.DataFrame) -> str:
        return listing(symbols[name] for name in rows["measure"].unique())

    lacking = pairs.groupby("measure")["lacking"].agg(lambda sets: frozenset().union(*sets))
    for people, rows in pairs.groupby(pairs["measure"].map(lacking), sort=False):
        if people:
            yield (
                f"Left out of tests of {named(rows)}, for lack of a value or of its pair: "
                f"{grid.study.participant} {listing(grid.names[one] for one in sorted(people))}."
            )
    if biased := named(pairs[pairs["allows_for_bias"].astype(bool)]):
        yield (
            f"Extreme or unlike criteria distort {biased} more in some conditions than in others. The tests "
            "and intervals allow for that distortion; a hierarchical model is free of it."
        )
    needs = (
        "standard errors" if grid.is_fixed else "two or more participants who have all its values, and differ"
    )
    for tests, what in ((pairs, "A difference"), (overall, "An overall effect")):
        if untested := named(tests[tests["p"].isna()]):
            yield f"{what} in {untested} has no test, which needs {needs}."
    if not grid.is_factorial:
        yield (
            f"Some combinations of {listing(grid.sizes)} have no trials, so there are no overall tests, and "
            "levels are compared only where the other columns agree."
        )
