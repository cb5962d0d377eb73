"""A run over files: each core signs a batch and judges it in its turn, while this thread writes."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from firstcopy.actions.file_engine import FileEngine
from firstcopy.actions.log import actions_path
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, Records
from firstcopy.events.guard import Guard
from firstcopy.events.inputs import open_decoder
from firstcopy.files.guarding import guarded
from firstcopy.files.inputs import Inputs
from firstcopy.files.places.base import STANDARD_STREAM
from firstcopy.files.plan import refuse_overlaps
from firstcopy.files.report import Tally, about_caps, counted, progress_bar, say
from firstcopy.files.writer import Writer
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Engine
from firstcopy.matching.first_run import compile_judge_meanwhile
from firstcopy.matching.id_guard import IdGuard
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.files import FileSettings
from firstcopy.store.database import Durability
from firstcopy.store.directory import all_or_nothing
from firstcopy.threads import side_by_side, signing_threads

Result = TypeVar("Result")


def deduplicate(paths: Sequence[str], settings: FileSettings) -> None:
    """State advances only if this returns, and by then the outputs are whole and on disk."""
    compile_judge_meanwhile()
    settings = settings.as_applied()
    feed, reference = _Feed(paths, settings), _Feed(settings.against, settings, "--against: ")
    state = {"--state-dir": str(settings.state_dir)} if settings.state_dir else {}
    refuse_overlaps([*paths, *settings.against], settings.outputs | state)
    for sentence in (*reference.inputs.left_out, *feed.inputs.left_out):
        say(sentence)
    tally, endless = Tally(settings), feed.inputs.size is None
    with _state(settings) as directory, ExitStack() as stack:
        durability: Durability = "flushed" if settings.state_dir else "none"
        engine = stack.enter_context(FileEngine(settings, directory, durability=durability))
        engine.heed(actions_path(settings.state_dir, settings.duplicates))
        writer = stack.enter_context(Writer(settings, engine.lineages, feed.inputs, endless))
        judge = _Judge(engine, endless)
        if settings.against:
            with reference.through(engine, judge.index, _bar_fits(settings)) as batches:
                for events, compared in batches:
                    writer.write_dead_letters(events)
                    tally.add_reference(events, compared)
            if not engine.store.summary.end:
                raise FirstcopyError("--against: the reference has no events.")
        step = judge.look_up if settings.against else judge.judge
        with feed.through(engine, step, _bar_fits(settings)) as judged:
            for events, verdicts in judged:
                writer.write(events, verdicts)
                tally.add(events, verdicts)
        judge.ids.conclude()
        writer.finish(durable=settings.state_dir is not None)
        say(tally.summary())
        if judge.capped:
            say(about_caps(judge.capped, against=bool(settings.against)))
        if judge.late:
            say(f"{counted(judge.late, 'kept event')} {engine.lateness()}")
        if tally.unreadable and not settings.dead_letter:
            raise FirstcopyError(
                f"{counted(tally.unreadable, 'event')} could not be read, and went to no output. "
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


class _Judge:
    def __init__(self, engine: Engine, endless: bool) -> None:
        self._engine = engine
        # An archive is often not in time order, so nothing expires before its end. A pipe may have
        # none, and is taken for a stream once it has been open for as long as the window.
        window = engine.settings.window / 1000 if endless else float("inf")
        self._held_until = time.monotonic() + window
        self.ids = IdGuard(engine.settings)
        self.late = self.capped = 0

    def judge(self, batch: Batch) -> Verdicts:
        behind = HOLD_EXPIRY if time.monotonic() < self._held_until else ()
        judgement = self._engine.process(batch, behind)
        self.ids.examine(judgement.id_uses)
        self.late += judgement.late
        self.capped += max(judgement.capped_buckets, judgement.capped_comparisons)
        return judgement.verdicts

    def look_up(self, batch: Batch) -> Verdicts:
        verdicts, capped = self._engine.look_up(batch)
        self.capped += capped
        return verdicts

    def index(self, batch: Batch) -> int:
        """Gives how many had a text."""
        self._engine.index(batch)
        return int(batch.has_text.sum())


class _Feed:
    """Inputs, as batches of events. Its messages start with `label`."""

    def __init__(self, paths: Sequence[str], settings: EngineSettings, label: str = "") -> None:
        self._stopping = threading.Event()
        self.inputs = Inputs(paths, settings, self._stopping)
        self._decoder = open_decoder(settings)
        self._guard, self._label = Guard(settings, self._decoder), label

    @contextmanager
    def through(
        self, engine: Engine, step: Callable[[Batch], Result], bar: bool
    ) -> Iterator[Iterator[tuple[Events, Result]]]:
        """Each with what `step` made of it, once it was signed."""

        def sign(records: Records) -> Batch:
            return engine.sign(self._decoder.decode(records))

        def stepped(batch: Batch) -> tuple[Events, Result]:
            return batch.events, step(batch)

        def shown(results: Iterable[tuple[Events, Result]]) -> Iterator[tuple[Events, Result]]:
            count = 0
            for result in results:
                yield result
                count += len(result[0])
                progress(self.inputs.bytes_read, count)

        with (
            progress_bar(self.inputs.size, bar) as progress,
            side_by_side(
                self.inputs, sign, stepped, signing_threads(), self.inputs.is_large
            ) as results,
        ):
            try:
                yield shown(guarded(self._guard, results, self._label))
            finally:
                self._stopping.set()  # or the threads would wait for the next line of stdin
