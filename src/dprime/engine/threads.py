"""Running compiled loops side by side, so that Ctrl-C still works."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Value = TypeVar("Value")

# Workers that already run one job a core set this to 1.
thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
# Ctrl-C reaches only the main thread, which passes it on to a worker thread by setting this event.
cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)
# Does a little other work while this thread waits for loops, and says whether it has more.
meanwhile: ContextVar[Callable[[], bool]] = ContextVar("meanwhile", default=lambda: False)


def cores() -> int:
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return thread_limit.get() or available or 1


def stop_flag() -> np.ndarray:
    """Loops watch this, and return soon after it is set."""
    return np.zeros(1, dtype=np.int64)


def _are_running(futures: Sequence[Future[Value]]) -> bool:
    """Returns within about a tenth of a second."""
    return bool(wait(futures, 0.01).not_done and (meanwhile.get()() or wait(futures, 0.1).not_done))


def awaited(future: Future[Value]) -> Value:
    """Its result. On Windows, only a wait that times out lets Ctrl-C through."""
    while _are_running([future]):
        pass
    return future.result()


def run_all(
    tasks: Sequence[Callable[[], None]],
    stop: np.ndarray,
    tick: Callable[[], None] = lambda: None,
    all_at_once: bool = False,
) -> None:
    """Run the tasks on all cores, or `all_at_once`, calling `tick` ten times a second."""
    with ThreadPoolExecutor(thread_limit.get() or (len(tasks) if all_at_once else cores())) as pool:
        try:
            futures = [pool.submit(task) for task in tasks]
            while _are_running(futures):
                if (event := cancellation.get()) and event.is_set():
                    raise CancelledError
                tick()
        except BaseException:
            stop[0] = 1
            raise
    for future in futures:
        future.result()


def mapped(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """For short NumPy or kernel calls, which free the interpreter. The first fills the caches alone."""
    rest = list(items)
    results = [function(item) for item in rest[:1]]
    with ThreadPoolExecutor(cores()) as pool:
        return [*results, *pool.map(function, rest[1:])]
