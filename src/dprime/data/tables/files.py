"""Files, folders and standard input, each read by its format."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from dprime.data.counting.options import Options
from dprime.data.names import plain
from dprime.data.tables import formats
from dprime.data.tables.delimited import DelimitedReader
from dprime.data.tables.header import Part
from dprime.data.tables.joining import FILE_COLUMN, join
from dprime.data.tables.mdt import read_mdt
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, unknown

MAX_BYTES = 2_000_000_000  # of one text file, once unpacked
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STATISTICS = (".sav", ".zsav", ".dta")
_PARQUET = (".parquet", ".pq")
_JSON = (".json", ".jsonl", ".ndjson")
_PACKED = (".gz", ".bz2", ".zst")
_IN_FOLDERS = (".csv", ".tsv", ".txt", ".dat", ".mdt", *_WORKBOOKS, *_STATISTICS, *_PARQUET, *_JSON)


def find_files(sources: Sequence[str]) -> list[Path]:
    """The files that paths, folders and patterns stand for, each once."""
    found: dict[Path, Path] = {}
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            paths = sorted(
                inner for inner in path.rglob("*") if _is_data(inner.relative_to(path)) and inner.is_file()
            )
            if not paths:
                raise InputError(f"The folder {source} holds no data files ({', '.join(_IN_FOLDERS)}).")
            _refuse_twins(paths)
        elif source == "-" or path.exists():
            paths = [path]
        elif not (paths := sorted(map(Path, glob.glob(str(path))))):  # noqa: PTH207
            beside = [str(other) for other in path.parent.glob("*") if _is_data(Path(other.name))]
            raise InputError(str(unknown("file or folder", source, beside)).partition(" The choices")[0])
        for one in paths:
            found.setdefault(one.resolve(), one)
    return list(found.values())


def _refuse_twins(paths: Sequence[Path]) -> None:
    """Experiment software often saves one session in two formats, and reading both would count it twice."""
    seen: dict[Path, Path] = {}
    for path in paths:
        twin = seen.setdefault(_unpacked(path).with_suffix(""), path)
        if twin != path:
            raise InputError(
                f"{twin.name} and {path.name} may hold the same trials. Name the files of one kind, "
                f'as in "{path.parent / ("*" + twin.suffix)}".'
            )


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def _is_data(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "__")) for part in path.parts)
    readme = path.name.lower().startswith("readme")
    return _unpacked(path).suffix.lower() in _IN_FOLDERS and not hidden and not readme


def sheet_of_files(
    paths: Sequence[Path], options: Options, categories: Collection[str], expected: Collection[str] = ()
) -> Sheet:
    text_reader = DelimitedReader(options.separator, {*categories, *options.columns, *expected})
    short = len({_unpacked(path).stem for path in paths}) == len(paths)
    root = Path(os.path.commonpath([path.absolute() for path in paths])) if not short else None
    parts, stems = [], []
    for path in paths:
        name = path.absolute().relative_to(root).as_posix() if root else path.name
        stems.append(_unpacked(path).stem if short else name)
        name = "standard input" if name == "-" else name
        try:
            parts.append(_read(name, path, options, text_reader))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except OSError as error:
            raise InputError(f"{name}: it cannot be read ({error.strerror or error}).") from None
    named = len(parts) > 1 or plain(options.participant or "") == FILE_COLUMN
    return join(parts, stems if named else None, categories, options.participant)


def _read(name: str, path: Path, options: Options, text_reader: DelimitedReader) -> Part:
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return formats.read_workbook(name, path, options.sheet, text_reader.expected)
    if suffix in _STATISTICS:
        return formats.read_statistics_file(name, path)
    if suffix in _PARQUET:
        return formats.read_parquet(name, path)
    if str(path) == "-":
        content = _as_utf8(_content(sys.stdin.buffer), options.encoding)
        suffix = ".json" if content[:100].lstrip().startswith((b"[", b"{")) else ""
    else:
        _check_size(size := path.stat().st_size)
        with pa.input_stream(str(path)) if suffix in _PACKED else path.open("rb") as stream:
            content = _as_utf8(_content(stream, size), options.encoding)
        suffix = _unpacked(path).suffix.lower()
    if suffix in _JSON:
        return formats.read_json(name, content.decode())
    if suffix == ".mdt":
        return read_mdt(name, content.decode())
    return text_reader.read(name, content)


def _content(stream: BinaryIO, expected: int = 0) -> bytes:
    blocks, size = [], 0
    while block := stream.read(max(expected - size, 1 << 16)):
        blocks.append(block)
        _check_size(size := size + len(block))
    return b"".join(blocks)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"it is larger than the limit of {MAX_BYTES / 1e9:g} GB. Split it into several files."
        )


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode()
        except (LookupError, ValueError) as error:
            raise InputError(f"it cannot be read with --encoding {encoding} ({error}).") from None
    import charset_normalizer

    # Codes and numbers are no prose, so the library's scoring of prose is off: it only has to fit.
    match = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=99.0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError("it is not text in Unicode or Windows-1252. Name its encoding with --encoding.")
    return content if match.encoding == "utf_8" and not match.bom else str(match).encode()
