"""Reading JSON Lines, without the product's help."""

import gzip
import json
from pathlib import Path

from click import ClickException


def objects_in(path):
    """The file may be gzip."""
    with Path(path).open("rb") as file:
        lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                value = json.loads(line)
            except ValueError:
                value = None
            if not isinstance(value, dict):
                raise ClickException(f"line {number} of {path} is not a JSON object")
            yield value


def string_in(event, field):
    value = event.get(field)
    return value if isinstance(value, str) else ""
