"""Standard output and error: always UTF-8, and never the reason that a result is lost."""

import errno
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_READER_HAS_GONE = (errno.EPIPE, errno.EINVAL)  # as after `| head`; Windows says the second
_failures: list[OSError] = []


class _Outlet(io.FileIO):
    """A pipe or file that puts a failure aside, so that the command goes on to save its files."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError as error:
            if error.errno not in _READER_HAS_GONE:
                _failures.append(error)
            return len(content)


def _steady(stream: Any) -> Any:
    if stream is None:
        return None
    if not stream.isatty():
        stream = io.TextIOWrapper(io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False)), "utf-8")
    stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    return stream


@contextmanager
def steady_streams() -> Iterator[None]:
    """For the rest of the process. Output that was lost, as on a full disk, is an error at the end."""
    sys.stdout, sys.stderr = _steady(sys.stdout), _steady(sys.stderr)
    try:
        yield
    finally:
        print(end="", flush=True)
        if _failures:
            print(f"Error: The output could not be printed ({_failures[0].strerror}).", file=sys.stderr)
            sys.exit(2)
