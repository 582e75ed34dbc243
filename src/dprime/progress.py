"""The progress bar of all long work, in a terminal, a notebook or R's console."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TextIO

Reporter = Callable[[str, int, int], None]

# Set by a front end that shows progress in its own way, in place of the bar.
own_display: ContextVar[Reporter | None] = ContextVar("own_display", default=None)

_CELLS = 20
_PAUSE = 0.1  # seconds between drawings


class _Bar:
    """One line, redrawn by carriage returns alone: notebooks and consoles know no other cursor movement."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._phase, self._began, self._first = "", 0.0, 0
        self._drawn, self._width = 0.0, 0

    def report(self, phase: str, done: int, total: int) -> None:
        now = time.monotonic()
        if phase != self._phase:
            self._phase, self._began, self._first = phase, now, done
        elif now - self._drawn < _PAUSE:
            return
        self._drawn, filled = now, _CELLS * min(done, total) // max(total, 1)
        line = f"{phase} {'█' * filled:░<{_CELLS}} {done:,}/{total:,}"
        if now - self._began > 1 and self._first < done < total:
            left = (now - self._began) * (total - done) / (done - self._first)
            line += f", {timedelta(seconds=round(left))} left"
        self.draw(line[: shutil.get_terminal_size().columns - 1])

    def draw(self, line: str) -> None:
        if line or self._width:
            print(f"\r{line:{self._width}}", end="\r", file=self._stream, flush=True)
        self._width = len(line)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Reporter]:
    """Gives `report(phase, done, total)`. The bar appears at the first report, and leaves nothing behind."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    is_shown = wanted and (in_notebook or sys.stderr.isatty())
    bar = _Bar(sys.stdout if in_notebook else sys.stderr)  # a notebook paints the other stream red
    try:
        yield own_display.get() or (bar.report if is_shown else lambda *_: None)
    finally:
        bar.draw("")
