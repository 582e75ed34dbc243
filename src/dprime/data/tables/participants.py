"""Who a row is from, where the files' paths or several columns together say so."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dprime.data.tables.formats import unpacked
from dprime.data.tables.joining import by_part, free_name
from dprime.data.tables.labels import labelled, quoted
from dprime.data.tables.options import FileOptions
from dprime.data.tables.sheet import Sheet
from dprime.data.tables.spelling import find_column, usual
from dprime.errors import InputError, option

FILE, FOLDER = "file", "folder"
_MADE = "participant"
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
            return sheet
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
    categories = {*sheet.counts, *options.keep_case}
    if found := usual(options.participant_names, (name for name in sheet.columns if name not in categories)):
        _refuse_rounded(sheet, found[0])
    if found or len(set(paths)) < 2:
        return sheet
    _refuse_several_each(list(dict.fromkeys(paths)))
    return replace(sheet, participant=sheet.columns[0])


def _refuse_rounded(sheet: Sheet, column: str) -> None:
    if rounded := list(filter(_ROUNDED.fullmatch, sheet.frame[column].cat.categories[:10_000])):
        raise sheet.error(
            f'column "{column}" has {quoted(rounded, 3)}. A spreadsheet rounds long numbers so, and may have '
            "merged people. Save the IDs as text. If they are distinct as they are, pass "
            f"{option('participant', column)}."
        )


def _refuse_several_each(paths: Sequence[Path]) -> None:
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
            f"Pass {', '.join(ways)}, or {option('participant', FILE)} if each file is another person."
        )
