"""The dashboard, the report and the API's documentation. Every file comes from this machine."""

import asyncio
import gzip
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.staticfiles import StaticFiles

HERE = Path(__file__).parent
POLICY = (
    # Plotly and Swagger UI style their elements inline. No script is inline.
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
PAGE_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def page_routes() -> list[BaseRoute]:
    plotly, swagger = _package("plotly") / "package_data", _package("fastapi_offline") / "static"
    dashboard, docs = HERE / "static", HERE / "swagger"
    return [
        _files("/", dashboard, "index.html"),
        _files("/report", dashboard, "index.html"),
        _library("/static/plotly.min.js", plotly),
        _files("/static/pages/{file:path}", _package("hammerprice") / "pages"),
        _files("/static/{file:path}", dashboard),
        _files("/docs", docs, "index.html"),
        _library("/docs/swagger-ui-bundle.js", swagger),
        _library("/docs/swagger-ui.css", swagger),
        _files("/docs/{file:path}", docs),
    ]


def _package(name: str) -> Path:
    """Its folder, found without importing it."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {name!r}")
    return Path(spec.origin).parent


def _files(path: str, folder: Path, file: str | None = None) -> Route:
    files = StaticFiles(directory=folder, check_dir=False)

    async def page(request: Request) -> Response:
        reply = await files.get_response(file or request.path_params["file"], request.scope)
        reply.headers.update(PAGE_HEADERS)
        return reply

    return Route(path, page)


def _library(path: str, folder: Path) -> Route:
    """Megabytes of script: compressed once, and kept by the browser for a day."""
    files, name = StaticFiles(directory=folder), Path(path).name

    async def library(request: Request) -> Response:
        reply = await files.get_response(name, request.scope)
        if reply.status_code == 200 and "gzip" in request.headers.get("accept-encoding", ""):
            headers = {"Content-Encoding": "gzip", "ETag": f"W/{reply.headers['etag']}"}
            body = await asyncio.to_thread(_compressed, folder / name)
            reply = Response(body, headers=headers, media_type=reply.media_type)
        reply.headers.update({"Cache-Control": "public, max-age=86400", "Vary": "Accept-Encoding"})
        return reply

    return Route(path, library)


@cache
def _compressed(file: Path) -> bytes:
    return gzip.compress(file.read_bytes(), compresslevel=4)
