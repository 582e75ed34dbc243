"""What the data leave open, as questions whose answers are options of `read`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from dprime.data import names
from dprime.data.counting.options import Options
from dprime.data.tables.labels import quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, in_code, in_r, option

MOST_CHOICES = 6
_MOST_QUESTIONS = 10

Reading = TypeVar("Reading")


@dataclass(frozen=True)
class Choice:
    options: Mapping[str, Any]  # keywords of `read`; `missing` and `where` add to those already given
    when: str = ""  # the case in which it is right, unless the value speaks for itself

    def __str__(self) -> str:
        return " ".join(option(name, value) for name, value in self.options.items())


@dataclass(frozen=True)
class Question:
    found: str
    choices: tuple[Choice, ...]  # the likeliest first
    column: str | None = None  # none where it asks which column
    assumes: Mapping[str, Any] = field(default_factory=dict)  # the earlier choices of columns that led to it

    def __str__(self) -> str:
        cases: dict[str, list[str]] = {}
        for choice in self.choices:
            cases.setdefault(choice.when, []).append(str(choice))
        advice = [
            f"{f'If {when}, p' if when else 'P'}ass {' or '.join(ways)}." for when, ways in cases.items()
        ]
        assumed = f"With {Choice(self.assumes)}: " if self.assumes else ""
        return "\n".join([assumed + self.found, *advice])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"text": str(self)}


class OpenQuestions(InputError):
    """The data have several readings."""

    def __init__(
        self, questions: Sequence[Question], options: Mapping[str, Any] | None = None, call: str = ""
    ):
        super().__init__(questions)
        self.questions = tuple(questions)
        self.options = dict(options or {})  # the keywords of `read`, with each question's first choice
        self.call = call  # the same, to be pasted
        self.preface = ""
        self._texts = [str(question) for question in questions]  # now, while the interface is known

    def __str__(self) -> str:
        texts = self._texts
        if len(texts) > 1:
            numbered = [f"{place}. {text}".replace("\n", "\n   ") for place, text in enumerate(texts, 1)]
            texts = [f"The data leave {len(texts)} questions open.", *numbered]
        if self.call and all(question.choices for question in self.questions):
            first = "the first choice" if len(self.questions) == 1 else "each first choice"
            texts = [*texts, f"If {first} is right for your study, run:\n  {self.call}"]
        return "\n".join(filter(None, [self.preface, *texts]))


def ask(
    sheet: Sheet, column: str | None, found: str, choices: Iterable[Choice], rows: np.ndarray | None = None
) -> OpenQuestions:
    """ "{rows}" in `found` stands for the rows that are marked in `rows`."""
    return OpenQuestions([Question(str(sheet.error(found, rows)), tuple(choices), column)])


def each(name: str, values: Sequence[Any], when: str = "") -> list[Choice]:
    return [Choice({name: value}, when) for value in values[:MOST_CHOICES]]


def pick(
    sheet: Sheet,
    given: str | None,
    tiers: Iterable[Collection[str]],
    name: str,
    taken: Collection[object] = (),
) -> str | None:
    """The column that the option `name` gave, or else the only one with a usual name for it."""
    if given is not None:
        return sheet.column(given)
    found = names.usual(tiers, (column for column in sheet.columns if column not in taken))
    if len(found) > 1:
        raise ask(sheet, None, f"columns {quoted(found)} could each be the {name}.", each(name, found))
    return sheet.column(found[0]) if found else None


def read_or_ask(attempt: Callable[[Options], Reading], options: Options, sources: Sequence[str]) -> Reading:
    """The reading, or else all open questions at once, with only those choices that lead on when tried."""
    try:
        return attempt(options)
    except OpenQuestions as stop:
        question: Question | None = stop.questions[0]
    asked: list[Question] = []
    assumed: dict[str, Any] = {}
    while question is not None and len(asked) < _MOST_QUESTIONS:
        tried = [(choice, _after(choice, attempt, options)) for choice in question.choices]
        working = [
            (choice, then) for choice, then in tried if then is None or (then.choices and then != question)
        ]
        tried = working or tried
        asked.append(replace(question, choices=tuple(choice for choice, _ in tried), assumes=assumed))
        if not tried or tried[0][1] == question:
            break
        first, following = tried[0]
        if question.column is None and len(tried) > 1:
            assumed = assumed | dict(first.options)
        options, question = options.extended(first.options), following
    raise OpenQuestions(asked, options.given(), _call(sources, options.given()))


def _call(sources: Sequence[str], given: Mapping[str, Any]) -> str:
    function, written = ("dp$read", in_code) if in_r.get() else ("dp.read", repr)
    source = written(sources[0] if len(sources) == 1 else list(sources)) if sources else "data"
    return (
        f"{function}({', '.join([source, *(f'{name}={written(value)}' for name, value in given.items())])})"
    )


def _after(choice: Choice, attempt: Callable[[Options], object], options: Options) -> Question | None:
    """The question that follows a choice. An error that no option settles is one without choices."""
    if choice.options.get("participant"):  # it is asked last, and may need the files to be read anew
        return None
    try:
        attempt(options.extended(choice.options))
    except OpenQuestions as stop:
        return stop.questions[0]
    except InputError as error:
        return Question(str(error), ())
    return None
