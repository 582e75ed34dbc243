"""What a trial is. The base class is the task of any processing tree; the others refine it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from dprime.errors import InputError, listing, on_command_line
from dprime.tasks.columns import Column

if TYPE_CHECKING:
    from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings

Layout = tuple[Column, ...]  # the class's columns come first, and then the answer's
Trial = Mapping[str, str]  # the value of each of a layout's columns, by its role


def task_option(name: str, value: object = "…") -> str:
    """An option that a task's measures and models share, as the interface in use spells it."""
    if not on_command_line.get():
        return f"the option {name}={value}"
    return f"--option {name}={str(value).lower()}"


@dataclass(frozen=True)
class Task:
    """A category is one answer to one class of trial. Arrays of counts have categories on their last axis."""

    name: ClassVar[str] = "tree"
    has_roc: ClassVar[bool] = False  # noise and signal, with the same answers from sure noise to sure signal
    has_measures: ClassVar[bool] = False
    measure_symbols: ClassVar[Mapping[str, str]] = {}  # how measures of its own print; the main one first
    key_measures: ClassVar[tuple[str, ...]] = ()  # those of them that a report quotes; by default the first
    measure_meanings: ClassVar[Mapping[str, str]] = {}  # where a symbol does not explain itself
    measure_options: ClassVar[tuple[str, ...]] = ()  # the names that `measures` takes in its `options`
    option_columns: ClassVar[tuple[str, ...]] = ()  # the usual names of columns that state such options
    layouts: ClassVar[tuple[Layout, ...]] = ()  # the sets of columns by which its data are known
    layouts_on_request: ClassVar[tuple[Layout, ...]] = ()  # further ones, for when a model asks for this task
    count_names: ClassVar[Mapping[str, str]] = {}  # for each category, the usual names of a column of counts

    categories: tuple[str, ...]
    class_labels: Mapping[str, str] = field(default_factory=dict)  # as the user's data spell the classes
    answer_labels: tuple[str, ...] = ()  # and the answers, where every class has the same ones
    has_confidence: bool = False  # it was given apart from the answer, as in studies of metacognition
    trees: tuple[str, ...] = ()  # each category's class, where only a model can tell

    @classmethod
    def recognises(cls, categories: Sequence[str]) -> bool:
        """Whether these categories are this task's. One whose size depends on the data must say so itself."""
        return not cls.layouts or tuple(categories) == cls.categories_for((), cls._declared_trials())

    @classmethod
    def category(cls, trial: Trial) -> str:
        """The category that a trial's values make: by default "class:answer"."""
        return ":".join(trial.values())

    @classmethod
    def categories_for(cls, seen: Sequence[Trial], possible: Iterable[Trial]) -> tuple[str, ...]:
        """Its categories for data with these kinds of trial; none if they are another task's."""
        return tuple(dict.fromkeys(map(cls.category, possible)))

    @classmethod
    def was_right(cls, trial: Trial) -> bool | None:
        """Where that is known, a scale of confidence is checked for running the wrong way."""
        return None

    def regrouped(self, other: Task) -> np.ndarray | None:
        """For each category of another task, the one of its own that holds it or -1; None if none fits."""
        return None

    @classmethod
    def _declared_trials(cls) -> list[Trial]:
        """Every kind of trial of its first layout; none if the data decide what levels a column has."""
        levels = {column.role: column.levels for layout in cls.layouts[:1] for column in layout}
        return [dict(zip(levels, one, strict=True)) for one in product(*levels.values()) if one]

    @property
    def class_of(self) -> tuple[str, ...]:
        """Each category's class; "" for all where there is one kind of trial."""
        if self.trees or not all(":" in category for category in self.categories):
            return self.trees or ("",) * len(self.categories)
        return tuple(category.partition(":")[0] for category in self.categories)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.class_of))

    @property
    def answers(self) -> tuple[str, ...]:
        """In the user's own labels, where they are known."""
        return self.answer_labels or tuple(dict.fromkeys(c.rpartition(":")[2] for c in self.categories))

    @property
    def answer_of(self) -> tuple[str, ...]:
        """Each category's heading in a table of counts. Where classes share these, each has a row."""
        return self.answers * 2 if self.has_roc else self.categories

    @property
    def is_rated(self) -> bool:
        """Whether one condition gives an ROC of several points."""
        return self.has_roc and len(self.answers) > 2

    @property
    def description(self) -> str:
        return f"the categories {listing(self.categories)}"

    @property
    def reading(self) -> tuple[str, ...]:
        """Sentences that say what its categories merge, leave out or take for granted."""
        return ()

    @property
    def model_options(self) -> dict[str, Any]:
        """The sizes that a model takes from the data."""
        return {}

    @property
    def usual_rivals(self) -> tuple[str, ...]:
        """The models that are compared where the user names none, as `compare` takes them."""
        return ()

    def label(self, name: str) -> str:
        """A class as the user's data spell it."""
        return self.class_labels.get(name, name)

    def in_classes(self, names: Collection[str]) -> np.ndarray:
        """For each category, whether it belongs to one of these classes."""
        return np.array([name in names for name in self.class_of])

    def by_class(self, counts: np.ndarray) -> np.ndarray:
        """(…, classes, answers), where every class has the same answers."""
        return counts.reshape(*counts.shape[:-1], len(self.classes), -1)

    def with_labels(self, spelt: Mapping[str, Mapping[str, str]]) -> Self:
        """With the data's own labels, which `spelt` has for the levels of each column."""
        classes, answers = next(iter(spelt.values())), [*spelt.values()][-1]
        return replace(
            self,
            class_labels={name: classes[name] for name in self.classes if name in classes},
            answer_labels=tuple(answers.values()) if tuple(answers) == self.answers else (),
        )

    def labelled_like(self, other: Task) -> Self:
        """With the labels of a task whose categories were regrouped into its own."""
        return self

    def findings(self, counts: np.ndarray) -> tuple[str, ...]:
        """What a careful reader would point out in the counts of the study's (conditions, categories)."""
        return ()

    def with_trees(self, trees: Sequence[str]) -> Self:
        return self if len(self.classes) > 1 else replace(self, trees=tuple(trees))

    def count_columns(self, counts: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """(cells, categories) as a table that `read` takes back: each row's cell, and the columns."""
        return np.arange(len(counts)), dict(zip(self.categories, counts.T, strict=True))

    def trial_columns(self, category: np.ndarray) -> dict[str, tuple[np.ndarray, Sequence[str] | None]]:
        """Trials as columns that `read` takes back: numbers, or codes with their labels."""
        if not (trials := {self.category(trial): trial for trial in reversed(self._declared_trials())}):
            return {"category": (category, self.categories)}
        columns: dict[str, tuple[np.ndarray, Sequence[str] | None]] = {}
        for column in self.layouts[0]:
            levels = list(column.levels)
            codes = np.array([levels.index(trials[name][column.role]) for name in self.categories])
            columns[column.tiers[0][0]] = codes[category], levels
        return columns

    def is_right(self, category: np.ndarray) -> np.ndarray:
        raise InputError(f"No answer is right or wrong among {self.description}.")

    def measures(self, counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
        """The classical measures of each row of (rows, categories)."""
        raise InputError(f"There are no classical measures for {self.description}.")

    def implied_options(self, columns: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """The options of its measures that the data state, from the labels in its `option_columns`."""
        return {}

    def clustered_measures(
        self, counts: np.ndarray, units: Iterable[tuple[np.ndarray, np.ndarray]], settings: MeasureSettings
    ) -> MeasureColumns | None:
        """Its measures of summed rows, where a jackknife will not do.

        For the participants, and for any items, `units` has their own counts and the row that each adds to.
        """
        return None

    def measure_methods(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Sentences that say how its own measures were computed."""
        return ()
