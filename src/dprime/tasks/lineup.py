"""Eyewitness lineups: with the culprit present or absent, a witness picks the suspect, a filler or nobody."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from dprime.errors import listing, option
from dprime.models.lineup import CATEGORY, RULES, design_of, trees_of
from dprime.tasks.columns import CONFIDENCE, Column
from dprime.tasks.task import Task, Trial, task_option

if TYPE_CHECKING:
    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

CULPRIT = Column(
    "culprit",
    "stimulus",
    "culprit targetlineup culpritpresent | targetpresent targetpresence culpritpresence perpetrator target",
    {
        "absent": "targetabsent culpritabsent ta ca 0 false f no n",
        "present": "targetpresent culpritpresent tp cp 1 true t yes y",
    },
)
SIZE = Column("size", None, "lineupsize", pattern="[1-9]|[12][0-9]|30", optional=True, is_condition=True)
CHOICE = Column(
    "choice",
    "response",
    "choice responsetype idtype identification | decision response",
    {
        "reject": "rejectid rejection rejected none nochoice noid notpresent notthere",
        "filler": "fillerid foil foilid",
        "suspect": "suspectid designateid",
    },
)
SURENESS = replace(CONFIDENCE, names=f"{CONFIDENCE.names} conflevel confidencelevel", falling="conflevel")


def _part_of(category: str) -> tuple[str, int, str, int]:
    match = CATEGORY.fullmatch(category)
    assert match
    return match[1], int(match[2] or 0), match[3], int(match[4] or 0)


def _categories(sizes: Sequence[int], levels: int, fair: bool) -> tuple[str, ...]:
    return tuple(category for tree in trees_of(sizes, levels, fair).values() for category in tree)


@dataclass(frozen=True)
class Lineup(Task):
    """Each size of lineup is a pair of classes. A size of 1 is a show-up, and one of 0 is not known."""

    name = "lineup"
    has_measures = True
    key_measures = ("pauc", "correct_id", "false_id", "suspect_accuracy")
    measure_meanings: ClassVar[Mapping[str, str]] = {
        "pauc": "partial area under the suspect ROC",
        "suspect_accuracy": "the culprit’s share of suspect IDs",
    }
    measure_options = ("base_rate", "false_rate", "fair", "size", "replicates", "seed")
    layouts = ((CULPRIT, SIZE, CHOICE, SURENESS),)

    confidence_labels: tuple[str, ...] = ()

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        return bool(categories) and tuple(categories) == _categories(*design_of(categories))

    @classmethod
    def category(cls, trial: Trial) -> str:
        confidence = "" if trial["choice"] == "reject" else trial.get("confidence", "1")
        return f"{trial['culprit']}{trial.get('size', '')}:{trial['choice']}{confidence}"

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        sizes, levels, _ = design_of([cls.category(trial) for trial in possible])
        return _categories(sizes, levels, fair=design_of([cls.category(trial) for trial in seen])[2])

    @classmethod
    def was_right(cls, trial: Trial) -> bool:
        return trial["culprit"] == "present" and trial["choice"] == "suspect"

    def regrouped(self, other: Task) -> np.ndarray | None:
        """A model may say that the lineups are fair, give their size, or do without confidence."""
        if not isinstance(other, Lineup) or len(self.confidences) not in (1, len(other.confidences)):
            return None
        places, found = {part: place for place, part in enumerate(map(_part_of, self.categories))}, []
        for culprit, size, choice, level in map(_part_of, other.categories):
            own, level = (culprit, size or self.sizes[0]), min(level, len(self.confidences))
            found.append(places.get((*own, choice, level), places.get((*own, "filler", level), -1)))
        return np.array(found)

    @cached_property
    def parts(self) -> np.recarray:
        """Each category's `culprit`, `faces`, `choice` and `level` of confidence: 0 in a rejection."""
        kinds = [("culprit", "U7"), ("faces", int), ("choice", "U7"), ("level", int)]
        return np.rec.fromrecords([*map(_part_of, self.categories)], kinds)

    @property
    def sizes(self) -> list[int]:
        return design_of(self.categories)[0]

    @property
    def is_fair(self) -> bool:
        """Whether no innocent suspect is told from the fillers."""
        return design_of(self.categories)[2]

    @property
    def answers(self) -> tuple[str, ...]:
        return self.answer_labels or tuple(CHOICE.levels)

    @property
    def answer_of(self) -> tuple[str, ...]:
        levels = ["", *(f" {label}" * (len(self.confidences) > 1) for label in self.confidences)]
        return tuple(choice + levels[level] for *_, choice, level in self.parts.tolist())

    @property
    def confidences(self) -> tuple[str, ...]:
        return self.confidence_labels or tuple(str(k + 1) for k in range(self.parts.level.max()))

    @property
    def description(self) -> str:
        sizes = listing(str(size) for size in self.sizes[::-1] if size > 1)
        kinds = [f"lineups of {sizes}"] if sizes else ["lineups"] * (0 in self.sizes)
        return listing(kinds + ["show-ups"] * (1 in self.sizes))

    @property
    def reading(self) -> tuple[str, ...]:
        text = []
        if self.sizes != [1] and self.is_fair:
            text.append(
                "The lineups are taken as fair: with the culprit absent, any choice counts as a filler's, "
                "and an innocent suspect would draw an equal share of them."
            )
        elif self.sizes != [1]:
            text.append("With the culprit absent, the lineups have a designated innocent suspect.")
        if self.has_confidence:
            text.append("Every rejection counts, but confidence in it is not used.")
        return tuple(text)

    @property
    def usual_rivals(self) -> tuple[str, ...]:
        if self.sizes == [1]:
            return tuple(f"{kind} variances: lineup; variances = {kind}" for kind in ("equal", "unequal"))
        return tuple(f"{rule}: lineup; rule = {rule}" for rule in RULES)

    @property
    def measure_symbols(self) -> dict[str, str]:  # type: ignore[override]
        return {
            "pauc": "pAUC",
            "correct_id": "correct ID rate",
            "false_id": "false ID rate",
            "filler_present": "fillers TP",
            "filler_absent": "fillers TA",
            "reject_present": "rejections TP",
            "reject_absent": "rejections TA",
            "suspect_accuracy": "ID accuracy",
        } | {f"cac{k}": f"CAC {label}" for k, label in enumerate(self.confidences, 1)}

    def label(self, name: str) -> str:
        culprit = name.rstrip("0123456789")
        size = f", size {name.removeprefix(culprit)}" * (len(self.sizes) > 1)
        return self.class_labels.get(culprit, culprit) + size

    def with_labels(self, spelt: Mapping[str, Mapping[str, str]]) -> Self:
        confidences = tuple(spelt.get("confidence", {}).values())
        return replace(
            self,
            class_labels=dict(spelt.get("culprit", {})),
            answer_labels=tuple(spelt.get("choice", {}).values()),
            confidence_labels=confidences if len(confidences) == len(self.confidences) else (),
        )

    def labelled_like(self, other: Task) -> Self:
        assert isinstance(other, type(self))
        kept = other.confidence_labels * (len(other.confidences) == len(self.confidences))
        return replace(other, categories=self.categories, confidence_labels=kept)

    def findings(self, counts: np.ndarray) -> tuple[str, ...]:
        found, parts = [], self.parts
        has_size = np.array([counts[:, parts.faces == size].any(axis=1) for size in self.sizes])
        counts = counts.sum(axis=0)
        if self.sizes == [0]:
            found.append(
                'The size of the lineups is not known. Add a column "lineup_size", or pass '
                f"{task_option('size', 6)}."
            )
        if has_size.sum(axis=0).max() > 1:
            found.append(
                f"There are {self.description}, whose thresholds seldom agree. Name the column of sizes, or "
                f"a condition that sets them, with {option('bias_by')} or {option('by')}."
            )
        if not self.is_fair:
            found += self._about_the_innocent(counts)
        found += [
            f"No lineup has the culprit {culprit}."
            for culprit in CULPRIT.levels
            if not counts[parts.culprit == culprit].any()
        ]
        return tuple(found)

    def _about_the_innocent(self, counts: np.ndarray) -> list[str]:
        """Some files mark one face of a fair lineup as the suspect, which wastes the other choices."""
        parts = self.parts
        chosen = (parts.culprit == "absent") & (parts.choice != "reject") & (parts.faces != 1)
        innocent, share = counts[chosen & (parts.choice == "suspect")].sum(), 1 / parts.faces[chosen].clip(1)
        expected, variance = counts[chosen] @ share, counts[chosen] @ (share * (1 - share))
        if innocent and (innocent - expected) ** 2 >= 4 * variance:
            return []
        return [
            f"The innocent suspect drew {innocent:,.0f} of the {counts[chosen].sum():,.0f} choices with the "
            f"culprit absent{', about an equal share' if innocent else ''}. If the lineups were fair by "
            f"design, {task_option('fair', True)} uses all these choices to estimate false IDs."
        ]

    def count_columns(self, counts: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """The first cell lists every category, and the others those that have trials."""
        cell, category = np.nonzero((counts > 0) | (np.arange(len(counts)) == 0)[:, None])
        columns = {
            name: codes if labels is None else np.array(labels)[codes]
            for name, (codes, labels) in self.trial_columns(category).items()
        }
        return cell, columns | {"count": counts[cell, category]}

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        parts, choices = self.parts, list(CHOICE.levels)
        columns: dict[str, tuple[np.ndarray, Sequence[str] | None]] = {}
        if self.sizes != [0]:
            columns["lineup_size"] = parts.faces[category], None
        columns["culprit"] = (parts.culprit == "present").astype(int)[category], list(CULPRIT.levels)
        columns["choice"] = np.array([*map(choices.index, parts.choice)])[category], choices
        if len(self.confidences) > 1:
            are_numbers = all(label.replace(".", "").isdecimal() for label in self.confidences)
            rise = are_numbers and sorted(self.confidences, key=float) == list(self.confidences)
            labels = self.confidences if rise else replace(self, confidence_labels=()).confidences
            columns["confidence"] = parts.level[category], ["", *labels]
        return columns

    def is_right(self, category: np.ndarray) -> np.ndarray:
        parts = self.parts
        return (parts.choice == np.where(parts.culprit == "present", "suspect", "reject"))[category]

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        from dprime.tasks.measures.lineup import LineupOptions, of_lineups

        return of_lineups(self.parts, counts, LineupOptions.of(settings.options), settings.level)

    def measure_methods(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        from dprime.tasks.measures.lineup import LineupOptions

        return LineupOptions.of(settings["options"]).methods(self.is_fair and self.sizes != [1])


TASKS: tuple[type[Task], ...] = (Lineup,)
