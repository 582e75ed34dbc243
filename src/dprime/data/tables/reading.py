"""From paths, folders, standard input or a data frame to one sheet."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from dprime.data.counting.options import Options
from dprime.data.tables.files import find_files, sheet_of_files
from dprime.data.tables.joining import is_frame, sheet_of_frame
from dprime.data.tables.options import FileOptions as FileOptions
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError


def read_sheet(source: Any, options: FileOptions) -> Sheet:
    """`source` is a path, folder or pattern, a list of them, "-" for standard input, or a data frame."""
    participant = ",".join(options.participant) or None
    if is_frame(source):
        return sheet_of_frame(source, options.keep_case, participant)
    paths = find_files(source_names(source))
    given = Options(
        participant=participant, sheet=options.sheet, separator=options.separator, encoding=options.encoding
    )
    sheet = sheet_of_files(paths, given, options.keep_case, options.expected_columns)
    return replace(sheet, paths=tuple(path for path in paths if str(path) != "-"))


def source_names(source: Any) -> tuple[str, ...]:
    """The paths, folders and patterns as text; none for a data frame. An iterator is used up."""
    if is_frame(source):
        return ()
    sources = (
        list(source) if isinstance(source, Sequence | Iterator) and not isinstance(source, str) else [source]
    )
    if not sources or not all(isinstance(one, str | os.PathLike) and str(one) for one in sources):
        raise InputError(
            "Data come from a path, a list of paths, or a pandas or Polars data frame. "
            "For counts, use from_counts."
        )
    return tuple(str(os.fspath(one)) for one in sources)
