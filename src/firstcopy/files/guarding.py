"""Ends a run over files whose settings find nothing in them."""

from collections.abc import Iterable, Iterator

from firstcopy.errors import FirstcopyError
from firstcopy.events.guard import Guard
from firstcopy.matching.batch import Batch
from firstcopy.terminal import printable


def guarded(guard: Guard, batches: Iterable[Batch], label: str = "") -> Iterator[Batch]:
    """Raises FirstcopyError, which starts with `label`, before the batch that fails the trial."""

    def refuse(failure: str | None) -> None:
        if failure:
            raise FirstcopyError(printable(label + failure))

    for batch in batches:
        guard.examine(batch.events)
        refuse(guard.failure())
        yield batch
    refuse(guard.failure(ended=True))
