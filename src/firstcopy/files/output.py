"""One output of a run: a file or a stream, compressed if its name says so."""

import errno
import fcntl
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal

from firstcopy.errors import DiskFullError, FirstcopyError
from firstcopy.files.formats.compression import BY_NAME
from firstcopy.files.reader import STANDARD_STREAM
from firstcopy.settings.files import named_format
from firstcopy.terminal import printable


def beside(path: str, role: Literal["partial", "lock"]) -> Path:
    """A hidden file that belongs to an output while it is written."""
    target = Path(os.path.realpath(path))
    return target.parent / f".{target.name}.{role}"


@contextmanager
def claimed(paths: Iterable[str]) -> Iterator[None]:
    """Keeps other commands from all these outputs. Raises FirstcopyError if one has any of them."""
    with ExitStack() as claims:
        # In one order, so that of two commands that start together, one gets them all.
        for path in sorted(paths, key=os.path.realpath):
            with explained(path):
                if not is_stream(path):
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
    """A file is made beside its place, and moved there by `publish`, or at once if `live`.

    Its path must be `claimed`. Errors are raised as FirstcopyError, but for BrokenPipeError.
    """

    def __init__(self, path: str, live: bool) -> None:
        self.path = path
        compression = BY_NAME.get(named_format(path).compression)
        self._compressor = compression.compressor() if compression else None
        self._sync = compression.sync if compression else None
        with explained(self.path):
            self._partial = None if is_stream(path) else beside(path, "partial")
            if self._partial:
                self._descriptor = _create_like(self._partial, Path(path))
            elif path == STANDARD_STREAM:
                self._descriptor = os.dup(1)
            else:
                self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        # Replaced, not truncated: the far end of a pipe may still be reading the older file.
        if live:
            self.publish(durable=False)

    def write(self, lines: bytes | memoryview) -> None:
        if self._compressor and lines:
            lines = self._compressor.compress(lines)
            lines += b"" if self._sync is None else self._compressor.flush(self._sync)
        self._write(lines)

    def complete(self, durable: bool) -> None:
        if self._compressor:
            self._write(self._compressor.flush())
        with explained(self.path):
            if durable and stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                os.fsync(self._descriptor)

    def publish(self, durable: bool) -> None:
        if is_stream(self.path):
            return
        target = Path(os.path.realpath(self.path))
        with explained(self.path):
            if self._partial:
                self._partial.replace(target)
                self._partial = None
            if durable:
                directory = os.open(target.parent, os.O_RDONLY)
                try:
                    os.fsync(directory)
                finally:
                    os.close(directory)

    def close(self) -> None:
        os.close(self._descriptor)
        if self._partial:
            self._partial.unlink(missing_ok=True)

    def _write(self, data: bytes | memoryview) -> None:
        left = memoryview(data)
        with explained(self.path):
            while left:
                left = left[os.write(self._descriptor, left) :]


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


def is_stream(path: str) -> bool:
    """/dev/stdout is one even when it leads to a file, which the shell has opened already."""
    if path == STANDARD_STREAM or path.startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return Path(path).exists() and not Path(path).is_file()


def _create_like(partial: Path, target: Path) -> int:
    """A file that is to replace `target` is as private, and as protected, as that one."""
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    partial.unlink(missing_ok=True)  # left by a run that was killed
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    if target.exists():
        shutil.copymode(target, partial)
    return descriptor
