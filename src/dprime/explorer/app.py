"""The local server's routes, and the guards around them."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dprime.errors import InputError
from dprime.explorer.answers import Answers, Opening, as_json
from dprime.explorer.pages import Page
from dprime.explorer.site import STATIC

MAX_UPLOAD = 200_000_000  # bytes
_MAX_REQUEST = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",  # the rest is in index.html, for exports too
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def _own_pages_only(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    own = f"http://{request.headers['host']}"
    if request.headers.get("origin", own) != own:
        return PlainTextResponse("The explorer answers only its own page.", 403)
    response = await respond(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


class _Files(StaticFiles):
    def lookup_path(self, path: str) -> tuple[str, Any]:
        try:
            return super().lookup_path(path)
        except OSError:  # a name that Windows does not allow
            return "", None

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        if Path(full_path).suffix == ".js":  # Windows' registry can call it plain text, which no browser runs
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _refuse(_: Request, error: Exception) -> Response:
    return as_json({"error": str(error)}, 400)


def create_app(
    pages: Mapping[str, Page],
    opening: Opening | None = None,
    restart: str = "dprime explore",
    max_upload: int = MAX_UPLOAD,
) -> Starlette:
    """`opening` is the only data that the server reads from disk; no request can name a path."""
    answers = Answers(pages, opening, {"maxUpload": max_upload, "restart": restart})
    with_data = max_upload + _MAX_REQUEST
    return Starlette(
        routes=[
            Route("/catalogue.json", answers.catalogue),
            Route("/models/{page}/{name}.bin", answers.bundle),
            Route("/api/fit", answers.fit, methods=["POST"], max_body_size=_MAX_REQUEST),
            Route("/api/model", answers.model, methods=["POST"], max_body_size=_MAX_REQUEST),
            Route("/api/read", answers.read, methods=["POST"], max_body_size=with_data),
            Route("/api/fit-sum", answers.fit_sum, methods=["POST"], max_body_size=with_data),
            Route("/api/compare", answers.compare, methods=["POST"], max_body_size=with_data),
            Route("/api/report", answers.report, methods=["POST"], max_body_size=with_data),
            Route("/reports/{token}/{name}", answers.report_file),
            Mount("/", _Files(directory=STATIC, html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False),
            Middleware(BaseHTTPMiddleware, dispatch=_own_pages_only),
        ],
        exception_handlers={InputError: _refuse, OSError: _refuse, 400: _refuse},
    )
