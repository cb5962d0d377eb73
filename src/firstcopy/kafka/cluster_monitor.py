"""What the owner asks of the cluster now and then, on threads, so that no batch waits for it."""

import logging
import threading
from collections.abc import Callable, Collection

from confluent_kafka import KafkaException

from firstcopy.errors import FirstcopyError
from firstcopy.kafka.changelog import Offsets
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.topics import Topics

log = logging.getLogger(__name__)

ENDS_EVERY = 2.0
TOPICS_EVERY = 5.0


class ClusterMonitor:
    """No method blocks. What Kafka fails to answer is asked again at the next turn."""

    def __init__(self, cluster: Cluster, topics: Topics, partitions: Collection[str]) -> None:
        self._cluster = cluster
        self._topics = topics
        self._partitions = partitions
        self._closed = threading.Event()
        self._failure: Exception | None = None
        self._ends: Offsets | None = None
        self._trimmed = 0
        self._trim_failed = False
        self.topics_changed = False
        self.expired = 0  # the changelog is trimmed up to this offset
        for task in (self._poll_end_offsets, self._maintain_topics):
            threading.Thread(target=task, name="cluster-monitor", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def new_ends(self) -> Offsets | None:
        """Where the input ends, once for each answer. Raises what no retry would mend.

        The input's own consumer cannot be asked: it may be what is stuck.
        """
        if self._failure is not None:
            raise self._failure
        ends, self._ends = self._ends, None
        return ends

    def _poll_end_offsets(self) -> None:
        self._try(self._fetch_end_offsets)
        while not self._closed.wait(ENDS_EVERY):
            self._try(self._fetch_end_offsets)

    def _maintain_topics(self) -> None:
        while not self._closed.wait(TOPICS_EVERY):
            self._try(self._compare)
            self._try(self._trim)

    def _try(self, task: Callable[[], None]) -> None:
        try:
            task()
        except KafkaException as error:
            log.debug("the cluster did not answer: %s", error.args[0].name())
        except Exception as error:
            self._failure = error

    def _fetch_end_offsets(self) -> None:
        self._ends = self._cluster.ends(self._partitions)

    def _compare(self) -> None:
        self.topics_changed |= self._topics.have_changed(self._cluster)

    def _trim(self) -> None:
        changelog, expired = self._topics.changelog.name, self.expired
        if expired <= self._trimmed or self.topics_changed or self._closed.is_set():
            return
        try:
            self._cluster.trim(changelog, expired)
        except (KafkaException, FirstcopyError) as error:
            if not self._trim_failed:
                log.warning("cannot trim %s, so it grows: %s", changelog, error)
            self._trim_failed = True
        else:
            self._trimmed, self._trim_failed = expired, False
