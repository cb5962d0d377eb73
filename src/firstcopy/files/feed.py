"""Inputs, as the batches of events that a cleaner reads."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from firstcopy.cleaning.feed import Made, Result
from firstcopy.events.columnar import Events, Records
from firstcopy.events.guard import Guard
from firstcopy.events.inputs import open_decoder
from firstcopy.files.guarding import guarded
from firstcopy.files.inputs import Inputs
from firstcopy.files.report import progress_bar
from firstcopy.settings.engine import EngineSettings
from firstcopy.threads import side_by_side, signing_threads


class FileFeed:
    """Its messages start with `label`. With `bar`, it shows its progress."""

    def __init__(
        self, paths: Sequence[str], settings: EngineSettings, bar: bool = False, label: str = ""
    ) -> None:
        self._stopping = threading.Event()
        self.inputs = Inputs(paths, settings, self._stopping)
        self._decoder = open_decoder(settings)
        self._guard, self._bar, self._label = Guard(settings, self._decoder), bar, label

    @contextmanager
    def through(
        self, make: Callable[[Events], Made], in_turn: Callable[[Made], Result]
    ) -> Iterator[Iterator[tuple[Events, Result]]]:
        def made(records: Records) -> tuple[Events, Made]:
            events = self._decoder.decode(records)
            return events, make(events)

        def done(both: tuple[Events, Made]) -> tuple[Events, Result]:
            return both[0], in_turn(both[1])

        def shown(results: Iterable[tuple[Events, Result]]) -> Iterator[tuple[Events, Result]]:
            count = 0
            for result in results:
                yield result
                count += len(result[0])
                progress(inputs.bytes_read, count)

        inputs = self.inputs
        self._stopping.clear()
        with (
            progress_bar(inputs.size, self._bar) as progress,
            side_by_side(inputs, made, done, signing_threads(), inputs.is_large) as results,
        ):
            try:
                yield shown(guarded(self._guard, results, self._label))
            finally:
                self._stopping.set()  # or the threads would wait for the next line of stdin

    @contextmanager
    def progress(self, total: int) -> Iterator[Callable[[int], None]]:
        with progress_bar(total, self._bar) as progress:
            yield lambda count: progress(count, count)
