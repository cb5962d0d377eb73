"""The outputs and every shard's releases topic, read without joining a group."""

import time
from collections.abc import Collection, Iterator
from contextlib import closing

from firstcopy.actions.records import decode_actions
from firstcopy.events.model import Record
from firstcopy.events.published import Output, Published
from firstcopy.kafka.records import partition_of, published_from
from firstcopy.kafka.tail import Tail
from firstcopy.kafka.topic import Topic
from firstcopy.lineage.topic_run import TopicRun, existing, partitions_of
from firstcopy.web.review.following.feed import FeedBatch
from firstcopy.web.review.index.writer import Positions

WAIT_SECONDS = 0.1
# Between looks for new partitions and shards, and for topics that were made again.
LOOK_SECONDS = 10.0


class TopicFeed:
    def __init__(self, run: TopicRun) -> None:
        self._run, settings = run, run.settings
        self._clients, self._cluster = run.clients, run.cluster
        self._outputs: dict[str, Output] = {
            settings.clean_topic: "clean",
            settings.duplicates_topic: "duplicates",
            settings.dead_letter_topic: "dead_letter",
        }
        self._releases = [settings.of_shard(i).releases_topic for i in range(settings.shards)]
        self._group = f"{settings.base_group}.review"  # the client wants a name, and no more
        self._topics = self._described()
        self.identity: object = [(n, t.id) for n, t in self._topics.items() if n in self._outputs]
        self.window: int | None = settings.window

    def stamp(self, record: Record) -> int:
        return record.timestamp or 0

    def batches(self, positions: Positions) -> Iterator[FeedBatch]:
        config = self._clients.consumer_config() | {"group.id": self._group}
        with (
            self._clients.needing(f"Read on topics {', '.join(self._topics)}"),
            closing(Tail(config)) as tail,
        ):
            places = partitions_of(*self._topics.values())
            ends = tail.ends(places)
            tail.assign({name: 0 for name in places if not self._output_at(name)})
            so_far: list[Record] = []
            while tail.short_of(ends):
                so_far += tail.take(WAIT_SECONDS)
            yield self._batch(so_far, {}, caught_up=False)
            tail.assign({name: int(positions.get(name, 0)) for name in places} | tail.positions)
            next_look = time.monotonic() + LOOK_SECONDS
            while True:
                records = tail.take(WAIT_SECONDS)
                yield self._batch(records, dict(tail.positions), not tail.short_of(ends))
                if time.monotonic() > next_look:
                    if self._described() != self._topics:
                        return
                    next_look = time.monotonic() + LOOK_SECONDS

    def read_again(self, locations: Collection[str]) -> Iterator[list[Published]]:
        for location in locations:
            yield [entry] if (entry := self._run.entry_at(location)) else []

    def _described(self) -> dict[str, Topic]:
        """A shard that has never run has no releases topic."""
        found = existing(self._clients, self._outputs, "Start the service.", self._cluster)
        found |= self._cluster.describe(self._releases)
        return {name: Topic(name, t.partitions, id=t.id) for name, t in sorted(found.items())}

    def _output_at(self, partition: str) -> Output | None:
        return self._outputs.get(partition_of(partition)[0])

    def _batch(self, records: list[Record], positions: Positions, caught_up: bool) -> FeedBatch:
        batch = FeedBatch(positions, caught_up=caught_up)
        for record in records:
            if output := self._output_at(record.partition):
                batch.entries.append(published_from(output, record))
            else:
                batch.notes.extend(decode_actions([record]))
        return batch
