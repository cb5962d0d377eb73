"""A release on files: the line is added to clean, and its lineage says `"released": true`."""

import fcntl
import gzip
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event
from firstcopy.events.published import Published
from firstcopy.files.output import Output, claimed
from firstcopy.files.reader import Line
from firstcopy.tools.file_run import FileRun
from firstcopy.tools.history import Trace
from firstcopy.tools.release import Outcome, choose, outcome, superseded_in_input


def release(run: FileRun, which: str) -> Outcome:
    clean = Path(run.paths["clean"])
    try:
        with clean.open("r+b") as locked:
            # Releases take turns. A run may never end, so `claimed` does not wait for one.
            fcntl.flock(locked, fcntl.LOCK_EX)
            with claimed([run.paths["clean"], run.paths["duplicates"]]):
                trace = choose(run, which)
                return trace if isinstance(trace, Outcome) else _release(run, trace)
    except OSError as error:
        raise FirstcopyError(f"cannot write {clean}: {error.strerror}.") from error


def _release(run: FileRun, trace: Trace) -> Outcome:
    source, entry = trace.event.record.source, trace.last_in("duplicates")
    assert entry is not None
    line = run.fetch(source)
    copy = run.comparable(entry.record.value or b"")
    if not isinstance(line, Line) or run.comparable(line.value or b"") != copy:
        return outcome(trace, "refused", "the input does not hold it")
    [event] = run.decoder.decode([line])
    if cause := superseded_in_input(run, event):
        return outcome(trace, "refused", cause)
    with _kept_in_state(run, event) as cause:
        if cause:
            return outcome(trace, "refused", cause)
        # In this order, asking again completes a release that was interrupted.
        if entry.lineage.get("released") != "true":
            _mark(run, entry)
        _append(Path(run.paths["clean"]), (line.value or b"") + line.ending)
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


def _mark(run: FileRun, entry: Published) -> None:
    def marked(line: Line) -> bytes:
        value = line.value or b""
        if line.offset == entry.position:
            head, brace, rest = value[1:].partition(b"{")
            value = value[:1] + head + brace + b'"released":true,' + rest
        return value + line.ending

    with closing(Output(run.paths["duplicates"], live=False)) as output:
        for lines in run.wrapped_lines("duplicates"):
            output.write(b"".join([marked(line) for line in lines]))
        output.complete(durable=True)
        output.publish(durable=True)


def _append(path: Path, line: bytes) -> None:
    """Whole or not at all."""
    with path.open("a+b", buffering=0) as file:
        size = file.tell()
        if os.pread(file.fileno(), 2, 0) == b"\x1f\x8b":
            line = gzip.compress(line)
        elif size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            line = b"\n" + line
        try:
            while line:
                line = line[file.write(line) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            raise
