"""Write a full table of recent postings as a run, on a thread, while events are judged."""

from concurrent.futures import Future, ThreadPoolExecutor

from firstcopy.store import runs
from firstcopy.store.crowding import KeysOf
from firstcopy.store.database import Database
from firstcopy.store.recent import Recent
from firstcopy.store.runs import PostingRun


class Seal:
    """The table answers for the run until that is whole.

    From `start` until then, no family may be made or dropped.
    """

    def __init__(self, database: Database, table: Recent, run: PostingRun) -> None:
        self.table, self.run = table, run
        self._database = database
        database.create(run.family)
        self._thread = ThreadPoolExecutor(1, "seal")
        self._under_way: Future[None] | None = None

    @property
    def busy(self) -> bool:
        return self._under_way is not None and not self._under_way.done()

    def start(self, floor: int, keys_of: KeysOf) -> None:
        self._under_way = self._thread.submit(self._write, floor, keys_of)

    def _write(self, floor: int, keys_of: KeysOf) -> None:
        sections = runs.split(self.table.unexpired(floor, self.run.end), self.run)
        for _ in runs.write(self._database, self.run, sections, floor, keys_of):
            pass

    def wait(self) -> None:
        """Raises what the thread raised."""
        assert self._under_way
        self._under_way.result()

    def close(self) -> None:
        self._thread.shutdown()
        self._under_way = None  # its traceback would keep the database open
