"""Who a row is from, where paths or several columns say so. The first column names the files, if several."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd

from dprime.data.tables.formats import unpacked
from dprime.data.tables.joining import by_part, free_name
from dprime.data.tables.labels import labelled, quoted
from dprime.data.tables.options import FileOptions
from dprime.data.tables.sheet import Sheet
from dprime.data.tables.spelling import find_column, usual
from dprime.errors import InputError, listing, option

FILE, FOLDER = "file", "folder"
_MADE = "participant"
_FEWEST_TRIALS = 8  # of a person in a file
_NUMBERED = re.compile(r"[^\W\d_]*-?\d{1,4}")  # as p7 and sub-012 are, and dates are not
_ROUNDED = re.compile(r"\d(\.\d+)?[eE]\+?\d\d")


def as_given(sheet: Sheet, paths: Sequence[Path], options: FileOptions) -> Sheet:
    """With the participants that the user named. `paths` has each part's file, if there are files."""
    whole = find_column(",".join(options.participant), sheet.columns)
    words = [whole] if whole else options.participant_words
    columns = []
    for word in words:
        if "{}" in word and paths:
            columns.append(name := free_name(_MADE, sheet.columns))
            values = by_part([_in_name(word, path) for path in paths], sheet)
            sheet = replace(sheet, frame=sheet.frame.assign(**{name: values}))
        elif len(words) == 1 and not (paths and word.lower() in (FILE, FOLDER)):
            return _with_extra_files(sheet, find_column(word, sheet.columns))
        else:
            columns.append(sheet.column(word))
    return replace(sheet, participant=columns[0]) if len(columns) == 1 else _joined(sheet, columns)


def _in_name(pattern: str, path: Path) -> str:
    pieces = {"{}": "([^/]+?)", "*": "[^/]*?"}
    expression = "".join(pieces.get(piece, re.escape(piece)) for piece in re.split(r"(\{\}|\*)", pattern))
    whole = unpacked(path).absolute()
    for text in (whole.with_suffix(""), whole):
        if found := re.search(f"(?:^|/){expression}$", text.as_posix(), re.IGNORECASE):
            return " ".join(found.groups())
    raise InputError(
        f"{path.name} does not fit {option('participant', pattern)}, "
        "in which {} stands for the participant and * for anything else."
    )


