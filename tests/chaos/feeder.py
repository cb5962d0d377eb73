"""Writes the feed to the input, a little at a time."""

import time
from itertools import islice

from tests.chaos.fleet import INPUT, PATIENCE


class Feeder:
    def __init__(self, broker, messages, every):
        self.sent = 0
        self._messages = messages
        self._every = every
        self._sent_at = time.monotonic()
        self._errors = []
        self._producer = broker.producer(
            {
                "message.timeout.ms": 0,  # it outwaits the broker's restarts
                "reconnect.backoff.max.ms": 500,
                "queue.buffering.max.messages": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: self._errors.append(error),
            }
        )

    def flow(self, rate):
        """Sends what is due at `rate` events a second, but a second's worth at most."""
        elapsed = time.monotonic() - self._sent_at
        if elapsed >= self._every:
            self._sent_at += elapsed
            self._send(max(1, round(rate * min(elapsed, 1))))

    def finish(self):
        self._send(None)
        assert self._producer.flush(PATIENCE) == 0
        assert not self._errors, self._errors[0]

    def _send(self, count):
        produce = self._producer.produce
        for each in islice(self._messages, count):
            produce(INPUT, each.value, each.key, timestamp=each.timestamp, headers=each.headers)
            self.sent += 1
