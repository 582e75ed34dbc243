"""The local server's routes, and the guards around them."""

import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dprime.errors import InputError, on_command_line
from dprime.explorer import reading
from dprime.explorer.bundles import bundle
from dprime.explorer.fitting import fit_counts
from dprime.explorer.pages import Page
from dprime.explorer.requests import FitRequest, ReadRequest, parsed
from dprime.explorer.site import STATIC, catalogue, compact, packed

MAX_UPLOAD = 200_000_000  # bytes
MAX_FILES = 10_000
_MAX_REQUEST = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # the rest is in index.html, for exports too
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_library = threading.Lock()  # expression graphs are built by one thread at a time


def is_working() -> bool:
    return _library.locked()


async def _in_turn(work: Callable[..., Any], *arguments: Any) -> Any:
    def locked() -> Any:
        on_command_line.set(True)  # the page labels its fields with the command line's options
        with _library:
            return work(*arguments)

    return await run_in_threadpool(locked)


def _json(document: Any, status: int = 200) -> Response:
    return Response(compact(document), status, media_type="application/json")


async def _own_pages_only(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    own = f"http://{request.headers['host']}"
    if request.headers.get("origin", own) != own:
        return PlainTextResponse("The explorer answers only its own page.", 403)
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


class _Files(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        if Path(full_path).suffix == ".js":  # Windows' registry can call it plain text, which no browser runs
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def create_app(
    pages: Mapping[str, Page],
    data_options: Sequence[reading.DataOption],
    opening: reading.Opening | None = None,
    max_upload: int = MAX_UPLOAD,
) -> Starlette:
    """`opening` is the only data that the server reads from disk; no request can name a path."""
    abilities = {
        "maxUpload": max_upload,
        "dataOptions": [vars(option) for option in data_options],
        "data": opening and opening.document(),
    }
    listing = catalogue(pages, abilities)

    @lru_cache(maxsize=128)
    def packed_bundle(page: str, name: str) -> bytes:
        if page not in pages or (found := bundle(pages[page], name)) is None:
            raise HTTPException(404)
        return packed(found)

    def read_files(asked: ReadRequest, uploads: list[UploadFile]) -> dict[str, Any]:
        model, options = asked.chosen_model(pages), reading.keywords(asked.reading, data_options)
        if uploads:
            with reading.stored([(upload.filename or "", upload.file) for upload in uploads]) as reader:
                return reading.read_tables(model, reader, options, asked)
        if opening is None:
            raise InputError("No file was sent.")
        return reading.read_tables(model, opening.read, options, asked)

    async def get_bundle(request: Request) -> Response:
        content = await _in_turn(packed_bundle, request.path_params["page"], request.path_params["name"])
        return Response(content, media_type="application/octet-stream")

    async def post_fit(request: Request) -> Response:
        asked = parsed(FitRequest, await request.body())
        return _json(await _in_turn(lambda: fit_counts(asked.chosen_model(pages), asked)))

    async def post_read(request: Request) -> Response:
        async with request.form(max_files=MAX_FILES) as form:
            uploads = [part for part in form.getlist("files") if isinstance(part, UploadFile)]
            asked = parsed(ReadRequest, str(form.get("request")))
            try:
                return _json(await _in_turn(read_files, asked, uploads))
            except InputError as error:  # a question about the file is an answer, not a failed request
                return _json({"error": str(error)})

    def refuse(_: Request, error: Exception) -> Response:
        return _json({"error": str(error)}, 400)

    return Starlette(
        routes=[
            Route("/catalogue.json", lambda _: _json(listing)),
            Route("/models/{page}/{name}.bin", get_bundle),
            Route("/api/fit", post_fit, methods=["POST"], max_body_size=_MAX_REQUEST),
            Route("/api/read", post_read, methods=["POST"], max_body_size=max_upload + _MAX_REQUEST),
            Mount("/", _Files(directory=STATIC, html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False),
            Middleware(BaseHTTPMiddleware, dispatch=_own_pages_only),
        ],
        exception_handlers={InputError: refuse, OSError: refuse, 400: refuse},
    )
