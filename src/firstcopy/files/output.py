"""One output of a run: a file or a stream, compressed if its name says so."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from firstcopy.errors import DiskFullError, FirstcopyError
from firstcopy.files.formats.compression import BY_NAME
from firstcopy.files.places import place_at
from firstcopy.files.places.base import STANDARD_STREAM, Draft
from firstcopy.files.places.local import beside, is_stream
from firstcopy.settings.files import named_format
from firstcopy.settings.urls import is_url
from firstcopy.terminal import printable


@contextmanager
def claimed(paths: Iterable[str]) -> Iterator[None]:
    """Keeps other commands from these local outputs. Raises FirstcopyError if one has any."""
    with ExitStack() as claims:
        # In one order, so that of two commands that start together, one gets them all.
        for path in sorted(paths, key=os.path.realpath):
            with explained(path):
                if not (is_url(path) or is_stream(path)):
                    claims.enter_context(_locked(path))
        yield


@contextmanager
def _locked(path: str) -> Iterator[None]:
    lock = beside(path, "lock")
    while True:
        with lock.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FirstcopyError(
                    f"another firstcopy command is writing {printable(path)}. "
                    "Wait for it to end, or choose other outputs."
                ) from None
            if _leads_to(lock, file.fileno()):  # or its last holder has just removed it
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return


def _leads_to(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


class Output:
    """Takes its place on `publish`. Errors are raised as FirstcopyError, or BrokenPipeError."""

    def __init__(self, path: str, draft: Draft) -> None:
        self.path, self._draft = path, draft
        compression = BY_NAME.get(named_format(path).compression)
        self._compressor = compression.compressor() if compression else None
        self._sync = compression.sync if compression else None

    @classmethod
    def at(cls, path: str, live: bool = False) -> Self:
        """The path must be `claimed`. If `live`, a local file takes its place at once."""
        with explained(path):
            return cls(path, place_at(path).draft(live))

    def write(self, lines: bytes | memoryview) -> None:
        if self._compressor and lines:
            lines = self._compressor.compress(lines)
            lines += b"" if self._sync is None else self._compressor.flush(self._sync)
        with explained(self.path):
            self._draft.write(lines)

    def complete(self, durable: bool) -> None:
        with explained(self.path):
            if self._compressor:
                self._draft.write(self._compressor.flush())
            self._draft.complete(durable)

    def publish(self, durable: bool) -> None:
        with explained(self.path):
            self._draft.publish(durable)

    def close(self) -> None:
        self._draft.close()


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT) else FirstcopyError
        name = "stdout" if path == STANDARD_STREAM else printable(path)
        raise kind(f"cannot write {name}: {error.strerror}.") from error
