"""Errors as HTTP responses."""

import math

from starlette.responses import JSONResponse

from inkseek.errors import InkseekError, Unauthenticated

_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def error_response(error: InkseekError, status: int | None = None) -> JSONResponse:
    response = JSONResponse({"error": error.as_json()}, status or _STATUSES.get(error.code, 500))
    if error.retry_after:
        response.headers["retry-after"] = str(math.ceil(error.retry_after))
    if isinstance(error, Unauthenticated):
        response.headers["www-authenticate"] = "Bearer"
    return response
