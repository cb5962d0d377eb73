"""Every replica follows the releases topic, so that it knows the blocks."""

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import decode_actions
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.observe.metrics import Metrics


class ActionReader:
    """Keeps a log, and has the engine hold its blocks. Its methods raise KafkaException."""

    def __init__(
        self,
        clients: Clients,
        topic: str,
        engine: BlockingEngine,
        metrics: Metrics,
        watchdog: StallWatchdog,
    ) -> None:
        self.actions = ActionLog()
        self._clients = clients
        self._permission = f"Read on topic {topic}"
        self._engine = engine
        self._metrics = metrics
        self._watchdog = watchdog
        self._tail = Tail(clients.consumer_config())
        self._tail.assign({f"{topic}:0": 0})

    def close(self) -> None:
        self._tail.close()

    def catch_up(self) -> None:
        """Blocks until it has read all that is committed now."""
        with self._clients.needing(self._permission):
            end = self._tail.ends(self._tail.positions)
        while self._tail.short_of(end):
            self._watchdog.check()
            self._read(0.02)
        self.uphold()

    def poll(self) -> None:
        """Take in what has arrived since, without waiting."""
        if self._read(0):
            self.uphold()

    def uphold(self) -> None:
        with self._watchdog.indexing():
            self._engine.hold(self.actions.standing)
        self._metrics.blocks(len(self.actions.standing))

    def _read(self, timeout: float) -> bool:
        with self._clients.needing(self._permission):
            records = self._tail.take(timeout)
        for note in decode_actions(records):
            self.actions.add(note)
        return bool(records)
