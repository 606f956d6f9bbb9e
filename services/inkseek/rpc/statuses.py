"""inkseek's errors as gRPC statuses, and back."""

from datetime import timedelta

import grpc
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_status import rpc_status

from inkseek.errors import InkseekError, error_for


def status_of(error: InkseekError) -> grpc.Status:
    # The message travels twice in trailers, which clients limit to 8 KB.
    message = error.message.encode(errors="replace")[:1200].decode(errors="ignore")
    status = status_pb2.Status(code=code_pb2.Code.Value(error.code), message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="inkseek"))
    if error.retry_after:
        status.details.add().Pack(
            error_details_pb2.RetryInfo(retry_delay=timedelta(seconds=error.retry_after))
        )
    return rpc_status.to_status(status)


def sent_error(failure: grpc.RpcError) -> InkseekError | None:
    """The error that an inkseek server raised, or None if the call failed in some other way."""
    status, info = rpc_status.from_call(failure), error_details_pb2.ErrorInfo()
    if status and any(detail.Unpack(info) for detail in status.details):
        retry = error_details_pb2.RetryInfo()
        for detail in status.details:
            detail.Unpack(retry)
        return error_for(
            failure.code().name, info.reason, status.message, retry.retry_delay.ToNanoseconds() / 1e9
        )
    return None
