"""Three brokers, and three replicas a shard, each behind its own proxies."""

import time
from contextlib import ExitStack, closing

from tests.chaos.feed import PARTITIONS
from tests.chaos.replica import PATIENCE, BreakdownError, Replica
from tests.chaos.traps import Traps
from tests.support.broker import CRASH_SAFE_VERSION
from tests.support.processes import free_port
from tests.support.proxy import Proxy
from tests.support.trio import NODES, Trio

INPUT = "news"
# The feed goes back for days, and has wild times.
INPUT_CONFIG = {"retention.ms": -1, "message.timestamp.after.max.ms": 2**63 - 1}
GROUP = "chaos"
REPLICAS = 3


class Fleet(ExitStack):
    def __init__(
        self, directory, arguments, shards=1, sabotage="", kafka=CRASH_SAFE_VERSION, config=None
    ):
        super().__init__()
        self.shards = [[] for _ in range(shards)]
        self.groups = [f"{GROUP}.{n}-of-{shards}" for n in range(shards)] if shards > 1 else [GROUP]
        self.rewinds = []  # each maps partitions to the range of offsets that is read again
        self.deeds = []  # what the harness did, and when
        self._directory = directory
        self._arguments = ["--input", INPUT, "--group", GROUP, *arguments]
        self._sabotage = sabotage
        self._version = kafka
        self._input_config = INPUT_CONFIG | (config or {})

    def __enter__(self):
        with ExitStack() as parts:
            # For each replica and broker: the port of a listener, and of the proxy before it.
            routes = [
                {node: (free_port(), free_port()) for node in NODES}
                for _ in range(REPLICAS * len(self.shards))
            ]
            self.kafka = parts.enter_context(self._brokers(routes))
            self.kafka.topic(PARTITIONS, self._input_config, INPUT)
            for shard, replicas in enumerate(self.shards):
                traps = parts.enter_context(closing(Traps(self._directory / f"traps-{shard}")))
                arguments = [*self._arguments, "--shards", len(self.shards), "--shard", shard]
                for number in range(REPLICAS):
                    ports = routes.pop().values()
                    proxies = [parts.enter_context(Proxy(ours, its)) for its, ours in ports]
                    directory = self._directory / f"shard-{shard}-replica-{number}"
                    replicas.append(Replica(directory, proxies, traps, arguments, self._sabotage))
                    parts.callback(replicas[-1].kill)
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

    def note(self, deed):
        self.deeds.append((time.monotonic(), deed))

    def wait_for(self, condition, what, meanwhile=lambda: None, interval=0.02, patience=PATIENCE):
        """Tends the replicas until `condition` returns something true, and returns that."""
        deadline = time.monotonic() + patience
        while not (result := condition()):
            if time.monotonic() > deadline:
                raise BreakdownError("stalled", f"waited {patience} s for {what}")
            for replica in self.replicas:
                replica.tend()
            meanwhile()
            time.sleep(interval)
        return result

    def work_until(self, condition, what, meanwhile=lambda: None):
        """Like `wait_for`, but patient for as long as the commits go on."""
        while not condition():
            self.wait_for(
                lambda before=self.committed: self.committed > before or condition(),
                what,
                meanwhile,
            )

    def settled_owner(self, replicas, meanwhile=lambda: None):
        """Waits until these replicas are all warm and one of them is the owner."""

        def owner():
            if any(replica.harmed or replica.get("/readyz")[0] != 200 for replica in replicas):
                return None
            owners = [replica for replica in replicas if replica.is_owner]
            return owners[0] if len(owners) == 1 else None

        return self.wait_for(owner, "one owner and warm standbys", meanwhile, interval=0.2)

    def drain(self):
        """Waits until each shard has committed the whole input, and returns its end offsets."""
        ends = self.wait_for(lambda: self.kafka.end_offsets(INPUT), "the input's end")
        self.work_until(
            lambda: all(self.kafka.committed(group, INPUT) == ends for group in self.groups),
            "the input to be drained",
            lambda: time.sleep(0.2),
        )
        return ends

    def rewind(self, records):
        """As an operator does: stop all replicas, move each partition back, and start them."""
        ends = self.drain()
        for replica in sorted(self.replicas, key=lambda each: each.is_owner):
            replica.retire()
        floors = {n: span.stop for rewind in self.rewinds for n, span in rewind.items()}
        starts = {n: max(end - records, floors.get(n, 0)) for n, end in ends.items()}
        for group in self.groups:
            self.kafka.move_offsets(group, INPUT, starts)
        self.rewinds.append({n: range(starts[n], end) for n, end in ends.items()})
        self.note("all replicas were stopped for the rewind, and now start")
        for replica in self.replicas:
            replica.start()

    def retire(self):
        """Stops the owners one by one, so that each replica takes over once with what it has."""
        for replicas in self.shards:
            while remaining := [replica for replica in replicas if replica.process]:
                self.settled_owner(remaining).retire()

    def _brokers(self, routes):
        listeners = {
            node: {f"VIA{n}": ("PLAINTEXT", *route[node]) for n, route in enumerate(routes)}
            for node in NODES
        }
        properties = {"group.min.session.timeout.ms": 1000}
        return Trio(
            self._directory / "kafka", properties, listeners=listeners, version=self._version
        )

    def _start(self):
        # One first, which compiles the kernels for all. What that takes is not the run's memory.
        self.replicas[0].start().wait_until_ready(4 * PATIENCE).stop()
        for replica in self.replicas:
            replica.start()
        for replicas in self.shards:
            self.settled_owner(replicas)
