"""Follows the outputs of `firstcopy file`, for the review server."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from xxhash import xxh3_64

from firstcopy.events.published import Output, Published
from firstcopy.lineage.reader.base import FollowedBatch, OutdatedError, Positions, RunReader

WAIT_SECONDS = 0.2  # between two looks at the files


def follow_files(
    run: RunReader, paths: Sequence[Path], positions: Positions
) -> Iterator[FollowedBatch]:
    state = _state(paths)
    yield FollowedBatch({}, actions=[action for _, action in run.action_records()])
    if positions.get("state") != state:
        for output in get_args(Output):
            yield from _unread(run, output, str(positions.get(output, "0 ")))
    while _state(paths) == state:
        yield FollowedBatch({"state": state}, caught_up=True)
        time.sleep(WAIT_SECONDS)


def _state(paths: Sequence[Path]) -> str:
    found = [path.stat() for path in paths if path.exists()]
    return repr([(each.st_ino, each.st_size, each.st_mtime_ns) for each in found])


def _unread(run: RunReader, output: Output, position: str) -> Iterator[FollowedBatch]:
    """A position is a count of entries and their digest, which another run would not match."""
    known, count, digest = int(position.split()[0]), 0, xxh3_64()
    for entries in run.entries(output):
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
        yield FollowedBatch({output: f"{count} {digest.hexdigest()}"} if unread else {}, unread)
    if count < known:
        raise OutdatedError
