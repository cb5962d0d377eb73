"""A run over files: read, decode and sign on one thread; judge, apply and write on the other."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.engine import HOLD_EXPIRY, Batch, Engine
from firstcopy.errors import FirstcopyError
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.files.plan import refuse_overlaps, total_size
from firstcopy.files.reader import STANDARD_STREAM, LineReader
from firstcopy.files.report import Tally, counted, progress_bar, say
from firstcopy.files.writer import Writer
from firstcopy.index.directory import all_or_nothing
from firstcopy.pipeline import ahead
from firstcopy.settings.files import FileSettings
from firstcopy.terminal import printable

GUARD_RECORDS = 500
GUARD_BYTES = 64 * 2**20  # they are held, to say what is in them


def deduplicate(inputs: Sequence[str], settings: FileSettings) -> None:
    """State advances only if this returns, and by then the outputs are whole and on disk."""
    size = total_size(inputs)
    refuse_overlaps(inputs, settings.outputs)
    tally = Tally(settings)
    with _state(settings) as directory, ExitStack() as stack:
        engine = stack.enter_context(Engine(settings, directory))
        writer = stack.enter_context(Writer(settings, engine.lineage, live=size is None))
        feed = _Feed(inputs, settings, engine)
        # An archive is often not in time order, so nothing expires before its end.
        behind = () if size is None else HOLD_EXPIRY
        with progress_bar(size, _bar_fits(settings)) as progress, feed.batches() as batches:
            for batch in batches:
                judgement = engine.judge(batch, behind)
                engine.store.apply(judgement.delta)
                writer.write(batch.events, judgement.verdicts)
                tally.add(batch.events, judgement.verdicts)
                progress(feed.bytes_read, tally.events)
        writer.finish(durable=settings.state_dir is not None)
        say(tally.summary())
        if tally.unreadable and not settings.dead_letter:
            raise FirstcopyError(
                f"{counted(tally.unreadable, 'line')} could not be read, and went to no output. "
                "Mend the input, or set --dead-letter FILE."
            )
        if settings.state_dir:
            engine.expire()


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
    """The inputs, as signed batches."""

    def __init__(self, inputs: Sequence[str], settings: FileSettings, engine: Engine) -> None:
        self._stopping = threading.Event()
        self._readers = [LineReader(p, settings.max_event_size, self._stopping) for p in inputs]
        self._decoder, self._engine = Decoder(settings), engine

    @property
    def bytes_read(self) -> int:
        return sum(reader.bytes_read for reader in self._readers)

    @contextmanager
    def batches(self) -> Iterator[Iterator[Batch]]:
        with ahead(self._signed()) as batches:
            try:
                yield batches
            finally:
                self._stopping.set()  # or the thread would wait for the next line of stdin

    def _signed(self) -> Iterator[Batch]:
        """Until a first event has text, its lack points to a wrong setting."""
        textless: list[Record] | None = []
        for reader in self._readers:
            for lines in reader:
                batch = self._engine.sign(self._decoder.decode(lines))
                if batch.signed:
                    textless = None
                elif textless is not None:
                    textless += lines
                    held = sum(len(record.value or b"") for record in textless)
                    if len(textless) >= GUARD_RECORDS or held > GUARD_BYTES:
                        raise self._no_text(textless)
                yield batch
        if textless:
            raise self._no_text(textless)

    def _no_text(self, records: list[Record]) -> FirstcopyError:
        return FirstcopyError(printable(self._decoder.no_text_message(records[:GUARD_RECORDS])))
