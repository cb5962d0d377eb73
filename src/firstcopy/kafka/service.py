"""One replica's life: follow the changelog, take over when elected, work, and start again."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from threading import Event
from typing import Protocol

from confluent_kafka import KafkaException

from firstcopy.errors import DeltaGapError, SettingsError, StateCorruptError
from firstcopy.events.model import Stopped
from firstcopy.kafka.changelog import Position
from firstcopy.kafka.clients import Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.election import Election
from firstcopy.kafka.errors import RefusalError, StaleStateError, is_fenced
from firstcopy.kafka.follower import Follower
from firstcopy.kafka.layout import Layout
from firstcopy.kafka.metrics import metrics_for
from firstcopy.kafka.owner import Owner
from firstcopy.kafka.security import AccessError
from firstcopy.kafka.state import State
from firstcopy.kafka.topics import Topics, prepare_topics
from firstcopy.kafka.transaction import Transactions
from firstcopy.matching.engine import Engine
from firstcopy.observe.metrics import Metrics, Role
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

MOST_FAILURES = 3  # in a row, before another replica gets its chance
IN_A_ROW = 60.0  # seconds between two failures
CHORES_EVERY = 5.0
REBUILD = (
    "Stop all replicas, delete the topic, and reset the group's offsets: --to-earliest to "
    "publish everything again, or --to-current to go on with an empty index."
)


class Borrower(Protocol):
    """Reads the engine from another thread, for as long as it is offered."""

    def offer(self, engine: Engine) -> None: ...

    def withdraw(self) -> None: ...


class Service:
    def __init__(
        self,
        settings: ServiceSettings,
        stopping: Event,
        metrics: Metrics | None = None,
        cluster: Callable[[Clients], Cluster] = Cluster,
        checker: Borrower | None = None,
    ) -> None:
        if settings.shards > 1 and settings.shard is None:
            raise SettingsError(
                f"a process serves one shard. Set --shard, from 0 to {settings.shards - 1}."
            )
        self._settings = settings
        self._stopping = stopping
        self._metrics = metrics or metrics_for(settings)
        self._checker = checker
        self._clients = Clients(settings)
        self._cluster = cluster(self._clients)
        self._election = Election(self._clients, settings.shard_group, settings.changelog_topic)
        self._state = State(settings.state_dir, before_closing=self._withdraw)
        self._failures = 0
        self._failed_at = self._chores_at = 0.0

    def run(self) -> None:
        """Blocks until `stopping` is set. Raises FirstcopyError for what no retry would mend."""
        try:
            while not self._stopping.is_set():
                self._attempt()
        finally:
            self._election.leave()  # first, since a standby is waiting for it
            self._state.close()
        log.info("stopped")

    def _attempt(self) -> None:
        try:
            self._serve()
        except KafkaException as error:
            self._recover(error)
        except Stopped:  # while it waited for the Schema Registry
            return
        except StaleStateError as error:
            self._start_over(self._state.discard, error)
        except StateCorruptError as error:
            self._start_over(self._state.set_aside, error)
        except DeltaGapError as error:
            if self._state.from_scratch and self._metrics.role == "restoring":
                raise self._incomplete() from error
            self._start_over(self._state.set_aside, error)

    def _serve(self) -> None:
        """Returns when the topics change, the election is lost or the service is stopping."""
        topics = prepare_topics(self._cluster, self._settings)
        settings = self._settings.for_table() if topics.table else self._settings
        layout = Layout.of(topics, settings)
        engine = self._state.open(settings, layout)
        with ExitStack() as term:
            with closing(Follower(self._clients, layout, engine.store, self._metrics)) as follower:
                if not self._follow(follower, engine) or topics.have_changed(self._cluster):
                    return
                layout.must_suit_other_shards(self._cluster, settings)
                group = settings.shard_group, follower.consumer.consumer_group_metadata()
                transactions = Transactions(self._clients, topics, layout, *group)
                term.callback(transactions.close)
                if not (marker := self._take_over(follower, transactions)):
                    return
            owner = Owner(settings, topics, engine, transactions, self._metrics)
            term.callback(owner.close)
            owner.start(self._clients, marker, self._stopping)
            self._work(owner, topics, engine)

    def _follow(self, follower: Follower, engine: Engine) -> bool:
        """Apply the changelog until elected (True) or stopping. Only a warm replica stands."""
        if not self._metrics.ready:
            self._become("restoring")
        follower.start()
        while not self._stopping.is_set():
            follower.poll()
            if self._chores_are_due():
                self._metrics.state(engine.store.originals, engine.store.disk_bytes())
            if follower.caught_up:
                if not engine.store.whole:
                    raise self._incomplete()
                self._election.join()
                if self._election.won():
                    return True
                self._become("standby", engine)
            elif follower.caught_up is False:
                self._election.leave()
                self._become("restoring")
        return False

    def _take_over(self, follower: Follower, transactions: Transactions) -> Position | None:
        """Afterwards the store holds all that any owner has committed, and no other can commit."""
        marker = transactions.fence(follower.position.end if follower.position else 0)
        while not follower.has_applied(marker):
            if self._stopping.is_set():
                return None
            follower.poll()
        return follower.position

    def _work(self, owner: Owner, topics: Topics, engine: Engine) -> None:
        self._become("owner", engine)
        while not self._stopping.is_set():
            if not self._election.won():
                self._become("standby", engine)
                return
            if not owner.may_go_on():
                log.info("a commit was slow or a connection was lost, so the producer is replaced")
                return
            owner.work()
            if self._chores_are_due():
                if topics.have_changed(self._cluster):
                    log.info("a topic's partitions or settings have changed")
                    return
                owner.trim(self._cluster)
                self._metrics.state(engine.store.originals, engine.store.disk_bytes())
        self._election.leave()

    def _recover(self, error: KafkaException) -> None:
        """The batch and the producer are gone; the next attempt learns what was committed."""
        explained = self._clients.explain(error)
        # On a first start, a wrong address is likelier than an outage.
        if isinstance(explained, AccessError) or not self._state.exists:
            raise explained from None
        now = time.monotonic()
        self._failures = self._failures + 1 if now - self._failed_at < IN_A_ROW else 1
        self._failed_at = now
        self._withdraw()  # another owner may be going on without us
        fenced = is_fenced(error)
        if self._metrics.role == "owner":
            self._metrics.transaction_lost("fenced" if fenced else "failed")
            self._metrics.become("standby")
        if fenced:
            log.warning("fenced: another replica has taken over, or a transaction timed out")
        else:
            log.warning("%s Trying again.", explained)
        if fenced or self._failures >= MOST_FAILURES:
            self._election.leave()
            self._stopping.wait(min(self._failures, 5))
        else:
            self._stopping.wait(0.1)

    def _start_over(self, clear: Callable[[str], None], error: Exception) -> None:
        self._election.leave()
        self._become("restoring")
        clear(str(error))
        self._stopping.wait(1)

    def _become(self, role: Role, engine: Engine | None = None) -> None:
        if role != self._metrics.role:
            log.info("%s is now %s here", self._settings.shard_group, role, extra={"role": role})
            self._metrics.become(role)
        if engine is None:
            self._withdraw()
        elif self._checker:
            self._checker.offer(engine)

    def _withdraw(self) -> None:
        if self._checker:
            self._checker.withdraw()

    def _chores_are_due(self) -> bool:
        due = time.monotonic() - self._chores_at > CHORES_EVERY
        if due:
            self._chores_at = time.monotonic()
        return due

    def _incomplete(self) -> RefusalError:
        return RefusalError(
            f"topic {self._settings.changelog_topic} lacks records that are still within the "
            f"window, so copies would pass as new. {REBUILD}"
        )
