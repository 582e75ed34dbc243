"""What all results share: they describe themselves as sections, which `output` renders.

Results and models have methods that show and store them, and the code for that is built on them in turn.
This is the one place where a module reaches up to it, by name and only when such a method is called.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """A part of a printed result, shown in the order of its fields. All text is plain text."""

    title: str = ""
    warnings: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    table: pd.DataFrame | None = None


class Result(ABC):
    """Subclasses are declared `@dataclass(frozen=True, eq=False, repr=False)`."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """The result for reading: whether it can be trusted, then its numbers."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""

    def plot(self, kind: str | None = None, **options: Any) -> Figure:
        """A Matplotlib figure of the result; `kind` chooses where there are several."""
        return plot(self, kind, **options)

    def save(self, path: str | Path, *, keep: str | Sequence[str] = ()) -> None:
        """Write the result for `dprime.load`, or its table or figure, by the file's extension.

        A .dprime file has only the columns of its analysis and study; `keep` names others, or "*" all.
        """
        save(self, path, keep=keep)

    def __repr__(self) -> str:
        return import_module("dprime.output.text").as_text(self.sections())

    def _repr_html_(self) -> str:
        return import_module("dprime.output.html").as_html(self.sections())


def plot(thing: object, kind: str | None, /, **options: Any) -> Figure:
    return import_module("dprime.output.figures").plot(thing, kind, **options)


def save(thing: object, path: str | Path, **options: Any) -> None:
    import_module("dprime.output.saving").save(thing, path, **options)


def save_draws(posterior: object, path: str | Path, effects: bool) -> None:
    import_module("dprime.output.saving").save_draws(posterior, path, effects)


def save_model(model: object, path: str | Path) -> None:
    import_module("dprime.models.files").save(model, path)


def model_for_pickle(model: object) -> tuple[Any, ...]:
    records = import_module("dprime.models.records")
    return records.model_from_record, (records.model_record(model),)
