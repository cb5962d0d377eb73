"""Releases on files: each event is added to clean, and its lineage says `"released": true`.

However many there are, each file is read the same few times.
"""

import fcntl
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Records, places
from firstcopy.events.model import Event
from firstcopy.files.amending import append, mark_released
from firstcopy.files.output import claimed
from firstcopy.lineage.file_run import FileRun
from firstcopy.lineage.history import Trace
from firstcopy.lineage.release import supersessions


@contextmanager
def turn(run: FileRun) -> Iterator[None]:
    """Releases take turns. The lock is on clean's folder, since a release may replace the file."""
    clean = Path(run.paths["clean"])
    try:
        folder = os.open(clean.resolve().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            clean.open("r+b").close()  # fails now, before anything is marked
            # A run may never end, so this does not wait for one.
            with claimed([run.paths["clean"], run.paths["duplicates"]]):
                yield
        finally:
            os.close(folder)
    except OSError as error:
        raise FirstcopyError(f"cannot write {clean}: {error.strerror}.") from error


class Duplicates:
    """Some of them, as the input has them."""

    def __init__(self, run: FileRun, traces: Sequence[Trace]) -> None:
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
            mark_released(run.output("duplicates"), unmarked)
        if sources:
            append(run.output("clean"), list(self._chosen(sources)), run.input_files.layout())

    def _chosen(self, sources: Collection[str]) -> Iterator[Records]:
        for rows in self._rows:
            if chosen := places(source in sources for source in rows.sources):
                yield rows.take(chosen)

    def _is_copied(self, event: Event) -> bool:
        records = event.record, self._entries[event.record.source].record
        ours, theirs = (self._run.comparable(record.value or b"") for record in records)
        return ours == theirs
