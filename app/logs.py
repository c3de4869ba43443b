"""One JSON object a line, on standard output. No line holds a key, a query or a value from a row."""

import asyncio
import logging
import os
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime

import orjson

from app.visits import Visit

ATOMIC_WRITE = 4_096  # bytes; a pipe keeps this much in one piece, so workers' lines never mix
FLUSH_SECONDS = 0.1
_STYLE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z

log = logging.getLogger("hammerprice")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.now(UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "pid": record.process,
        }
        if request_id := getattr(record, "request_id", None):
            line["request_id"] = request_id
        if record.exc_info and record.exc_info[0]:
            # Where and what kind, without the exception's own text, which may quote a row.
            line["error"] = record.exc_info[0].__name__
            line["traceback"] = traceback.format_tb(record.exc_info[2])
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()


def log_config(level: str) -> dict[str, object]:
    """For `logging.config.dictConfig`."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {
            "out": {"class": "logging.StreamHandler", "formatter": "json", "stream": "ext://sys.stdout"}
        },
        "root": {"handlers": ["out"], "level": "WARNING"},
        "loggers": {log.name: {"level": level}},
    }


class AccessLog:
    """Gathers lines for a moment: `logging`, or a write for each, would cost as much as a prediction."""

    def __init__(self) -> None:
        self._lines = bytearray()
        self._pid = os.getpid()
        self._timer: asyncio.TimerHandle | None = None

    def write(self, visit: Visit) -> None:
        entry = {
            "time": datetime.now(UTC),
            "level": "info",
            "message": "request",
            "pid": self._pid,
            "request_id": visit.id,
            "method": visit.method,
            "route": visit.route,
            "status": visit.status,
            "ms": int(visit.seconds * 1e6) / 1e3,
            "model": visit.model,
            "rows": visit.rows,
        }
        line = orjson.dumps(entry, option=_STYLE)
        if len(self._lines) + len(line) > ATOMIC_WRITE:
            self.flush()
        self._lines += line
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._on_time)

    def flush(self) -> None:
        with suppress(OSError):  # a full disk or a closed pipe must not stop the answers
            os.write(sys.stdout.fileno(), self._lines)
        self._lines.clear()

    def _on_time(self) -> None:
        self._timer = None
        self.flush()
