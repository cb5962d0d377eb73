"""Ends a run over files whose settings find nothing in them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events
from firstcopy.events.guard import Guard
from firstcopy.terminal import printable

Result = TypeVar("Result")


def guarded(
    guard: Guard, batches: Iterable[tuple[Events, Result]], label: str = ""
) -> Iterator[tuple[Events, Result]]:
    """Raises FirstcopyError, which starts with `label`, before the batch that fails the trial."""

    def refuse(failure: str | None) -> None:
        if failure:
            raise FirstcopyError(printable(label + failure))

    for events, result in batches:
        guard.examine(events)
        refuse(guard.failure())
        yield events, result
    refuse(guard.failure(ended=True))
