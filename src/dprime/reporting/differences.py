"""Differences between conditions in quantities that were estimated apart, with classical tests."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from dprime.data.study import Study

_MOST_FOR_ALL_PAIRS = 3
_NUMBERS = ["difference", "lower", "upper", "statistic", "df", "p"]
_UNDEFINED = (np.nan, np.nan, np.nan)


class Label(NamedTuple):
    column: str
    level: str
    reference: str
    at: str  # the other columns' levels


def _pairs(levels: list[str]) -> list[tuple[str, str]]:
    """A reference and another level: every pair of a few levels, and of more, each with the first."""
    every = list(combinations(levels, 2))
    return every if len(levels) <= _MOST_FOR_ALL_PAIRS else every[: len(levels) - 1]


def differences(
    cells: pd.DataFrame, estimates: Mapping[str, tuple[np.ndarray, np.ndarray]], study: Study
) -> pd.DataFrame:
    """`estimates` holds each quantity's values and standard errors, one for each of `cells`.

    The test is a paired t within participants, Welch's t between them, and z for one observer.
    """
    rows = []
    people = cells[study.participant].cat.codes.to_numpy() if study.participant else np.zeros(len(cells))
    for name, (values, errors) in estimates.items():
        for label, first, second in comparisons(cells, [c for c in study.columns() if c in cells]):
            first, second = first[np.isfinite(values[first])], second[np.isfinite(values[second])]
            if not study.participant:
                found = _of_one_observer(values[first], values[second], errors[np.append(first, second)])
            elif study.factor(label.column).within_participants:
                _, left, right = np.intersect1d(people[first], people[second], return_indices=True)
                found = _paired(values[second[right]] - values[first[left]])
            else:
                found = _independent(values[first], values[second])
            rows.append((name, *label, *_tested(*found)))
    return pd.DataFrame(rows, columns=["quantity", *Label._fields, *_NUMBERS])


def comparisons(
    cells: pd.DataFrame, factors: Sequence[str]
) -> Iterator[tuple[Label, np.ndarray, np.ndarray]]:
    """Each column's levels at each combination of the others', with the reference's rows and the level's."""
    for column in factors:
        others = [other for other in factors if other != column]
        for key, part in cells.groupby(others, observed=True) if others else [((), cells)]:
            at = ", ".join(f"{other} {value}" for other, value in zip(others, key, strict=True))
            members = {
                str(level): rows.index.to_numpy() for level, rows in part.groupby(column, observed=True)
            }
            for reference, level in _pairs(list(members)):
                yield Label(column, level, reference, at), members[reference], members[level]


def _of_one_observer(first: np.ndarray, second: np.ndarray, errors: np.ndarray) -> tuple[float, float, float]:
    return (second[0] - first[0], np.hypot(*errors), np.nan) if len(errors) == 2 else _UNDEFINED


def _paired(changes: np.ndarray) -> tuple[float, float, float]:
    size = len(changes)
    return (changes.mean(), changes.std(ddof=1) / np.sqrt(size), size - 1) if size > 1 else _UNDEFINED


def _independent(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return _UNDEFINED
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    with np.errstate(invalid="ignore"):
        df = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return second.mean() - first.mean(), np.sqrt(variances.sum()), df


def _tested(difference: float, error: float, df: float) -> tuple[float, ...]:
    error = error if error > 1e-12 else np.nan  # without any spread there is no test
    statistic = difference / error
    quantile, tail = (
        (ndtri(0.975), ndtr(-abs(statistic)))
        if np.isnan(df)
        else (stdtrit(df, 0.975), stdtr(df, -abs(statistic)))
    )
    return difference, difference - quantile * error, difference + quantile * error, statistic, df, 2 * tail


def labelled(found: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    """A table of differences for reading: what is compared, then the numbers."""
    pairs, columns = found["level"] + " vs " + found["reference"], found["column"].unique()
    labels = [found["quantity"]]
    if len(columns) == 1:
        labels.append(pairs.rename(columns[0]))
    else:
        labels.append((found["column"] + ": " + pairs).rename("comparison"))
    return pd.concat([*labels, *([found["at"]] if found["at"].ne("").any() else []), numbers], axis=1)
