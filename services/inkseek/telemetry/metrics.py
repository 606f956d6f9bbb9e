"""The metrics that every server has. Importing them starts the timing of stages."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, start_http_server

from inkseek.errors import Unavailable
from inkseek.telemetry.stages import watchers

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10, 60)
_CALL = ("service", "method")

disable_created_metrics()
REQUESTS = Counter("inkseek_requests", "Requests answered.", (*_CALL, "code"))
REQUEST_SECONDS = Histogram("inkseek_request_seconds", "Time to answer.", _CALL, buckets=_SECONDS)
IN_FLIGHT = Gauge("inkseek_requests_in_flight", "Requests being answered.", _CALL)
CALLS = Counter("inkseek_calls", "Calls to other services, after retries.", (*_CALL, "code"))
STAGE_SECONDS = Histogram("inkseek_stage_seconds", "Time in one stage.", ("stage",), buckets=_SECONDS)

watchers.append(lambda name: STAGE_SECONDS.labels(name).time())


def serve_metrics(host: str, port: int) -> None:
    try:
        start_http_server(port, host)
    except OSError as error:
        raise Unavailable(
            "PORT_IN_USE",
            f"cannot listen on {host}:{port} ({error.strerror}); choose another --metrics-port",
        ) from None
