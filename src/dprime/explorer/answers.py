"""The server's answer to each request, and the little that it remembers between them."""

import secrets
import threading
from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from dprime.errors import InputError, on_command_line
from dprime.explorer import background, reading
from dprime.explorer.bundles import bundle
from dprime.explorer.fitting import fit_counts
from dprime.explorer.pages import Page, uploaded_page
from dprime.explorer.requests import Asked, FitRequest, ReadRequest, ReportRequest, SumRequest, parsed
from dprime.explorer.site import catalogue, compact, packed
from dprime.explorer.sources import DataSource, harmless, stored, temporary_folder
from dprime.models.equations import model_from_text

MAX_FILES = 10_000
MAX_JOBS = 3  # a report, a comparison, and one that is just being stopped
_KEPT_MODELS, _KEPT_REPORTS = 50, 10
_MODEL_FILES = (".eqn", ".model")
_REPORT_POLICY = {"Content-Security-Policy": "frame-ancestors 'self'; script-src 'none'"}

_library = threading.Lock()  # expression graphs are built by one thread at a time


@dataclass(frozen=True)
class Opening:
    """The data that the explorer was started with. The page asks for them with these settings."""

    source: DataSource
    study: dict[str, Any]  # those of `StudySettings` that were given


def is_working() -> bool:
    return _library.locked() or bool(background.running)


async def _in_turn(work: Callable[..., Any], *arguments: Any) -> Any:
    def locked() -> Any:
        on_command_line.set(True)  # the page shows the command line's option beside each field
        with _library:
            return work(*arguments)

    return await run_in_threadpool(locked)


def as_json(document: Any, status: int = 200) -> Response:
    return Response(compact(document), status, media_type="application/json")


def _keep(latest: dict[str, Any], key: str, value: Any, most: int) -> None:
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]


class Answers:
    def __init__(self, pages: Mapping[str, Page], opening: Opening | None, about: Mapping[str, Any]) -> None:
        self._uploaded: dict[str, Page] = {}
        self._pages = ChainMap(self._uploaded, dict(pages))
        self._reports: dict[str, dict[str, bytes]] = {}
        self._opening = opening
        data = opening and {"name": opening.source.name, **opening.study}
        self._catalogue = catalogue(pages, {**about, "data": data, "modelFiles": _MODEL_FILES})
        self._packed = lru_cache(maxsize=128)(self._pack)

    async def catalogue(self, _: Request) -> Response:
        uploaded = [page.document() for page in self._uploaded.values()]
        return as_json(self._catalogue | {"pages": self._catalogue["pages"] + uploaded})

    def _pack(self, page: str, name: str) -> bytes:
        if page not in self._pages or (found := bundle(self._pages[page], name)) is None:
            raise HTTPException(404)
        return packed(found)

    async def bundle(self, request: Request) -> Response:
        content = await _in_turn(self._packed, request.path_params["page"], request.path_params["name"])
        return Response(content, media_type="application/octet-stream")

    async def fit(self, request: Request) -> Response:
        asked = parsed(FitRequest, await request.body())
        return as_json(await _in_turn(lambda: fit_counts(asked.chosen_model(self._pages), asked)))

    async def model(self, request: Request) -> Response:
        """A model file's text becomes a page."""
        name, content = harmless(request.query_params.get("name", "")), await request.body()
        if not name.lower().endswith(_MODEL_FILES):
            raise InputError(f"A model file's name ends in {' or '.join(_MODEL_FILES)}, unlike {name}.")
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        try:
            page = await _in_turn(lambda: uploaded_page(model_from_text(name, text), name, content))
        except InputError as error:  # a fault in the user's file is an answer, not a failed request
            return as_json({"error": str(error)})
        _keep(self._uploaded, page.id, page, _KEPT_MODELS)
        return as_json(page.document())

    @asynccontextmanager
    async def _with_data(
        self, request: Request, kind: type[Asked]
    ) -> AsyncIterator[tuple[Asked, DataSource]]:
        """What is asked, and of which data: the files sent with it, or else those of the start."""
        async with AsyncExitStack() as stack:
            async with request.form(max_files=MAX_FILES) as form:
                asked = parsed(kind, str(form.get("request")))
                parts = [part for part in form.getlist("files") if isinstance(part, UploadFile)]
                if parts:
                    uploads = stored([(part.filename or "", part.file) for part in parts])
                    source = await run_in_threadpool(stack.enter_context, uploads)
                elif self._opening:
                    source = self._opening.source
                else:
                    raise InputError("No file was sent.")
            yield asked, source

    async def read(self, request: Request) -> Response:
        async with self._with_data(request, ReadRequest) as (asked, source):
            return as_json(await _in_turn(reading.described, asked, self._pages, source))

    async def fit_sum(self, request: Request) -> Response:
        def fitted(asked: SumRequest, source: DataSource) -> Any:
            trials = reading.trials_of(asked.group, asked.model_for_data(self._pages), source, asked.study)
            return fit_counts(asked.fit.chosen_model(self._pages), asked.fit, trials)

        async with self._with_data(request, SumRequest) as (asked, source):
            return as_json(await _in_turn(fitted, asked, source))

    async def compare(self, request: Request) -> Response:
        from dprime.explorer.analyses import compared

        return await self._followed(request, compared, lambda comparison: comparison)

    async def report(self, request: Request) -> Response:
        from dprime.explorer.analyses import reported

        return await self._followed(request, reported, self._offered)

    def _offered(self, report: Any) -> dict[str, Any]:
        token = secrets.token_urlsafe()
        _keep(self._reports, token, report.files, _KEPT_REPORTS)
        files = {name: f"reports/{token}/{name}" for name in report.files}
        return {"files": files, "command": report.command, "code": report.code}

    async def _followed(
        self, request: Request, analysis: Callable[..., Any], last_line: Callable[[Any], Any]
    ) -> Response:
        """A line of JSON for each advance, and one for the end. The work stops when nobody listens."""
        if len(background.running) >= MAX_JOBS:
            raise InputError(f"{MAX_JOBS} analyses are running already. Wait for one, or stop it.")
        stack = AsyncExitStack()
        asked, source = await stack.enter_async_context(self._with_data(request, ReportRequest))

        async def lines() -> AsyncIterator[bytes]:
            async with stack:
                try:
                    named = [one for one in (*asked.rivals, asked.hierarchical) if not isinstance(one, bool)]
                    pages = {entry.model: entry.page(self._pages) for entry in named}
                    work = partial(analysis, asked, pages, source, stack.enter_context(temporary_folder()))
                    async for event in await stack.enter_async_context(
                        aclosing(background.in_background(work))
                    ):
                        is_advance = isinstance(event, background.Advance)
                        yield compact(vars(event) if is_advance else last_line(event)) + b"\n"
                except InputError as error:
                    yield compact({"error": source.without_folder(str(error))}) + b"\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    async def report_file(self, request: Request) -> Response:
        name = request.path_params["name"]
        if (content := self._reports.get(request.path_params["token"], {}).get(name)) is None:
            raise HTTPException(404, "The server no longer holds this report. Its downloads still work.")
        kind = "text/html" if name.endswith(".html") else "application/octet-stream"
        return Response(content, headers=_REPORT_POLICY, media_type=kind)
