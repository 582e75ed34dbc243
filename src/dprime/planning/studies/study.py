"""A study that has not been run: its conditions, and the population that it samples."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dprime.formulas.restrictions import parse_restriction, read_restrictions
from dprime.formulas.syntax import spelt
from dprime.models.model import Model
from dprime.planning.studies.variation import Variation

Factors: TypeAlias = Mapping[str, Sequence[Any] | str]
Values: TypeAlias = Mapping[str, Any]

PARTICIPANT, ITEM = "participant", "item"


@dataclass(frozen=True, eq=False)
class Scenario:
    model: Model
    conditions: pd.DataFrame  # every combination of levels; those of one group of participants are adjacent
    between: tuple[str, ...]
    values: np.ndarray  # (conditions, parameters), natural
    shares: np.ndarray  # (conditions, trees): of the trials
    participant_variation: Variation
    item_variation: Variation
    items: int | None
    named: tuple[str, ...]  # the parameters that the user gave a value or an SD
    restrictions: tuple[str, ...]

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
            "items": self.items,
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
    """The sentences for `Study.to_dict`."""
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
        f"{title}: {', '.join(f'{name} {value:.4g}' for name, value in document[part].items())}."
        for part, title in numbers.items()
        if document[part]
    ]
    restrictions = document["restrictions"]
    return (*sentences, *([f"Restrictions: {'; '.join(restrictions)}"] if restrictions else []))


def level_terms(factors: Sequence[str]) -> str:
    """The right side of a formula with one value for each combination of the factors' levels."""
    return "0 + " + ":".join(f"C({spelt(factor)})" for factor in factors) if factors else "1"


def restricted_names(restrict: Any) -> list[str]:
    relations = [relation for text in read_restrictions(restrict) for relation in parse_restriction(text)]
    return [name for relation in relations for name in relation.names]


def freeing(model: Model, named: Sequence[str], restrict: Any) -> list[str]:
    """The formulas that free those of the named parameters which the model holds."""
    held = [name for name in named if model.definition.parameter(name).held_at is not None]
    return [f"{spelt(name)} ~ 1" for name in held if name not in restricted_names(restrict)]
