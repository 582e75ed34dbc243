"""The tasks, of which the first that recognises some categories is theirs."""

from collections.abc import Sequence
from typing import Any

from dprime.tasks import choice, detection, remember_know
from dprime.tasks.task import Task

TASKS: list[type[Task]] = [
    detection.YesNo,
    detection.Ratings,
    choice.ForcedChoice,
    choice.Ranking,
    remember_know.RememberKnow,
    Task,
]


def task_for(categories: Sequence[str], **labels: Any) -> Task:
    """`labels` are further fields of a Task."""
    return next(kind for kind in TASKS if kind.recognises(categories))(tuple(categories), **labels)
