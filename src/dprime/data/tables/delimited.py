"""Delimited text: CSV, TSV and their kin."""

from __future__ import annotations

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from dprime.data.tables.header import HEAD_ROWS, find_header, from_rows, head_rows
from dprime.data.tables.options import FileOptions
from dprime.data.tables.part import Part, check_size
from dprime.data.tables.tidying import GAPS, look_measured
from dprime.errors import InputError, option

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_HEAD_BYTES = 1 << 20
_LONG_BYTES = 1 << 22
_SNIFFED_CHARACTERS = 20_000
# Marks that the sniffer might take for quotes, and the ends of long words, on which it is very slow.
_BESIDE_THE_POINT = re.compile(r"""['~]|(?<=[^\s,;|"]{30})[^\s,;|"]+""")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    header: list[str]
    above: int  # rows above the data


@dataclass
class DelimitedReader:
    """Reads files one after another. Those that open with the same header share one look at their dialect."""

    options: FileOptions
    _dialects: dict[str, _Dialect] = field(default_factory=dict)

    def read(self, content: bytes) -> Part:
        """`content` is in UTF-8."""
        head = content[:_HEAD_BYTES].decode(errors="ignore")
        if "\0" in head:
            line = head.count("\n", 0, head.index("\0")) + 1
            raise InputError(
                f"line {line} holds a NUL character, so this is not plain text. Save it as CSV, or name its "
                f"encoding, as in {option('encoding', 'utf-16-le')}."
            )
        first_line = re.split(r"[\r\n]", head[:_SNIFFED_CHARACTERS], maxsplit=1)[0]
        dialect = self._dialects.get(first_line) or self._dialect(head)
        if dialect.above == 1 and any(dialect.header) and len(first_line) < _SNIFFED_CHARACTERS:
            self._dialects[first_line] = dialect
        if (table := _rectangular(content, dialect, self.options)) is None:
            rows = list(_records(content.decode(), dialect.separator, strict=True))
            return from_rows(rows, self.options, pad=dialect.separator != " ")
        return Part(table, dialect.above + 1)

    def _dialect(self, head: str) -> _Dialect:
        given, titles = self.options.separator, max((self.options.header_row or 0) - 1, 0)
        separator = _sniffed(head, titles) if given is None else _named(given)
        header, above = find_header(
            list(islice(_records(head, separator), head_rows(self.options))), self.options
        )
        check_size(len(header))
        return _Dialect(separator, header, above)


def _named(given: str) -> str:
    separator = SEPARATORS.get(given.lower(), given)
    if not re.fullmatch(r"[\t !#-~]", separator):
        raise InputError(
            f"{option('separator', given)} is not one character, or one of {', '.join(SEPARATORS)}."
        )
    return separator


def _sniffed(head: str, titles: int) -> str:
    import clevercsv

    lines = (
        line
        for line in islice(io.StringIO(head, newline=None), titles, None)
        if line.strip() and line[0] != "#"
    )
    sample = _BESIDE_THE_POINT.sub("", "".join(islice(lines, HEAD_ROWS))[:_SNIFFED_CHARACTERS])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS.values()))
    if dialect is None:
        raise InputError(
            f"it is not clear what separates its columns. Name it, as in {option('separator', 'comma')}."
        )
    return dialect.delimiter or ","  # a single column has none


def _records(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="")
    source = (line.strip().replace("\t", " ") for line in lines) if separator == " " else lines
    reader, start = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a quotation mark in line {start} seems to be unmatched ({error}).") from None


def _rectangular(content: bytes, dialect: _Dialect, options: FileOptions) -> pa.Table | None:
    """The table by Arrow's fast parser; None if its rows differ in length, or spaces precede quotes."""
    quotes = b'"' in content
    if quotes and f'{dialect.separator.strip(" ")} "'.encode() in content:
        return None
    kinds = [pa.string()] * len(dialect.header)
    # A long file is parsed straight into codes and floats, by what its first rows hold.
    if len(content) > _LONG_BYTES:
        first = _parsed(content[: content.rfind(b"\n", 0, _LONG_BYTES)], dialect, kinds, quotes)
        kinds = (
            kinds
            if first is None
            else list(map(_kind, map(options.names_people, dialect.header), first.columns))
        )
    table = _parsed(content, dialect, kinds, quotes)
    if table is None and pa.float64() in kinds:
        table = _parsed(content, dialect, [pa.string() if k == pa.float64() else k for k in kinds], quotes)
    if table is None:
        return None
    # Arrow lets a stray quotation mark swallow the rows up to the next one.
    if quotes and max(map(content.count, (b"\n", b"\r"))) >= len(table) + dialect.above + content.endswith(
        (b"\n", b"\r")
    ):
        deque(_records(content.decode(), dialect.separator, strict=True), maxlen=0)
    return table.rename_columns(dialect.header)


def _kind(names_people: bool, first: pa.ChunkedArray) -> pa.DataType:
    if look_measured(first) and not names_people:
        return pa.float64()
    return pa.dictionary(pa.int32(), pa.string()) if 4 * len(first.unique()) < len(first) else pa.string()


def _parsed(content: bytes, dialect: _Dialect, kinds: list[pa.DataType], quotes: bool) -> pa.Table | None:
    places = [str(place) for place in range(len(kinds))]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=places,
                skip_rows_after_names=dialect.above,
                use_threads=len(content) > _LONG_BYTES,
                block_size=_LONG_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator, newlines_in_values=quotes, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(places, kinds, strict=True)), null_values=GAPS, check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
