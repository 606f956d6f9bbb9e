"""Logs as one JSON object to a line, on standard error."""

import json
import logging
import sys
from datetime import UTC, datetime

from inkseek.context import current_request
from inkseek.telemetry import traces


class JsonFormatter(logging.Formatter):
    """A record's `extra={"fields": {...}}` joins the object."""

    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        request = current_request()
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request and request.id,
            "trace_id": traces.trace_id(),
            **getattr(record, "fields", {}),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps({key: value for key, value in line.items() if value is not None}, default=str)


def start_logs(service: str, level: str | None) -> None:
    """`level` is inkseek's own. Libraries, and by default a terminal, get warnings and up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("inkseek").setLevel((level or ("warning" if sys.stderr.isatty() else "info")).upper())
