"""A broker and three replicas a shard, each behind its own proxy and restarted when it ends."""

import os
import shutil
import time
from contextlib import ExitStack, closing
from pathlib import Path

from tests.chaos.traps import Traps
from tests.support.broker import Broker
from tests.support.processes import free_port
from tests.support.proxy import Proxy
from tests.support.service import Service

INPUT = "news"
GROUP = "chaos"
REPLICAS = 3
# Kafka 4.4 itself can break a transaction's atomicity when it restarts: see docs/guarantees.md.
KAFKA = "4.0.2"
PATIENCE = 90  # seconds
_ROOT = Path(__file__).parents[2]


class BreakdownError(Exception):
    """The replicas cannot go on. Its arguments are a finding's kind and example."""


class Replica(Service):
    def __init__(self, directory, proxy, traps, arguments, sabotage):
        path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
        env = {"CHAOS_TRAPS": str(traps.directory), "CHAOS_SABOTAGE": sabotage, "PYTHONPATH": path}
        address = ["--bootstrap-servers", proxy.address]
        super().__init__(directory, *address, *arguments, env=env, module="tests.chaos.launcher")
        self.name = directory.name
        self.proxy = proxy
        self.traps = traps
        self._told_to_end_at = None
        self._remedies = []

    @property
    def harmed(self):
        return bool(self._remedies) or self._told_to_end_at is not None

    @property
    def is_owner(self):
        return self.metric("firstcopy_role", role="owner") == 1

    def later(self, due, remedy):
        self._remedies.append((due, remedy))

    def crash(self, wipe=False):
        self._told_to_end_at = time.monotonic()
        self.kill()
        if wipe and self.state_dir.exists():
            shutil.rmtree(self.state_dir)

    def terminate(self):
        self._told_to_end_at = time.monotonic()
        self.process.terminate()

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
        gave_up = status == 1 and not (self.state_dir / "index").exists()
        if not told_to and not gave_up:
            raise BreakdownError("ended by itself", f"{self.name}, {status}: {self.log[-500:]}")
        self._told_to_end_at = None
        self.start()


class Fleet(ExitStack):
    def __init__(self, directory, arguments, shards=1, sabotage="", kafka=KAFKA):
        super().__init__()
        self.shards = [[] for _ in range(shards)]
        self._directory = directory
        self._arguments = ["--input", INPUT, "--group", GROUP, *arguments]
        self._sabotage = sabotage
        self._kafka = kafka

    def __enter__(self):
        with ExitStack() as parts:
            ports = [(free_port(), free_port()) for _ in range(REPLICAS * len(self.shards))]
            listeners = {f"VIA{n}": ("PLAINTEXT", *pair) for n, pair in enumerate(ports)}
            properties = {"group.min.session.timeout.ms": 1000, "num.network.threads": 1}
            broker = Broker(
                self._directory / "kafka", properties, listeners=listeners, version=self._kafka
            )
            self.broker = parts.enter_context(broker)
            self.broker.topic(6, {"retention.ms": -1}, INPUT)  # the feed goes back for days
            proxies = [parts.enter_context(Proxy(ours, brokers)) for brokers, ours in ports]
            for shard, replicas in enumerate(self.shards):
                traps = parts.enter_context(closing(Traps(self._directory / f"traps-{shard}")))
                arguments = [*self._arguments, "--shards", len(self.shards), "--shard", shard]
                for number in range(REPLICAS):
                    directory = self._directory / f"shard-{shard}-replica-{number}"
                    replica = Replica(directory, proxies.pop(), traps, arguments, self._sabotage)
                    replicas.append(replica)
                    parts.callback(replica.kill)
            self._start()
            self.push(parts.pop_all())
        return self

    @property
    def replicas(self):
        return [replica for shard in self.shards for replica in shard]

    @property
    def committed(self):
        """How many input records the slowest shard has committed."""
        return min(replica.traps.committed for replica in self.replicas)

    def wait_for(self, condition, what, meanwhile=lambda: None, interval=0.02):
        """Tends the replicas until `condition` returns something true, and returns that."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise BreakdownError("stalled", f"waited {PATIENCE} s for {what}")
            for replica in self.replicas:
                replica.tend()
            meanwhile()
            time.sleep(interval)
        return result

    def settled_owner(self, replicas, meanwhile=lambda: None):
        """Waits until these replicas are all warm and one of them is the owner."""

        def owner():
            if any(replica.harmed or replica.get("/readyz")[0] != 200 for replica in replicas):
                return None
            owners = [replica for replica in replicas if replica.is_owner]
            return owners[0] if len(owners) == 1 else None

        return self.wait_for(owner, "one owner and warm standbys", meanwhile, interval=0.2)

    def drain(self):
        """Waits until each shard has committed the whole input."""
        count = len(self.shards)
        groups = [f"{GROUP}.{n}-of-{count}" for n in range(count)] if count > 1 else [GROUP]
        ends = self.wait_for(lambda: self.broker.end_offsets(INPUT), "the input's end")
        self.wait_for(
            lambda: all(self.broker.committed(group, INPUT) == ends for group in groups),
            "the input to be drained",
            interval=0.5,
        )

    def retire(self):
        """Stops the owners one by one, so that each replica takes over once with what it has."""
        for replicas in self.shards:
            while remaining := [replica for replica in replicas if replica.process]:
                owner = self.settled_owner(remaining)
                if status := owner.stop():
                    raise BreakdownError("failed to stop", f"{owner.name}, {status}")
                owner.process = None

    def _start(self):
        # One first, which compiles the kernels and creates the topics for all.
        self.replicas[0].start().wait_until_ready(4 * PATIENCE)
        for replica in self.replicas[1:]:
            replica.start()
        for replicas in self.shards:
            self.settled_owner(replicas)
