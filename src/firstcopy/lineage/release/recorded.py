"""On files there is no owner: the command answers the requests itself, and records both."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from firstcopy.actions import decision
from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.file import actions_path, recording
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import ActionRequest, ActionResult, Block, Lift, Request
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events
from firstcopy.events.model import Event, parse_source
from firstcopy.lineage.file_run import FileRun
from firstcopy.lineage.history import Trace
from firstcopy.lineage.release.files import Duplicates
from firstcopy.matching.engine import HOLD_EXPIRY
from firstcopy.matching.verdict import MATCHES
from firstcopy.settings.engine import LEAST_MEMORY
from firstcopy.store.directory import INDEX, all_or_nothing


def decide(
    run: FileRun, requests: Sequence[tuple[Trace | None, ActionRequest]]
) -> list[ActionResult]:
    """An answer to each request, which comes with its event unless it is a lift."""
    state_dir = run.settings.state_dir
    path = actions_path(state_dir, run.settings.duplicates)
    if not (requests and path):
        return []
    if state_dir and not (state_dir / INDEX).is_dir():
        raise FirstcopyError(f"{state_dir} holds no state. Set --state-dir as for the run.")
    lifts = [one for _, one in requests if isinstance(one, Lift)]
    blocks = [(trace, one) for trace, one in requests if trace and isinstance(one, Block)]
    releases = [(trace, one) for trace, one in requests if trace and isinstance(one, Request)]
    with recording(path) as (actions, record):
        answers = [decision.to_lift(lift, actions) for lift in lifts]
        answers += _block(run, blocks, actions) if blocks else []
        answers += _release(run, releases, actions) if releases else []
        answer_to = {answer.request: answer for answer in answers}
        record(*chain.from_iterable((one, answer_to[one.id]) for _, one in requests))
    return [answer_to[one.id] for _, one in requests]


def _block(
    run: FileRun, requests: list[tuple[Trace, Block]], actions: ActionLog
) -> list[ActionResult]:
    with _engine(run) as engine:
        for entries in () if run.settings.state_dir else run.entries("clean"):
            kept = run.decoder.decode([one.record for one in entries if one.reason not in MATCHES])
            engine.store.apply(engine.index(engine.sign(kept)))
        return [decision.to_block(one, trace.event, actions, engine) for trace, one in requests]


def _release(
    run: FileRun, requests: list[tuple[Trace, Request]], actions: ActionLog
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
            engine.store.apply(engine.judge(batch, HOLD_EXPIRY).delta)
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
def _engine(run: FileRun) -> Iterator[BlockingEngine]:
    """On the run's state, which changes only if the block ends well. Without one, it is empty."""
    with ExitStack() as stack:
        if run.settings.state_dir:
            directory = stack.enter_context(all_or_nothing(run.settings.state_dir))
            yield stack.enter_context(BlockingEngine(run.settings, directory))
        else:
            directory = Path(stack.enter_context(TemporaryDirectory(prefix="firstcopy-")))
            least = run.settings.model_copy(update={"memory": LEAST_MEMORY, "stories": "off"})
            yield stack.enter_context(BlockingEngine(least, directory, durability="none"))
