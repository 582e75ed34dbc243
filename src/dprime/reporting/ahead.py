"""Drawing a page's figures ahead, in the moments when the analyses wait for compiled code.

Matplotlib needs the interpreter and the fits do not, so the two then share the cores. It all happens in the
caller's thread, where Matplotlib's global settings are safe and Ctrl-C arrives.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

from dprime.engine.threads import meanwhile
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Pictures


def _imports() -> Iterator[None]:
    """In steps, since a wait may be short."""
    import matplotlib

    yield
    import matplotlib.text

    yield
    import matplotlib.figure  # noqa: F401

    yield
    import dprime.reporting.page  # noqa: F401


class DrawingAhead:
    """What it has not drawn when the analyses end, the page draws."""

    def __init__(self, is_wanted: bool) -> None:
        self.pictures: Pictures = {}
        self._jobs = deque([_imports()] if is_wanted else [])
        self._is_wanted = is_wanted

    def offer(self, analyses: Analyses) -> None:
        """The analyses so far. Those that follow must change none of the figures that these allow."""
        if self._is_wanted:
            self._jobs.append(self._drawing(analyses))

    def _drawing(self, analyses: Analyses) -> Iterator[None]:
        from dprime.reporting.chapters import early_figures
        from dprime.reporting.page import picture

        with suppress(Exception):  # the page meets it again, and not in the midst of another analysis
            for figure in early_figures(analyses):
                if figure.name not in self.pictures:
                    self.pictures[figure.name] = picture(figure)
                    yield

    def _step(self) -> bool:
        while self._jobs:
            for _ in self._jobs[0]:
                return True
            self._jobs.popleft()
        return False

    @contextmanager
    def while_waiting(self) -> Iterator[None]:
        outside = copy_context()  # in which a figure's own waits start no other figure
        before = meanwhile.set(lambda: outside.run(self._step))
        try:
            yield
        finally:
            meanwhile.reset(before)
