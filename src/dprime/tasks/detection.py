"""Noise or signal, answered with yes or no, or with a rating from sure noise to sure signal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dprime.tasks.columns import STIMULUS, Column
from dprime.tasks.measures.ranked import PARTIAL_OPTIONS, PartialRange
from dprime.tasks.task import Task

if TYPE_CHECKING:
    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

CLASSES = ("noise", "signal")
# In the order of the categories of yes/no data.
OUTCOME = Column(
    "outcome",
    None,
    "outcome",
    {
        "correct rejections": "correctrejections correctrejection correctreject correctrejects cr crs ncr tn "
        "truenegatives truenegative",
        "false alarms": "falsealarms falsealarm fa fas nfa fp falsepositives falsepositive",
        "misses": "miss m mi ms nmiss nmisses fn falsenegatives falsenegative",
        "hits": "hit h ht nhit nhits tp truepositives truepositive",
    },
)
_RIVALS = ("evsd", "uvsd", "dpsd", "mixture", "1ht", "2ht", "ght", "luce")
READER_RIVALS = ("evsd", "uvsd", "proper_binormal")  # the binormal ROCs, in place of theories of memory
_OF_PAIRS = (
    "These are same and different pairs, but d′ is that of yes/no detection, which understates the distance "
    "between two samples. The model same_different gives that distance."
)


def _categories(answers: Sequence[object]) -> tuple[str, ...]:
    return tuple(f"{stimulus}:{answer}" for stimulus in CLASSES for answer in answers)


def detection_categories(ratings: int) -> tuple[str, ...]:
    """From "noise:1" or "noise:no" on."""
    return _categories(("no", "yes") if ratings == 2 else range(1, ratings + 1))


class Ratings(Task):
    name = "ratings"
    has_roc = has_measures = True
    measure_options = PARTIAL_OPTIONS

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return len(categories) > 4 and tuple(categories) == detection_categories(len(categories) // 2)

    @property
    def description(self) -> str:
        return f"{len(self.answers)} ratings"

    @property
    def model_options(self) -> dict[str, Any]:
        return {"n_ratings": len(self.answers)}

    @property
    def usual_rivals(self) -> tuple[str, ...]:
        # Meta-d′ is a theory of confidence that is given after the answer, not of one rating.
        return (*_RIVALS, "metad") if self.has_confidence and self.is_rated else _RIVALS

    def count_columns(self, counts: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        by_rating = counts.reshape(-1, len(self.answers)).T
        # The data's own labels stand in parentheses where they alone would be read back as something else.
        owns = [answer.removeprefix("r") if answer[1:].isdigit() else answer for answer in self.answers]
        is_counting = owns in ([*map(str, range(first, first + len(owns)))] for first in (0, 1))
        names = [f"r{own}" if is_counting else f"r{k} ({own})" for k, own in enumerate(owns, 1)]
        classes = [self.label(name) for name in CLASSES]
        if classes[0] == "f" or any(self.label(name).lower() not in STIMULUS.words[name] for name in CLASSES):
            classes = [
                name if own == name else f"{name} ({own})" for name, own in zip(CLASSES, classes, strict=True)
            ]
        ratings = dict(zip(names, by_rating, strict=True))
        return np.arange(len(counts)).repeat(2), {"stimulus": classes * len(counts), **ratings}

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        stimulus, rating = np.divmod(category, len(self.answers))
        return {"stimulus": (stimulus, CLASSES), "rating": (rating + 1, None)}

    def is_right(self, category: np.ndarray) -> np.ndarray:
        stimulus, rating = np.divmod(category, len(self.answers))
        return (2 * rating >= len(self.answers)) == stimulus

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        from dprime.tasks.measures.detection import of_detection

        found = of_detection(self.by_class(counts), settings)
        if {self.label(name).lower()[:4] for name in CLASSES} == {"same", "diff"}:
            return replace(found, notes=[*found.notes, (np.ones(len(counts), bool), _OF_PAIRS)])
        return found

    def measure_methods(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        if not (within := PartialRange.of(settings.get("options", {}))):
            return ()
        return (
            f"The partial area is that of {within.rate} from {within.least:g} to 1, and is at most "
            f"{1 - within.least:g}.",
        )


class YesNo(Ratings):
    name = "yes_no"

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return tuple(categories) in (detection_categories(2), _categories((1, 2)))  # the latter is a model's

    @property
    def description(self) -> str:
        return "yes/no answers"

    def count_columns(self, counts: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        outcomes = ("correct_rejections", "false_alarms", "misses", "hits")
        return np.arange(len(counts)), dict(reversed(list(zip(outcomes, counts.T, strict=True))))

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        return {"stimulus": (category // 2, CLASSES), "response": (category % 2, ("no", "yes"))}


def detection_task(
    answers: Sequence[str], classes: Mapping[str, str] | None = None, *, has_confidence: bool = False
) -> Ratings:
    """With the data's own labels for the answers, from sure noise to sure signal, and for the classes."""
    kind = YesNo if len(answers) == 2 else Ratings
    return kind(detection_categories(len(answers)), dict(classes or {}), tuple(answers), has_confidence)
