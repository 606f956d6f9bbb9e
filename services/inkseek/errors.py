"""Errors that users can act on. Each has a canonical code and a stable reason."""

from typing import ClassVar


class InkseekError(Exception):
    """`reason` is for programs and never changes; the message is for people.

    `retry_after` is how many seconds to wait before trying again, or zero where that is not known.
    """

    code: ClassVar[str] = "INTERNAL"

    def __init__(self, reason: str, message: str, retry_after: float = 0) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "reason": self.reason, "message": self.message}


class InvalidArgument(InkseekError):
    code = "INVALID_ARGUMENT"


class NotFound(InkseekError):
    code = "NOT_FOUND"


class AlreadyExists(InkseekError):
    code = "ALREADY_EXISTS"


class Unauthenticated(InkseekError):
    code = "UNAUTHENTICATED"


class PermissionDenied(InkseekError):
    code = "PERMISSION_DENIED"


class FailedPrecondition(InkseekError):
    code = "FAILED_PRECONDITION"


class ResourceExhausted(InkseekError):
    code = "RESOURCE_EXHAUSTED"


class Cancelled(InkseekError):
    code = "CANCELLED"


class DeadlineExceeded(InkseekError):
    code = "DEADLINE_EXCEEDED"


class Unavailable(InkseekError):
    code = "UNAVAILABLE"


def error_for(code: str, reason: str, message: str, retry_after: float = 0) -> InkseekError:
    """Rebuild an error that crossed the wire."""
    classes = {kind.code: kind for kind in InkseekError.__subclasses__()}
    return classes.get(code, InkseekError)(reason, message, retry_after)
