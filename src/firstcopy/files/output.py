"""One output of a run: a file, a gzip file or a stream."""

import errno
import os
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firstcopy.errors import DiskFullError, FirstcopyError
from firstcopy.files.reader import STANDARD_STREAM
from firstcopy.terminal import printable

GZIP_LEVEL = 1  # higher levels would be the slowest step of the run


def partial_path(path: str) -> Path:
    target = Path(os.path.realpath(path))
    return target.parent / f".{target.name}.partial"


class Output:
    """A file is made beside its place, and moved there by `publish`, or at once if `live`.

    Errors are raised as FirstcopyError, but for BrokenPipeError.
    """

    def __init__(self, path: str, live: bool) -> None:
        self._path = path
        self._name = "stdout" if path == STANDARD_STREAM else printable(path)
        self._packer = zlib.compressobj(GZIP_LEVEL, wbits=31) if path.endswith(".gz") else None
        with self._explained():
            self._partial = None if is_stream(path) else partial_path(path)
            if self._partial:
                self._descriptor = _create_like(self._partial, Path(path))
            elif path == STANDARD_STREAM:
                self._descriptor = os.dup(1)
            else:
                self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
        # Replaced, not truncated: the far end of a pipe may still be reading the older file.
        if live:
            self.publish(durable=False)

    def write(self, lines: bytes) -> None:
        if self._packer and lines:
            lines = self._packer.compress(lines) + self._packer.flush(zlib.Z_SYNC_FLUSH)
        self._write(lines)

    def complete(self, durable: bool) -> None:
        if self._packer:
            self._write(self._packer.flush())
        with self._explained():
            if durable and stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                os.fsync(self._descriptor)

    def publish(self, durable: bool) -> None:
        if is_stream(self._path):
            return
        target = Path(os.path.realpath(self._path))
        with self._explained():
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

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        with self._explained():
            while left:
                left = left[os.write(self._descriptor, left) :]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT) else FirstcopyError
            raise kind(f"cannot write {self._name}: {error.strerror}.") from error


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
