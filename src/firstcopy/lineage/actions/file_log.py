"""On files there is no owner: the command answers the requests itself, and records both.

A released event is added to clean, and its lineage says `"released": true`. However many are
released at once, each file is read the same few times.
"""

import fcntl
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from firstcopy.actions import decision
from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.log import ActionLog, actions_path, recording
from firstcopy.actions.records import Action, ActionResult, Block, Lift, Request
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events, Records, indexes_of
from firstcopy.events.model import Event, parse_source
from firstcopy.files.amending import add_retractions, append, mark_released
from firstcopy.files.output import claimed
from firstcopy.lineage.actions.log import Submission
from firstcopy.lineage.history import Trace, supersessions
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.matching.engine import HOLD_EXPIRY
from firstcopy.matching.verdict import MATCHES
from firstcopy.settings.engine import LEAST_MEMORY
from firstcopy.settings.urls import is_url
from firstcopy.store.directory import INDEX, all_or_nothing


class FileLog:
    def __init__(self, run: FileRunReader) -> None:
        self._run = run

    @contextmanager
    def locked(self, action: Action) -> Iterator[None]:
        """Releases take turns. The lock is on clean's folder, since one may replace the file."""
        if any(is_url(path) or Path(path).is_dir() for path in self._run.paths.values()):
            raise FirstcopyError(
                f"{action} does not work on outputs that are folders or URLs. "
                "Run firstcopy file again, with a local file for each output."
            )
        if action != "release":
            yield
            return
        paths, clean = self._run.paths, Path(self._run.paths["clean"])
        try:
            with ExitStack() as stack:
                folder = os.open(clean.resolve().parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
                clean.open("r+b").close()  # fails now, before anything is marked
                # A run may never end, so this does not wait for one.
                stack.enter_context(claimed([paths["clean"], paths["duplicates"]]))
                yield
        except OSError as error:
            raise FirstcopyError(f"cannot write {clean}: {error.strerror}.") from error

    def submit(self, submissions: Sequence[Submission]) -> list[ActionResult]:
        run, state_dir = self._run, self._run.settings.state_dir
        path = actions_path(state_dir, run.settings.duplicates)
        if not (submissions and path):
            return []
        if state_dir and not (state_dir / INDEX).is_dir():
            raise FirstcopyError(f"{state_dir} holds no state. Set --state-dir as for the run.")
        requests = [each.request for each in submissions]
        blocks = [(t, one) for one, _, t in submissions if t and isinstance(one, Block)]
        releases = [(t, one) for one, _, t in submissions if t and isinstance(one, Request)]
        with recording(path) as (actions, record):
            answers = [decision.to_lift(one, actions) for one in requests if isinstance(one, Lift)]
            answers += _block(run, blocks, actions) if blocks else []
            answers += _release(run, releases, actions) if releases else []
            # Before the answers, so that asking again completes what was interrupted.
            told = [one for answer in answers for one in decision.retractions_for(answer, actions)]
            if told and run.settings.retractions:
                add_retractions(run.settings.retractions, told)
            answer_to = {answer.request: answer for answer in answers}
            record(*chain.from_iterable((one, answer_to[one.id]) for one in requests))
        return [answer_to[one.id] for one in requests]


class Duplicates:
    """Some of them, as the input has them."""

    def __init__(self, run: FileRunReader, traces: Sequence[Trace]) -> None:
        self._run = run
        self._entries = {t.event.record.source: e for t in traces if (e := t.last_in("duplicates"))}
        self._rows = list(run.rows_at(self._entries))
        found = (event for rows in self._rows for event in run.decoder.decode(rows))
        self.events = {event.record.source: event for event in found if self._is_copied(event)}

    def obstacles(self) -> dict[str, str]:
        """By source, why the input forbids their release."""
        run, missing = self._run, self._entries.keys() - self.events.keys()
        later = supersessions(run, [*self.events.values()], map(run.decoder.decode, run.inputs()))
        return dict.fromkeys(missing, "the input does not hold it") | later

    def publish(self, sources: Collection[str]) -> None:
        """In this order, asking again completes a release that was interrupted."""
        run, entries = self._run, [self._entries[source] for source in sources]
        if unmarked := {one.position for one in entries if one.lineage.get("released") != "true"}:
            mark_released(run.output("duplicates")[0], unmarked)
        if sources:
            names = {one.record.source: one.lineage["id"] for one in entries if run.keep}
            rows = list(self._chosen(sources))
            append(run.output("clean")[0], rows, run.input_files.layout(), names)

    def _chosen(self, sources: Collection[str]) -> Iterator[Records]:
        for rows in self._rows:
            if chosen := indexes_of(source in sources for source in rows.sources):
                yield rows.take(chosen)

    def _is_copied(self, event: Event) -> bool:
        records = event.record, self._entries[event.record.source].record
        ours, theirs = (self._run.comparable(record.value or b"") for record in records)
        return ours == theirs


def _block(
    run: FileRunReader, requests: list[tuple[Trace, Block]], actions: ActionLog
) -> list[ActionResult]:
    with _engine(run) as engine:
        for entries in () if run.settings.state_dir else run.entries("clean"):
            kept = run.decoder.decode([one.record for one in entries if one.reason not in MATCHES])
            engine.index(engine.sign(kept))
        return [decision.to_block(one, trace.event, actions, engine) for trace, one in requests]


def _release(
    run: FileRunReader, requests: list[tuple[Trace, Request]], actions: ActionLog
) -> list[ActionResult]:
    with _engine(run) as engine:
        answers = {
            one.source: decision.to_release(one, trace.event, trace.lineage, actions, engine)
            for trace, one in requests
        }
        granted = [trace for trace, one in requests if answers[one.source].original is not None]
        duplicates = Duplicates(run, granted)
        causes = duplicates.obstacles() if granted else {}
        for trace in granted if run.settings.state_dir else ():
            event = duplicates.events.get(source := trace.event.record.source)
            if event and _is_edited_in_state(event, trace.lineage, engine):
                causes.setdefault(source, "a later run has kept another version of it")
        kept = [e for source, e in duplicates.events.items() if source not in causes]
        if run.settings.state_dir:
            batch = engine.sign(Events.of([replace(event, released=True) for event in kept]))
            engine.process(batch, HOLD_EXPIRY)
        sources = (event.record.source for event in kept)
        duplicates.publish({source for source in sources if answers[source].result == "released"})
    return [
        one.answer("refused", causes[one.source]) if one.source in causes else answers[one.source]
        for _, one in requests
    ]


def _is_edited_in_state(event: Event, lineage: Mapping[str, str], engine: BlockingEngine) -> bool:
    """Runs have no order. So a kept version counts as later, unless it is known to be earlier."""
    if engine.preview(event, 0)[0].reason != "revision":
        return False
    for piece in engine.originals_beside(engine.sign([event]).entries[0]):
        for id, source in zip(piece.ids, piece.sources, strict=True):
            file, line = parse_source(source)
            is_above = file == event.record.partition and line < event.record.offset
            if id == event.id and not (is_above or source == lineage.get("original_source")):
                return True
    return False


@contextmanager
def _engine(run: FileRunReader) -> Iterator[BlockingEngine]:
    """On the run's state, which changes only if the block ends well. Without one, it is empty."""
    with ExitStack() as stack:
        if run.settings.state_dir:
            directory = stack.enter_context(all_or_nothing(run.settings.state_dir))
            yield stack.enter_context(BlockingEngine(run.settings, directory))
        else:
            directory = Path(stack.enter_context(TemporaryDirectory(prefix="firstcopy-")))
            least = run.settings.model_copy(update={"memory": LEAST_MEMORY, "stories": "off"})
            yield stack.enter_context(BlockingEngine(least, directory, durability="none"))
