"""A run on files keeps its record of actions in a file, one a line."""

import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import ActionRecord, decode_values, encode_action
from firstcopy.errors import FirstcopyError
from firstcopy.terminal import printable


def actions_path(state_dir: Path | None, duplicates: str | None) -> Path | None:
    """Where the next run will look: in the state, or else beside the duplicates."""
    if state_dir:
        return state_dir / "releases.jsonl"
    return Path(f"{duplicates}.releases") if duplicates else None


def read_actions(path: Path | None) -> list[ActionRecord]:
    with _explained(path):
        lines = path.read_bytes().splitlines() if path and path.exists() else []
    return list(decode_values(lines))


def write_actions(path: Path | None, added: Sequence[ActionRecord]) -> None:
    if path and added:
        with recording(path) as (_, record):
            record(*added)


@contextmanager
def recording(path: Path) -> Iterator[tuple[ActionLog, Callable[..., None]]]:
    """The log, and a function that adds records to it and to the file. Writers take turns."""
    with _explained(path), path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        actions = ActionLog(read_actions(path))

        def record(*added: ActionRecord) -> None:
            size = file.seek(0, os.SEEK_END)
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * torn + b"".join(encode_action(action) + b"\n" for action in added))
            file.flush()
            os.fsync(file.fileno())
            for action in added:
                actions.add(action)

        yield actions, record


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FirstcopyError(f"cannot use {printable(str(path))}: {error.strerror}.") from error
