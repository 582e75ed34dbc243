"""Columns' names, matched whatever their letter case, spaces and underscores."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable


def plain(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_]+|(?<=[^\W\d])[-.]+", "", name.lower())


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column spelt exactly so, or else the only one spelt nearly so."""
    columns = list(columns)
    if name in columns:
        return name
    alike = [column for column in columns if plain(column) == plain(str(name))]
    return alike[0] if len(alike) == 1 else None


def usual(tiers: Iterable[Collection[str]], columns: Iterable[str]) -> list[str]:
    """The columns that have a usual name of the best tier present."""
    spelt = {column: plain(column) for column in columns}
    for tier in tiers:
        if found := [column for column, name in spelt.items() if name in tier]:
            return found
    return []
