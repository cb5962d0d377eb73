"""A replica that can be harmed, and is started again when it ends."""

import os
import shutil
import time
from pathlib import Path

from tests.support.service import Service

PATIENCE = 90  # seconds
_ROOT = Path(__file__).parents[2]


class BreakdownError(Exception):
    """The replicas cannot go on. Its arguments are a finding's kind and example."""


class Replica(Service):
    """It reaches each broker through one of `proxies`."""

    def __init__(self, directory, proxies, traps, arguments, sabotage):
        path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
        env = {"CHAOS_TRAPS": str(traps.directory), "CHAOS_SABOTAGE": sabotage, "PYTHONPATH": path}
        address = ["--bootstrap-servers", ",".join(proxy.address for proxy in proxies)]
        super().__init__(directory, *address, *arguments, env=env, module="tests.chaos.launcher")
        self.name = directory.name
        self.traps = traps
        self.peak = 0  # bytes of memory, in all its runs
        self._proxies = proxies
        self._told_to_end_at = None
        self._wiped = False
        self._remedies = []

    @property
    def harmed(self):
        return bool(self._remedies) or self._told_to_end_at is not None

    def note_memory(self):
        self.peak = max(self.peak, self.peak_memory)

    def network(self, *actions):
        """Does these methods of `Proxy` to all its connections."""
        for action in actions:
            for proxy in self._proxies:
                action(proxy)

    def later(self, due, remedy):
        self._remedies.append((due, remedy))

    def crash(self, wipe=False):
        self.note_memory()
        self._told_to_end_at = time.monotonic()
        self.kill()
        if wipe and self.state_dir.exists():
            self._wiped = True
            shutil.rmtree(self.state_dir)

    def terminate(self):
        self.note_memory()
        self._told_to_end_at = time.monotonic()
        self.process.terminate()

    def retire(self):
        """Stops it until the next `start`."""
        self.note_memory()
        if status := self.stop():
            raise BreakdownError("failed to stop", f"{self.name}, {status}")
        self.process = None

    def replaced_since(self, moment):
        commits = self.traps.last_commits.items()
        return any(at > moment and pid != self.process.pid for pid, at in commits)

    def tend(self):
        self.traps.read_commits()
        for entry in [entry for entry in self._remedies if entry[0]()]:
            self._remedies.remove(entry)
            entry[1]()
        if self.process is None:
            return
        if not self.running:
            self._restart()
        elif self._told_to_end_at and time.monotonic() - self._told_to_end_at > PATIENCE:
            raise BreakdownError("ignored SIGTERM", self.name)

    def _restart(self):
        status = self.process.returncode
        # Killed by SIGTERM itself means that it was still starting, and had no handler yet.
        told_to = self._told_to_end_at is not None and status in (0, -9, -15)
        # With no state, a replica takes an outage for a wrong address, and gives up.
        gave_up = status == 1 and self._wiped and not (self.state_dir / "index").exists()
        if not told_to and not gave_up:
            raise BreakdownError("ended by itself", f"{self.name}, {status}: {self.log[-500:]}")
        self._told_to_end_at = None
        self.start()
