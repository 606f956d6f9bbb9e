"""The gRPC front: the API, health and reflection."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from inkseek import limits
from inkseek.errors import InkseekError, Unavailable
from inkseek.gateway.api.api import Api
from inkseek.gateway.routes import SERVICE

_log = logging.getLogger(__name__)
_CALLS = 128
"""Calls and open streams at once. Further ones are refused."""
_DRAIN_SECONDS = 5


class GrpcFront:
    def __init__(self, api: Api, address: str) -> None:
        options = [("grpc.max_receive_message_length", limits.REQUEST_BYTES), ("grpc.so_reuseport", 0)]
        self._server = grpc.server(
            ThreadPoolExecutor(_CALLS), options=options, maximum_concurrent_rpcs=_CALLS
        )
        handlers = {method.name: _handler(method, getattr(api, method.name)) for method in SERVICE.methods}
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
        )
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection(
            [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self.set_ready(False)
        try:
            self.port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise Unavailable(
                "PORT_IN_USE", f"cannot listen on {address}; choose another --grpc-port"
            ) from None
        self._server.start()

    def set_ready(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for service in ("", SERVICE.full_name):
            self._health.set(service, statuses.SERVING if ready else statuses.NOT_SERVING)

    def stop(self) -> None:
        self._health.enter_graceful_shutdown()
        self._server.stop(_DRAIN_SECONDS).wait()


def _handler(method: MethodDescriptor, handle: Callable[[Any], Any]) -> "grpc.RpcMethodHandler[Any, Any]":
    def unary(request: Any, context: grpc.ServicerContext) -> Any:
        with _statuses(context):
            return handle(request)

    def stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        with _statuses(context):
            yield from handle(requests)

    read = message_factory.GetMessageClass(method.input_type).FromString
    write = message_factory.GetMessageClass(method.output_type).SerializeToString
    if method.client_streaming:
        return grpc.stream_stream_rpc_method_handler(stream, read, write)
    return grpc.unary_unary_rpc_method_handler(unary, read, write)


@contextmanager
def _statuses(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except InkseekError as error:
        _abort(context, error)
    except Exception:
        if context.is_active():
            _log.exception("a call failed")
        _abort(context, InkseekError("INTERNAL", "the server failed; its log says why"))


def _abort(context: grpc.ServicerContext, error: InkseekError) -> None:
    # The message travels twice in trailers, which clients limit to 8 KB.
    message = error.message.encode()[:1200].decode(errors="ignore")
    status = status_pb2.Status(code=code_pb2.Code.Value(error.code), message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="inkseek"))
    context.abort_with_status(rpc_status.to_status(status))
