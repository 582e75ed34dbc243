"""One signal among several alternatives: picking it out, or ranking them all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from dprime.tasks.columns import CONFIDENCE, RESPONSE, STIMULUS, Column
from dprime.tasks.task import Task, Trial

if TYPE_CHECKING:
    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

ACCURACY = ("correct", "incorrect")
CORRECT = Column(
    "accuracy",
    "accuracy",
    "correct accuracy acc iscorrect corr",
    {"correct": "1 true t yes y right", "incorrect": "0 false f no n wrong error errors"},
)


class ForcedChoice(Task):
    name = "forced_choice"
    has_measures = True
    measure_symbols: ClassVar[Mapping[str, str]] = {
        "accuracy": "accuracy",
        "discriminators": "discriminators",
        "dprime": "d′",
        "p_difference": "p of difference",
        "p_similarity": "p of similarity",
        "type2_auc": "type-2 area",
    }
    measure_options = ("protocol", "rule", "max_discriminators", "max_dprime")
    option_columns = ("protocol", "method", "test", "testtype", "task")
    layouts = ((CORRECT, CONFIDENCE),)
    layouts_on_request = ((replace(STIMULUS, levels={}), RESPONSE, CONFIDENCE),)
    count_names: ClassVar[Mapping[str, str]] = {
        "correct": "correct ncorrect",
        "incorrect": "incorrect nincorrect wrong errors nerrors",
    }

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) == ACCURACY

    @classmethod
    def category(cls, trial: Trial) -> str:
        return trial.get("accuracy") or ACCURACY[trial["stimulus"].lower() != trial["response"].lower()]

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        """Answers can equal the stimuli only if they have the same labels."""
        shown, said = ({trial.get(role, "").lower() for trial in seen} for role in ("stimulus", "response"))
        return ACCURACY if said <= shown else ()

    @classmethod
    def regrouped(cls, other: Task) -> np.ndarray | None:
        if not other.has_roc or len(other.answers) % 2:
            return None
        return 1 - other.is_right(np.arange(len(other.categories)))

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        return {"correct": (1 - category, None)}

    def is_right(self, category: np.ndarray) -> np.ndarray:
        return category == 0

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        from dprime.tasks.measures import counted, sensory

        if settings.options:
            return sensory.discrimination(counts, (), settings)
        return counted.forced_choice(counts, settings.alternatives, settings.correction, settings.z)

    def implied_options(self, columns: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        from dprime.tasks.measures import sensory

        return sensory.stated_protocol(columns)

    def clustered_measures(
        self, counts: np.ndarray, units: Iterable[tuple[np.ndarray, np.ndarray]], settings: MeasureSettings
    ) -> MeasureColumns | None:
        from dprime.tasks.measures import sensory

        return sensory.discrimination(counts, units, settings) if settings.options else None

    def measure_methods(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        from dprime.tasks.measures import sensory

        return sensory.discrimination_methods(settings)


def is_scored(alternatives: int | None, options: Mapping[str, Any]) -> bool:
    """Whether these arguments of `measures` can only be about right and wrong answers."""
    return (alternatives or 0) > 2 or "protocol" in options


def _ranks(alternatives: int) -> tuple[str, ...]:
    return tuple(f"rank{rank}" for rank in range(1, alternatives + 1))


class Ranking(Task):
    name = "ranking"
    layouts = ((Column("rank", "response", "rank", pattern="[1-9][0-9]{0,2}"),),)

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) == _ranks(len(categories))

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        ranks = [trial["rank"] for trial in seen]
        return _ranks(max((int(rank) for rank in ranks if rank.isdecimal() and len(rank) < 4), default=0))

    @property
    def model_options(self) -> dict[str, Any]:
        return {"m": len(self.categories)}
