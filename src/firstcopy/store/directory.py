"""The state directory: who has it, and how a run replaces it as a whole."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from firstcopy.errors import DiskFullError, FirstcopyError, StateLockedError

INDEX, UNFINISHED, REPLACED = "index", "index.unfinished", "index.replaced"
_NOT_STATE = shutil.ignore_patterns("LOG*")


@contextmanager
def _explained(directory: Path) -> Iterator[None]:
    try:
        yield
    except BlockingIOError:
        raise StateLockedError(
            f"{directory} is in use by another process. Give each its own --state-dir."
        ) from None
    except OSError as error:
        kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT) else FirstcopyError
        raise kind(f"cannot keep state in {directory}: {error.strerror}.") from error


@contextmanager
def claimed(directory: Path) -> Iterator[Path]:
    """Lock the directory, tidy up after an interrupted run, and give the index's path."""
    index = directory / INDEX
    with ExitStack() as stack:
        with _explained(directory):
            directory.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((directory / "lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if (directory / REPLACED).exists() and not index.exists():
                (directory / REPLACED).rename(index)
            _tidy(directory)
        yield index


@contextmanager
def all_or_nothing(directory: Path) -> Iterator[Path]:
    """A working copy of the state, which takes its place only if the block ends well.

    So state never knows an original that an interrupted run failed to publish.
    """
    with claimed(directory) as index:
        working = directory / UNFINISHED
        try:
            with _explained(directory):
                index.mkdir(exist_ok=True)
                shutil.copytree(index, working / INDEX, ignore=_NOT_STATE, copy_function=_share)
            yield working
            with _explained(directory):
                index.rename(directory / REPLACED)
                (working / INDEX).rename(index)
        finally:
            if index.exists():
                _tidy(directory)


def _share(source: str, target: str) -> None:
    # Table files never change, so a link is as good as a copy.
    (os.link if source.endswith(".sst") else shutil.copyfile)(source, target)


def _tidy(directory: Path) -> None:
    for leftover in (UNFINISHED, REPLACED):
        shutil.rmtree(directory / leftover, ignore_errors=True)
