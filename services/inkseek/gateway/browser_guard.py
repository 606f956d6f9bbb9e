"""Keeping other web pages from driving a server that trusts whoever can reach it."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkseek.errors import PermissionDenied
from inkseek.gateway.http_errors import error_response

_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class BrowserGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (error_response(refusal) if refusal else self._app)(scope, receive, send_guarded)


def _refusal(headers: Headers) -> PermissionDenied | None:
    host = headers.get("host", "")
    # A page can point its own name at 127.0.0.1, but cannot hide that name.
    if not _LOOPBACK.fullmatch(host):
        return PermissionDenied("FOREIGN_HOST", "this server answers only to localhost and 127.0.0.1")
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return PermissionDenied("FOREIGN_ORIGIN", "pages from other origins may not call this server")
    return None
