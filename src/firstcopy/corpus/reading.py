"""The inputs of a command as signed batches, and an account of what was in them."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from firstcopy.corpus.search import Measure
from firstcopy.corpus.signer import Signer
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.guard import Guard
from firstcopy.files.guarding import guarded
from firstcopy.files.inputs import Inputs
from firstcopy.files.report import DEAD_LETTERS_NAMED, counted, progress_bar, say
from firstcopy.matching.batch import Batch
from firstcopy.settings.corpus import SignSettings
from firstcopy.terminal import printable
from firstcopy.threads import side_by_side, signing_threads

Result = TypeVar("Result")


class CorpusReader:
    def __init__(self, settings: SignSettings, measure: Measure) -> None:
        self._settings, self._signer = settings, Signer(settings, measure)
        self._started, self._stopping = time.monotonic(), threading.Event()
        self._events = self._signed = self._unreadable = 0

    def open(self, paths: Sequence[str]) -> Inputs:
        inputs = Inputs(paths, self._settings, self._stopping)
        for sentence in inputs.left_out:
            say(sentence)
        return inputs

    @contextmanager
    def through(
        self, inputs: Inputs, step: Callable[[Batch], Result]
    ) -> Iterator[Iterator[Result]]:
        """What `step` makes of each signed batch, in order.

        Raises FirstcopyError if the settings find no text in them.
        """

        def stepped(batch: Batch) -> tuple[Events, Result]:
            self._signed += int(batch.has_text.sum())
            return batch.events, step(batch)

        sign, threads = self._signer.sign, signing_threads()
        with side_by_side(inputs, sign, stepped, threads, inputs.is_large) as results:
            try:
                yield self._watched(results, inputs)
            except BaseException:
                self._stopping.set()  # or the threads would wait for the next line of stdin
                raise

    def conclude(self, finding: str) -> None:
        """Raises FirstcopyError if any record was unreadable, since the result then lacks it."""
        seconds = time.monotonic() - self._started
        say(f"{counted(self._events, 'event')} in {seconds:.1f} s\n  {finding}")
        if unchecked := self._events - self._signed - self._unreadable:
            lack = "text or no scope" if self._settings.scope else "text"
            say(f"  {counted(unchecked, 'event')} had no {lack}")
        if self._unreadable:
            raise FirstcopyError(
                f"{counted(self._unreadable, 'event')} could not be read. The output has the rest."
            )

    def _watched(
        self, results: Iterator[tuple[Events, Result]], inputs: Inputs
    ) -> Iterator[Result]:
        guard = Guard(self._settings, self._signer.decoder)
        with progress_bar(inputs.size, sys.stderr.isatty() and self._settings.output != "-") as bar:
            for events, result in guarded(guard, results):
                self._count(events)
                bar(inputs.bytes_read, self._events)
                yield result

    def _count(self, events: Events) -> None:
        faults = indexes_of(events.errors)
        for index in faults[: max(0, DEAD_LETTERS_NAMED - self._unreadable)]:
            say(printable(f"{events.records.sources[index]}: {events.errors[index]}"))
        self._events += len(events)
        self._unreadable += len(faults)
