"""`explore`: the explorer from Python, in a thread."""

import copy
import os
import socket
from threading import Thread
from typing import Any

from starlette.applications import Starlette

from dprime.data.counting.reading import to_data
from dprime.data.tables.files import find_files
from dprime.data.tables.frames import is_frame
from dprime.explorer import server
from dprime.explorer.answers import Opening
from dprime.explorer.app import create_app
from dprime.explorer.pages import pages
from dprime.explorer.sources import DataSource
from dprime.formulas.syntax import listed
from dprime.inference.setup import ModelLike, Texts
from dprime.models.registry import get_model


class RunningExplorer:
    """An explorer that serves at `address` until it is stopped, or until Python ends."""

    def __init__(self, app: Starlette, listener: socket.socket) -> None:
        self.address = server.address(listener)
        self._server = server.server_for(app)
        self._thread = Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Stop serving, and free the port."""
        self._server.should_exit = True
        self.wait()

    def wait(self) -> None:
        """Block until Ctrl-C. A script needs this, since the explorer ends with it."""
        self._thread.join()

    def __repr__(self) -> str:
        return f"The explorer is at {self.address}"

    def _repr_html_(self) -> str:
        return f'The explorer is at <a href="{self.address}" target="_blank">{self.address}</a>'


def explore(
    data: Any = None,
    model: ModelLike | None = None,
    *,
    by: Texts = (),
    bias_by: Texts = (),
    strength_by: Texts = (),
    pool: bool = False,
    port: int | None = None,
    browser: bool = True,
) -> RunningExplorer:
    """Open the explorer in a browser, and return at once. The result has `address`, `stop` and `wait`.

    Args:
        data: A data frame or paths, whose reading the page can correct; or what `read` returns, or counts.
        model: The model whose page opens.
        by, bias_by, strength_by, pool: The study, as in `report`.
        port: By default 8350, or any free one if that is taken.
        browser: Whether to open one.
    """
    roles = {"by": by, "bias_by": bias_by, "strength_by": strength_by}
    study = {role: list(map(str, listed(columns))) for role, columns in roles.items()} | {"pool": pool}
    opening = None if data is None else Opening(_source(data), study)
    file = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    offered = pages(None if model is None else get_model(model), file)
    listener = server.listen(port)
    restart = f"dp.explore({'data, ' * (data is not None)}port={server.port_of(listener)})"
    running = RunningExplorer(create_app(offered, opening, restart), listener)
    if browser:
        server.show_in_browser(listener)
    return running


def _source(data: Any) -> DataSource:
    if is_frame(data):
        return DataSource(copy.copy(data))  # the page reads it again and again, while a notebook goes on
    if listed(data) and all(isinstance(path, str | os.PathLike) for path in listed(data)):
        find_files(paths := list(map(os.fspath, listed(data))))
        return DataSource(paths)
    return DataSource(to_data(data))
