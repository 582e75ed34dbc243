"""The files that paths, folders and patterns stand for."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from dprime.data.tables import bids
from dprime.data.tables.formats import SUFFIXES, WORKSPACES, suffix_of
from dprime.errors import InputError


def find_files(sources: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files to read, each once, and the others that lie in the folders."""
    found: dict[Path, Path] = {}
    others: list[Path] = []
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            inside = sorted(
                one for one in path.rglob("*") if _is_shown(one.relative_to(path)) and one.is_file()
            )
            paths = _data_among(inside, path)
            others += inside
        elif source == "-" or path.exists():
            paths = [path]
        elif not (paths := sorted(map(Path, glob.glob(str(path), recursive=True)))):  # noqa: PTH207
            beside = [one.name for one in path.parent.glob("*") if _is_shown(Path(one.name))]
            hint = [
                f' Did you mean "{path.with_name(name)}"?' for name in get_close_matches(path.name, beside, 1)
            ]
            raise InputError(f'There is no file or folder "{source}".{"".join(hint)}')
        for one in paths:
            found.setdefault(one.resolve(), one)
    taken = set(found.values())
    return list(found.values()), [one for one in others if one not in taken and one.resolve() not in found]


def _is_shown(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__")) for part in path.parts)
    return not hidden and not path.name.lower().startswith("readme")


def _data_among(paths: Sequence[Path], folder: Path) -> list[Path]:
    readable = [path for path in paths if suffix_of(path) in SUFFIXES]
    # Beside tables, a workspace holds the same trials again, or an experiment's settings.
    tables = [path for path in readable if suffix_of(path) not in WORKSPACES]
    if len(readable) > 2 * len(tables):
        tables = readable
    if not tables:
        first = f" It has {paths[0].name}; name that file to learn how to convert it." if paths else ""
        raise InputError(f"The folder {folder} holds no data files ({', '.join(SUFFIXES)}).{first}")
    return bids.trial_files(tables, folder) or tables
