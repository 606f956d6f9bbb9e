"""What a browser tells the server about a request, and the headers that tell a browser what to allow."""

import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkseek.context import REQUEST_ID
from inkseek.gateway.access.gate import Claim

TIMEOUT = "x-server-timeout"
"""The header that gives an HTTP request its deadline, in seconds."""
PREFLIGHT = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": f"content-type, {REQUEST_ID}, {TIMEOUT}",
    "access-control-max-age": "600",
}
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_DEFAULTS = {
    "cache-control": "no-cache",
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def claim_of(request: Request) -> Claim:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    digest = request.path_params.get("digest", "")
    return Claim(
        authorization=request.headers.get("authorization", ""),
        collection=request.path_params.get("collection"),
        digest=digest,
        token=request.query_params.get("token", "") if digest else "",
        address=request.client.host if request.client else "",
        foreign_host=not _LOOPBACK.fullmatch(host),
        foreign_origin=None if origin == f"{request.scope['scheme']}://{host}" else origin,
    )


def readable_from(origin: str) -> dict[str, str]:
    return {
        "access-control-allow-origin": origin,
        "access-control-expose-headers": f"retry-after, {REQUEST_ID}",
    }


class SafeHeaders:
    """Gives every response the strict headers that it has not set itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULTS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_guarded)
