"""Settings that are typed with a unit, or as a list."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator

from firstcopy.settings.base import Flag

MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in {"": 1000, "b": 1000, "i": 1024, "ib": 1024}.items()
}
FOREVER = 2**61  # longer than any gap between two times, and safe to add to one


def as_typed(default: str) -> Any:
    """A default in the spelling that --help shows. It is parsed like any other value."""
    return default


def _amount(typed: str, units: dict[str, int], example: str) -> int:
    match = re.fullmatch(r"\s*(\d{1,30}(?:\.\d+)?)\s*([a-z]*)\s*", typed.lower())
    if not match or match[2] not in units:
        raise ValueError(f"expected a number and a unit, such as {example}")
    return int(float(match[1]) * units[match[2]])


def parse_window(typed: object) -> int:
    if str(typed).strip().lower() == "forever":
        return FOREVER
    if isinstance(typed, timedelta):
        return typed // timedelta(milliseconds=1)
    return min(FOREVER, _amount(str(typed), MILLISECONDS, "90m, 12h or 30d, or forever"))


def parse_size(typed: object) -> int:
    return _amount(str(typed), BYTES, "512MiB or 2GiB")


def format_size(size: int) -> str:
    for unit in ("GiB", "MiB", "KiB"):
        if size % BYTES[unit.lower()] == 0:
            return f"{size // BYTES[unit.lower()]} {unit}"
    return f"{size:,} bytes"


def parse_list(typed: object) -> object:
    parts = [typed] if isinstance(typed, str) else typed
    if not isinstance(parts, list | tuple):
        return typed
    return tuple(name.strip() for part in parts for name in str(part).split(",") if name.strip())


Window = Annotated[int, BeforeValidator(parse_window), Flag(metavar="DURATION")]  # milliseconds
Size = Annotated[int, BeforeValidator(parse_size), Flag(metavar="SIZE")]  # bytes
Names = Annotated[tuple[str, ...], BeforeValidator(parse_list), Flag(metavar="NAME,...")]
