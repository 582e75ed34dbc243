"""Computing on this machine: here, on threads or in processes."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from threading import Event, Thread
from typing import Any

# Threads start at once, but queue for the interpreter lock. From about ten seconds of work, that costs more
# than processes take to start.
_CELLS_FOR_PROCESSES = 800_000
_LIVES = 3
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class LocalWorkers(Executor):
    """The first call runs here, so that the workers find the code compiled. With one worker, all do."""

    def __init__(self, count: int, cells: int) -> None:
        self.count, self.cells = count, cells
        self.pool: Executor | None = None
        self._stack, self._lives = ExitStack(), _LIVES

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> "Future[Any]":
        if self.pool:
            return self.pool.submit(function, *arguments, **keywords)
        done: Future[Any] = Future()
        done.set_result(function(*arguments, **keywords))
        if self.count > 1:
            self.pool = self._processes() if self.cells > _CELLS_FOR_PROCESSES else self._threads()
        return done

    def revive(self) -> bool:
        """After a process died: whether the pool has been replaced."""
        self._lives -= 1
        if self._lives:
            self.pool = self._processes()
        return self._lives > 0

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Abandons whatever is under way."""
        self._stack.close()

    def _threads(self) -> Executor:
        from dprime.engine.threads import cancellation  # not above: it would delay `_start_process`

        cancelled = Event()
        pool = ThreadPoolExecutor(self.count, initializer=cancellation.set, initargs=(cancelled,))
        self._stack.callback(pool.shutdown, cancel_futures=True)
        self._stack.callback(cancelled.set)
        return pool

    def _processes(self) -> Executor:
        # Unlike the standard pool, loky's does not run the user's script again in each worker.
        from loky import ProcessPoolExecutor

        lifeline, _ = map(self._stack.enter_context, Pipe(duplex=False))
        pool = ProcessPoolExecutor(
            self.count, env=_ONE_THREAD, initializer=_start_process, initargs=(lifeline,)
        )
        self._stack.callback(pool.shutdown, kill_workers=True)
        return pool


def _start_process(lifeline: Any) -> None:
    """Before a worker's slow imports: it leaves Ctrl-C to the parent, and ends when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()  # nothing is sent; the pipe closes, however the parent ends
        os._exit(1)

    Thread(target=follow_parent, daemon=True).start()
