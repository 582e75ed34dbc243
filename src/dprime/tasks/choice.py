"""One signal among several alternatives: picking it out, or ranking them all."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dprime.tasks.task import Task

if TYPE_CHECKING:
    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

ACCURACY = ("correct", "incorrect")


class ForcedChoice(Task):
    name = "forced_choice"
    has_measures = True

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) == ACCURACY

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        return {"correct": (1 - category, None)}

    def is_right(self, category: np.ndarray) -> np.ndarray:
        return category == 0

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        from dprime.tasks.measures.counted import forced_choice

        return forced_choice(counts, settings.alternatives, settings.correction, settings.z)


def _ranks(alternatives: int) -> tuple[str, ...]:
    return tuple(f"rank{rank}" for rank in range(1, alternatives + 1))


class Ranking(Task):
    name = "ranking"

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) == _ranks(len(categories))

    @classmethod
    def categories_for(cls, answers: Collection[str], column: str) -> tuple[str, ...] | None:
        are_ranks = column == "rank" and all(re.fullmatch("[1-9][0-9]{0,2}", answer) for answer in answers)
        return _ranks(max(map(int, answers))) if are_ranks else None

    @property
    def model_options(self) -> dict[str, Any]:
        return {"m": len(self.categories)}
