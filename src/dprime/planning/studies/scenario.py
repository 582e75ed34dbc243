"""A study that has not been run: its conditions, and the population that it samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.roles import with_study
from dprime.data.study import BIAS, STRENGTH
from dprime.data.trials import Table
from dprime.errors import listing
from dprime.models.model import Model
from dprime.planning.studies.frames import with_blanks
from dprime.planning.studies.variation import Variation
from dprime.tasks.registry import task_for
from dprime.tasks.task import Task

PARTICIPANT, ITEM, STIMULUS = "participant", "item", "stimulus"


@dataclass(frozen=True, eq=False)
class Plan:
    """Who and what will be tested. `data` turns it into the Study that an analysis of its data finds."""

    conditions: pd.DataFrame  # every combination of levels; those of one group of participants are adjacent
    between: tuple[str, ...]
    shared: dict[str, tuple[str, ...]]  # the conditions of one class, with the classes that they share
    roles: dict[str, str]  # of the factors that move only the bias, or only sensitivity
    participant: str = PARTICIPANT
    item: str | None = None
    items: int | None = None  # by default, one for each trial
    own_items: tuple[str, ...] = ()  # the factors, or STIMULUS, whose levels have different items

    def data(self, task: Task, cells: pd.DataFrame, counts: np.ndarray | None = None) -> Data:
        """As it would be read. Without counts, stand-ins that fill every category."""
        counts = np.full((len(cells), len(task.categories)), 2) if counts is None else counts
        shared = {column: classes for column, classes in self.shared.items() if column in cells}
        data = Data.from_table(with_blanks(task, Table(cells, counts), shared), task, self.participant)
        factors = [factor for factor in self.conditions if factor in cells]
        declared = ([f for f in factors if self.roles.get(f) == role] for role in (BIAS, STRENGTH))
        return with_study(replace(data, item=self.item if self.item in cells else None), factors, *declared)


def task_of(model: Model) -> Task:
    trees = [tree.name for tree in model.definition.trees for _ in tree.categories]
    return task_for(model.definition.categories).with_trees(trees)


@dataclass(frozen=True, eq=False)
class Pilot:
    """The analysis of the result that a scenario was taken from."""

    formulas: tuple[str, ...] = ()  # whole; none where the new design has outgrown them
    priors: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()  # the parameters to which the user gave terms
    is_posterior: bool = False
    hides_variation: bool = False  # it pooled participants, and nothing says how they differ


@dataclass(frozen=True, eq=False)
class Scenario:
    model: Model
    plan: Plan
    values: np.ndarray  # (conditions, parameters), natural
    shares: np.ndarray  # (conditions, trees): of the trials; a shared class's are spread over the levels
    participant_variation: Variation
    item_variation: Variation
    named: tuple[str, ...]  # the parameters that the user gave a value or an SD
    restrictions: tuple[str, ...]
    pilot: Pilot = field(default_factory=Pilot)

    @cached_property
    def task(self) -> Task:
        return task_of(self.model)

    @property
    def conditions(self) -> pd.DataFrame:
        return self.plan.conditions

    @property
    def between(self) -> tuple[str, ...]:
        return self.plan.between

    def data(self, cells: pd.DataFrame, counts: np.ndarray | None = None) -> Data:
        return self.plan.data(self.task, cells, counts)

    @property
    def groups(self) -> int:
        return math.prod(len(self.conditions[factor].array.categories) for factor in self.between)

    @property
    def within(self) -> list[str]:
        return [factor for factor in self.conditions if factor not in self.between]

    @property
    def is_uniform(self) -> bool:
        """Whether all participants and all items are alike."""
        return not (self.participant_variation.size or self.item_variation.size)

    def place(self, parameter: str) -> int:
        return self.model.parameters.index(self.model.definition.parameter(parameter))

    def in_use(self, place: int) -> bool:
        """False for a parameter that the model holds, and that nobody has named."""
        parameter = self.model.parameters[place]
        return parameter.name in self.named or bool((self.values[:, place] != parameter.held_at).any())

    def factors_of(self, values: np.ndarray) -> list[str]:
        """The factors with which these values (conditions, …) change."""
        shape = [len(self.conditions[factor].array.categories) for factor in self.conditions]
        cube = values.reshape(*shape, values[0].size)
        return [factor for axis, factor in enumerate(self.conditions) if np.ptp(cube, axis=axis).any()]

    def moving(self, place: int) -> list[str]:
        """The factors with which a parameter changes, in the population or in some participant or item."""
        effects = (own.loadings[..., place].T for own in (self.participant_variation, self.item_variation))
        return self.factors_of(np.column_stack([self.values[:, place], *effects]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "options": dict(self.model.options),
            "values": self._value_document(),
            "within": {factor: list(self.conditions[factor].array.categories) for factor in self.within},
            "between": {factor: list(self.conditions[factor].array.categories) for factor in self.between},
            "sd": self.participant_variation.sds,
            "cor": self.participant_variation.correlations,
            "item_sd": self.item_variation.sds,
            "items": self.plan.items,
            "own_items": list(self.plan.own_items),
            "shared": {factor: list(classes) for factor, classes in self.plan.shared.items()},
            "roles": self.plan.roles,
            "restrictions": list(self.restrictions),
        }

    def _value_document(self) -> dict[str, float]:
        document = {}
        for place in filter(self.in_use, range(len(self.model.parameters))):
            parameter, values = self.model.parameters[place], self.values[:, place]
            factors = self.factors_of(values)
            for row, value in enumerate(values.tolist()):
                label = ":".join(f"{factor}={self.conditions[factor].iloc[row]}" for factor in factors)
                document[f"{parameter.name}[{label}]" if label else parameter.name] = value
        return document


def describe_study(document: Mapping[str, Any]) -> tuple[str, ...]:
    """The sentences for `Scenario.to_dict`."""
    numbers = {
        "values": "True values",
        "sd": "SDs between participants, on the link scale",
        "cor": "Their correlations",
        "item_sd": "SDs between items, on the link scale",
    }
    sentences = [
        f"{kind.capitalize()} participants: {factor} ({', '.join(levels)})."
        for kind in ("within", "between")
        for factor, levels in document[kind].items()
    ]
    sentences += [
        f"The levels of {factor} share the {listing(classes)} trials."
        for factor, classes in document.get("shared", {}).items()
    ]
    moved = {BIAS: "the response bias", STRENGTH: "sensitivity"}
    sentences += [
        f"Only {moved[role]} is taken to vary with {f}." for f, role in document.get("roles", {}).items()
    ]
    sentences += [f"Each level of {factor} has its own items." for factor in document.get("own_items", ())]
    sentences += [
        f"{title}: {', '.join(f'{name} {value:.4g}' for name, value in document[part].items())}."
        for part, title in numbers.items()
        if document[part]
    ]
    restrictions = document["restrictions"]
    return (*sentences, *([f"Restrictions: {'; '.join(restrictions)}"] if restrictions else []))
