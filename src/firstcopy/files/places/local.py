"""Files, folders and streams of this machine."""

import errno
import os
import select
import shutil
import stat
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, Literal

from firstcopy.files.places.base import STANDARD_STREAM, PlaceError

LINGER_SECONDS = 0.1  # how long a slow stream's lines wait for company

Role = Literal["partial", "lock", "older"]


class LocalPlace:
    """`-` is stdin to read, and stdout to write."""

    def __init__(self, path: str, is_folder: bool | None = None) -> None:
        self.path, self._is_folder = path, is_folder

    @property
    def name(self) -> str:
        return os.path.basename(self.path.rstrip("/"))  # noqa: PTH119

    def size(self) -> int | None:
        status = os.stat(0 if self.path == STANDARD_STREAM else self.path)  # noqa: PTH116
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def is_folder(self) -> bool:
        if self._is_folder is not None:
            return self._is_folder
        return self.path not in ("", STANDARD_STREAM) and Path(self.path).is_dir()

    def children(self) -> list["LocalPlace"]:
        with os.scandir(self.path) as entries:
            return [LocalPlace(entry.path, entry.is_dir()) for entry in entries]

    def resolved(self) -> "LocalPlace":
        return LocalPlace(os.path.realpath(self.path))

    def parent(self) -> "LocalPlace":
        return LocalPlace(str(Path(self.path).parent))

    def blocks(self, most: int, stopping: threading.Event) -> Iterator[bytes]:
        is_stdin = self.path == STANDARD_STREAM
        with open(0 if is_stdin else self.path, "rb", buffering=0, closefd=not is_stdin) as file:
            # Unlike `select`, `poll` takes any descriptor. A regular file is always ready.
            readiness = select.poll()
            readiness.register(file, select.POLLIN)
            ended = False
            while not ended and not stopping.is_set():
                block, deadline, room = [], time.monotonic() + LINGER_SECONDS, most
                while room and (left := deadline - time.monotonic()) > 0:
                    if not readiness.poll(left * 1000):
                        break
                    block.append(file.read(room))
                    room -= len(block[-1])
                    if ended := not block[-1]:
                        break
                if room < most:
                    yield b"".join(block)

    def open(self) -> BinaryIO:
        return Path(self.path).open("rb")

    def on_disk(self, stopping: threading.Event) -> AbstractContextManager[str]:
        return nullcontext(self.path)

    def draft(self, live: bool) -> "_Descriptor":
        if self.path == STANDARD_STREAM:
            return _Descriptor(os.dup(1))
        if is_stream(self.path):
            return _Descriptor(os.open(self.path, os.O_WRONLY | os.O_APPEND))
        return _FileDraft(self.path, live)

    def folder_draft(self, older: Collection[str]) -> "_FolderDraft":
        return _FolderDraft(self.path)


def beside(path: str, role: Role) -> Path:
    """A hidden name that belongs to an output while it is written."""
    target = Path(os.path.realpath(path))
    return target.parent / f".{target.name}.{role}"


def is_stream(path: str) -> bool:
    """Of an output. /dev/stdout is one even when it leads to a file, which the shell has opened."""
    if path == STANDARD_STREAM or path.startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())


class _Descriptor:
    """Written where it is."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor: int | None = descriptor

    def write(self, data: bytes | memoryview) -> None:
        assert self._descriptor is not None
        left = memoryview(data)
        while left:
            left = left[os.write(self._descriptor, left) :]

    def complete(self, durable: bool) -> None:
        assert self._descriptor is not None
        if durable and stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            os.fsync(self._descriptor)
        self._release()

    def publish(self, durable: bool) -> None:
        pass

    def close(self) -> None:
        self._release()

    def _release(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)


class _FileDraft(_Descriptor):
    """Made beside its place, and then moved there."""

    def __init__(self, path: str, live: bool) -> None:
        self._target, partial = Path(os.path.realpath(path)), beside(path, "partial")
        if self._target.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        _refuse_protected(self._target)
        _remove(partial)  # left by a run that was killed
        super().__init__(_create(partial))
        self._partial: Path | None = partial
        if self._target.exists():
            shutil.copymode(self._target, partial)
        # Replaced, not truncated: the far end of a pipe may still be reading the older file.
        if live:
            self.publish(durable=False)

    def publish(self, durable: bool) -> None:
        if self._partial:
            self._partial.replace(self._target)
            self._partial = None
        if durable:
            _sync(self._target.parent)

    def close(self) -> None:
        super().close()
        if self._partial:
            self._partial.unlink(missing_ok=True)


class _FolderDraft:
    """Made beside its place, and then moved there."""

    def __init__(self, path: str) -> None:
        self._target = Path(os.path.realpath(path))
        self._partial, self._older = beside(path, "partial"), beside(path, "older")
        self._last: _Descriptor | None = None
        if self._target.exists() and not self._target.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        if self._target.is_mount():
            raise PlaceError("a mount point cannot be replaced in one step. Name a folder in it")
        _refuse_protected(self._target)
        self.close()  # what a run that was killed has left
        self._partial.mkdir()
        if self._target.exists():
            shutil.copymode(self._target, self._partial)

    def add(self, name: str) -> _Descriptor:
        path = self._partial / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._last = _Descriptor(_create(path))
        return self._last

    def publish(self, durable: bool) -> None:
        for path in [*self._partial.rglob("*"), self._partial] if durable else ():
            _sync(path)
        if self._target.exists():
            self._target.rename(self._older)
        self._partial.rename(self._target)
        if durable:
            _sync(self._target.parent)

    def close(self) -> None:
        if self._last:
            self._last.close()
        if self._older.exists() and not self._target.exists():  # stopped between the two moves
            self._older.rename(self._target)
        _remove(self._partial)
        _remove(self._older)


def _create(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)


def _refuse_protected(target: Path) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
