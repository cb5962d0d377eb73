"""The files of a run. They are read again whenever an output changes."""

import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from xxhash import xxh3_64

from firstcopy.actions.file import actions_path
from firstcopy.events.model import Record
from firstcopy.events.published import Output, Published
from firstcopy.lineage.file_run import FileRun
from firstcopy.web.review.following.feed import FeedBatch
from firstcopy.web.review.index.writer import OutdatedError, Positions

WAIT_SECONDS = 0.2


class FileFeed:
    window: int | None = None  # the files do not grow, and all of the run is under review

    def __init__(self, run: FileRun) -> None:
        self._run, settings = run, run.settings
        notes = actions_path(settings.state_dir, settings.duplicates)
        written = filter(None, (*run.paths.values(), settings.lineage, notes))
        self._paths = [Path(path).absolute() for path in written]
        self._order = {file.name: number for number, file in enumerate(run.input_files.files)}
        self.identity: object = [str(path) for path in self._paths]

    def stamp(self, record: Record) -> int:
        return self._order.get(record.partition, 0)

    def batches(self, positions: Positions) -> Iterator[FeedBatch]:
        state = self._state()
        yield FeedBatch({}, notes=[note for _, note in self._run.notes()])
        if positions.get("state") != state:
            for output in get_args(Output):
                yield from self._unread(output, str(positions.get(output, "0 ")))
        while self._state() == state:
            yield FeedBatch({"state": state}, caught_up=True)
            time.sleep(WAIT_SECONDS)

    def read_again(self, locations: Collection[str]) -> Iterator[list[Published]]:
        for output in get_args(Output):
            for entries in self._run.entries(output):
                yield [entry for entry in entries if entry.location in locations]

    def _state(self) -> str:
        found = [path.stat() for path in self._paths if path.exists()]
        return repr([(each.st_ino, each.st_size, each.st_mtime_ns) for each in found])

    def _unread(self, output: Output, position: str) -> Iterator[FeedBatch]:
        """A position is a count of entries and their digest, which another run would not match."""
        known, count, digest = int(position.split()[0]), 0, xxh3_64()
        for entries in self._run.entries(output):
            unread: list[Published] = []
            for entry in entries:
                count += 1
                lineage = sorted(each for each in entry.lineage.items() if each[0] != "released")
                digest.update(f"{entry.record.source} {lineage}".encode())
                digest.update(entry.record.value or b"")
                if count == known and position != f"{count} {digest.hexdigest()}":
                    raise OutdatedError
                if count > known:
                    unread.append(entry)
            yield FeedBatch({output: f"{count} {digest.hexdigest()}"} if unread else {}, unread)
        if count < known:
            raise OutdatedError
