"""A run over files: every core decodes and signs, while one thread judges and another writes."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, Records
from firstcopy.events.decoder import Decoder
from firstcopy.events.guard import Guard
from firstcopy.files.ahead import ahead, allowed_cores, side_by_side
from firstcopy.files.plan import refuse_overlaps, total_size
from firstcopy.files.reader import STANDARD_STREAM, LineReader
from firstcopy.files.report import Tally, counted, progress_bar, say
from firstcopy.files.writer import Writer
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Engine
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.files import FileSettings
from firstcopy.store.directory import all_or_nothing
from firstcopy.store.sizing import Budget
from firstcopy.terminal import printable

Judged = tuple[Events, Verdicts]


def deduplicate(inputs: Sequence[str], settings: FileSettings) -> None:
    """State advances only if this returns, and by then the outputs are whole and on disk."""
    size = total_size(inputs)
    refuse_overlaps(inputs, settings.outputs)
    tally = Tally(settings)
    with _state(settings) as directory, ExitStack() as stack:
        engine = stack.enter_context(Engine(settings, directory, logged=False))
        writer = stack.enter_context(Writer(settings, engine.lineages, live=size is None))
        feed = _Feed(inputs, settings, engine, endless=size is None)
        with progress_bar(size, _bar_fits(settings)) as progress, feed.judged() as batches:
            for events, verdicts in batches:
                writer.write(events, verdicts)
                tally.add(events, verdicts)
                progress(feed.bytes_read, tally.events)
        writer.finish(durable=settings.state_dir is not None)
        say(tally.summary())
        if feed.late:
            say(f"{counted(feed.late, 'kept event')} {engine.lateness()}")
        if tally.unreadable and not settings.dead_letter:
            raise FirstcopyError(
                f"{counted(tally.unreadable, 'line')} could not be read, and went to no output. "
                "Mend the input, or set --dead-letter FILE."
            )
        if settings.state_dir:
            engine.expire()
            engine.store.settle()
            engine.store.flush()


@contextmanager
def _state(settings: FileSettings) -> Iterator[Path]:
    if settings.state_dir:
        with all_or_nothing(settings.state_dir) as directory:
            yield directory
    else:
        with TemporaryDirectory(prefix="firstcopy-") as temporary:
            yield Path(temporary)


def _bar_fits(settings: FileSettings) -> bool:
    """Output to stdout, or to a pager behind it, would be drawn over."""
    return sys.stderr.isatty() and STANDARD_STREAM not in settings.outputs.values()


class _Feed:
    """The inputs, as batches of events with their verdicts."""

    def __init__(
        self, inputs: Sequence[str], settings: FileSettings, engine: Engine, endless: bool
    ) -> None:
        self._stopping = threading.Event()
        self._threads = allowed_cores()
        limits = settings.max_event_size, self._stopping, Budget.of(settings.memory).batch_bytes
        self._readers = [LineReader(path, *limits) for path in inputs]
        self._decoder, self._engine = Decoder(settings), engine
        self._guard = Guard(settings, self._decoder)
        # An archive is often not in time order, so nothing expires before its end. A pipe may have
        # none, and is taken for a stream once it has been open for as long as the window.
        self._held_until = time.monotonic() + settings.window / 1000 if endless else float("inf")
        self.late = 0

    @property
    def bytes_read(self) -> int:
        return sum(reader.bytes_read for reader in self._readers)

    @contextmanager
    def judged(self) -> Iterator[Iterator[Judged]]:
        with (
            side_by_side(self._sign, chain.from_iterable(self._readers), self._threads) as signed,
            ahead(map(self._judge, self._guarded(signed))) as judged,
        ):
            try:
                yield judged
            finally:
                self._stopping.set()  # or the threads would wait for the next line of stdin

    def _sign(self, records: Records) -> Batch:
        return self._engine.sign(self._decoder.decode(records))

    def _judge(self, batch: Batch) -> Judged:
        behind = HOLD_EXPIRY if time.monotonic() < self._held_until else ()
        judgement = self._engine.judge(batch, behind)
        self._engine.store.apply(judgement.delta)
        self.late += judgement.late
        return batch.events, judgement.verdicts

    def _guarded(self, signed: Iterable[Batch]) -> Iterator[Batch]:
        for batch in signed:
            self._guard.examine(batch.events)
            self._refuse(self._guard.failure())
            yield batch
        self._refuse(self._guard.failure(ended=True))

    def _refuse(self, failure: str | None) -> None:
        if failure:
            raise FirstcopyError(printable(failure))
