"""The keywords of `read`, brought into one form whether they come from Python or the command line."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dprime.checks import MAX_RATINGS
from dprime.data.tables.labels import key
from dprime.errors import InputError, option

_ADDING = ("missing", "where")
SWITCHES = ("confidence", "count", "participant", "item")  # False says that there is no such column


@dataclass(frozen=True)
class Options:
    stimulus: str | None = None
    signal: str | list[str] | None = None
    noise: str | list[str] | None = None
    response: str | list[str] | None = None
    yes: str | list[str] | None = None
    accuracy: str | None = None
    confidence: str | bool | None = None
    confidence_scale: str | list[str] | None = None
    scale: str | list[str] | None = None
    bins: str | list[str] | None = None
    outcomes: str | list[str] | None = None
    count: str | bool | None = None
    participant: str | list[str] | bool | None = None
    item: str | bool | None = None
    missing: list[str] | None = None
    where: list[str] | None = None
    keep_practice: bool | None = None
    sheet: str | None = None
    header: str | None = None
    skip_empty: bool | None = None
    separator: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Options:
        given = {name: value for name, value in keywords.items() if value is not None}
        flags = {name: True for name in ("keep_practice", "skip_empty") if given.pop(name, False)}
        switches = {name: given.pop(name) for name in SWITCHES if isinstance(given.get(name), bool)}
        flags |= {name: False for name, is_on in switches.items() if not is_on}
        if given.get("separator") in (" ", "\t"):
            given["separator"] = "space" if given["separator"] == " " else "tab"
        if isinstance(given.get("where"), Mapping):
            given["where"] = [
                f"{column}={value}" for column, values in given["where"].items() for value in _list(values)
            ]
        texts = {
            name: _list(value) if name in _ADDING or _several(value) else _text(value)
            for name, value in given.items()
        }
        return cls(**texts, **flags)  # type: ignore[arg-type]

    @property
    def one_response(self) -> str | None:
        """The response column, for layouts that have no list of them."""
        return ",".join(self.response) if isinstance(self.response, list) else self.response

    @property
    def participants(self) -> list[str]:
        return _list(self.participant) if self.participant else []

    @property
    def listed_outcomes(self) -> list[str]:
        listed = items(self.outcomes) if self.outcomes else []
        if listed and not len(set(listed)) == len(listed) == 4:
            raise InputError(
                f"{option('outcomes')} lists the four names for hits, misses, false alarms and correct "
                f"rejections, not {','.join(listed)}."
            )
        return listed

    @property
    def columns(self) -> list[str]:
        """The columns that were named for a role."""
        named = (
            self.stimulus,
            self.one_response,
            self.accuracy,
            self.confidence,
            self.count,
            *self.participants,
        )
        return [name for name in named if isinstance(name, str)]

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def extended(self, keywords: Mapping[str, Any]) -> Options:
        added = {
            name: [*(getattr(self, name) or ()), *_list(keywords[name])]
            for name in _ADDING
            if name in keywords
        }
        return Options.of({**self.given(), **keywords, **added})


def _several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _text(value: object) -> str:
    if value is None or value != value:  # None or NaN: a blank
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _list(value: Any) -> list[str]:
    return [_text(item) for item in value] if _several(value) else [_text(value)]


def items(value: str | list[str], known: Collection[str] = ()) -> list[str]:
    """The values in "a,b,c" or "6..1". A `known` label stays whole, commas and all."""
    if isinstance(value, list):
        return value
    if key(value) in map(key, known):
        return [value]
    if span := re.fullmatch(r"(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})", value):
        first, last = int(span[1]), int(span[2])
        if abs(last - first) >= MAX_RATINGS:
            raise InputError(f"{value} is more than the limit of {MAX_RATINGS} values.")
        step = 1 if last >= first else -1
        return [str(number) for number in range(first, last + step, step)]
    whole = [re.escape(label) for label in known if "," in label and label in value]
    return [item.strip() for item in re.findall(f"({'|'.join([*whole, '[^,]*'])}),", value + ",")]
