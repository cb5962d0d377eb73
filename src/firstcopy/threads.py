"""Use more than one core: for batches ahead of the caller, or for the halves of one task."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Generic, TypeVar

MOST_SIGNING_THREADS = 6

Item = TypeVar("Item")
Made = TypeVar("Made")
Result = TypeVar("Result")


class _Relay(Generic[Item, Made, Result]):
    def __init__(
        self,
        items: Iterable[Item],
        make: Callable[[Item], Made],
        in_turn: Callable[[Made], Result],
        is_large: Callable[[Item], bool],
    ) -> None:
        self._items, self._make, self._in_turn = zip(items), make, in_turn
        self._is_large = is_large
        self._handed: queue.Queue[list[Result] | BaseException] = queue.Queue(1)  # [] at the end
        self._taking, self._stopped = threading.Lock(), threading.Event()
        self._last_done = threading.Event()  # of the item that was taken last
        self._last_done.set()

    def work(self) -> None:
        while not self._stopped.is_set():
            self._work_on_next()

    def _work_on_next(self) -> None:
        done = threading.Event()
        try:
            with self._taking:
                turn, self._last_done = self._last_done, done
                taken = next(self._items, ())
                if any(map(self._is_large, taken)):
                    turn.wait()  # and meanwhile no thread reads further
            made = [self._make(item) for item in taken]
            turn.wait()
            if not self._stopped.is_set():
                self._handed.put([self._in_turn(made.pop()) for _ in taken])
            if not taken:
                self._stopped.set()
        except BaseException as error:
            turn.wait()
            if not self._stopped.is_set():
                self._handed.put(error)
                self._stopped.set()
        finally:
            done.set()

    def results(self) -> Iterator[Result]:
        while handed := self._handed.get():
            if isinstance(handed, BaseException):
                raise handed
            yield handed.pop()

    def stop(self) -> None:
        self._stopped.set()
        with suppress(queue.Empty):
            self._handed.get_nowait()


@contextmanager
def side_by_side(
    items: Iterable[Item],
    make: Callable[[Item], Made],
    in_turn: Callable[[Made], Result],
    threads: int,
    is_large: Callable[[Item], bool] = lambda item: False,
) -> Iterator[Iterator[Result]]:
    """`make` runs on several items at once, and `in_turn` on one at a time, in order.

    One thread takes an item all the way, since a batch that changes cores leaves its cache behind.
    An item that `is_large` is not made until all before it have had their turn, to save memory.
    The first error is raised in its item's place. Leaving the block waits for what is under way.
    """
    relay = _Relay(items, make, in_turn, is_large)
    workers = [threading.Thread(target=relay.work, daemon=True) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        yield relay.results()
    finally:
        relay.stop()
        for worker in workers:
            worker.join()


def ahead(items: Iterable[Item]) -> AbstractContextManager[Iterator[Item]]:
    return side_by_side(items, lambda item: item, lambda item: item, 1)


def on_two_threads(work: Callable[[slice], Result], count: int, least: int) -> list[Result]:
    """For work that releases the GIL. Fewer than `least` items are not worth a thread."""
    if count < least:
        return [work(slice(0, count))]
    with ThreadPoolExecutor(1, "second-half") as helper:
        second = helper.submit(work, slice(count // 2, count))
        return [work(slice(0, count // 2)), second.result()]


def signing_threads() -> int:
    """One for each core that the process may use, as far as one judge can keep up with them."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MOST_SIGNING_THREADS)
