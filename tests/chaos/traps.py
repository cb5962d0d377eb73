"""How the harness and a shard's replicas meet at a chosen point: through files in a directory."""

import os
import time
from pathlib import Path

IN_A_COMMIT = ("begun", "half written", "written", "offsets sent", "committed", "applied")
IN_A_TAKEOVER = ("last owner fenced", "marker written", "marker committed")


class Traps:
    def __init__(self, directory):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self._commits = (self.directory / "commits").open("a+", buffering=1)
        self._commits.seek(0)
        self.last_commits = {}  # when each process last committed a batch, on the monotonic clock
        self.committed = 0  # input records
        self.advances = []  # when a commit moved the input's offsets
        self._last_offsets = 0

    def close(self):
        self._commits.close()

    # The harness's side.

    def arm(self, point):
        (self.directory / point).touch()

    def caught(self):
        """The id of the process that waits in the trap, if one does."""
        return next((int(path.suffix[1:]) for path in self.directory.glob("caught.*")), None)

    def release(self, pid, with_error=False):
        caught = self.directory / f"caught.{pid}"
        caught.rename(self.directory / f"{'fail' if with_error else 'go'}.{pid}")

    def read_commits(self):
        for line in self._commits.readlines():
            pid, when, committed = line.split()
            if int(committed) != self._last_offsets:
                self._last_offsets = int(committed)
                self.advances.append(float(when))
            self.last_commits[int(pid)] = float(when)
            self.committed = max(self.committed, int(committed))

    # A replica's side.

    def spring(self, point, before_waiting):
        """The first to reach an armed point waits there. Returns whether it is to fail."""
        caught, fail = (self.directory / f"{name}.{os.getpid()}" for name in ("caught", "fail"))
        if not (self.directory / point).exists():
            return False
        before_waiting()
        fail.unlink(missing_ok=True)
        try:
            (self.directory / point).rename(caught)
        except FileNotFoundError:
            return False
        while caught.exists():
            time.sleep(0.005)
        return fail.exists()

    def note_commit(self, committed):
        self._commits.write(f"{os.getpid()} {time.monotonic()} {committed}\n")
