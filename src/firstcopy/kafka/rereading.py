"""Reads single records of a compacted input again, for the engine to promote."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from firstcopy.events.columnar import Events
from firstcopy.events.model import Record, parse_source
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.watchdog import StallWatchdog

NEARBY = 200  # offsets, that are quicker to read through than to seek past


class Rereader:
    """It is called while the engine judges. No call waits for long, so a stall can still end it."""

    def __init__(
        self,
        clients: Clients,
        decode: Callable[[Sequence[Record]], Events],
        watchdog: StallWatchdog,
    ) -> None:
        self._tail = Tail({**clients.consumer_config(), "fetch.wait.max.ms": 1})
        self._decode, self._watchdog = decode, watchdog

    def close(self) -> None:
        self._tail.close()

    def __call__(self, sources: list[str]) -> Events:
        """In that order, without those that compaction has removed. Raises KafkaException."""
        wanted = defaultdict(list)
        for partition, offset in sorted(map(parse_source, sources), reverse=True):
            wanted[partition].append(offset)
        found = {record.source: record for record in self._read(wanted)}
        self._tail.assign({})
        self._watchdog.begin("index")  # this was progress
        return self._decode([found[source] for source in sources if source in found])

    def _read(self, wanted: dict[str, list[int]]) -> Iterator[Record]:
        """Each partition's offsets are in falling order, and are taken off as they are passed."""
        tail = self._tail
        for partition, offsets in wanted.items():
            asked = set(offsets)
            tail.assign({partition: offsets[-1]})
            while offsets:
                self._watchdog.check()
                if offsets[-1] > tail.positions[partition] + NEARBY:
                    tail.assign({partition: offsets[-1]})
                yield from (record for record in tail.take(0.05) if record.offset in asked)
                while offsets and offsets[-1] < tail.positions[partition]:
                    offsets.pop()
