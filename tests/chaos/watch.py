"""Looks at the brokers and the replicas a few times a second, on a thread of its own."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

EVERY = 0.25  # seconds
LONGEST_LOOK = 1  # seconds for which one look may speak: what was not seen excuses no pause


class Look(NamedTuple):
    start: float  # on the monotonic clock
    end: float
    leaderless: bool  # some partition, be it an internal one, had no leader that was up
    deserted: frozenset  # shards whose every replica was stopped, frozen or cut off


class Watch:
    def __init__(self, kafka, shards):
        self.looks = []
        self._kafka = kafka
        self._shards = shards
        self._closing = threading.Event()
        self._thread = ThreadPoolExecutor(1, "watch")
        self._watching = self._thread.submit(self._watch)

    def close(self):
        self._closing.set()
        self._thread.shutdown()
        self._watching.result()

    def _watch(self):
        last = time.monotonic()
        while not self._closing.wait(EVERY):
            leaderless = self._kafka.lacks_a_leader()
            deserted = frozenset(
                number
                for number, replicas in enumerate(self._shards)
                if all(replica.harmed or not replica.running for replica in replicas)
            )
            now = time.monotonic()
            self.looks.append(Look(max(last, now - LONGEST_LOOK), now, leaderless, deserted))
            last = now
            for replicas in self._shards:
                for replica in replicas:
                    replica.note_memory()
