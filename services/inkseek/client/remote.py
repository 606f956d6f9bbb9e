"""A gRPC stub that raises inkseek's errors."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from inkseek import limits
from inkseek.errors import error_for
from inkseek.v1.service_pb2_grpc import InkseekServiceStub

_RETRIES = {
    "maxAttempts": 4,
    "initialBackoff": "0.1s",
    "maxBackoff": "1s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_READS = ("Search", "BatchSearch", "Recognize", "GetCollection", "GetItem", "ListItems", "GetOperation")


class RemoteStub:
    def __init__(self, address: str, timeout: float) -> None:
        names = [{"service": "inkseek.v1.InkseekService", "method": method} for method in _READS]
        options = [
            ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
            ("grpc.service_config", json.dumps({"methodConfig": [{"name": names, "retryPolicy": _RETRIES}]})),
        ]
        self._address = address
        self._timeout = timeout
        self._channel = grpc.insecure_channel(address, options)
        self._stub = InkseekServiceStub(self._channel)

    def __getattr__(self, method: str) -> Callable[[Any], Any]:
        call = getattr(self._stub, method)

        def unary(request: Any) -> Any:
            with self._errors():
                return call(request, timeout=self._timeout)

        def stream(requests: Iterator[Any]) -> Iterator[Any]:
            # gRPC would only log an exception that the caller's iterator raises.
            failures: list[Exception] = []
            responses = call(_until_failure(requests, failures))
            try:
                with self._errors():
                    yield from responses
            finally:
                responses.cancel()
            if failures:
                raise failures[0]

        return stream if isinstance(call, grpc.StreamStreamMultiCallable) else unary

    def close(self) -> None:
        self._channel.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            code, info = failure.code().name, error_details_pb2.ErrorInfo()
            status = rpc_status.from_call(failure)
            if status and any(detail.Unpack(info) for detail in status.details):
                raise error_for(code, info.reason, status.message) from None
            raise error_for(code, code, f"the call to {self._address} failed: {failure.details()}") from None


def _until_failure(requests: Iterator[Any], failures: list[Exception]) -> Iterator[Any]:
    try:
        yield from requests
    except Exception as error:
        failures.append(error)
