"""Settings that are typed with a unit, or as a list."""

import re
from typing import Annotated

from pydantic import BeforeValidator

MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in {"": 1000, "b": 1000, "i": 1024, "ib": 1024}.items()
}
FOREVER = 2**61  # longer than any gap between two times, and safe to add to one


def _amount(typed: str, units: dict[str, int], example: str) -> int:
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", typed.lower())
    if not match or match[2] not in units:
        raise ValueError(f"expected a number and a unit, such as {example}")
    return int(float(match[1]) * units[match[2]])


def parse_window(typed: object) -> int:
    if str(typed).strip().lower() == "forever":
        return FOREVER
    return min(FOREVER, _amount(str(typed), MILLISECONDS, "90m, 12h or 30d, or forever"))


def parse_size(typed: object) -> int:
    return _amount(str(typed), BYTES, "512MiB or 2GiB")


def parse_list(typed: object) -> object:
    parts = [typed] if isinstance(typed, str) else typed
    if not isinstance(parts, list | tuple):
        return typed
    return tuple(name.strip() for part in parts for name in str(part).split(",") if name.strip())


Window = Annotated[int, BeforeValidator(parse_window)]  # milliseconds
Size = Annotated[int, BeforeValidator(parse_size)]  # bytes
Names = Annotated[tuple[str, ...], BeforeValidator(parse_list)]
