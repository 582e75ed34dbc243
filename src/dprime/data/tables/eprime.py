"""The text log that E-Prime writes beside its .edat file."""

from __future__ import annotations

import pyarrow as pa

from dprime.data.tables.part import NoTableError, Part, check_size
from dprime.errors import InputError

LOG_START = b"*** Header Start ***"
_MAX_LEVELS = 10

_Frame = dict[str, str]


def read_eprime_log(text: str) -> Part:
    """As in E-DataAid, each frame with none within it is a row, with the values of its block and session."""
    rows: list[list[tuple[int, _Frame]]] = []  # the frames of a row with their levels, from the innermost
    level_names: list[str] = []
    frame: _Frame | None = None
    level, header = 0, _Frame()
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        name, colon, value = (word.strip() for word in line.partition(":"))
        if line == LOG_START.decode() and header:
            raise InputError(f"line {number} begins a second E-Prime log. Keep each in a file of its own.")
        if line in (LOG_START.decode(), "*** LogFrame Start ***"):
            frame = {}
        elif frame is not None and line == "*** Header End ***":
            header, frame = frame, None
        elif frame is not None and line == "*** LogFrame End ***":
            _add(rows, level, frame)
            frame = None
        elif frame is None and name == "Level" and value in map(str, range(1, _MAX_LEVELS + 1)):
            level = int(value)
        elif frame is not None and name == "LevelName":
            level_names.append(value)
        elif frame is not None and colon:
            frame[name] = value
        elif frame is None and line:
            raise InputError(f"line {number} is no part of an E-Prime log of up to {_MAX_LEVELS} levels.")
    if not rows:
        raise NoTableError("this E-Prime log holds no trials.")
    names = dict.fromkeys(name for row in rows for name in row[0][1])
    check_size(len(names) + len(header), len(rows))
    records = []
    for row in rows:
        record: _Frame = {}
        for depth, values in row:
            # A name that an inner frame has too is marked with its level, as in Procedure[Block].
            mark = level_names[depth - 1] if 0 < depth <= len(level_names) else depth
            record |= {f"{name}[{mark}]" if name in record else name: value for name, value in values.items()}
        records.append(header | record)
        names |= dict.fromkeys(records[-1])
        check_size(len(names), len(rows))
    table = pa.table({name: [record.get(name, "") for record in records] for name in names})
    if frame is None:
        return Part(table)
    note = "the log breaks off within its last frame, which was not read."
    return Part(table, notes={"end": note}, unread={"unfinished frame": 1})


def _add(rows: list[list[tuple[int, _Frame]]], level: int, frame: _Frame) -> None:
    """A frame is logged when it ends, and so after those within it."""
    within = len(rows)
    while within and rows[within - 1][-1][0] > level:
        within -= 1
        rows[within].append((level, frame))
    if within == len(rows):
        rows.append([(level, frame)])
