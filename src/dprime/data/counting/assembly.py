"""From a reading of a sheet to `Data`, with the account of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.account import Account, counted
from dprime.data.counting import people
from dprime.data.counting.coding import Coding
from dprime.data.counting.options import Options, items
from dprime.data.counting.selection import holding
from dprime.data.dataset import Data
from dprime.data.tables.labels import MANY_FRACTIONS, labelled, quoted
from dprime.data.tables.sheet import Sheet
from dprime.errors import listing, option


def assembled(coding: Coding, options: Options, origin: Account) -> Data:
    sheet, category, count, confidence = coding.sheet, coding.category, coding.count, coding.confidence
    participant = people.find_participant(coding, options)
    rows = sheet.frame.drop(columns=[name for name in coding.roles if name not in coding.conditions])
    rows, blanked = _without_declared_missing(rows, sheet)
    if len(parts := items(",".join(options.participants), sheet.columns)) > 1:
        # An ID that needs its group names nobody by itself, and "participant" must mean the person.
        own = [name for name in rows if name != participant and names.find_column(name, parts)]
        rows = rows.drop(columns=names.usual(names.PARTICIPANT, own))
    # A bare matrix of counts, as TreeBUGS and MPTinR take it, has a participant in each row.
    is_bare = options.participant is None and coding.has_whole_rows and len(rows) > 1 and rows.columns.empty
    if is_numbered := is_bare or people.is_by_row(sheet, options):
        if not coding.has_whole_rows:
            raise sheet.error(
                f"{option('participant', people.ROW)} needs rows that each hold the counts of every category."
            )
        participant = people.ROW
        rows[participant] = labelled(np.arange(len(rows)), (rows.index + 1).astype(str))
    if count.ndim == 2 or not count.all():
        kept = np.nonzero(count)
        rows, category, count = rows.take(kept[0]), category[kept], count[kept]
        confidence = None if confidence is None else confidence[kept[0]]
    if not len(count):
        raise sheet.error("all counts are 0, so there are no trials.")
    participant = participant if participant in rows else None
    reading = [*sheet.notes, *_titles(sheet), *coding.reading, *blanked]
    if participant is not None:
        origin_of_names = "the files' names" if participant == "file" else f'column "{participant}"'
        how = "one for each row" if is_numbered else f"by {origin_of_names}"
        reading.append(f"Participants: {rows[participant].nunique():,}, {how}.")
    reading += [
        f'In column "{column}", other spellings were read as the same label: {quoted(spellings, 6)}.'
        for column, spellings in sheet.joined.items()
        if column in (*coding.roles, participant)
        or (column in rows and sheet.levels(column) <= MANY_FRACTIONS)
    ]
    account = replace(
        origin,
        rows_used=len(sheet.frame),
        left_out=sheet.left_out,
        reading=tuple(reading),
        roles=coding.roles,
        scale=coding.task.answer_labels,
        bins=coding.bins,
        warnings=(*_differences(sheet), *people.shared_ids(coding, options)),
    )
    rows = rows.reset_index(drop=True)
    item = people.find_item(rows, participant, options, coding, category)
    return Data(rows, category, count, coding.task, participant, account, confidence, item)


def _without_declared_missing(rows: pd.DataFrame, sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    """In a column that may become a predictor, a code such as 999 must not pass for a value."""
    sentences = []
    for column, codes in sheet.declared_missing.items():
        if column in rows and (is_code := holding(sheet, column, codes)).any():
            values = rows[column].mask(is_code)
            rows = rows.assign(
                **{column: values if sheet.is_measured(column) else values.cat.remove_unused_categories()}
            )
            sentences.append(
                f'In column "{column}", the file declares {quoted(codes)} missing, so they are blanks.'
            )
    return rows, sentences


def _titles(sheet: Sheet) -> list[str]:
    headers = sheet.first_rows[sheet.first_rows > 2] - 1
    if not len(headers):
        return []
    where = f"In {counted(len(headers), 'file')} the" if len(sheet.parts) > 1 else "The"
    rows = " or ".join(map(str, np.unique(headers)))
    return [f"{where} header is in row {rows}, and what stands above it was not read."]


def _differences(sheet: Sheet) -> list[str]:
    by_files: dict[tuple[str, ...], list[str]] = {}
    for column, files in sheet.lacking.items():
        by_files.setdefault(tuple(files), []).append(column)
    return [
        f"The files' columns differ: {quoted(columns, 6)} {'is' if len(columns) == 1 else 'are'} not in "
        f"{listing(files, 6)}."
        for files, columns in list(by_files.items())[:10]
    ]
