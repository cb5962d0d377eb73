"""On files there is no owner: the command answers each request itself, and records both."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.actions import answers
from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.file import notes_path, recording
from firstcopy.actions.log import ActionLog
from firstcopy.actions.notes import Answer, Asking, Block, Lift
from firstcopy.errors import FirstcopyError
from firstcopy.store.directory import INDEX
from firstcopy.tools.file_run import FileRun
from firstcopy.tools.history import Trace
from firstcopy.tools.release import files


def decide(run: FileRun, requests: Sequence[tuple[Trace | None, Asking]]) -> list[Answer]:
    """An answer to each request, which comes with its event unless it is a lift."""
    state_dir = run.settings.state_dir
    path = notes_path(state_dir, run.settings.duplicates)
    if not (requests and path):
        return []
    if state_dir and not (state_dir / INDEX).is_dir():
        raise FirstcopyError(f"{state_dir} holds no state. Set --state-dir as for the run.")
    given = []
    with ExitStack() as stack:
        actions, record = stack.enter_context(recording(path))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="firstcopy-")))
        engine = stack.enter_context(BlockingEngine(run.settings, scratch, durability="none"))
        for trace, request in requests:
            given.append(_answer(run, trace, request, actions, engine))
            record(request, given[-1])
    return given


def _answer(
    run: FileRun, trace: Trace | None, request: Asking, actions: ActionLog, engine: BlockingEngine
) -> Answer:
    if isinstance(request, Lift):
        return answers.to_lift(request, actions)
    assert trace is not None
    if isinstance(request, Block):
        return answers.to_block(request, trace.event, actions, engine)
    engine.hold(actions.standing)
    if cause := answers.against_release(trace.event, trace.lineage, actions, engine):
        return request.answer("refused", cause)
    outcome = files.release(run, request.source)
    return request.answer(outcome.result, outcome.cause)
