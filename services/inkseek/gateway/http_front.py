"""The HTTP front: the API as JSON, thumbnails, probes and the web page."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from google.protobuf import json_format, message_factory
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from inkseek import limits
from inkseek.errors import InkseekError, InvalidArgument, NotFound
from inkseek.gateway.api.api import Api
from inkseek.gateway.browser_guard import BrowserGuard
from inkseek.gateway.http_errors import error_response
from inkseek.gateway.routes import HttpRoute, http_routes

_PAGE = Path(__file__).with_name("page")
_OPENAPI = Path(__file__).parents[1] / "v1" / "openapi.json"


def http_app(api: Api, is_ready: Callable[[], bool]) -> Starlette:
    def thumbnail(request: Request) -> Response:
        image = api.thumbnail(request.path_params["collection"], request.path_params["digest"])
        media_type = "image/png" if image.startswith(b"\x89PNG") else "image/jpeg"
        return Response(
            image, headers={"cache-control": "private, max-age=31536000, immutable"}, media_type=media_type
        )

    async def readiness(_: Request) -> Response:
        return PlainTextResponse("ready") if is_ready() else PlainTextResponse("starting", 503)

    # A verb such as :search must be tried before the plain name that would also match it.
    ordered = sorted(http_routes(), key=lambda route: ":" not in route.template)
    routes = [
        *(
            Route(route.template.replace("=**", ":path"), _endpoint(api, route), methods=[route.verb])
            for route in ordered
        ),
        Route("/v1/collections/{collection}/thumbnails/{digest}", thumbnail),
        Route("/healthz", lambda _: PlainTextResponse("alive")),
        Route("/readyz", readiness),
        Route("/openapi.json", lambda _: FileResponse(_OPENAPI)),
        Route("/", lambda _: FileResponse(_PAGE / "index.html")),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    handlers = {InkseekError: _failure, HTTPException: _failure, Exception: _failure}
    return Starlette(routes=routes, middleware=[Middleware(BrowserGuard)], exception_handlers=handlers)


def _endpoint(api: Api, route: HttpRoute) -> Callable[[Request], Awaitable[Response]]:
    handle = getattr(api, route.method.name)
    request_class = message_factory.GetMessageClass(route.method.input_type)

    def answer(request: Request, body: bytes) -> Response:
        message = request_class()
        try:
            fields = json.loads(body or b"{}") if route.has_body else dict(request.query_params)
            if not isinstance(fields, dict):
                raise ValueError("the body must be a JSON object")
            json_format.ParseDict(fields | request.path_params, message)
        except (ValueError, TypeError, OverflowError, RecursionError, json_format.ParseError) as error:
            cause = ascii(str(error).splitlines()[0][:300])[1:-1]
            raise InvalidArgument("INVALID_JSON", f"cannot read the request: {cause}") from None
        return JSONResponse(
            json_format.MessageToDict(handle(message), always_print_fields_with_no_presence=True)
        )

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, request, await _body(request))

    return endpoint


async def _body(request: Request) -> bytes:
    too_large = InvalidArgument("REQUEST_TOO_LARGE", f"a request may have {limits.REQUEST_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise too_large
    return bytes(body)


async def _failure(request: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        missing = NotFound("ROUTE_NOT_FOUND", f"there is no {request.method} route at this path")
        return error_response(missing, error.status_code)
    if not isinstance(error, InkseekError):
        error = InkseekError("INTERNAL", "the server failed; its log says why")
    return error_response(error)
