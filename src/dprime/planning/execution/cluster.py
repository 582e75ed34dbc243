"""Workers on a Dask cluster."""

import logging
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from threading import Thread
from typing import Any

from dprime.errors import InputError

_CONNECT_SECONDS = 10


def _connected(address: str) -> Any:
    """Dask waits for ever on a port where something else listens, such as its dashboard. This does not."""
    from distributed import Client
    from distributed.comm import get_address_host_port

    outcome: Future[Any] = Future()

    def connect() -> None:
        try:
            get_address_host_port(address)  # a Client that fails on a malformed one is slow to go
            outcome.set_result(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=connect, daemon=True).start()
    try:
        return outcome.result(1.5 * _CONNECT_SECONDS)
    except Exception as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}" ({str(error) or "timed out"}). Pass the address that '
            "`dask scheduler` prints, which begins with tcp://."
        ) from None


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Dask's own executor, and how many cores it has now."""
    try:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError('A scheduler needs Dask: pip install "dask[distributed]".') from None
    # Every failure reaches the user as an error, which Dask would log once more with its tracebacks.
    with silence_logging_cmgr(logging.CRITICAL + 1), _connected(address) as client:
        try:
            if not (cores := sum(client.nthreads().values())):
                print(f"The scheduler at {address} has no workers yet. Waiting for some.", file=sys.stderr)
            yield client.get_executor(pure=False), cores
        except (KilledWorker, ClosedClientError, CommClosedError) as error:
            raise BrokenExecutor from error
