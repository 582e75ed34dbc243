"""Which of a file's sheets or objects are read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from dprime.data.tables.labels import quoted
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import NoTableError, Part
from dprime.data.tables.spelling import find_column, plain
from dprime.errors import InputError, option, unknown

ALL = "all"
_LONGER_THAN_NOTES = 20  # rows


@dataclass(frozen=True)
class Candidate:
    known: int  # how many usual or expected names stand side by side in it
    rows: int
    columns: int
    read: Callable[[FileOptions], Part]


def chosen(
    candidates: Mapping[str, Candidate], options: FileOptions, kind: str, hidden: Collection[str] = ()
) -> list[Part]:
    """The tables that the user named, or the only one. `kind` is the format's word for one."""
    given = options.sheet
    filled = {title: one for title, one in candidates.items() if one.rows}
    if given is None or (given.lower() == ALL and find_column(given, candidates) is None):
        titles = _tables({title: one for title, one in filled.items() if title not in hidden})
        if not titles:
            but = f", but for the hidden {quoted(filled)}. Name one with {option('sheet')}" * bool(filled)
            raise (InputError if filled else NoTableError)(f"it is empty{but}.")
        if given is None and len(titles) > 1:
            raise InputError(
                f"it has the {kind}s {quoted(titles)}. Choose one, as in {option('sheet', titles[0])}, "
                f"or read them as one table with {option('sheet', ALL)}."
            )
    else:
        words = [given] if find_column(given, candidates) else given.split(",")
        if absent := [word for word in words if find_column(word, candidates) is None]:
            raise unknown(kind, absent[0], candidates)
        titles = list(dict.fromkeys(find_column(word, candidates) or word for word in words))

    parts: list[Part] = []
    for title in titles:
        part = candidates[title].read(options)
        if parts and _continues(part, before := parts[-1].table.column_names):
            part = candidates[title].read(replace(options, header=0))
            note = f'the {kind} "{title}" has no header, and was read with that of the one before.'
            part = replace(part, table=part.table.rename_columns(before), notes=part.notes | {"header": note})
        parts.append(replace(part, title=title if len(candidates) > 1 else ""))
    notes, unread = [], {}
    for is_hidden, noun in ((False, f"other {kind}"), (True, f"hidden {kind}")):
        if others := [title for title in filled if title not in titles and (title in hidden) == is_hidden]:
            unread[noun] = len(others)
            notes.append(f"the {noun}{'s' * (len(others) > 1)} {quoted(others, 6)}")
    if notes:
        note = f"read {quoted(titles, 6)}, and not {' or '.join(notes)}."
        parts[0] = replace(parts[0], notes={"sheet": note} | parts[0].notes, unread=parts[0].unread | unread)
    return parts


def _continues(part: Part, before: Sequence[str]) -> bool:
    """Whether a table is as wide as the one before, and what was taken for its header is a row of values."""
    names = part.table.column_names
    if (
        len(names) != len(before)
        or not any(before)
        or set(map(plain, names)) & set(map(plain, before)) - {""}
    ):
        return False
    return not any(names) or any(
        name in column.to_pylist() or name.isdigit()
        for name, column in zip(names, part.table.columns, strict=True)
        if name
    )


def _tables(candidates: Mapping[str, Candidate]) -> list[str]:
    """Notes and code books are no rivals to a table, unless they are as wide as it is, or longer."""
    wide = {title: one for title, one in candidates.items() if one.columns > 1} or candidates
    named = [one for one in wide.values() if one.known > 1]
    widths, longest = {one.columns for one in named}, max([_LONGER_THAN_NOTES, *(one.rows for one in named)])
    return [title for title, one in wide.items() if not named or one.columns in widths or one.rows > longest]
