"""What a cleaner reads its events from."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from firstcopy.events.columnar import Events

Made = TypeVar("Made")
Result = TypeVar("Result")


class Feed(Protocol):
    def through(
        self, make: Callable[[Events], Made], in_turn: Callable[[Made], Result]
    ) -> AbstractContextManager[Iterator[tuple[Events, Result]]]:
        """Each batch from the start, with what became of it: see `side_by_side`."""

    def progress(self, total: int) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to call with how many of so many events are judged."""
