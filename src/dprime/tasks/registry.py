"""The tasks, of which the first that recognises some categories is theirs. Any others are a tree's."""

from collections.abc import Sequence
from typing import Any

from dprime.tasks import choice, detection, lineup, psychometric, remember_know, sensory, source_memory
from dprime.tasks.task import Task

TASKS: list[type[Task]] = [
    detection.YesNo,
    detection.Ratings,
    choice.ForcedChoice,
    choice.Ranking,
    remember_know.RememberKnow,
    source_memory.SourceMemory,
    *lineup.TASKS,
    *sensory.TASKS,
    *psychometric.TASKS,
]


def task_for(categories: Sequence[str], **labels: Any) -> Task:
    """`labels` are further fields of a Task."""
    return next((kind for kind in TASKS if kind.recognises(categories)), Task)(tuple(categories), **labels)
