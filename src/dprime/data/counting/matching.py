"""Matches labels and names to a model's categories, by their text and never by sorted position."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dprime.data import names
from dprime.data.tables.labels import key
from dprime.tasks.choice import ACCURACY as ACCURACY
from dprime.tasks.detection import OUTCOME
from dprime.tasks.registry import task_for
from dprime.tasks.task import Task

Categories = tuple[str, ...]


def places_of(labels: Sequence[str], categories: Sequence[str], prefix: str = "") -> list[int]:
    """Each label's index among the categories, or -1. With the `prefix` "rank", 2 also finds rank2."""
    exact = {category: place for place, category in enumerate(categories)}
    loose: dict[str, int] = {}
    for place, spelt in enumerate(map(_loosely, categories)):
        loose[spelt] = -1 if spelt in loose else place
    return [
        exact.get(label, loose.get(_loosely(label), loose.get(_loosely(prefix + label), -1)))
        for label in labels
    ]


def _loosely(text: str) -> str:
    return names.plain(key(text)).replace(":", "")


def outcome_places(texts: Sequence[str]) -> list[int]:
    """Where correct rejections, false alarms, misses and hits stand, if there is one name for each."""
    found = [names.usual([usual], texts) for usual in OUTCOME.words.values()]
    return [texts.index(one[0]) for one in found] if all(len(one) == 1 for one in found) else []


def yes_no_places(categories: Sequence[str]) -> list[int] | None:
    """Where the categories of yes/no data stand among names such as Hit and FA, or old_old and new_old."""
    if len(categories) != 4:
        return None
    if outcomes := outcome_places(categories):
        return outcomes
    words = [[names.plain(word) for word in re.split("[:_]", category)] for category in categories]
    if any(len(pair) != 2 or not {*pair} <= {*names.SIGNAL, *names.NOISE} - {"0", "1"} for pair in words):
        return None
    kinds = [2 * (stimulus in names.SIGNAL) + (answer in names.SIGNAL) for stimulus, answer in words]
    return [kinds.index(kind) for kind in range(4)] if len(set(kinds)) == 4 else None


def in_categories(task: Task, wanted: Categories) -> tuple[np.ndarray, Task] | None:
    """Each of a task's categories' index among the wanted ones, and their task; None if they differ."""
    have, new = task.categories, task_for(wanted, has_confidence=task.has_confidence)
    if task.has_roc and new.has_roc and len(have) == len(wanted):
        return np.arange(len(have)), replace(task, categories=wanted)
    if len(have) == len(wanted) and sorted(places := places_of(have, wanted)) == list(range(len(wanted))):
        return np.array(places), replace(new, class_labels=task.class_labels)
    if task.has_roc and not task.is_rated and (outcomes := yes_no_places(wanted)):
        return np.array(outcomes), new
    return None if (regrouped := new.regrouped(task)) is None else (regrouped, new.labelled_like(task))
