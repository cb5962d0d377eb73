"""Overlap the stages of work on threads."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

MOST_SIGNING_THREADS = 6

Result = TypeVar("Result")
Item = TypeVar("Item")


class _Ahead(Generic[Item]):
    def __init__(self, items: Iterable[Item], room: int) -> None:
        self._handed: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(room)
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
def ahead(items: Iterable[Item], room: int = 1) -> Iterator[Iterator[Item]]:
    """Iterate on a thread of its own, ahead of the caller, who is handed its errors too.

    Leaving the block waits for the item in the making.
    """
    stage = _Ahead(items, room)
    try:
        yield iter(stage)
    finally:
        stage.stop()


@contextmanager
def side_by_side(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Iterator[Result]]:
    """Like `map`, ahead of the caller and on so many threads."""
    with (
        ThreadPoolExecutor(threads) as pool,
        ahead((pool.submit(function, item) for item in items), max(threads - 1, 1)) as begun,
    ):
        yield map(Future.result, begun)


def signing_threads() -> int:
    """One for each core that the process may use, as far as one judge can keep up with them."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MOST_SIGNING_THREADS)