def _joined(sheet: Sheet, columns: Sequence[str]) -> Sheet:
    """A level for each combination that occurs, and a blank where any of the columns has one."""
    codes = np.zeros(len(sheet.frame), np.int64)
    names: list[tuple[str, ...]] = [()]
    for column in columns:
        inner, labels = sheet.labels(column)
        codes, used = pd.factorize(codes * len(labels) + inner.astype(np.int64) % len(labels), sort=True)
        names = [(*names[one // len(labels)], labels[one % len(labels)]) for one in used]
    filled = np.array(list(map(all, names)))
    texts = ["/".join(label.replace("/", "//") for label in one) for one in names if all(one)]
    if len(set(texts)) < len(texts):
        raise sheet.error(f"the labels of {quoted(columns)} run together when joined with a slash.")
    name = free_name("_".join(columns), sheet.columns)
    values = labelled(np.where(filled, np.cumsum(filled) - 1, -1)[codes], texts)
    return replace(sheet, frame=sheet.frame.assign(**{name: values}), participant=name)


def by_default(sheet: Sheet, paths: Sequence[Path], options: FileOptions) -> Sheet:
    """Several files are as many people, unless a column has a usual name for people."""
    categories, files = {*sheet.counts, *options.keep_case}, list(dict.fromkeys(paths))
    found = usual(options.participant_names, (name for name in sheet.columns if name not in categories))
    if found and len(files) > 1 and _names_trials(sheet, found[0], options):
        note = (
            f'Column "{found[0]}" changes from row to row, so it was not taken for the participant. '
            f"If it names people, pass {option('participant', found[0])}."
        )
        sheet = replace(sheet, notes=(*sheet.notes, note))
    elif found:
        _refuse_rounded(sheet, found[0])
        return _with_extra_files(sheet, found[0])
    if len(files) < 2:
        return sheet
    _refuse_several_each(files, sheet.columns[0])
    return replace(sheet, participant=sheet.columns[0])


def _names_trials(sheet: Sheet, column: str, options: FileOptions) -> bool:
    """Whether a column with a vague name, such as id, numbers the items or the rows."""
    if not (usual(options.participant_names[-1:], [column]) and options.answers(sheet.columns)):
        return False
    codes, labels = sheet.labels(column)
    if len(labels) < 3 or 2 * np.count_nonzero(codes[1:] != codes[:-1]) + 2 < len(codes):
        return False
    in_files = sum(len(pd.unique(own)) for own in np.split(codes, sheet.bounds[1:-1]))
    if len(labels) == len(codes) or (len(labels) < in_files and len(codes) < _FEWEST_TRIALS * in_files):
        return True
    raise sheet.error(
        f'column "{column}" could name the participants or the items. '
        f"Pass {option('participant', column)}, "
        f"or {option('participant', sheet.columns[0])} if each file is a person."
    )


def _with_extra_files(sheet: Sheet, column: str | None) -> Sheet:
    """Says where a few people have more files than the others, as when an ID was given out twice."""
    if column is None or len(sheet.parts) < 3:
        return sheet
    codes, labels = sheet.labels(column)
    files: dict[str, list[str]] = {}
    for name, own in zip(sheet.parts, np.split(codes, sheet.bounds[1:-1]), strict=True):
        if len(own) and own[0] == own[-1] >= 0:
            files.setdefault(labels[own[0]], []).append(name)
    usually = median_low(map(len, files.values())) if files else 0
    more = [f'"{label}" ({listing(names, 4)})' for label, names in files.items() if len(names) > usually]
    if not more:
        return sheet
    who = f"Participant {more[0]} alone has" if len(more) == 1 else f"Participants {listing(more, 4)} have"
    note = (
        f"{who} more files than the others, and all were used. If an ID was given to different people, "
        f"pass {option('participant', sheet.columns[0])}."
    )
    return replace(sheet, notes=(*sheet.notes, note))


def _refuse_rounded(sheet: Sheet, column: str) -> None:
    if rounded := list(filter(_ROUNDED.fullmatch, sheet.frame[column].cat.categories[:10_000])):
        raise sheet.error(
            f'column "{column}" has {quoted(rounded, 3)}. A spreadsheet rounds long numbers so, and may have '
            "merged people. Save the IDs as text. If they are distinct as they are, pass "
            f"{option('participant', column)}."
        )


def _refuse_several_each(paths: Sequence[Path], file_column: str) -> None:
    """Stops where folders or a part of the names suggest that a person has several files."""
    folders = list(dict.fromkeys(path.parent for path in paths))
    stems = [unpacked(path).stem for path in paths]
    rivals = []
    if 1 < len(folders) < len(paths) and (
        len(set(stems)) < len(stems) or all(re.search(r"\d", folder.name) for folder in folders)
    ):
        rivals.append((FOLDER, [folder.name for folder in folders]))
    for place, words in enumerate(zip(*(re.split("[_ ]", stem) for stem in stems), strict=False)):
        if len(set(words)) > 1 and all(map(_NUMBERED.fullmatch, words)):
            pieces = re.split("([_ ])", stems[0])
            pattern = "".join(piece if at % 2 else "*" for at, piece in enumerate(pieces[: 2 * place])) + "{}"
            pattern += "".join(pieces[2 * place + 1 :][:1]) + "*" * (len(pieces) > 2 * place + 1)
            if len(set(words)) < len(words):
                rivals.append((pattern, list(dict.fromkeys(words))))
            break
    if rivals:
        ways = [f"{option('participant', word)} for {len(who):,} ({quoted(who, 3)})" for word, who in rivals]
        raise InputError(
            f"No column names the participants, and each may have several of the {len(paths):,} files. "
            f"Pass {', '.join(ways)}, or {option('participant', file_column)} if each file is another person."
        )
