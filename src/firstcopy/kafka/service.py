"""One replica's life: start a session, check that it makes progress, and start the next."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import wait
from threading import Event

from confluent_kafka import KafkaException

from firstcopy.errors import DeltaGapError, SettingsError, StateCorruptError
from firstcopy.events.model import Stopped
from firstcopy.kafka.batch_sizer import BatchSizer
from firstcopy.kafka.clients import DEADLINE, Clients
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.election import Election
from firstcopy.kafka.errors import IncompleteChangelogError, StaleStateError, is_fenced
from firstcopy.kafka.roles import Roles
from firstcopy.kafka.security import AccessError
from firstcopy.kafka.session import EngineReader, Replica, ReplicaSession
from firstcopy.kafka.state import State
from firstcopy.kafka.watchdog import WAITS_FOR, StallWatchdog, StepTimeouts
from firstcopy.observe.metrics import Metrics, metrics_for
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

TICK = 0.25  # seconds between two looks at the session
QUICK_FAILURE = 5.0  # seconds. After a longer wait, a second try would hold the shard up too long
PAUSE = 1.0  # seconds out of the election, in which a standby can win it


class Service:
    def __init__(
        self,
        settings: ServiceSettings,
        stopping: Event,
        metrics: Metrics | None = None,
        cluster: Callable[[Clients], Cluster] = Cluster,
        checker: EngineReader | None = None,
    ) -> None:
        if settings.shards > 1 and settings.shard is None:
            raise SettingsError(
                f"a process serves one shard. Set --shard, from 0 to {settings.shards - 1}."
            )
        self._stopping = stopping
        self._metrics = metrics or metrics_for(settings)
        self._clients = Clients(settings)
        self._election = Election(self._clients, settings.shard_group, settings.changelog_topic)
        self._roles = Roles(settings.shard_group, self._metrics)
        self._state = State(settings.state_dir, before_closing=lambda: self._replica.withdraw())
        self._replica: Replica = Replica(
            settings=settings,
            stopping=stopping,
            clients=self._clients,
            cluster=cluster,
            election=self._election,
            roles=self._roles,
            state=self._state,
            sizer=BatchSizer(),
            metrics=self._metrics,
            checker=checker,
        )
        self._timeouts = StepTimeouts()
        self._second_try = False  # the session began with the election already won

    def run(self) -> None:
        """Blocks until `stopping` is set. Raises FirstcopyError for what no retry would mend."""
        session = None
        try:
            while not self._stopping.is_set():
                session = ReplicaSession(self._replica)
                session.start()
                self._supervise(session)
                session.join(PAUSE)  # so that two sets of clients seldom share the memory
        finally:
            self._election.leave()  # first, since a standby is waiting for it
            if session is not None:
                session.watchdog.abandon()
                session.watchdog.wait_for_the_index()
                session.join(DEADLINE)
            self._state.close()
            self._election.close()
        log.info("stopped")

    def _supervise(self, session: ReplicaSession) -> None:
        watchdog = session.watchdog
        if not self._ends_in_time(session):
            watchdog.abandon()
            why = f"waited {watchdog.wait.seconds:.0f} s for {WAITS_FOR[watchdog.wait.step]}."
            self._recover(watchdog, why, may_retry=False)
            return
        try:
            session.outcome.result()
        except KafkaException as error:
            self._on_kafka_error(watchdog, error)
        except Stopped:  # while it waited for the Schema Registry
            return
        except StaleStateError as error:
            self._start_over(self._state.discard, error)
        except StateCorruptError as error:
            self._start_over(self._state.set_aside, error)
        except DeltaGapError as error:
            if self._state.from_scratch and self._roles.current == "restoring":
                raise IncompleteChangelogError(self._replica.settings.changelog_topic) from error
            self._start_over(self._state.set_aside, error)
        else:
            self._on_return(watchdog)

    def _ends_in_time(self, session: ReplicaSession) -> bool:
        """Waits for the session to end (True), or for one of its steps to time out."""
        throttle = self._clients.throttle
        looked_at, throttled_by_then = time.monotonic(), throttle.seconds()
        while not wait([session.outcome], TICK).done:
            now, throttled_by_now = time.monotonic(), throttle.seconds()
            # While this thread could not run, as in a frozen process, neither could the session.
            passed = min(now - looked_at, 2 * TICK)
            throttled = max(0.0, throttled_by_now - throttled_by_then)
            looked_at, throttled_by_then = now, throttled_by_now
            self._metrics.throttled(throttled)
            elected = self._election.won
            if self._timeouts.has_expired(
                session.watchdog.wait, passed, throttled, elected=elected
            ):
                return False
        return True

    def _on_return(self, watchdog: StallWatchdog) -> None:
        if self._stopping.is_set():
            self._election.leave()
        elif self._election.won and not self._may_retry(watchdog):
            self._recover(watchdog, "its clients had to be replaced twice.", may_retry=False)
        else:
            self._second_try = self._election.won
            self._step_down()

    def _on_kafka_error(self, watchdog: StallWatchdog, error: KafkaException) -> None:
        explained = self._clients.explain(error)
        # On a first start, a wrong address is likelier than an outage.
        if isinstance(explained, AccessError) or not (self._clients.answered or self._state.exists):
            raise explained from None
        if is_fenced(error):
            log.warning("fenced: another replica has taken over, or a transaction timed out")
            if self._roles.current == "owner":
                self._metrics.transaction_lost("fenced")
            self._election.leave()
            self._step_down()
            self._pause()
        else:
            quick = watchdog.wait.seconds < QUICK_FAILURE
            self._recover(watchdog, str(explained), may_retry=quick and self._may_retry(watchdog))

    def _may_retry(self, watchdog: StallWatchdog) -> bool:
        """The elected replica gets a second try, but no third unless the second made progress."""
        return watchdog.progressed or not self._second_try

    def _recover(self, watchdog: StallWatchdog, why: str, *, may_retry: bool) -> None:
        """The batch and the clients are gone; the next session learns what was committed."""
        elected = self._election.won
        self._second_try = elected and may_retry
        if not self._second_try:
            self._election.leave()
        if self._roles.current == "owner":
            self._metrics.transaction_lost("failed")
            self._replica.sizer.failed()
        if elected and not may_retry:
            step = watchdog.wait.step
            log.error(
                "stalled: %s It hands over to a standby and reconnects.", why, extra={"step": step}
            )
            self._metrics.stalled(step)
            self._roles.transition("stalled")
        else:
            log.warning("%s Trying again.", why)
            self._step_down()
        watchdog.wait_for_the_index()
        if self._second_try:
            self._replica.withdraw()
        else:
            self._pause()

    def _start_over(self, clear: Callable[[str], None], error: Exception) -> None:
        self._election.leave()
        self._roles.transition("fell behind")
        clear(str(error))
        self._pause()

    def _step_down(self) -> None:
        if self._roles.current == "owner":
            self._roles.transition("term ended")

    def _pause(self) -> None:
        self._second_try = False
        self._replica.withdraw()  # another owner may be going on without us
        self._stopping.wait(PAUSE)
