"""What the user said about the files, and what the caller knows of their likely content."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class FileOptions:
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | str | None = None  # its row, counted from 1
    skip_empty: bool = False
    participant: Sequence[str] = ()  # columns, "file", "folder" or patterns; each word may hold commas

    # Hints. Usual names are spelt as `plain` spells them.
    known_columns: Collection[str] = ()  # usual names, of which one marks a row as the header
    expected_columns: Collection[str] = ()  # names as the user or a model gave them, of which two do
    participant_names: Sequence[Collection[str]] = ()  # in tiers; a name in the last may as well be an item's
    scale_columns: Collection[str] = ()  # usual or given names; with over two codes, these keep their codes
    keep_case: Collection[str] = ()  # labels that stay apart even if they differ only in letter case
