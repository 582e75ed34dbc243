"""From paths, folders, standard input or a data frame to one sheet."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dprime.data.tables import bids, participants
from dprime.data.tables.copies import refuse_merged, refuse_twins
from dprime.data.tables.delimited import DelimitedReader
from dprime.data.tables.files import find_files
from dprime.data.tables.formats import PARQUET, read_file, suffix_of, unpacked
from dprime.data.tables.frames import is_frame
from dprime.data.tables.joining import by_part, free_name, join
from dprime.data.tables.labelled import read_coded_frame
from dprime.data.tables.options import FileOptions as FileOptions
from dprime.data.tables.part import NoTableError, Part
from dprime.data.tables.participants import FILE, FOLDER
from dprime.data.tables.readstat_process import ReadstatProcess
from dprime.data.tables.sheet import Sheet
from dprime.data.tables.spelling import find_column, plain
from dprime.errors import InputError, listing, option


def read_sheet(source: Any, options: FileOptions) -> Sheet:
    """`source` is a path, folder or pattern, a list of them, "-" for standard input, or a data frame."""
    if is_frame(source):
        sheet, paths = join([read_coded_frame(source, options)], options), list[Path]()
    else:
        sheet, paths = _of_files(source_names(source), options)
    if options.is_one_person:
        return replace(sheet, participant=None)
    if options.participant:
        return participants.as_given(replace(sheet, participant=None), paths, options)
    return sheet if sheet.participant else participants.by_default(sheet, paths, options)


def source_names(source: Any) -> tuple[str, ...]:
    """The paths, folders and patterns as text; none for a data frame. An iterator is used up."""
    if is_frame(source):
        return ()
    is_list = isinstance(source, Sequence | Iterator) and not isinstance(source, str)
    sources = list(source) if is_list else [source]
    if not sources or not all(isinstance(one, str | os.PathLike) and str(one) for one in sources):
        raise InputError(
            "Data come from a path, a list of paths, or a pandas or Polars data frame. "
            "For counts, use from_counts."
        )
    return tuple(str(os.fspath(one)) for one in sources)


def _of_files(sources: Sequence[str], options: FileOptions) -> tuple[Sheet, list[Path]]:
    """The sheet, and the file of each of its parts."""
    files, others = find_files(sources)
    names = _names(files)
    with ReadstatProcess() as readstat:
        of_file = _read(names, options, readstat)
    idle = _without_trials(of_file, options) if len(files) > 1 else {}
    skipped = {path for path, has_rows in idle.items() if options.skip_empty or not has_rows}
    refuse_twins(path for path in files if path not in idle)
    read = [path for path in files if path not in skipped]
    if not read:
        raise InputError(f"{listing(names.values(), 6)}: there are no rows of data.")
    paths = [path for path in read for _ in of_file[path]]
    parts = [part for path in read for part in of_file[path]]
    sheet = join(parts, options)
    if len(read) > 1 and len(idle) == len(skipped):
        refuse_merged(sheet)

    columns = _from_paths(paths, parts, len(files) > 1, options)
    lists: list[Path] = []
    if all(map(bids.entities, paths)):
        described, lists = bids.described(paths)
        columns[bids.PARTICIPANT] = [row.pop(bids.PARTICIPANT) for row in described]
        sheet = replace(sheet, participant=free_name(bids.PARTICIPANT, sheet.columns))
    else:
        described = list(map(_partitions, paths))
    for name in dict.fromkeys(name for row in described for name in row):
        if find_column(name, sheet.columns) is None:
            columns.setdefault(name, [row.get(name, "") for row in described])
    is_one_table = any(map(_partitions, paths)) or all(map(_is_piece, paths))
    if is_one_table and len(paths) > 1 and FILE not in options.participant_words:
        del columns[FILE]
    made = {free_name(name, sheet.columns): by_part(labels, sheet) for name, labels in columns.items()}
    notes, unread = _left_out(
        [names[path] for path in idle if path in skipped],
        [one for one in others if one.absolute() not in lists],
    )
    sheet = replace(
        sheet,
        frame=sheet.frame.assign(**made)[[*made, *sheet.columns]] if made else sheet.frame,
        notes=(*notes, *sheet.notes),
        unread=unread | sheet.unread,
        paths=tuple(path for path in [*read, *lists] if str(path) != "-"),
        without_trials=tuple(part.name for path in idle for part in of_file[path]),
    )
    if FILE in columns or len(read) == 1:
        return sheet, paths
    whole = Path(os.path.commonpath([path.absolute() for path in paths])).name
    return replace(sheet, parts=(whole,), starts=sheet.starts[:1], first_rows=sheet.first_rows[:1]), []


def _names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file's name, with as much of its path as tells it from the others."""
    if len({path.name for path in paths}) == len(paths):
        return {path: "standard input" if str(path) == "-" else path.name for path in paths}
    return dict(zip(paths, _relative(paths), strict=True))


