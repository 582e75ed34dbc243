"""Folders in the Brain Imaging Data Structure, whose files' names say who did which run of which task."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from dprime.data.tables.delimited import DelimitedReader
from dprime.data.tables.formats import read_text, unpacked
from dprime.data.tables.labels import quoted
from dprime.data.tables.options import FileOptions
from dprime.errors import InputError

PARTICIPANT = "participant"
_NAME = re.compile(r"(sub-[A-Za-z0-9+]+)((?:_[a-z]+-[A-Za-z0-9+]+)+)_(?:events|beh)\.tsv")
_COPIES = {"derivatives", "sourcedata"}


def entities(path: Path) -> dict[str, str]:
    """What a file's name says; nothing if it is no file of trials in BIDS."""
    if not (name := _NAME.fullmatch(unpacked(path).name)):
        return {}
    pairs = (pair.split("-") for pair in name[2].split("_")[1:])
    return {PARTICIPANT: name[1]} | {"session" if key == "ses" else key: value for key, value in pairs}


def trial_files(paths: Sequence[Path], folder: Path) -> list[Path]:
    found = [path for path in paths if entities(path) and _COPIES.isdisjoint(path.relative_to(folder).parts)]
    tasks = sorted({entities(path).get("task", "") for path in found})
    if len(tasks) > 1:
        people = "sub-*" if any(folder.glob("sub-*/*")) else ""
        pattern = folder / people / "**" / f"*_task-{tasks[-1]}_*{found[-1].name.rpartition('_')[2]}"
        raise InputError(f'The folder {folder} holds the tasks {quoted(tasks)}. Name one, as in "{pattern}".')
    return found


def described(paths: Sequence[Path]) -> tuple[list[dict[str, str]], list[Path]]:
    """Each file's entities with its participant's row of participants.tsv, and the lists that were read."""
    lists: dict[Path, dict[str, dict[str, str]]] = {}
    rows = []
    for path in paths:
        found = entities(path)
        own = [folder for folder in path.absolute().parents if folder.name == found[PARTICIPANT]]
        if own and (listed := own[0].with_name("participants.tsv")).is_file():
            if listed not in lists:
                lists[listed] = _people(listed)
            found = lists[listed].get(found[PARTICIPANT], {}) | found
        rows.append(found)
    return rows, list(lists)


def _people(path: Path) -> dict[str, dict[str, str]]:
    try:
        table = read_text(path, DelimitedReader(FileOptions(separator="tab", header=1)))[0].table
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return {row.pop("participant_id", "").strip(): row for row in table.to_pylist()}
