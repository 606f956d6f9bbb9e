"""OpenTelemetry traces. Until `start_traces` is called, nothing is imported, recorded or sent."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from inkseek.errors import InkseekError
from inkseek.telemetry.stages import watchers

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

_tracer: "Tracer | None" = None


def start_traces(service: str, endpoint: str) -> None:
    """Export over OTLP/gRPC, in the background and once more at exit."""
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    global _tracer
    provider = TracerProvider(resource=Resource.create({"service.name": f"inkseek-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=3)))
    _tracer = provider.get_tracer("inkseek")
    watchers.append(span)


@contextmanager
def span(name: str, headers: Mapping[str, str] | None = None, **attributes: str) -> Iterator[None]:
    """With a request's `headers`, it continues the caller's trace."""
    if _tracer is None:
        yield
        return
    from opentelemetry.propagate import extract
    from opentelemetry.trace import SpanKind, StatusCode

    parent, kind = (None, SpanKind.INTERNAL) if headers is None else (extract(headers), SpanKind.SERVER)
    # An error's message may quote a user's text, so only its reason leaves the process.
    with _tracer.start_as_current_span(
        name, parent, kind, attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except Exception as error:
            current.set_status(
                StatusCode.ERROR, error.reason if isinstance(error, InkseekError) else "INTERNAL"
            )
            raise


def trace_headers() -> dict[str, str]:
    """What makes another service continue the current trace."""
    headers: dict[str, str] = {}
    if _tracer:
        from opentelemetry.propagate import inject

        inject(headers)
    return headers


def trace_id() -> str | None:
    if _tracer is None:
        return None
    from opentelemetry.trace import get_current_span

    current = get_current_span().get_span_context()
    return f"{current.trace_id:032x}" if current.is_valid else None
