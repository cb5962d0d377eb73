"""Cuts what is already in hand into batches that the engine takes at once."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

BATCH_EVENTS = 4000
BATCH_BYTES = 4 * 2**20

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], size_of: Callable[[Item], int], most_bytes: int = BATCH_BYTES
) -> Iterator[list[Item]]:
    """A batch ends with the item that fills it, so one of any size gets through."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= most_bytes or len(batch) == BATCH_EVENTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
