"""Declaring a kind of model: a built-in one, or a user's own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Any

from dprime.models.definition import Definition
from dprime.models.model import Family

# What a study asks of a model through `selected_by`: a criterion that stays put while sensitivity varies.
MIDWAY, SHARED_SIGNAL = "bias", "shared signal"


def family(
    name: str, title: str, citation: str, **details: Any
) -> Callable[[Callable[..., Definition]], Family]:
    def declare(define: Callable[..., Definition]) -> Family:
        declared = Family(name, title, citation, define, **details)
        update_wrapper(declared, define)
        return declared

    return declare


@dataclass(frozen=True)
class OwnDefinition:
    """Stands for the function of a family without options: a user's own model."""

    definition: Definition
    file: tuple[str, str] | None = field(default=None, compare=False)  # the name and text it was read from

    def __call__(self) -> Definition:
        return self.definition
