"""Fits batches to what Kafka takes in a few seconds, under a quota or over a slow link."""

import logging
import threading
import time
from math import exp, inf

from confluent_kafka import ThrottleEvent

log = logging.getLogger(__name__)

TARGET = 4.0  # seconds for a commit
MEMORY = 10.0  # seconds of commits over which their rate is taken
INITIAL_LIMIT = 256 * 1024
MIN_LIMIT = 16 * 1024
WARN_EVERY = 300.0


class BatchSizer:
    """The most bytes that a batch may have. It starts small, since a quota shows only when met."""

    def __init__(self) -> None:
        self.limit = INITIAL_LIMIT
        self._bytes = self._seconds = 0.0  # of recent commits

    def committed(self, size: int, seconds: float) -> None:
        # One quick commit proves little: a broker takes a batch at once, and throttles the next.
        kept = exp(-seconds / MEMORY)
        self._bytes = kept * self._bytes + size
        self._seconds = kept * self._seconds + seconds
        if seconds > TARGET:
            self.limit = max(MIN_LIMIT, min(self.limit, int(TARGET * size / seconds)))
        else:
            fitting = int(TARGET * self._bytes / self._seconds)
            self.limit = max(self.limit, min(2 * size, fitting))

    def failed(self) -> None:
        self.limit = max(MIN_LIMIT, min(self.limit // 2, INITIAL_LIMIT))
        self._bytes = self._seconds = 0.0


class Throttle:
    """The time for which brokers have held any of our clients back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._imposed = 0.0
        self._until = self._warned_at = -inf

    def on_throttle(self, event: ThrottleEvent) -> None:
        """The clients' throttle callback."""
        now = time.monotonic()
        with self._lock:
            start = max(now, self._until)
            self._until = max(start, now + event.throttle_time)
            self._imposed += self._until - start
        if event.throttle_time and now - self._warned_at > WARN_EVERY:
            self._warned_at = now
            log.warning(
                "broker %s throttles this client, by %.2f s a request. Work goes on at the pace of "
                "its quota; to go faster, raise producer_byte_rate, consumer_byte_rate or "
                "request_percentage.",
                *(event.broker_id, event.throttle_time),
            )

    def seconds(self) -> float:
        """How much of it has passed, in all."""
        with self._lock:
            return self._imposed - max(0.0, self._until - time.monotonic())
