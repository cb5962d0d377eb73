"""Detects a session that makes no progress, and makes it safe to go on without it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from firstcopy.observe.metrics import Step

STEP_TIMEOUT = 12.0  # seconds for a step: a little over the deadline of a call to Kafka
MAX_THROTTLED = 10.0  # seconds of a step that a quota may add
STAYS_SLOW = 600.0  # seconds for which a step is taken to be slow, once it has been

WAITS_FOR: dict[Step, str] = {
    "prepare": "the topics' descriptions",
    "follow": "the changelog",
    "fence": "the last owner to be fenced",
    "resume": "the input offsets",
    "read": "a batch of input",
    "index": "the index",
    "commit": "a commit",
}
# The elected replica never waits longer for these. A slow commit gets a smaller batch instead.
BRIEF: tuple[Step, ...] = ("fence", "follow", "commit")


class AbandonedError(Exception):
    """Unwinds a session that the service has given up."""


@dataclass
class StepTimer:
    step: Step
    seconds: float = 0.0
    throttle_allowance: float = 0.0  # on top of those, while a broker throttled us


class StallWatchdog:
    """Between a session's thread, which names each step, and the service's, which times it."""

    def __init__(self) -> None:
        self.wait = StepTimer("prepare")
        self.progressed = False
        self._abandoned = False
        self._role_lock = threading.Lock()
        self._index = threading.Lock()

    def begin(self, step: Step) -> None:
        self.check()
        self.wait = StepTimer(step)

    def progress(self) -> None:
        """A batch is committed, or the brokers say that there is none to read."""
        self.progressed = True
        self.begin("read")

    def check(self) -> None:
        if self._abandoned:
            raise AbandonedError

    @contextmanager
    def changing_role(self) -> Iterator[None]:
        """Around any change of role, and around joining or leaving the election."""
        with self._role_lock:
            self.check()
            yield

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Around any use of the state. Make no call to Kafka within it."""
        with self._index:
            self.check()
            outer, self.wait = self.wait, StepTimer("index")
            yield
            self.wait = outer

    def abandon(self) -> None:
        """From now on the session cannot change the replica's role, or begin a step."""
        with self._role_lock:
            self._abandoned = True

    def wait_for_the_index(self) -> None:
        """After `abandon`: returns once the session has used the state for the last time."""
        with self._index:
            pass


class StepTimeouts:
    """How long a step may take. It doubles at each miss, so that slow work comes to its end."""

    def __init__(self) -> None:
        self._allowed: dict[Step, float] = {}
        self._slow_at: dict[Step, float] = {}

    def has_expired(
        self, wait: StepTimer, seconds: float, throttled: float, *, elected: bool
    ) -> bool:
        """Add `seconds` to a wait, for `throttled` of which a quota held us back."""
        throttle_allowance = min(seconds, throttled, MAX_THROTTLED - wait.throttle_allowance)
        wait.throttle_allowance += throttle_allowance
        wait.seconds += seconds - throttle_allowance
        step, now = wait.step, time.monotonic()
        # A standby's first compilation, or its merge, holds nobody up.
        if wait.seconds <= STEP_TIMEOUT or (step == "index" and not elected):
            return False
        if elected and step in BRIEF:
            return True
        if step not in self._slow_at or now - self._slow_at[step] > STAYS_SLOW:
            self._allowed[step] = STEP_TIMEOUT
        self._slow_at[step] = now
        if wait.seconds <= self._allowed[step]:
            return False
        self._allowed[step] *= 2
        return True
