"""Merge runs on a thread, a few sections at a time, while events are judged.

The sources never change, and nothing reads the new run until it is whole and takes their place.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from firstcopy.store import runs
from firstcopy.store.crowding import KeysOf
from firstcopy.store.database import Database
from firstcopy.store.rows import LONGEST_SPAN
from firstcopy.store.runs import PostingRun

FAN_IN = 4


class Merge:
    """While it is under way, no family may be made or dropped: `wait` first."""

    def __init__(
        self,
        database: Database,
        sources: list[PostingRun],
        family: str,
        floor: int,
        keys_of: KeysOf,
    ) -> None:
        live = sum(run.sections * _live_share(run, floor) for run in sources)
        first, end = max(floor, sources[0].first), sources[-1].end
        level = sources[0].level + (len(sources) > 1)
        self.sources = sources
        self.run = PostingRun(family, first, end, level, max(1, round(live)))
        database.create(family)
        self._steps = runs.write(
            database, self.run, runs.merged(database, sources, self.run), floor, keys_of
        )
        self._thread = ThreadPoolExecutor(1, "merge")
        self._under_way: Future[bool] | None = None
        self._owed = 0

    @property
    def busy(self) -> bool:
        return self._under_way is not None and not self._under_way.done()

    def go_on(self, sections: int) -> None:
        """Write so many more. While it is busy, they are put off until the next call."""
        self._owed += sections
        if not self.busy and not self.wait():
            due, self._owed = self._owed, 0
            self._under_way = self._thread.submit(self._write, due)

    def _write(self, sections: int) -> bool:
        return len(list(islice(self._steps, sections))) < sections

    def wait(self) -> bool:
        """Whether the run is whole. Raises what the thread raised."""
        return self._under_way is not None and self._under_way.result()

    def close(self) -> None:
        self._thread.shutdown()
        self._under_way = None  # its traceback would keep the database open


def due_for_merge(all_runs: list[PostingRun], floor: int) -> list[PostingRun]:
    """A run that has mostly expired, or else the smallest few neighbours of one level."""
    if all_runs and _live_share(all_runs[0], floor) < 0.5:
        return all_runs[:1]
    groups = [all_runs[start : start + FAN_IN] for start in range(len(all_runs) - FAN_IN + 1)]
    even = [
        group
        for group in groups
        if len({run.level for run in group}) == 1 and group[-1].end - group[0].first < LONGEST_SPAN
    ]
    return min(even, key=lambda group: group[0].level, default=[])


def _live_share(run: PostingRun, floor: int) -> float:
    return (run.end - max(floor, run.first)) / (run.end - run.first)
