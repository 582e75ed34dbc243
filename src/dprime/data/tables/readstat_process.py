"""pyreadstat in a process of its own, since one damaged byte can crash its C code.

This file is also that process's script, so it imports nothing of ours.
"""

import pickle
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any


class DamagedFileError(Exception):
    pass


class ReadstatProcess(ExitStack):
    """It starts at the first file and serves them all. A damaged one ends it."""

    @cached_property
    def _process(self) -> Any:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = self.enter_context(subprocess.Popen([sys.executable, "-P", __file__], **pipes))
        self.callback(process.kill)
        return process

    def read(self, path: Path, **options: Any) -> tuple[dict[str, Any], SimpleNamespace]:
        """The columns, and what the file declares."""
        pickle.dump((path, options), self._process.stdin)
        self._process.stdin.flush()
        try:
            answer = pickle.load(self._process.stdout)  # of our own making: no file is ever unpickled
        except (EOFError, pickle.UnpicklingError):
            answer = "it is damaged"
        if isinstance(answer, str):
            raise DamagedFileError(answer)
        return answer


def _answer(path: Path, options: dict[str, Any]) -> Any:
    import pyreadstat

    reader: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        try:
            columns, about = reader(str(path), output_format="dict", **options)
        except (OverflowError, ValueError):  # a date beyond the calendar, which stays a number
            columns, about = reader(
                str(path), output_format="dict", disable_datetime_conversion=True, **options
            )
    except Exception as error:  # the library tells of damage by whatever error it runs into
        return str(error)
    return columns, SimpleNamespace(**vars(about))


if __name__ == "__main__":
    while True:  # until the pipe closes
        pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.buffer.flush()
