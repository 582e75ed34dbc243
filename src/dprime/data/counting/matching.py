"""Matches labels and names to a model's categories, by their text and never by sorted position."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from dprime.data import names
from dprime.data.tables.labels import key
from dprime.tasks.choice import ACCURACY as ACCURACY

Categories = tuple[str, ...]


def places_of(labels: Sequence[str], categories: Sequence[str], prefix: str = "") -> list[int]:
    """Each label's index among the categories, or -1. With the `prefix` "rank", 2 also finds rank2."""
    exact = {category: place for place, category in enumerate(categories)}
    loose: dict[str, int] = {}
    for place, category in enumerate(categories):
        loose[names.plain(category)] = -1 if names.plain(category) in loose else place
    return [
        exact.get(label, loose.get(names.plain(key(label)), loose.get(names.plain(prefix + key(label)), -1)))
        for label in labels
    ]


def yes_no_places(categories: Sequence[str]) -> list[int] | None:
    """Where the categories of yes/no data stand among names such as Hit and FA, or old_old and new_old."""
    if len(categories) != 4:
        return None
    if outcomes := names.outcome_names(categories):
        return [categories.index(name) for name in outcomes]
    words = [[names.plain(word) for word in re.split("[:_]", category)] for category in categories]
    if any(len(pair) != 2 or not {*pair} <= {*names.SIGNAL, *names.NOISE} - {"0", "1"} for pair in words):
        return None
    kinds = [2 * (stimulus in names.SIGNAL) + (answer in names.SIGNAL) for stimulus, answer in words]
    return [kinds.index(kind) for kind in range(4)] if len(set(kinds)) == 4 else None


def regrouping(have: Categories, ratings: int | None, wanted: Categories) -> np.ndarray | None:
    """For each category that data have, its index among the wanted ones; None if the names do not match."""
    if len(have) == len(wanted) and sorted(places := places_of(have, wanted)) == list(range(len(wanted))):
        return np.array(places)
    if ratings == 2 and (outcomes := yes_no_places(wanted)):
        return np.array(outcomes)
    if ratings and ratings % 2 == 0 and wanted == ACCURACY:
        return np.repeat([0, 1, 1, 0], ratings // 2)
    return None
