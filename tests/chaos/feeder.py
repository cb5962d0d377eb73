"""Writes the feed to the input, a little at a time."""

import time

from tests.chaos.feed import Hurried
from tests.support.cluster import PATIENCE


class Feeder:
    def __init__(self, kafka, topic, messages, every):
        self.sent = 0
        self._topic = topic
        self._messages = messages
        self._every = every
        self._sent_at = time.monotonic()
        self._errors = []
        self._producer = kafka.producer(
            {
                "message.timeout.ms": 0,  # it outwaits the brokers' restarts
                "reconnect.backoff.max.ms": 500,
                "queue.buffering.max.messages": 0,
                "compression.type": "zstd",
                "compression.level": 1,
                "linger.ms": 20,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._errors.append(error),
            }
        )

    def flow(self, rate):
        """Sends what is due at `rate` events a second, but a second's worth at most."""
        elapsed = time.monotonic() - self._sent_at
        if elapsed >= self._every:
            self._sent_at += elapsed
            self.send(max(1, round(rate * min(elapsed, 1))))

    def send(self, count):
        """Sends so many events, and any burst among them."""
        produce, topic = self._producer.produce, self._topic
        for each in self._messages:
            produce(
                topic,
                each.value,
                each.key,
                each.partition,
                None,
                None,
                each.timestamp,
                each.headers,
            )
            self.sent += 1
            count -= type(each) is not Hurried
            if count <= 0:
                return

    def flush(self):
        assert self._producer.flush(PATIENCE) == 0
        assert not self._errors, self._errors[0]

    def finish(self):
        self.send(float("inf"))
        self.flush()
