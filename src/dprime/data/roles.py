"""Finds the study in the data."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import TypeVar

import numpy as np
import pandas as pd

from dprime.data.names import plain
from dprime.data.study import BIAS, CONDITION, STRENGTH, Factor, Study
from dprime.data.tables.labels import coded, numbers, quoted, values_of
from dprime.data.trials import Trials, varies
from dprime.errors import InputError, option

MAX_CONDITIONS = 30
_BLOCK = re.compile("(block|session|run)(id|n|nr|no|num|number)?")

Names = str | Iterable[str] | None
AnyTrials = TypeVar("AnyTrials", bound=Trials)


def with_study(
    data: AnyTrials, conditions: Names = (), bias_by: Names = (), strength_by: Names = ()
) -> AnyTrials:
    """The data with these columns as the study's factors, which its tables then follow."""
    biases, strengths = data.columns(bias_by), data.columns(strength_by)
    if both := [column for column in biases if column in strengths]:
        raise InputError(f'Column "{both[0]}" cannot move both the bias alone and sensitivity alone.')
    roles = dict.fromkeys(data.columns(conditions), CONDITION)
    roles |= dict.fromkeys(biases, BIAS) | dict.fromkeys(strengths, STRENGTH)
    people, items = _units(data, data.participant), _units(data, data.item)
    study = Study(
        data.participant if people[1] > 1 else None,
        people[1],
        data.item if items[1] > 1 else None,
        items[1] if items[1] > 1 else 0,
        tuple(
            _factor(data, column, role, people, items)
            for column, role in roles.items()
            if role != CONDITION or column not in (data.participant, data.item)
        ),
        data.study.intensity,
    )
    return data if study == data.study else replace(data, study=study)


def with_intensity(data: AnyTrials, name: str) -> tuple[AnyTrials, np.ndarray]:
    """The data with this column as the study's intensity, and its distinct values in rising order."""
    column = data.column(name)
    cells = data.locate(column)[0]  # which refuses blanks
    if (values := numbers(cells[column])) is None or not np.isfinite(values).all():
        labels = coded(cells[column])[1][:-1]
        words = quoted(compress(labels, ~np.isfinite(values_of(labels))), 4)
        raise InputError(
            f'An intensity is a number, but column "{column}" holds {words}. Write numbers without their '
            f"unit, or leave those rows out with {option('where')}."
        )
    return replace(data, study=replace(data.study, intensity=column)), np.unique(values)


def falls_with(data: Trials, column: str) -> bool:
    """Whether the first of two categories clearly becomes rarer, by a test of trend over ranks."""
    table = data.tabulate(column)
    values, trials = numbers(table.cells[column]), table.counts.sum(axis=1)
    ranks = np.argsort(np.argsort(np.asarray(values))).astype(float)
    ranks -= np.average(ranks, weights=trials)
    share = table.counts[:, 0].sum() / trials.sum()
    return bool(ranks @ table.counts[:, 0] < -3 * np.sqrt(share * (1 - share) * (trials @ ranks**2)) - 1e-6)


def blocks_in(data: Trials, cell: np.ndarray) -> np.ndarray:
    """Each row's block: the trials of one cell that share a row of counts, or else a block and a session.

    A staircase leaves an intensity and returns to it, to some far more often. Its trials form no blocks.
    """
    begins = np.r_[True, (np.diff(data.category) <= 0) | (np.diff(cell) != 0)]
    if "counts" in data.account.roles.values() and begins.sum() <= data.account.rows_used:
        return np.cumsum(begins) - 1
    named = [coded(data.rows[column])[0] for column in data.rows if _BLOCK.fullmatch(plain(column))]
    block = (
        pd.DataFrame(dict(enumerate([cell, *named]))).groupby([*range(len(named) + 1)]).ngroup().to_numpy()
    )
    sizes, returns = np.bincount(block), np.count_nonzero(np.diff(block)) - block.max()
    is_staircase = data.count.max() == 1 and returns > len(sizes) / 2 and sizes.std() > 0.3 * sizes.mean()
    return np.arange(len(block)) if is_staircase else block


def possible_conditions(data: Trials) -> list[str]:
    """The columns that have a few levels, for showing the study before any is named."""
    return [
        str(name)
        for name, kind in data.rows.dtypes.items()
        if isinstance(kind, pd.CategoricalDtype) and 2 <= len(kind.categories) <= MAX_CONDITIONS
    ]


def _units(data: Trials, column: str | None) -> tuple[np.ndarray, int]:
    """Each row's participant or item, and their number. Blanks are one more."""
    if column is None:
        return np.zeros(len(data.rows), np.int8), 1
    codes, labels = coded(data.rows[column])
    return codes, len(labels) - 1


def _factor(
    data: Trials, column: str, role: str, people: tuple[np.ndarray, int], items: tuple[np.ndarray, int]
) -> Factor:
    codes, labels = coded(data.rows[column])
    unlabelled, own = _unlabelled(data, codes)
    used = np.zeros(len(labels), bool)
    used[codes[own]] = True
    has_labels = isinstance(data.rows[column].dtype, pd.CategoricalDtype)
    levels = tuple(label for label, is_used in zip(labels[:-1], used, strict=False) if is_used and has_labels)
    within = [varies(codes[own], units[own], size + 1) for units, size in (people, items)]
    return Factor(column, role, levels, within[0], within[1] and items[1] > 1, unlabelled)


def _unlabelled(data: Trials, codes: np.ndarray) -> tuple[tuple[str, ...], np.ndarray | slice]:
    """The classes with one value or only blanks, beside classes with several; and the latter's rows."""
    task = data.task
    of_row = np.array([task.classes.index(name) for name in task.class_of], np.int16)[data.category]
    by_class = {name: codes[of_row == place] for place, name in enumerate(task.classes)}
    constant = [name for name, own in by_class.items() if len(own) and own.min() == own.max()]
    labelled = [name for name, own in by_class.items() if len(own) and own.max() > own.min() >= 0]
    if not (constant and labelled):
        return (), slice(None)
    return tuple(constant), ~task.in_classes(constant)[data.category]