def _relative(paths: Sequence[Path]) -> list[str]:
    root = os.path.commonpath([path.absolute().parent for path in paths])
    return [path.absolute().relative_to(root).as_posix() for path in paths]


def _read(names: dict[Path, str], options: FileOptions, readstat: ReadstatProcess) -> dict[Path, list[Part]]:
    text_reader = DelimitedReader(options)
    of_file: dict[Path, list[Part]] = {path: [] for path in names}
    for path, name in names.items():
        try:
            of_file[path] = [replace(part, file=name) for part in read_file(path, text_reader, readstat)]
        except InputError as error:
            may_go = isinstance(error, NoTableError) and len(names) > 1
            if not (may_go and options.skip_empty):
                advice = f" To leave out files that hold no trials, pass {option('skip_empty', True)}."
                raise InputError(f"{name}: {error}{advice * may_go}") from None
        except OSError as error:
            raise InputError(f"{name}: it cannot be read ({error.strerror or error}).") from None
    return of_file


def _without_trials(of_file: dict[Path, list[Part]], options: FileOptions) -> dict[Path, bool]:
    """The files that lack the columns in which the others hold trials, and whether each has any rows."""
    headers, rows = {}, Counter[tuple[str, ...]]()
    for path, parts in of_file.items():
        headers[path] = tuple(name for part in parts if len(part.table) for name in part.table.column_names)
        rows[headers[path]] += sum(len(part.table) for part in parts)
    named = set(map(plain, options.expected_columns)) - set(map(plain, options.participant_words))
    spelt = {header: set(map(plain, header)) for header in rows}
    main = max(rows, key=lambda one: (len(spelt[one] & named), bool(options.answers(one)), rows[one]))
    answers, needed = set(map(plain, options.answers(main))), named & spelt[main]

    def holds_trials(header: tuple[str, ...]) -> bool:
        absent = spelt[main] - spelt[header]
        if absent & needed or (answers and answers <= absent):
            # As many columns, most of them alike, are trials under another name.
            return len(spelt[header]) >= len(spelt[main]) >= 2 * len(absent)
        return bool(header) and (bool(answers or needed) or 2 * len(absent) < len(spelt[main]))

    idle = {header for header in rows if not holds_trials(header)}
    return {path: bool(header) for path, header in headers.items() if header in idle}


def _is_piece(path: Path) -> bool:
    """Whether a file is named as Spark and Arrow name the pieces of one table."""
    return suffix_of(path) in PARQUET and path.name.startswith(("part-", "part."))


def _partitions(path: Path) -> dict[str, str]:
    """The columns that a Parquet data set keeps in its folders' names, as in group=old."""
    folders = path.parent.parts if suffix_of(path) in PARQUET else ()
    pairs = (unquote(folder).split("=", 1) for folder in folders if "=" in folder[1:])
    return {name: value.removeprefix("__HIVE_DEFAULT_PARTITION__") for name, value in pairs}


def _from_paths(
    paths: Sequence[Path], parts: Sequence[Part], several: bool, options: FileOptions
) -> dict[str, list[str]]:
    """Each part's file, folder and sheet, where these tell parts apart or the user asks for them."""
    asked, columns = list(map(str.lower, options.participant_words)), {}
    if several or FILE in asked:
        stems = [unpacked(path).stem for path in paths]
        columns[FILE] = stems if len(set(stems)) == len(set(paths)) else _relative(paths)
    folders = [path.absolute().parent for path in paths]
    tell_apart = 1 < len(set(folders)) < len(set(paths)) and not (
        bids.entities(paths[0]) or _partitions(paths[0])
    )
    if tell_apart or FOLDER in asked:
        columns[FOLDER] = _relative(folders)
        if len({folder.name for folder in folders}) == len(set(folders)):
            columns[FOLDER] = [folder.name for folder in folders]
    if len(parts) > len(set(paths)):
        columns["sheet"] = [part.title for part in parts]
    return columns


def _left_out(skipped: Sequence[str], others: Sequence[Path]) -> tuple[list[str], dict[str, int]]:
    notes, unread = [], {}
    if skipped:
        notes.append(f"Not read, for holding no trials: {listing(skipped, 6)}.")
        unread["empty file"] = len(skipped)
    if others:
        notes.append(f"Also in the folder, and not read: {listing((path.name for path in others), 3)}.")
        unread["other file"] = len(others)
    return notes, unread
