"""Overlap the stages of work on threads."""

import ctypes
import gc
import platform
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def tune_interpreter(memory: int) -> None:
    """For a process that runs such stages within so many bytes, once its imports are done."""
    # A stage that returns from a kernel waits this long for another to give up the GIL.
    # At Python's default of 5 ms, those waits add up in a small batch or a check.
    sys.setswitchinterval(0.001)
    # A batch is many small objects without cycles. By default the collector would walk them, and
    # all that was imported, again and again.
    gc.freeze()
    gc.set_threshold(100_000)
    # Each batch has arrays of megabytes. By default glibc would give them back to the system, which
    # would have to clear them again for the next. Keeping them costs up to 80 MiB.
    if memory >= 2**30 and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 64 * 2**20)


class _Ahead(Generic[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        self._handed: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(maxsize=1)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._produce, args=(items,), daemon=True)
        self._thread.start()

    def _produce(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                self._handed.put((item,))
                if self._stopped.is_set():
                    return
            self._handed.put(None)
        except BaseException as error:
            self._handed.put(error)

    def __iter__(self) -> Iterator[Item]:
        while (handed := self._handed.get()) is not None:
            if isinstance(handed, BaseException):
                raise handed
            yield handed[0]

    def stop(self) -> None:
        self._stopped.set()
        with suppress(queue.Empty):
            self._handed.get_nowait()
        self._thread.join()


@contextmanager
def ahead(items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """Iterate on a thread of its own, ahead of the caller, who is handed its errors too.

    Leaving the block waits for the item in the making.
    """
    stage = _Ahead(items)
    try:
        yield iter(stage)
    finally:
        stage.stop()
