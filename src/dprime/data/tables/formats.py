"""One file, or standard input, read by its format."""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from dprime.data.tables.content import all_bytes, as_utf8, check_bytes, refuse_other_kinds
from dprime.data.tables.delimited import DelimitedReader
from dprime.data.tables.eprime import LOG_START, read_eprime_log
from dprime.data.tables.frames import read_parquet
from dprime.data.tables.json_files import read_json
from dprime.data.tables.labelled import read_spss_or_stata
from dprime.data.tables.matlab import read_matlab
from dprime.data.tables.mdt import read_mdt
from dprime.data.tables.part import NoTableError, Part
from dprime.data.tables.r_files import read_r
from dprime.data.tables.readstat_process import ReadstatProcess
from dprime.data.tables.workbooks import read_workbook
from dprime.errors import InputError

PARQUET = (".parquet", ".pq")
WORKSPACES = {".mat": read_matlab} | dict.fromkeys((".rds", ".rda", ".rdata"), read_r)
_BINARY = (
    dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook)
    | dict.fromkeys(PARQUET, read_parquet)
    | WORKSPACES
)
_LABELLED = (".sav", ".zsav", ".dta")
_JSON = (".json", ".jsonl", ".ndjson")
_LONGEST_NOTE = 20_000  # bytes
_PACKED = (".gz", ".bz2", ".zst")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".mdt", *_JSON, *_LABELLED, *_BINARY)


def unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def suffix_of(path: Path) -> str:
    return unpacked(path).suffix.lower()


def read_file(path: Path, text_reader: DelimitedReader, readstat: ReadstatProcess) -> list[Part]:
    options, suffix = text_reader.options, path.suffix.lower()
    if suffix not in (*_LABELLED, *_BINARY):
        return read_text(path, text_reader)
    with path.open("rb") as stream:
        refuse_other_kinds(path, stream.read(200), as_text=False)
    return (
        _BINARY[suffix](path, options) if suffix in _BINARY else read_spss_or_stata(path, options, readstat)
    )


def read_text(path: Path, text_reader: DelimitedReader) -> list[Part]:
    options, suffix = text_reader.options, path.suffix.lower()
    if str(path) == "-":
        content = all_bytes(sys.stdin.buffer)
    else:
        check_bytes(size := path.stat().st_size)
        with pa.input_stream(str(path)) if suffix in _PACKED else path.open("rb") as stream:
            content = all_bytes(stream, size)
    refuse_other_kinds(path, content, as_text=True)
    content, notes = as_utf8(content, options.encoding)
    start = content[:_LONGEST_NOTE].lstrip()
    try:
        if suffix_of(path) in _JSON or (str(path) == "-" and start.startswith((b"[", b"{"))):
            part = read_json(content.decode())
        elif suffix_of(path) == ".mdt":
            part = read_mdt(content.decode())
        elif start.startswith(LOG_START):
            part = read_eprime_log(content.decode())
        else:
            part = text_reader.read(content)
    except InputError as error:
        # A damaged table still has its names. Text without them is rather a note or a file of settings.
        words = re.findall(r"[\w.]+", start.decode(errors="ignore"))
        is_table = options.answers(words) or suffix_of(path) == ".mdt" or len(content) > _LONGEST_NOTE
        raise error if is_table else NoTableError(str(error)) from None
    return [replace(part, notes=notes | part.notes)]
