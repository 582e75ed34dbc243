"""Pairs of samples that are called the same or different. The other sensory tests are forced choices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from dprime.tasks.columns import CONFIDENCE, RESPONSE, STIMULUS, Column
from dprime.tasks.detection import CLASSES, Ratings, detection_task
from dprime.tasks.task import Task, Trial

if TYPE_CHECKING:
    import numpy as np

    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

_SIDES = {"same": "identical", "different": "diff"}
_PAIR = Column("pair", "stimulus", f"pair pairtype {STIMULUS.names}", _SIDES)
_FIRST = Column("first", "stimulus", "first sample1 stimulus1 stim1")
_SECOND = Column("second", "stimulus", "second sample2 stimulus2 stim2")
# Known by its labels alone, or any detection data with a scale would be tried as same and different.
_ANSWER = replace(RESPONSE, pattern="(?i)same|identical|diff|different")


def _categories(answers: int) -> tuple[str, ...]:
    sureness = [""] if answers == 2 else [str(level) for level in range(1, answers // 2 + 1)]
    own = [f"same{level}" for level in reversed(sureness)] + [f"different{level}" for level in sureness]
    return tuple(f"{pair}:{answer}" for pair in CLASSES for answer in own)


class SameDifferent(Ratings):
    """Same pairs are the noise, and different pairs the signal."""

    name = "same_different"
    layouts = ((_PAIR, _ANSWER, CONFIDENCE), (_FIRST, _SECOND, _ANSWER, CONFIDENCE))
    measure_symbols: ClassVar[Mapping[str, str]] = {
        "dprime": "d′",
        "tau": "τ",
        "hit_rate": "H",
        "false_alarm_rate": "F",
        "auc": "area",
        "partial_auc": "partial area",
    }

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return len(categories) > 3 and tuple(categories) == _categories(len(categories) // 2)

    @classmethod
    def category(cls, trial: Trial) -> str:
        differs = trial["pair"] == "different" if "pair" in trial else trial["first"] != trial["second"]
        said = trial["response"].lower()
        answer = next((side for side, other in _SIDES.items() if said == other), said)
        return f"{CLASSES[differs]}:{answer}{trial.get('confidence', '')}"

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        return _categories(2 * max(int(trial.get("confidence", 1)) for trial in possible))

    @property
    def description(self) -> str:
        return detection_task(self.answers).description

    @property
    def usual_rivals(self) -> tuple[str, ...]:
        return ("differences: same_different", "independent: same_different; rule = independent")

    def with_labels(self, spelt: Mapping[str, Mapping[str, str]]) -> Self:
        pairs = spelt.get("pair", {})
        own = {name: pairs.get(side, side) for name, side in zip(CLASSES, _SIDES, strict=True)}
        return replace(self, class_labels=own, answer_labels=self.answers)

    def count_columns(self, counts: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        return Task.count_columns(self, counts)

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        from dprime.tasks.measures.same_different import same_different

        return same_different(self.by_class(counts), settings)

    def measure_methods(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return (
            *super().measure_methods(settings),
            'H and F are the rates of "different". d′ and τ are those of the rule of differences; the model '
            "same_different also has that of independent observations.",
        )


TASKS: tuple[type[Task], ...] = (SameDifferent,)
