"""The progress bar of all long work, in a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

Reporter = Callable[[str, int, int], None]

# Set by a front end that shows progress in its own way, in place of the bar.
own_display: ContextVar[Reporter | None] = ContextVar("own_display", default=None)


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Reporter]:
    """Gives `report(phase, done, total)`.

    The bar appears at the first report, so that a run of milliseconds never waits for its library.
    """
    shown = wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    bars: list[Any] = []
    with ExitStack() as stack:

        def report(phase: str, done: int, total: int) -> None:
            if shown and not bars:
                bars.append(stack.enter_context(_bar()))
                bars[0].add_task(phase, completed=done, total=total)
            for bar in bars:
                bar.update(bar.task_ids[0], description=phase, completed=done, total=total)

        yield own_display.get() or report


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # A notebook's cell redraws a line as a terminal does, and so needs no widgets.
    console = Console(stderr=True, force_jupyter=False, force_terminal=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, redirect_stdout=False)
