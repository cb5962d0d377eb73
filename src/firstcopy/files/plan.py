"""Checks of the paths, made before anything is written."""

import os
import stat
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from firstcopy.errors import SettingsError
from firstcopy.files.output import beside, is_stream
from firstcopy.files.reader import STANDARD_STREAM, InputError
from firstcopy.terminal import printable

STDIN, STDOUT = 0, 1


def total_size(inputs: Sequence[str]) -> int | None:
    """None if any input is a stream. Raises InputError if one is missing."""
    total: int | None = 0
    for path in inputs:
        try:
            status = os.stat(STDIN if path == STANDARD_STREAM else path)  # noqa: PTH116
        except OSError as error:
            raise InputError(f"cannot read {printable(path)}: {error.strerror}.") from error
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{printable(path)} is a directory. Name the files in it.")
        total = total + status.st_size if total is not None and _is_file(status) else None
    return total


def refuse_overlaps(inputs: Sequence[str], outputs: Mapping[str, str]) -> None:
    """No file may have two roles, by whatever name, link or redirection it is reached."""
    uses = [(f"the input {printable(path)}", _identity(path, STDIN)) for path in inputs]
    for flag, path in outputs.items():
        uses.append((f"{flag} {printable(path)}", _identity(path, STDOUT)))
        if not is_stream(path):
            uses.append((f"the unfinished {flag}", _identity(str(beside(path, "partial")), STDOUT)))
            uses.append((f"the lock on {flag}", _identity(str(beside(path, "lock")), STDOUT)))
    first_uses: dict[Hashable, str] = {}
    for use, identity in uses:
        if identity in first_uses:
            raise SettingsError(
                f"{use} is the same file as {first_uses[identity]}. Give each a file of its own."
            )
        if identity is not None:
            first_uses[identity] = use


def _identity(path: str, standard: int) -> Hashable | None:
    """None for a terminal or /dev/null, which may be shared."""
    try:
        status = os.stat(standard if path == STANDARD_STREAM else path)  # noqa: PTH116
    except OSError:
        return Path(os.path.realpath(path))
    if stat.S_ISCHR(status.st_mode):
        return None
    # One socket can be both stdin and stdout.
    return status.st_dev, status.st_ino, standard if stat.S_ISSOCK(status.st_mode) else None


def _is_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode)
