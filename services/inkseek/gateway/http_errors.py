"""Errors as HTTP responses."""

from starlette.responses import JSONResponse

from inkseek.errors import InkseekError

_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNAVAILABLE": 503,
}


def error_response(error: InkseekError, status: int | None = None) -> JSONResponse:
    return JSONResponse({"error": error.as_json()}, status or _STATUSES.get(error.code, 500))
