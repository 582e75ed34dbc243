"""The pages on offer: one for each registered model, and one for each model of the user's own."""

import hashlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dprime.errors import InputError
from dprime.models.family import Family
from dprime.models.model import Model
from dprime.models.registry import FAMILIES

OWN = "own"  # the user's model is not addressed by its name, which may be anything
MAX_DRAWN_RATINGS = 24
_LARGEST_SIZE = 8  # of those in a menu, summed over a model's sizes; data may bring a longer scale
_INNER = ("dist", "threshold_type")  # options whose variants share most of their graph, and so one file


@dataclass(frozen=True)
class Lesson:
    """What a page with a tab of its own has beyond its model's record."""

    tab: str = ""
    text: str = ""  # a file in static/lessons
    options: Mapping[str, Any] = field(default_factory=dict)
    freed: tuple[str, ...] = ()  # held parameters that a fit estimates
    example: tuple[int, ...] = ()  # counts, in the order of the model's categories


FIRST, FREE_THRESHOLDS = "sdt_rating", "log_distance"
LESSONS = {
    FIRST: Lesson("Ratings", "ratings.html", {"threshold_type": FREE_THRESHOLDS}, freed=("sdratio",)),
    "sdt_yn": Lesson("Yes/no", "yes-no.html"),
    "1ht": Lesson("High threshold", "high-threshold.html", example=(20, 30, 25, 75)),
}
RIVAL = "sdt_yn"  # whose curved ROC is drawn beside a threshold model's straight one


@dataclass(frozen=True)
class Option:
    name: str
    choices: tuple[Any, ...]
    start: Any
    meaning: str = ""
    limits: tuple[int, int] | None = None  # of a size, which data can set to more than the choices

    @property
    def inner(self) -> bool:
        return self.name in _INNER

    def token(self, value: Any) -> str:
        """The value's part of a file name."""
        return str(value if self.limits else self.choices.index(value))

    def values(self) -> dict[str, Any]:
        """Every value that is served, by its token."""
        served = range(self.limits[0], self.limits[1] + 1) if self.limits else self.choices
        return {self.token(value): value for value in served}


@dataclass(frozen=True)
class Page:
    id: str
    start: Model
    options: tuple[Option, ...]
    lesson: Lesson
    source: str | None = None  # the model's file, as the code on the page names it
    content: bytes | None = None  # of that file, where it was opened on the page

    def model(self, options: Mapping[str, Any]) -> Model:
        """The page's model with other values of the options on offer."""
        offered = {option.name: option.values().values() for option in self.options}
        for name, value in options.items():
            if value not in offered.get(name, ()):
                raise InputError(f"The explorer does not offer {name} = {value} for this model.")
        return self.start.with_options(**options)

    def changes_to(self, model: Model) -> dict[str, Any]:
        """Those of the page's options that this model of its family has otherwise."""
        own = dict(model.options)
        return {option.name: own[option.name] for option in self.options if own[option.name] != option.start}

    def document(self) -> dict[str, Any]:
        family = self.start.family
        return {
            "id": self.id,
            "name": family.name,
            "title": family.title,
            "summary": _summary(family),
            "citation": family.citation,
            "source": self.source,
            "options": [vars(option) | {"inner": option.inner} for option in self.options],
            "tab": self.lesson.tab,
            "lesson": self.lesson.text,
            "freed": self.lesson.freed,
            "example": [self.lesson.example] if self.lesson.example else None,
        }


def _summary(family: Family) -> str:
    return (inspect.getdoc(family.define) or "") if inspect.isfunction(family.define) else ""


def _works(model: Model, name: str, value: Any) -> bool:
    try:
        return bool(model.with_options(**{name: value}).definition)
    except InputError:
        return False


def _size_option(model: Model, name: str, start: int) -> Option:
    size, largest = model.family.sizes[name], _LARGEST_SIZE // len(model.family.sizes)
    if start > MAX_DRAWN_RATINGS:
        raise InputError(
            f"The explorer takes {name}, {size.meaning}, up to {MAX_DRAWN_RATINGS}, not {start}."
        )
    candidates = sorted({*range(size.lowest, min(size.highest, largest) + 1), start})
    choices = tuple(value for value in candidates if _works(model, name, value))
    return Option(name, choices, start, size.meaning, (size.lowest, min(size.highest, MAX_DRAWN_RATINGS)))


def _page(page_id: str, model: Model, lesson: Lesson, source: str | None = None) -> Page:
    start, family = model.example(), model.family
    if all(tree.branches for tree in start.definition.trees) and model.needs_ratings:
        start = start.with_options(n_ratings=family.sizes["n_ratings"].lowest)  # where a tree reads best
    options = []
    for name, value in start.options:
        if name in family.sizes:
            options.append(_size_option(start, name, value))
        elif name in family.choices:
            options.append(Option(name, tuple(family.choices[name]), value))
    return Page(page_id, start, tuple(options), lesson, source)


def uploaded_page(model: Model, name: str, content: bytes) -> Page:
    """Its id follows from the file, so a link to it works again once the file is opened again."""
    digest = hashlib.sha256(name.encode() + content).hexdigest()[:12]
    return replace(_page(f"{OWN}-{digest}", model, Lesson(), name), content=content)


def pages(chosen: Model | None = None, source: str | None = None) -> dict[str, Page]:
    """The pages by id, beginning with the one to open. `source` is the file that `chosen` came from."""
    found = {}
    for name in (*LESSONS, *(name for name in FAMILIES if name not in LESSONS)):
        lesson = LESSONS.get(name, Lesson())
        found[name] = _page(name, FAMILIES[name](**lesson.options), lesson)
    if chosen is None:
        return found
    if chosen.family in FAMILIES.values():
        first = _page(chosen.name, chosen, found.pop(chosen.name).lesson)
    else:
        first = _page(OWN, chosen, Lesson(), source)
    return {first.id: first} | found
