"""Logs on standard error, as text for people or as JSON for collectors."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

from firstcopy.terminal import printable

LogFormat = Literal["text", "json"]
LogLevel = Literal["debug", "info", "warning", "error"]

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure_logs(format: LogFormat, level: LogLevel = "info") -> None:
    """Send every logger, and Python's warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if format == "json" else TextFormatter())
    # Other libraries stay at `warning`: lower down they log requests, credentials included.
    ours = logging.getLevelNamesMapping()[level.upper()]
    logging.basicConfig(handlers=[handler], level=max(ours, logging.WARNING), force=True)
    logging.getLogger("firstcopy").setLevel(ours)
    logging.captureWarnings(True)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Later lines are indented, so that text from an event cannot pose as an entry.
        lines = "\n    ".join(map(printable, super().format(record).split("\n")))
        return f"{_time(record)} {record.levelname:<7} {lines}"


class JsonFormatter(logging.Formatter):
    """One object a line. What was passed as `extra` becomes fields."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        for name, value in vars(record).items():
            if name not in _NOT_EXTRA:
                entry.setdefault(name, value)
        return json.dumps(entry, default=str)


def _time(record: logging.LogRecord) -> str:
    moment = datetime.fromtimestamp(record.created, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
