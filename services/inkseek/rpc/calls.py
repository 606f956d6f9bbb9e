"""Calling one of inkseek's own services on behalf of the current request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from inkseek.context import REQUEST_ID, Request, current_request
from inkseek.errors import DeadlineExceeded, InkseekError, Unavailable
from inkseek.rpc.channels import EVERY_METHOD, open_channel
from inkseek.rpc.statuses import sent_error
from inkseek.telemetry import metrics, traces
from inkseek.telemetry.stages import stage

CALL_SECONDS = 30.0
"""The deadline of a call, unless its request has a nearer one."""
CHECK_SECONDS = 3.0
_CLOCKS_AGREE = 0.05


@dataclass(frozen=True)
class Call:
    service: str
    request: Request
    seconds: float
    headers: dict[str, str]

    def unanswered(self, cause: str) -> InkseekError:
        """It is the service's fault, unless the request gave up first."""
        self.request.check()
        if self.request.seconds_left < _CLOCKS_AGREE:
            return DeadlineExceeded("DEADLINE_EXCEEDED", f"the deadline passed in the {self.service} service")
        return outage(self.service, cause)


@contextmanager
def calling(service: str, method: str) -> Iterator[Call]:
    """Count, time and trace one call."""
    request, code = current_request() or Request(), "INTERNAL"
    with stage(f"{service}/{method}"):
        try:
            headers = {REQUEST_ID: request.id, **traces.trace_headers()}
            yield Call(service, request, min(CALL_SECONDS, request.seconds_left), headers)
            code = "OK"
        except InkseekError as error:
            code = error.code
            raise
        finally:
            metrics.CALLS.labels(service, method, code).inc()


def outage(service: str, cause: str) -> Unavailable:
    # The cause goes only to the log, since it holds addresses that a partner should not see.
    error = Unavailable(f"{service.upper()}_UNAVAILABLE", f"the {service} service is unavailable; try again")
    error.add_note(cause)
    return error


class Remote:
    """A client of a stateless service, so any call may be repeated on any replica."""

    name: ClassVar[str]
    service: ClassVar[ServiceDescriptor]

    def __init__(self, address: str) -> None:
        self._channel = open_channel(address, EVERY_METHOD)
        self._methods = {
            method.name: self._channel.unary_unary(
                f"/{self.service.full_name}/{method.name}",
                GetMessageClass(method.input_type).SerializeToString,
                GetMessageClass(method.output_type).FromString,
            )
            for method in self.service.methods
        }

    def call(self, method: str, message: Message) -> Any:
        with calling(self.name, method) as call:
            pending = self._methods[method].future(message, call.seconds, tuple(call.headers.items()))
            try:
                with call.request.cancelling(pending.cancel):
                    return pending.result()
            except grpc.FutureCancelledError:
                raise call.unanswered("cancelled") from None
            except grpc.RpcError as failure:
                raise sent_error(failure) or call.unanswered(str(failure.details())) from None

    def check(self) -> None:
        if not is_serving(self._channel, self.service.full_name):
            raise outage(self.name, "it fails its health check")

    def close(self) -> None:
        self._channel.close()


def is_serving(channel: grpc.Channel, service: str = "") -> bool:
    try:
        answer = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=CHECK_SECONDS)
    except grpc.RpcError:
        return False
    return answer.status == HealthCheckResponse.SERVING
