"""Every replica follows the releases topic, so that it knows the blocks."""

from firstcopy.actions import notes
from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.log import ActionLog
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.watch import Watch
from firstcopy.observe.metrics import Metrics


class NoteReader:
    """Keeps a log, and has the engine hold its blocks. Its methods raise KafkaException."""

    def __init__(
        self, clients: Clients, topic: str, engine: BlockingEngine, metrics: Metrics, watch: Watch
    ) -> None:
        self.actions = ActionLog()
        self._clients = clients
        self._permission = f"Read on topic {topic}"
        self._engine = engine
        self._metrics = metrics
        self._watch = watch
        self._tail = Tail(clients.consumer_config())
        self._tail.assign({f"{topic}:0": 0})

    def close(self) -> None:
        self._tail.close()

    def catch_up(self) -> None:
        """Blocks until it has read all that is committed now."""
        with self._clients.needing(self._permission):
            end = self._tail.ends(self._tail.positions)
        while self._tail.short_of(end):
            self._watch.check()
            self._read(0.02)
        self.uphold()

    def poll(self) -> None:
        """Take in what has arrived since, without waiting."""
        if self._read(0):
            self.uphold()

    def uphold(self) -> None:
        with self._watch.indexing():
            self._engine.hold(self.actions.standing)
        self._metrics.blocks(len(self.actions.standing))

    def _read(self, timeout: float) -> bool:
        with self._clients.needing(self._permission):
            records = self._tail.take(timeout)
        for note in notes.decode(records):
            self.actions.add(note)
        return bool(records)
