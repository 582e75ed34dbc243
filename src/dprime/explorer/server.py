"""Serving the explorer on this computer's loopback address."""

import os
import socket
import webbrowser
from contextlib import suppress
from threading import Thread
from types import FrameType
from typing import Any

import uvicorn
from starlette.applications import Starlette

from dprime.errors import InputError, option
from dprime.explorer.answers import is_working
from dprime.explorer.sources import discard_uploads

USUAL_PORT = 8350  # the same each time, so that saved links keep working
_LOOPBACK = "127.0.0.1"


def listen(port: int | None) -> socket.socket:
    """Without a port, the usual one or else any that is free."""
    if port is None:
        with suppress(InputError):
            return listen(USUAL_PORT)
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with {option('port')}."
        ) from None


def port_of(listener: socket.socket) -> int:
    return listener.getsockname()[1]


def address(listener: socket.socket) -> str:
    return f"http://{_LOOPBACK}:{port_of(listener)}/"


def show_in_browser(listener: socket.socket) -> None:
    # A thread, because a browser that runs in the terminal would block the server that it waits for.
    Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if is_working():  # perhaps in a thread, which nothing can interrupt and Python would wait for
            with suppress(OSError):
                discard_uploads()
            os._exit(0)
        super().handle_exit(sig, frame)


def server_for(app: Starlette) -> uvicorn.Server:
    """Call `run([listener])` on the result."""
    grace: Any = 0.2  # seconds; Uvicorn declares whole ones, and at 0 some versions log an error
    config = uvicorn.Config(
        app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=grace
    )
    return _Server(config)
