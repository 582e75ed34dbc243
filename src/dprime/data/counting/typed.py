"""Counts that are typed in, with no file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import Account, counted
from dprime.data.counting.counts import faults, why_no_count
from dprime.data.counting.scales import check_ratings
from dprime.data.dataset import Data
from dprime.data.tables.labels import quoted
from dprime.data.trials import Table
from dprime.errors import InputError, listing, on_command_line, option
from dprime.tasks.detection import OUTCOME, detection_categories

OUTCOMES = list(OUTCOME.levels)[::-1]


def from_counts(
    counts: Any = None, *, noise: Any = None, signal: Any = None, categories: Sequence[str] | None = None
) -> Data:
    """Data from one set of counts.

    `from_counts([hits, misses, false_alarms, correct_rejections])` gives yes/no data, and
    `from_counts(noise=[…], signal=[…])` ratings from sure noise to sure signal. With `categories`, the counts
    are those of these categories, in that order.
    """
    if counts is None:
        return _ratings(noise, signal)
    if noise is not None or signal is not None:
        raise InputError(f"Give either {option('counts')}, or {_both()}.")
    size = len(_flat(counts))
    if categories is None and size == 4:
        values = _checked(counts, OUTCOMES)
        reading = listing(f"{value:,} {name}" for value, name in zip(values, OUTCOMES, strict=True))
        return _data(values[::-1], detection_categories(2), f"Counts: {reading}.", counts=values)
    names = tuple(map(str, range(1, size + 1) if categories is None else categories))
    if len(names) != size:
        raise InputError(f"There are {size} counts for the {len(names)} categories {quoted(names, 30)}.")
    values = _checked(counts, [f"category {name}" for name in names])
    return _data(values, names, _pairs(names, values), counts=values)


def _both() -> str:
    suffix = "_counts" * on_command_line.get()
    return f"{option('noise' + suffix)} and {option('signal' + suffix)}"


def in_model_order(data: Data, wanted: Sequence[str]) -> Account:
    """The account of typed counts that have been matched to a model's categories by their meaning."""
    return replace(data.account, reading=(*data.account.reading, _pairs(wanted, data.tabulate().counts[0])))


def not_detection(data: Data) -> str:
    return (
        f"{option('counts')} takes hits, misses, false alarms and correct rejections, and there are "
        f"{counted(len(data.categories), 'count')}. For ratings, pass {_both()}."
    )


def _pairs(names: Sequence[str], values: Iterable[int]) -> str:
    pairs = [f"{name} = {value:,}" for name, value in zip(names, values, strict=True)]
    return f"Counts by category: {listing(pairs, len(pairs))}."


def _ratings(noise: Any, signal: Any) -> Data:
    if noise is None or signal is None:
        raise InputError(f"Ratings need the counts of both classes: {_both()}.")
    ratings = len(_flat(noise))
    if ratings != len(_flat(signal)) or ratings < 2:
        raise InputError(
            f"Both classes need a count for each of two or more ratings, but noise has {ratings} and signal "
            f"{len(_flat(signal))}. Write 0 for a rating that was not used."
        )
    check_ratings(ratings)
    first, second = (
        _checked(counts, [f"{side} rating {rating}" for rating in range(1, ratings + 1)])
        for side, counts in (("noise", noise), ("signal", signal))
    )
    reading = (
        f"Counts: {ratings} ratings from sure noise to sure signal; {', '.join(map(str, first))} for noise "
        f"trials, and {', '.join(map(str, second))} for signal trials."
    )
    return _data(
        first + second, detection_categories(ratings), reading, noise_counts=first, signal_counts=second
    )


def _flat(counts: Any) -> list[Any]:
    array = np.asarray(counts, object)
    if array.ndim != 1 or any(isinstance(count, list | tuple | np.ndarray) for count in array):
        raise InputError(
            "Counts are one flat list of numbers. For ratings, use from_counts(noise=[…], signal=[…]); "
            "for several participants, a data frame."
        )
    return array.tolist()


def _checked(counts: Any, names: Sequence[str]) -> list[int]:
    texts = ["" if count is None else str(count).strip() for count in _flat(counts)]
    values, unsound = faults(texts)
    if unsound.any():
        place = int(unsound.argmax())
        raise InputError(
            f"The count of {names[place]} is {texts[place] or 'missing'}. {why_no_count(texts[place])}"
        )
    return values.astype(np.int64).tolist()


def _data(values: list[int], categories: Sequence[str], reading: str, **options: Any) -> Data:
    if not any(values):
        raise InputError("All counts are 0, so there are no trials.")
    table = Table(pd.DataFrame(index=range(1)), np.array([values], np.int64))
    return Data.from_table(table, categories, account=Account(0, 0, reading=(reading,), options=options))
