"""One session, with clients of its own: follow the changelog, take over when elected, and work."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Protocol

from firstcopy.kafka.actions import ActionReader
from firstcopy.kafka.batch_sizer import BatchSizer
from firstcopy.kafka.changelog import Position
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.cluster_monitor import ClusterMonitor
from firstcopy.kafka.election import Election
from firstcopy.kafka.errors import IncompleteChangelogError
from firstcopy.kafka.follower import Follower
from firstcopy.kafka.layout import ShardLayout
from firstcopy.kafka.owner import Owner
from firstcopy.kafka.roles import Roles
from firstcopy.kafka.state import State
from firstcopy.kafka.topics import Topics, prepare_topics
from firstcopy.kafka.transaction import Transactions
from firstcopy.kafka.watchdog import StallWatchdog
from firstcopy.matching.engine import Engine
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings
from firstcopy.version import VERSION

log = logging.getLogger(__name__)

HOUSEKEEPING_EVERY = 5.0


class EngineReader(Protocol):
    """Reads the engine from another thread, for as long as it is offered."""

    def offer(self, engine: Engine) -> None: ...

    def withdraw(self) -> None: ...


@dataclass(frozen=True)
class Replica:
    """All that lasts from one session to the next."""

    settings: ServiceSettings
    stopping: threading.Event
    clients: Clients
    cluster: Callable[[Clients], Cluster]
    election: Election
    roles: Roles
    state: State
    sizer: BatchSizer
    metrics: Metrics
    checker: EngineReader | None

    def offer(self, engine: Engine) -> None:
        if self.checker:
            self.checker.offer(engine)

    def withdraw(self) -> None:
        if self.checker:
            self.checker.withdraw()


class ReplicaSession(threading.Thread):
    """A thread, so that the service can go on without it when a call never returns."""

    def __init__(self, replica: Replica) -> None:
        super().__init__(name="session", daemon=True)
        self._replica = replica
        self._parts = ExitStack()
        self._housekeeping_at = 0.0
        self.watchdog = StallWatchdog()
        self.outcome: Future[None] = Future()

    def run(self) -> None:
        gc.collect()  # the last session's error holds its batch and its clients in a cycle
        with self._parts:  # closed after the outcome is told, since closing a client may block
            try:
                self._serve()
            except BaseException as error:
                self.outcome.set_exception(error)
            else:
                self.outcome.set_result(None)

    def _serve(self) -> None:
        """Returns when the clients must be replaced, the election is lost, or on a stop."""
        replica, watchdog, keep = self._replica, self.watchdog, self._parts.enter_context
        cluster = keep(closing(replica.cluster(replica.clients)))
        topics = prepare_topics(cluster, replica.settings)
        settings = replica.settings.for_table() if topics.table else replica.settings
        layout = ShardLayout.of(topics, settings)
        with watchdog.indexing():
            engine = replica.state.open(settings, layout)
        follower = Follower(replica.clients, layout, engine.store, replica.metrics, watchdog)
        keep(closing(follower))
        actions = ActionReader(
            replica.clients, topics.releases.name, engine, replica.metrics, watchdog
        )
        if not self._follow(follower, keep(closing(actions)), engine):
            return

        watchdog.begin("prepare")
        if topics.have_changed(cluster):
            return
        layout.must_suit_other_shards(cluster, settings)
        group = settings.shard_group, follower.consumer.consumer_group_metadata()
        transactions = Transactions(replica.clients, topics, follower.layout, *group, watchdog)
        keep(closing(transactions))
        if not (marker := self._take_over(follower, transactions)):
            return

        watchdog.begin("resume")
        follower.close()
        actions.catch_up()
        owner = Owner(
            settings, topics, engine, transactions, replica.metrics, replica.sizer, watchdog
        )
        keep(closing(owner)).start(replica.clients, marker, actions, replica.stopping)
        log.info("%s", _describe(settings))
        self._work(owner, cluster, topics, engine)

    def _follow(self, follower: Follower, actions: ActionReader, engine: Engine) -> bool:
        """Apply the changelog until elected (True) or stopping. It joins once it has caught up."""
        replica, election = self._replica, self._replica.election
        with self.watchdog.changing_role():
            replica.roles.transition("opened")
        follower.start()
        actions.catch_up()
        while not replica.stopping.is_set():
            follower.poll()
            actions.poll()
            if self._housekeeping_is_due():
                self._measure(engine)
            if follower.caught_up:
                if not engine.store.whole:
                    raise IncompleteChangelogError(replica.settings.changelog_topic)
                with self.watchdog.changing_role():
                    replica.offer(engine)
                    replica.roles.transition("caught up")
                    election.join()
                election.raise_failure()
                if election.won:
                    return True
            elif follower.caught_up is False:
                with self.watchdog.changing_role():
                    election.leave()
                    replica.roles.transition("fell behind")
                replica.withdraw()
        return False

    def _take_over(self, follower: Follower, transactions: Transactions) -> Position | None:
        """Afterwards the store holds all that any owner has committed, and no other can commit."""
        if not self._replica.election.won:  # lost meanwhile: the new owner must not be fenced
            return None
        marker = transactions.fence(follower.position.end if follower.position else 0)
        self.watchdog.begin("follow")
        while not follower.has_applied(marker):
            if self._replica.stopping.is_set():
                return None
            follower.poll()
        return follower.position

    def _work(self, owner: Owner, cluster: Cluster, topics: Topics, engine: Engine) -> None:
        replica = self._replica
        monitor = ClusterMonitor(cluster, topics, owner.partitions)
        self._parts.callback(monitor.close)
        with self.watchdog.changing_role():
            replica.roles.transition("took over")
        self.watchdog.begin("read")
        while not replica.stopping.is_set() and replica.election.won:
            self.watchdog.check()
            if monitor.topics_changed:
                log.info("a topic's partitions or settings have changed")
                return
            if not owner.can_continue():
                log.info("a commit was slow or a connection was lost, so the producer is replaced")
                return
            owner.work()
            if (ends := monitor.new_ends()) is not None:
                owner.compare_with(ends)
            if self._housekeeping_is_due():
                self._measure(engine)
                with self.watchdog.indexing():
                    expired = Position.decode(engine.store.expired_position())
                monitor.expired = expired.start if expired else 0
        if replica.stopping.is_set() and replica.election.won and owner.can_continue():
            owner.finish()

    def _measure(self, engine: Engine) -> None:
        with self.watchdog.indexing():
            self._replica.metrics.state(engine.store.originals, engine.store.disk_bytes())

    def _housekeeping_is_due(self) -> bool:
        due = time.monotonic() - self._housekeeping_at > HOUSEKEEPING_EVERY
        if due:
            self._housekeeping_at = time.monotonic()
        return due


def _describe(settings: ServiceSettings) -> str:
    """For the log, where a trial would otherwise look like the real thing."""
    trial = ", and with --mode tag to clean as well" if settings.mode == "tag" else ""
    return (
        f"firstcopy {VERSION} reads {', '.join(settings.input)}. Kept events go to "
        f"{settings.clean_topic}. Duplicates go to {settings.duplicates_topic}{trial}."
    )
