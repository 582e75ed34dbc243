"""The stop before summing over base rates, which biases sensitivity."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.tables.labels import coded
from dprime.data.trials import Trials, renumbered, varies
from dprime.errors import InputError, listing, option

MAX_LEVELS = 12
_MOST_CONDITIONS = 30
_LEAST_ASSOCIATION = 0.15  # φ between level and class: shares of 40% and 60% give 0.2
_LEAST_Z = 3.5


def check_pooling(data: Trials, columns: Sequence[str] = ()) -> None:
    """Raises if the trials of a cell of `columns` come from conditions with clearly different base rates."""
    if found := base_rates(data, columns):
        column, described = found
        raise InputError(
            f"{described} Summing over base rates biases the estimate of sensitivity. Pass "
            f"{option('bias_by', column)} to give a model a bias for each level, "
            f"{option('by', column)} to treat the levels apart, or {option('pool', True)} to sum all "
            "the same."
        )


def base_rates(data: Trials, columns: Sequence[str] = ()) -> tuple[str, str] | None:
    """The first other column whose levels differ in their share of signal trials, and a sentence about it."""
    if not data.task.has_roc:
        return None
    named = {data.column(name) for name in columns}
    candidates = likely_conditions(data, MAX_LEVELS, named)
    if not candidates:
        return None
    cells, cell = data.locate(columns)
    signal = data.task.in_classes(["signal"])[data.category]
    for name in candidates:
        values = data.rows[name].array
        size = len(values.categories) + 1
        level = values.codes.astype(np.int64) % size  # blanks come last
        totals = np.bincount(level * 2 + signal, data.count, size * 2).reshape(size, 2)
        used = totals.any(axis=1)
        totals = totals[used]
        if not totals.all():
            continue
        if _clearly_differ(cell, len(cells), level, size, signal, data.count):
            labels = np.array([*values.categories, "blank"])[used]
            shares = totals[:, 1] / totals.sum(axis=1)
            pairs = listing(f"{share:.0%} at {label}" for share, label in zip(shares, labels, strict=True))
            within = " within the groups" if np.ptp(shares) < 0.1 else ""
            return name, f'The share of signal trials differs with column "{name}"{within}: {pairs}.'
    return None


def likely_conditions(data: Trials, most: int = _MOST_CONDITIONS, besides: Collection[str] = ()) -> list[str]:
    """The columns of a few levels that the experimenter set, and that do not follow from the response."""
    return [
        name
        for name, kind in zip(map(str, data.rows), data.rows.dtypes, strict=True)
        if isinstance(kind, pd.CategoricalDtype) and 2 <= len(kind.categories) <= most
        if name not in (*besides, data.participant, data.item) and not names.usual(names.PARTICIPANT, [name])
        if 2 <= len(coded(data.rows[name])[1]) - 1 <= data.trials / 2
        if name in data.account.roles
        or not (names.usual(names.ITEM, [name]) or _follows_response(data, name))
    ]


def _follows_response(data: Trials, column: str) -> bool:
    """By its name, or as accuracy does: each category has but one level, and some class has several."""
    if names.FOLLOWS_RESPONSE.search(names.spaced(column)):
        return True
    level = data.rows[column].array.codes
    if varies(level, data.category, len(data.categories)):
        return False
    classes = np.unique(data.task.class_of, return_inverse=True)[1]
    return varies(level, classes[data.category], len(classes))


def _clearly_differ(
    cell: np.ndarray, cells: int, level: np.ndarray, levels: int, signal: np.ndarray, count: np.ndarray
) -> bool:
    """Pearson's test of level against class, summed over cells, and a difference large enough to matter."""
    pair, pairs = renumbered(cell * levels + level, cells * levels)
    owner = np.empty(pairs, np.int64)
    owner[pair] = cell
    trials, signals = np.bincount(pair, count), np.bincount(pair, count * signal)
    share = np.bincount(owner, signals) / np.bincount(owner, trials)
    mixed = ((share > 0) & (share < 1))[owner]
    degrees = mixed.sum() - len(np.unique(owner[mixed]))
    if not degrees:
        return False
    expected, trials = share[owner][mixed], trials[mixed]
    statistic = ((signals[mixed] - trials * expected) ** 2 / (trials * expected * (1 - expected))).sum()
    # A cell of n trials has the mean n/(n - 1) per degree of freedom, which matters for small cells.
    size = np.bincount(owner[mixed], trials)
    in_cell = np.bincount(owner[mixed])
    mean = (np.maximum(in_cell - 1, 0) * size / np.maximum(size - 1, 1)).sum()
    spread = 2 / (9 * degrees)  # Wilson and Hilferty's approximation to χ²
    z = ((statistic / mean) ** (1 / 3) - 1 + spread) / np.sqrt(spread)
    return bool(z > _LEAST_Z and statistic - mean > _LEAST_ASSOCIATION**2 * trials.sum())
