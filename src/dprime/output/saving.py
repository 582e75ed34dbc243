"""Saving by the file's extension, and loading."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd

from dprime.data.account import InputFile
from dprime.data.tables.frames import with_labels_as_columns
from dprime.errors import InputError
from dprime.files import check_destination, replacing, same_file, write_atomically
from dprime.models.model import Model
from dprime.models.records import model_from_record, model_record
from dprime.output.archive.privacy import parts_of
from dprime.output.formats import DRAWS, EXTENSIONS, FIGURES, SAVED, TABLES
from dprime.output.latex import as_latex
from dprime.output.markdown import as_markdown
from dprime.output.spreadsheets import csv_bytes, xlsx_bytes
from dprime.output.strict_json import dumps
from dprime.result import Result, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save(
    thing: Result | pd.DataFrame | Figure | Model,
    path: str | os.PathLike[str],
    *,
    keep: str | Sequence[str] = (),
) -> None:
    """Write a result, a data frame or a figure in the format that the extension names.

    .dprime holds a whole result, for `load`. .csv, .xlsx and .parquet hold its main table in full; .md,
    .tex and .html what it prints; .json what `--json` prints; .svg, .pdf and .png its default figure.
    A .dprime file has only the columns of its analysis and study; `keep` names others, or "*" all.
    The file is written whole or not at all, and never replaces one that the result was read from.
    """
    path = Path(path).expanduser()
    extension = path.suffix.lower()
    check_destination(path, _extensions_for(thing))
    _refuse_input(thing, path)
    if extension == SAVED:
        from dprime.output.archive.encoding import write_result

        with replacing(path) as file:
            write_result(thing, file, [keep] if isinstance(keep, str) else keep)
    else:
        write_atomically(path, (_figure if extension in FIGURES else _table)(thing, extension))


def save_draws(posterior: Any, path: str | os.PathLike[str], effects: bool) -> None:
    check_destination(path := Path(path).expanduser(), DRAWS)
    if (extension := path.suffix.lower()) != ".nc":
        return write(posterior, path, _table(posterior.to_draws(effects=effects), extension))
    with TemporaryDirectory() as folder:  # before 2025, xarray writes groups only to a path
        posterior.to_datatree(effects=effects).to_netcdf(draft := Path(folder, "draws.nc"), engine="h5netcdf")
        return write(posterior, path, draft.read_bytes())


def write(result: Result, path: Path, content: bytes) -> None:
    """For a result that makes a file of its own: atomic, and never over one of the result's input files."""
    _refuse_input(result, path)
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Any:
    """The result in a .dprime file, able to do all that it could when it was saved."""
    from dprime.output.archive.decoding import read_result

    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f'There is no file "{path}".')
    return read_result(file)


def _extensions_for(thing: object) -> Sequence[str]:
    if isinstance(thing, Result):
        return EXTENSIONS
    if isinstance(thing, pd.DataFrame):
        return TABLES
    if isinstance(thing, Model) or hasattr(thing, "savefig"):
        return FIGURES
    raise InputError(
        f"save takes a result, a data frame or a figure, and then a path; not {type(thing).__name__}."
    )


def _holds_model(path: Path, model: Model) -> bool:
    """A model does not know its file, but .json is the one extension that models and results share."""
    with suppress(ValueError):
        return path.suffix.lower() == ".json" and model_record(
            model_from_record(json.loads(path.read_bytes()))
        ) == model_record(model)
    return False


def _is_file(origin: InputFile, path: Path) -> bool:
    """A loaded result knows its inputs only by their content."""
    if Path(origin.path).is_absolute():
        return same_file(origin.path, path)
    found = InputFile.at(path)
    return found.size == origin.size and found.sha256 == origin.sha256


def _refuse_input(thing: object, path: Path) -> None:
    origins = (
        {part for part in parts_of(thing) if isinstance(part, InputFile | Model)} if path.exists() else ()
    )
    for origin in origins:
        if _is_file(origin, path) if isinstance(origin, InputFile) else _holds_model(path, origin):
            raise InputError(
                f'"{path}" is an input of this result, so it is not replaced. Choose another name.'
            )


def _figure(thing: Any, extension: str) -> bytes:
    from dprime.output.figures.style import rendered

    return rendered(thing if hasattr(thing, "savefig") else thing.plot(), extension[1:])


def _notes(sections: Sequence[Section]) -> pd.DataFrame:
    lines = [
        line for s in sections if s.warnings or s.table is None for line in (s.title, *s.warnings, *s.text)
    ]
    return pd.DataFrame({"notes": [line for line in lines if line]})


def _table(thing: Any, extension: str) -> bytes:
    if isinstance(thing, pd.DataFrame):
        thing = with_labels_as_columns(thing)
    is_result = isinstance(thing, Result)
    if extension == ".csv":
        return csv_bytes(thing.to_frame() if is_result else thing)
    if extension == ".parquet":
        from dprime.output.parquet import parquet_bytes

        return parquet_bytes(thing.to_frame() if is_result else thing)
    if extension == ".json":
        return (dumps(thing.to_dict() if is_result else thing.to_dict("records")) + "\n").encode()
    sections = thing.sections() if is_result else [Section(table=thing)]
    if extension == ".xlsx":
        return xlsx_bytes(
            {"Table": thing.to_frame(), "Notes": _notes(sections)} if is_result else {"Table": thing}
        )
    if extension == ".html":
        from dprime.output.html import as_page

        return as_page(sections).encode()
    return (as_markdown if extension == ".md" else as_latex)(sections).encode()
