"""What the user said about the files, and what the caller knows of their likely content."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from dprime.data.tables.spelling import plain, usual
from dprime.errors import InputError, option

_LAST_HEADER = 10_000


@dataclass(frozen=True)
class FileOptions:
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | str | None = None  # its row, counted from 1; 0 for none
    skip_empty: bool = False
    participant: Sequence[str] = ()  # columns, "file", "folder" or patterns; each word may hold commas
    is_one_person: bool = False

    # Hints. Usual names are spelt as `plain` spells them.
    known_columns: Collection[str] = ()  # usual names, of which one marks a row as the header
    expected_columns: Collection[str] = ()  # names as the user or a model gave them, of which two do
    participant_names: Sequence[Collection[str]] = ()  # in tiers; a name in the last may as well be an item's
    # Usual or given names of the answers' columns. A file without any holds no trials, and codes order them.
    scale_columns: Collection[str] = ()
    keep_case: Collection[str] = ()  # labels that stay apart even if they differ only in letter case

    @property
    def header_row(self) -> int | None:
        if self.header is None:
            return None
        text = str(self.header)
        if not (text.isdecimal() and len(text) < 9 and int(text) <= _LAST_HEADER):
            raise InputError(
                f"{option('header', self.header)} is not the number of a row from 1 to {_LAST_HEADER:,}, "
                "or 0 for none."
            )
        return int(text)

    @property
    def participant_words(self) -> list[str]:
        return [word.strip() for words in self.participant for word in words.split(",")]

    def names_people(self, column: str) -> bool:
        return bool(usual([*self.participant_names, list(map(plain, self.participant_words))], [column]))

    def answers(self, columns: Iterable[str]) -> list[str]:
        return usual([set(map(plain, self.scale_columns))], columns)
