"""Answers to stimuli that differ in intensity, without classes of signal and noise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import ClassVar

import numpy as np

from dprime.tasks.choice import ACCURACY, CORRECT
from dprime.tasks.columns import RESPONSE, Column
from dprime.tasks.task import Task

_LEVEL = Column("intensity", None, "intensity")
_SAID = replace(
    RESPONSE,
    role="answer",
    names=f"{RESPONSE.names} | seen heard felt detected",
    levels={"no": "0 n false f unseen notseen absent", "yes": "1 y true t seen heard felt detected present"},
)


class YesOrNo(Task):
    name = "yes_or_no"
    layouts_on_request = ((_SAID,),)
    count_names: ClassVar[Mapping[str, str]] = {"yes": "yes nyes", "no": "no nno"}

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) == tuple(cls.count_names)

    @classmethod
    def categories_for(cls, seen: object, possible: object) -> tuple[str, ...]:
        return tuple(cls.count_names)

    @classmethod
    def regrouped(cls, other: Task) -> np.ndarray | None:
        if other.categories == ACCURACY:
            return np.arange(2)
        return np.array([1, 0, 1, 0]) if other.has_roc and not other.is_rated else None

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        return {"response": (category, self.categories)}


class ConstantStimuli(Task):
    """A planned study, in which each intensity is a class of trial. It is written as real trials are."""

    name = "constant_stimuli"
    layouts_on_request = ((_LEVEL, CORRECT), (_LEVEL, _SAID))

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        task = cls(tuple(categories))
        is_crossed = task.categories == tuple(map(":".join, product(task.classes, task.answers)))
        are_numbers = all(re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", name) for name in task.classes)
        return is_crossed and are_numbers and task.answers in (ACCURACY, tuple(YesOrNo.count_names))

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        level, answer = np.divmod(category, 2)
        name = "correct" if self.answers == ACCURACY else "response"
        return {"intensity": (level, self.classes), name: (1 - answer, None)}


TASKS: tuple[type[Task], ...] = (YesOrNo, ConstantStimuli)
