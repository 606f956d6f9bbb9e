"""Calling one of inkseek's own services on behalf of the current request."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc

from inkseek.context import REQUEST_ID, Request, current_request
from inkseek.errors import DeadlineExceeded, InkseekError, Unavailable
from inkseek.rpc.channels import EVERY_METHOD, open_channel
from inkseek.rpc.statuses import sent_error
from inkseek.telemetry import metrics, traces
from inkseek.telemetry.stages import stage

CALL_SECONDS = 30.0
"""The deadline of a call, unless its request has a nearer one."""
_CLOCKS_AGREE = 0.05


@dataclass(frozen=True)
class Call:
    request: Request
    seconds: float
    headers: dict[str, str]


@contextmanager
def calling(service: str, method: str, seconds: float = CALL_SECONDS) -> Iterator[Call]:
    """Count, time and trace one call."""
    request, code = current_request() or Request(), "INTERNAL"
    with stage(f"{service}/{method}"):
        try:
            headers = {REQUEST_ID: request.id, **traces.trace_headers()}
            yield Call(request, min(seconds, request.seconds_left), headers)
            code = "OK"
        except InkseekError as error:
            code = error.code
            raise
        finally:
            metrics.CALLS.labels(service, method, code).inc()


def outage(service: str, call: Call, cause: str) -> InkseekError:
    """The error for a call that got no answer. It is the service's fault unless the request gave up."""
    call.request.check()
    if call.request.seconds_left < _CLOCKS_AGREE:
        return DeadlineExceeded("DEADLINE_EXCEEDED", f"the deadline passed in the {service} service")
    # The cause stays out of the message, since it holds addresses that a partner should not see.
    error = Unavailable(f"{service.upper()}_UNAVAILABLE", f"the {service} service is unavailable; try again")
    error.add_note(cause)
    return error


class Remote:
    """A stateless service, so any call may be repeated on any replica."""

    def __init__(self, service: str, address: str, stub: Callable[[grpc.Channel], Any]) -> None:
        self._service = service
        self._stub = stub(open_channel(address, EVERY_METHOD))

    def __call__(self, method: str, message: Any) -> Any:
        with calling(self._service, method) as call:
            pending = getattr(self._stub, method).future(message, call.seconds, tuple(call.headers.items()))
            try:
                with call.request.cancelling(pending.cancel):
                    return pending.result()
            except grpc.FutureCancelledError:
                raise outage(self._service, call, "cancelled") from None
            except grpc.RpcError as failure:
                raise sent_error(failure) or outage(self._service, call, str(failure.details())) from None
