"""Seeds one shard. It is that shard's owner for a while, and commits deltas and no outputs."""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka import KafkaException
from msgspec.structs import replace

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import Seed, decode_actions
from firstcopy.corpus.seed.archive import Archive, Part
from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.model import Stopped
from firstcopy.kafka.changelog import Progress
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.election import Election
from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.follower import Follower
from firstcopy.kafka.layout import ShardLayout, is_our_metadata
from firstcopy.kafka.outputs import action_output
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.kafka.tail import Tail, scan
from firstcopy.kafka.topic import partitions_of
from firstcopy.kafka.topics import prepare_topics
from firstcopy.kafka.transaction import Transactions
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.matching.engine import Batch, Judgement
from firstcopy.matching.verdict import Verdicts
from firstcopy.observe.metrics import metrics_for
from firstcopy.settings.service import ServiceSettings
from firstcopy.threads import ahead

ELECTION_SECONDS = 15.0  # longer than a killed member stays in the group
TRIES = 5  # in a row that commit nothing. A topic that was just made may have no leader yet

Judged = tuple[Events, Verdicts]


class Seeder:
    def __init__(
        self,
        settings: ServiceSettings,
        clients: Clients,
        cluster: Cluster,
        archives: Sequence[Archive],
        stopping: threading.Event,
    ) -> None:
        self._settings = settings
        self._clients = clients
        self._cluster = cluster
        self._archives = archives
        self._stopping = stopping
        self._topics = prepare_topics(cluster, settings)
        self._layout = ShardLayout.of(self._topics, settings)
        self._election = Election(clients, settings.shard_group, settings.changelog_topic)

    def run(self) -> Iterator[Judged]:
        """Each batch, once it is committed. Raises Stopped between two, if `stopping` is set."""
        failures = 0
        while True:
            try:
                for judged in self._session():
                    failures = 0
                    yield judged
                return
            except KafkaException:  # the releases topic will tell what was committed
                failures += 1
                if failures == TRIES:
                    raise
            if self._stopping.wait(failures):
                raise Stopped

    def _session(self) -> Iterator[Judged]:
        actions = self._actions()
        if not (actions.half_seeded(self._layout.changelog_id) or any(self._parts(actions))):
            return  # so the command may stand before every start of the service
        if any(map(is_our_metadata, self._cluster.offset_metadata(self._settings.shard_group))):
            raise self._too_late()
        with (
            closing(self._election),
            TemporaryDirectory(prefix="firstcopy-seed-") as directory,
            BlockingEngine(self._settings, Path(directory), durability="none") as engine,
        ):
            self._win_the_election()
            while not (yield from self._seed_as_owner(engine)):
                pass

    def _win_the_election(self) -> None:
        """While we hold it, a replica that starts remains a standby."""
        self._election.join()
        deadline = time.monotonic() + ELECTION_SECONDS
        while not self._election.won:
            self._election.raise_failure()
            if self._stopping.wait(0.05):
                raise Stopped
            if time.monotonic() > deadline:
                raise self._in_use()

    def _seed_as_owner(self, engine: BlockingEngine) -> Generator[Judged, None, bool]:
        """Whether all is seeded. If not, the producer had to be replaced."""
        with ExitStack() as stack:
            transactions = self._take_over(engine, stack)
            actions = self._actions()
            engine.hold(actions.standing)
            signed = (self._signed(engine, *each) for each in self._parts(actions))
            for batch, seed in stack.enter_context(ahead(signed)):
                if self._stopping.is_set():
                    raise Stopped
                yield batch.events, self._commit(engine, transactions, batch, seed)
                actions.add(seed)
                if transactions.must_be_replaced():
                    return False
            if last := actions.half_seeded(self._layout.changelog_id):
                self._commit(engine, transactions, engine.sign([]), replace(last, finished=True))
        return True

    def _take_over(self, engine: BlockingEngine, stack: ExitStack) -> Transactions:
        clients, metrics, watchdog = self._clients, metrics_for(self._settings), StallWatchdog()
        with closing(Follower(clients, self._layout, engine.store, metrics, watchdog)) as follower:
            follower.start()
            self._follow(follower, lambda: bool(follower.caught_up))
            if not self._election.won:  # lost meanwhile: the new owner must not be fenced
                raise self._in_use()
            group = self._settings.shard_group, follower.consumer.consumer_group_metadata()
            transactions = Transactions(clients, self._topics, follower.layout, *group, watchdog)
            stack.callback(transactions.close)
            marker = transactions.fence(follower.position.end if follower.position else 0)
            self._follow(follower, lambda: follower.has_applied(marker))
        return transactions

    def _follow(self, follower: Follower, done: Callable[[], bool]) -> None:
        while not done():
            if self._stopping.is_set():
                raise Stopped
            follower.poll()
            if follower.position and follower.position.progress.offsets:
                raise self._too_late()

    def _commit(
        self, engine: BlockingEngine, transactions: Transactions, batch: Batch, seed: Seed
    ) -> Verdicts:
        def commit(judgement: Judgement) -> bytes:
            output = action_output(self._topics, seed)
            return transactions.commit([output], judgement.delta, Progress()).encode()

        # All the input is yet to be read. So the archive's times leave the expiry clock alone.
        return engine.process(batch, partitions_of(*self._topics.inputs), commit=commit).verdicts

    def _actions(self) -> ActionLog:
        config, name = self._clients.consumer_config(), f"{self._topics.releases.name}:0"
        with closing(Tail(config)) as tail:
            batches = scan(config, {name: 0}, tail.ends([name]))
        return ActionLog(one for batch in batches for one in decode_actions(batch))

    def _parts(self, actions: ActionLog) -> Iterator[tuple[Archive, Part]]:
        """What is yet to be seeded."""
        for archive in self._archives:
            seeded = actions.seeded.get((self._layout.changelog_id, archive.name))
            yield from ((archive, part) for part in archive.after(seeded))

    def _signed(self, engine: BlockingEngine, archive: Archive, part: Part) -> tuple[Batch, Seed]:
        settings, events = self._settings, archive.decoder.decode(part.records)
        # Only the producer knows a scope's partition. So then each shard gets every scope.
        if settings.shards > 1 and not settings.partitioned_by_scope:
            shards = (shard_of_scope(scope, settings.shards) for scope in events.scopes)
            events = events.take(indexes_of(shard == settings.shard_index for shard in shards))
        seed = Seed(self._layout.changelog_id, archive.name, part.end, part.digest)
        return engine.sign(events), seed

    def _in_use(self) -> RefusalError:
        group = self._settings.shard_group
        return RefusalError(f"the service, or another seed, is running as group {group}. Stop it.")

    def _too_late(self) -> RefusalError:
        return RefusalError(
            f"group {self._settings.shard_group} has already judged input, and an archive could "
            "undo its later edits and deletes. Seed a new --group, with new output topics, and "
            "then start that."
        )
