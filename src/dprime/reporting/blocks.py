"""What a chapter is made of. Text is plain unless it is `Markup`, whose `format` escapes labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from dprime.inference.description import legible

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

_ESTIMATE = ("estimate", "difference", "mean", "SE", "SD", "lower", "upper")
_PROSE = ("title", "blocks", "text", "texts", "entries", "caption", "note")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    look: str = ""  # a class of the style sheet, such as "caution"


@dataclass(frozen=True)
class Items:
    texts: tuple[str, ...]
    look: str = ""


@dataclass(frozen=True)
class Facts:
    """A few numbers in large type."""

    entries: tuple[tuple[str, str, str], ...]  # what it is, its value, and a remark


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True, eq=False)
class ReportTable:
    name: str  # of its files
    caption: str
    frame: pd.DataFrame
    note: str = ""
    look: str = ""
    shown: bool = True  # a long table is only offered as a file
    packed: pd.DataFrame | None = None  # a layout for reading that joins numbers into text, as "1.20 (0.31)"

    @property
    def printed(self) -> pd.DataFrame:
        if self.packed is not None:
            return self.packed
        frame = self.frame
        numbers = [name for name in frame.select_dtypes(float) if name in _ESTIMATE]
        if not {"lower", "upper"} <= {*numbers}:
            return frame
        return legible(frame, numbers, frame["upper"], (frame["upper"] - frame["lower"]) / 8)


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    caption: str
    draw: Callable[..., "Drawing"]
    note: str = ""


Pictures: TypeAlias = dict[str, dict[str, object]]  # by a figure's name, the attributes of its <img>


def figure_in_parts(
    name: str, caption: str, draws: Sequence[Callable[..., "Drawing"]], note: str = ""
) -> list[Figure]:
    """A figure that may be too long for one page. The caption has no full stop yet."""
    if len(draws) == 1:
        return [Figure(name, f"{caption}.", draws[0], note)]
    return [
        Figure(f"{name}-{part}", f"{caption}: part {part} of {len(draws)}.", draw, note)
        for part, draw in enumerate(draws, 1)
    ]


@dataclass(frozen=True)
class Enclosure:
    """A file that the page carries, and that reproducing it needs."""

    name: str
    content: bytes


Block: TypeAlias = Heading | Paragraph | Items | Facts | Code | ReportTable | Figure | Enclosure


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    blocks: tuple[Block, ...]


def reworded(part: Any, reword: Callable[[str], str]) -> Any:
    """A chapter, or a part of one, with `reword` applied to all its prose."""
    if isinstance(part, str):
        return reword(part)
    if isinstance(part, tuple):
        return tuple(reworded(one, reword) for one in part)
    prose = [] if isinstance(part, Code) else [one.name for one in fields(part) if one.name in _PROSE]
    return replace(part, **{name: reworded(getattr(part, name), reword) for name in prose})
