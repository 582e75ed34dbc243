"""What was read, how it was read, and what became of every row."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dprime.errors import listing
from dprime.shells import command_line


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int
    modified: int  # nanoseconds, when it was read

    @classmethod
    def at(cls, path: Path) -> InputFile:
        status = path.stat()
        return cls(str(path.resolve()), status.st_size, status.st_mtime_ns)

    @cached_property
    def sha256(self) -> str | None:
        """The file's hash, or None if it has changed or gone since it was read."""
        path = Path(self.path)
        if not path.is_file() or InputFile.at(path) != self:
            return None
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class Account:
    rows_read: int
    rows_used: int
    left_out: dict[str, int] = field(default_factory=dict)  # rows, by reason
    reading: tuple[str, ...] = ()  # sentences that say which columns and values mean what
    sources: tuple[str, ...] = ()  # the files and folders as the user named them
    files: tuple[InputFile, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # the keywords given to `read` or `from_counts`
    roles: dict[str, str] = field(default_factory=dict)  # the columns that became categories, and as what
    scale: tuple[str, ...] = ()  # each rating as the data spell it
    bins: tuple[float, ...] = ()  # the cuts between a slider's bins
    warnings: tuple[str, ...] = ()
    unread: dict[str, int] = field(default_factory=dict)  # what is not among the rows, such as hidden sheets
    ordered: tuple[str, ...] = ()  # with `factors`, as in `Sheet`
    factors: tuple[str, ...] = ()

    def sentences(self) -> tuple[str, ...]:
        """The rows read, used and left out, and then the reading."""
        if not self.rows_read:
            return self.reading
        names = [Path(file.path).name for file in self.files]
        origin = f" from {names[0] if len(names) == 1 else f'{len(names):,} files'}" if names else ""
        read = f"Read {counted(self.rows_read, 'row')}{origin}"
        reasons = listing(f"{rows:,} where {reason}" for reason, rows in self.left_out.items())
        if reasons:
            read += f" and used {self.rows_used:,}. Left out: {reasons}"
        elif not self.unread:
            read += " and left none out"
        if self.unread:
            read += f". Not read: {listing(counted(number, noun) for noun, number in self.unread.items())}"
        return (f"{read}.", *self.reading)

    def arguments(self) -> list[str]:
        """The command-line words that read the same data in the same way."""
        return [*self.sources, *option_words(self.options)]

    def command(self) -> str:
        """`arguments`, quoted for a shell."""
        return command_line(self.arguments())

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows_read": self.rows_read,
            "rows_used": self.rows_used,
            "left_out": dict(self.left_out),
            "unread": dict(self.unread),
            "reading": list(self.reading),
            "sources": list(self.sources),
            "options": dict(self.options),
            "scale": list(self.scale),
            "bins": list(self.bins),
            "warnings": list(self.warnings),
        }


def option_words(options: Mapping[str, Any]) -> list[str]:
    """Keywords of `read` as words of the command line."""
    words = []
    for name, value in options.items():
        flag = "--" + "no-" * (value is False) + name.replace("_", "-")
        if isinstance(value, bool):
            words.append(flag)
        elif name in ("where", "missing"):
            words += [word for item in value for word in (flag, item)]
        else:
            words += [flag, ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return words


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
