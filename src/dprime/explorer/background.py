"""Long work in a process of its own, which can be stopped at once and leaves the page responsive."""

import asyncio
import os
import signal
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from threading import Thread
from typing import Any

from dprime.errors import InputError, on_command_line
from dprime.progress import own_display

_PAUSE = 0.1  # seconds between looks at the process

running: set[Any] = set()


@dataclass(frozen=True)
class Advance:
    phase: str
    done: int
    total: int  # 0 where it is not known


async def in_background(work: Callable[..., Any]) -> AsyncGenerator[Any, None]:
    """Yields the latest `Advance`, time and again, and at last what `work(progress)` returns.

    Closing the iterator ends the process.
    """
    # Unlike the standard processes, loky's do not run the user's script again.
    from loky.backend import get_context

    ours, theirs = Pipe()
    process = get_context("loky").Process(target=_work, args=(theirs,), daemon=True)
    with theirs:
        process.start()
    running.add(process)
    try:
        latest: Any = Advance("Starting", 0, 0)
        yield latest
        await asyncio.to_thread(ours.send, work)
        while isinstance(latest, Advance):
            await asyncio.sleep(_PAUSE)
            while isinstance(latest, Advance) and ours.poll():
                latest = ours.recv()
            if isinstance(latest, InputError):
                raise latest
            yield latest
    except (EOFError, OSError):
        raise InputError("The work ended unexpectedly. The explorer's terminal may say why.") from None
    finally:
        running.discard(process)
        process.terminate()
        process.join()
        ours.close()


def _work(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's

    def follow_server() -> None:
        with suppress(EOFError, OSError):
            connection.recv_bytes()  # nothing more is sent; the pipe closes, however the server ends
        os._exit(1)

    def progress(phase: str, done: int, total: int) -> None:
        connection.send(Advance(phase, done, total))

    on_command_line.set(True)
    own_display.set(progress)
    work = connection.recv()
    Thread(target=follow_server, daemon=True).start()
    try:
        connection.send(work(progress))
    except InputError as error:
        connection.send(InputError(str(error)))
