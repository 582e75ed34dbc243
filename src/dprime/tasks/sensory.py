"""Sensory tests."""

from dprime.tasks.task import Task

TASKS: tuple[type[Task], ...] = ()
