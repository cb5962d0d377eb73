"""Reads the topics of `firstcopy run`, beside it and without joining a group."""

import time
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import chain

from confluent_kafka import ConsumerGroupTopicPartitions, Message

from firstcopy.actions.identity import is_later
from firstcopy.actions.records import ActionRecord, ActionResult, Rewind, Skip, decode_actions
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.events.published import Output, Published
from firstcopy.events.retraction import Retraction
from firstcopy.kafka.changelog import ChunkJoiner, Progress
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.outputs import Limits
from firstcopy.kafka.records import UNREADABLE_HEADERS, partition_of, published_from
from firstcopy.kafka.shards import Router, readers_of
from firstcopy.kafka.tail import Offsets, Tail, by_partition, scan
from firstcopy.kafka.topic import Topic, partitions_of
from firstcopy.lineage.reader.base import (
    AuditBounds,
    FollowedBatch,
    OutputState,
    Positions,
    RunReader,
    Spans,
    retractions_in,
)
from firstcopy.settings.tools import ToolSettings

LINEAGE_BYTES = 2048  # a generous guess at what lineage adds to a record
WAIT_SECONDS = 0.1
LOOK_SECONDS = 10.0  # between looks for new partitions and shards, and for topics made again


class TopicRunReader(RunReader):
    def __init__(self, settings: ToolSettings, clients: Clients, cluster: Cluster) -> None:
        remedy = "Give this command the settings of `firstcopy run`."
        found = cluster.existing([*settings.input, *settings.output_topics], remedy)
        table = found[settings.input[0]].compacted
        super().__init__(settings.for_table() if table else settings, table=table)
        self.clients = clients
        self._router = Router(self.settings)
        self.cluster = cluster
        self.input_partitions = partitions_of(*(found[name] for name in settings.input))
        self._outputs: dict[Output, Topic] = {
            "clean": found[settings.clean_topic],
            "duplicates": found[settings.duplicates_topic],
            "dead_letter": found[settings.dead_letter_topic],
        }
        self._output_of = {topic.name: output for output, topic in self._outputs.items()}
        self._releases = [settings.of_shard(i).releases_topic for i in range(settings.shards)]
        self.identity = sorted((topic.name, topic.id) for topic in self._outputs.values())
        self.window = self.settings.window
        self._limits = [Limits(self._outputs["clean"]), Limits(self._outputs["duplicates"])]
        self._config = clients.consumer_config()
        # A transaction's offsets can show before its records do. So what the service writes is
        # read past the transactions that are open now, which means waiting for them to end.
        self._raw = Tail(self._config, "read_uncommitted")
        self._committed: list[Offsets] = []
        self._lag = 0
        self._releases_due: set[str] = set()

    def close(self) -> None:
        self._raw.close()

    def read(self, starts: Offsets, ends: Offsets) -> Iterator[list[Record]]:
        topics = ", ".join(dict.fromkeys(name.rpartition(":")[0] for name in starts))
        with self.clients.needing(f"Read on topic {topics}"):
            yield from scan(self._config, starts, ends)

    def entries(self, output: Output, since: int = 0) -> Iterator[list[Published]]:
        """It may leave out those that are stamped before `since`."""
        topic = self._outputs[output]
        places = partitions_of(topic)
        starts = self._raw.starts(places, since)
        # What is appended meanwhile may compact a record away, so that is read as well.
        for _ in range(2 if topic.compacted else 1):
            ends = self._raw.ends(places)
            for batch in self.read(starts, ends):
                yield [published_from(output, record) for record in batch]
            starts = ends

    def entries_at(self, locations: Collection[str]) -> Iterator[list[Published]]:
        for location in locations:
            yield [entry] if (entry := self.entry_at(location)) else []

    def follow(self, positions: Positions) -> Iterator[FollowedBatch]:
        topics = self._followed_topics()
        if any(topics[one.name].id != one.id for one in self._outputs.values()):
            return
        group = f"{self.settings.base_group}.review"  # the client wants a name, and no more
        with (
            self.clients.needing(f"Read on topics {', '.join(topics)}"),
            closing(Tail(self._config | {"group.id": group})) as tail,
        ):
            places = partitions_of(*topics.values())
            ends = tail.ends(places)
            tail.assign({f"{name}:0": 0 for name in self._releases if name in topics})
            so_far: list[Record] = []
            while tail.short_of(ends):
                so_far += tail.take(WAIT_SECONDS)
            yield self._followed(so_far, {}, caught_up=False)
            tail.assign({name: int(positions.get(name, 0)) for name in places} | tail.positions)
            while True:
                next_look = time.monotonic() + LOOK_SECONDS
                while time.monotonic() < next_look:
                    records = tail.take(WAIT_SECONDS)
                    yield self._followed(records, dict(tail.positions), not tail.short_of(ends))
                if self._followed_topics() != topics:
                    return

    def _followed_topics(self) -> dict[str, Topic]:
        found = self.cluster.existing(self._output_of, "Start the service.")
        found |= self.cluster.describe(self._releases)  # a shard that has never run has none
        return {name: Topic(name, t.partitions, id=t.id) for name, t in sorted(found.items())}

    def _followed(
        self, records: list[Record], positions: Positions, caught_up: bool
    ) -> FollowedBatch:
        batch = FollowedBatch(positions, caught_up=caught_up)
        for record in records:
            if output := self._output_of.get(partition_of(record.partition)[0]):
                batch.entries.append(published_from(output, record))
            else:
                batch.actions.extend(decode_actions([record]))
        return batch

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]:
        names = self.input_partitions
        if judged_only:
            ends = self._raw.ends(names)
            ends = {name: min(ends[name], self._furthest_commit(name)) for name in names}
        else:
            ends = self.input_ends()
        return self.read(self._raw.starts(names), ends)

    def _furthest_commit(self, partition: str) -> int:
        return max(offsets.get(partition, 0) for offsets in self._committed)

    def input_ends(self) -> Offsets:
        with closing(Tail(self._config)) as tail:
            return tail.ends(self.input_partitions)

    def input_starts(self, since: int = 0) -> Offsets:
        return self._raw.starts(self.input_partitions, since)

    def fetch(self, source: str) -> Record | None:
        return self._record_at(source, self.input_partitions)

    def entry_at(self, location: str) -> Published | None:
        for output, topic in self._outputs.items():
            if found := self._record_at(location, partitions_of(topic)):
                return published_from(output, found)
        return None

    def _record_at(self, where: str, partitions: Collection[str]) -> Record | None:
        partition, offset = parse_source(where)
        if partition not in partitions or offset >= self._raw.ends([partition])[partition]:
            return None
        found = chain.from_iterable(self.read({partition: offset}, {partition: offset + 1}))
        return next(iter(list(found)), None)

    def begin_audit(self) -> None:
        self._committed = [self._judged_by(shard) for shard in range(self.settings.shards)]
        if not any(self._committed):
            raise FirstcopyError(
                f"group {self.settings.shard_group} has no offsets for the input, so there is "
                "nothing to audit up to. Set --group and --shards as for `firstcopy run`, or start "
                "the service."
            )
        self._releases_due = self._releases_and_moves()[0]
        starts = self.input_starts()
        self._lag = sum(
            max(0, end - max(starts[name], self._least_commit(name)))
            for name, end in self.input_ends().items()
        )

    def _least_commit(self, partition: str) -> int:
        readers = readers_of(partition, self.settings)
        return min(self._committed[shard].get(partition, 0) for shard in readers)

    def _judged_by(self, shard: int) -> Offsets:
        """As for an owner, the changelog's offsets stand in for those that Kafka has expired."""
        offsets = self._group_offsets(shard)
        written = [name for name, end in self._raw.ends(self.input_partitions).items() if end]
        wanted = {name for name in written if shard in readers_of(name, self.settings)}
        if wanted - offsets.keys():
            for recorded in self._recorded_offsets(shard):
                offsets = recorded | offsets
                if wanted <= offsets.keys():
                    break
        return offsets

    def _recorded_offsets(self, shard: int) -> Iterator[Offsets]:
        """Those in ever longer ends of the changelog, which is too large to read without need."""
        topic = self.settings.of_shard(shard).changelog_topic
        if not self.cluster.describe([topic]):
            return
        name = f"{topic}:0"
        first, ends = self._raw.starts([name])[name], self._raw.ends([name])
        start = ends[name]
        while start > first:
            start = max(first, start - 3 * (ends[name] - start) - 8)
            joiner, progress = ChunkJoiner(), Progress()
            for part in chain.from_iterable(self.read({name: start}, ends)):
                message = Message(topic, 0, part.offset, part.key, part.value)
                if change := joiner.add(message):
                    progress = progress.then(change.progress)
            yield progress.offsets

    def _group_offsets(self, shard: int) -> Offsets:
        group = self.settings.of_shard(shard).shard_group
        admin = self.clients.admin()
        asked = admin.list_consumer_group_offsets(
            [ConsumerGroupTopicPartitions(group)], request_timeout=DEADLINE
        )
        with self.clients.needing(f"Describe on group {group}"):
            offsets = by_partition(asked[group].result().topic_partitions)
        return {name: offsets[name] for name in self.input_partitions if name in offsets}

    def judged(self, shard: int, partition: str, offset: int) -> bool:
        return offset < self._committed[shard].get(partition, 0)

    def extent(self) -> AuditBounds:
        released, rewinds, skips = self._releases_and_moves()
        return AuditBounds(
            outputs={
                output: OutputState(
                    self._raw.starts(partitions_of(topic)), topic.compacted, topic.stamps_records
                )
                for output, topic in self._outputs.items()
            },
            input_starts=self.input_starts(),
            input_ends=self._raw.ends(self._raw.partitions(self.settings.input)),
            lag=self._lag,
            rewinds=rewinds,
            skips=skips,
            released=released,
            releases_due=self._releases_due,
            other_inputs=self.cluster.topic_names()
            - {*self.settings.input, *self.settings.output_topics},
        )

    def _releases_and_moves(self) -> tuple[set[str], Spans, Spans]:
        released: set[str] = set()
        rewinds: Spans = {}
        skips: Spans = {}
        for shard, action in self.action_records():
            if isinstance(action, ActionResult) and action.result == "released":
                released.add(action.source)
            elif isinstance(action, Rewind | Skip):
                moves = rewinds if isinstance(action, Rewind) else skips
                for partition, span in action.spans.items():
                    moves.setdefault((shard, partition), []).append(range(*span))
        return released, rewinds, skips

    def action_records(self) -> Iterator[tuple[int, ActionRecord]]:
        found = self.cluster.describe(self._releases)
        for shard, name in enumerate(self._releases):
            if name in found:  # a shard that has never run has none
                for batch in self.read({f"{name}:0": 0}, self._raw.ends([f"{name}:0"])):
                    yield from ((shard, action) for action in decode_actions(batch))

    def retractions(self) -> Iterator[tuple[str, Retraction]]:
        places = self._places_of_retractions()
        batches = self.read(self._raw.starts(places), self._raw.ends(places))
        return retractions_in(chain.from_iterable(batches))

    def retractions_state(self) -> OutputState:
        places = self._places_of_retractions()
        return OutputState(self._raw.starts(places), recorded=bool(places))

    def _places_of_retractions(self) -> list[str]:
        return partitions_of(*self.cluster.describe([self.settings.retractions_topic]).values())

    def shards_of(self, records: list[Record]) -> list[int]:
        return self._router.shards_of(records)

    def outputs_hold_all_since(self, timestamp: int) -> bool:
        """Whether each record that is stamped later, and was judged, is still in its output."""
        age = time.time_ns() // 10**6 - timestamp
        for topic in self._outputs.values():
            by_size = int(topic.config.get("retention.bytes", -1)) >= 0
            only_older = not by_size and topic.retention is not None and age < topic.retention
            trimmed = any(self._raw.starts(partitions_of(topic)).values())
            if topic.compacted or (trimmed and not only_older):
                return False
        return True

    def may_be_dead_letter(self, event: Event) -> bool:
        record = event.record
        if event.error is not None or record.headers is UNREADABLE_HEADERS:
            return True
        now = time.time_ns() // 10**6
        return any(
            limits.rejection(record, record.headers, LINEAGE_BYTES, now) for limits in self._limits
        )

    def is_later(self, other: Event, event: Event) -> bool:
        return is_later(other, event)

    def stamp(self, record: Record) -> int:
        return record.timestamp or 0
