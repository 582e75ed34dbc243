"""The `.mdt` files of multiTree and HMMTree: a title, `category count` lines and `===` per data set."""

from __future__ import annotations

import re
from collections import Counter

import pyarrow as pa

from dprime.data.tables.labels import key, quoted
from dprime.data.tables.part import NoTableError, Part, check_size
from dprime.errors import InputError, listing

_Lines = list[tuple[int, str]]  # each with its number in the file
_ENTRY = re.compile(r"(\S+)\s+([-+]?[\d.,]+)")
_COUNT = re.compile(r"\+?\d+([.,]0*)?")


def read_mdt(text: str) -> Part:
    """One row per data set, with its title in the column `dataset`."""
    blocks: list[_Lines] = [[]]
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if line.startswith("="):
            blocks.append([])
        elif line and not (line.startswith("#") and blocks[-1]):
            blocks[-1].append((number, line))
    blocks = [block for block in blocks if block]
    if not blocks:
        raise NoTableError("it is empty.")

    titles = [block[0][1] for block in blocks]
    sets = [_entries(block) for block in blocks]
    categories = list(dict.fromkeys(category for entries in sets for _, category, _ in entries))
    check_size(len(categories), len(sets))
    for title, entries in zip(titles, sets, strict=True):
        _check_complete(title, entries, categories)

    uses = Counter(map(key, titles))
    titles = [
        title if uses[key(title)] == 1 else f"{title} ({place})" for place, title in enumerate(titles, 1)
    ]
    counts = [{category: count for _, category, count in entries} for entries in sets]
    columns = [titles, *([one[category] for one in counts] for category in categories)]
    headings = ["title" if "dataset" in categories else "dataset", *categories]
    return Part(pa.table([pa.array(column) for column in columns], names=headings), counts=tuple(categories))


def _entries(block: _Lines) -> list[tuple[int, str, str]]:
    if len(block) == 1:
        raise InputError(f"the data set {quoted([block[0][1]])} in line {block[0][0]} has no counts.")
    entries = []
    for number, line in block[1:]:
        if not (entry := _ENTRY.fullmatch(line)):
            raise InputError(
                f"line {number} should hold a category and its count, but is {quoted([line])}. "
                "A data set is one title line, its counts, and a line of = signs."
            )
        if not _COUNT.fullmatch(entry[2]):
            raise InputError(
                f"line {number} gives category {entry[1]} the count {entry[2]}. "
                "A count is a whole number from 0 up, with no thousands separator."
            )
        entries.append((number, entry[1], entry[2]))
    number, title = block[0]
    if (entry := _ENTRY.fullmatch(title)) and (entry[1], entries[0][1]) == ("1", "2"):
        raise InputError(f"line {number} holds a count where the data set's title belongs. Add a title line.")
    return entries


def _check_complete(title: str, entries: list[tuple[int, str, str]], categories: list[str]) -> None:
    uses = Counter(category for _, category, _ in entries)
    found = [
        f"category {category} stands {'twice' if times == 2 else f'{times} times'} "
        f"(lines {listing(number for number, other, _ in entries if other == category)})"
        for category, times in uses.most_common(3)
        if times > 1
    ]
    if absent := [category for category in categories if category not in uses]:
        found.append(f"category {listing(absent)} is missing")
    if found:
        raise InputError(f'in the data set "{title}", {listing(found)}. Each category needs one line.')
