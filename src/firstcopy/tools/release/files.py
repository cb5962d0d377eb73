"""A release on files: the event is added to clean, and its lineage says `"released": true`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event
from firstcopy.files.amending import append, mark_released
from firstcopy.files.output import claimed
from firstcopy.tools.file_run import FileRun
from firstcopy.tools.history import Trace
from firstcopy.tools.release import Outcome, choose, outcome, superseded_in_input


def release(run: FileRun, which: str) -> Outcome:
    clean = Path(run.paths["clean"])
    try:
        # Releases take turns. A run may never end, so `claimed` does not wait for one.
        with _turn(clean), claimed([run.paths["clean"], run.paths["duplicates"]]):
            trace = choose(run, which)
            return trace if isinstance(trace, Outcome) else _release(run, trace)
    except OSError as error:
        raise FirstcopyError(f"cannot write {clean}: {error.strerror}.") from error


@contextmanager
def _turn(clean: Path) -> Iterator[None]:
    """The lock is on its folder, since a release may replace the file."""
    folder = os.open(clean.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        clean.open("r+b").close()  # fails now, before anything is marked
        yield
    finally:
        os.close(folder)


def _release(run: FileRun, trace: Trace) -> Outcome:
    source, entry = trace.event.record.source, trace.last_in("duplicates")
    assert entry is not None
    row = run.row_at(source)
    copy = run.comparable(entry.record.value or b"")
    if not row or run.comparable(row.values[0] or b"") != copy:
        return outcome(trace, "refused", "the input does not hold it")
    [event] = run.decoder.decode(row)
    if cause := superseded_in_input(run, event):
        return outcome(trace, "refused", cause)
    with _kept_in_state(run, event) as cause:
        if cause:
            return outcome(trace, "refused", cause)
        # In this order, asking again completes a release that was interrupted.
        if entry.lineage.get("released") != "true":
            mark_released(run.output("duplicates"), entry.position)
        append(run.output("clean"), row, run.input_files.layout())
    return outcome(trace, "released")


@contextmanager
def _kept_in_state(run: FileRun, event: Event) -> Iterator[str | None]:
    """Has later runs take the event for an original, if the block ends well. Gives any obstacle."""
    directory = run.settings.state_dir
    if directory is None:
        yield None
        return
    from firstcopy.matching.engine import HOLD_EXPIRY, Engine
    from firstcopy.store.directory import INDEX, all_or_nothing

    if not (directory / INDEX).is_dir():
        raise FirstcopyError(f"{directory} holds no state. Set --state-dir as for the run.")
    with ExitStack() as stack:
        working = stack.enter_context(all_or_nothing(directory))
        engine = stack.enter_context(Engine(run.settings, working))
        if engine.preview(event, 0)[0].reason == "revision":
            yield "a later run has kept another version of it"
            return
        event = replace(event, released=True)
        engine.store.apply(engine.judge(engine.sign([event]), HOLD_EXPIRY).delta)
        yield None
