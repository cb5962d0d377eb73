"""At startup, holds records back until it has checked that --text and --time match them."""

import logging
import time
from collections.abc import Sequence

from firstcopy.events.decoder import Decoder
from firstcopy.events.guard import Guard, reading_hash
from firstcopy.events.model import Event
from firstcopy.kafka.errors import RefusalError
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

LONGEST_HOLD = 2.0  # seconds that useless records wait for a usable one, if no more come


class TextGuard:
    """Nothing of a backlog is committed if the check fails.

    A few bad records with nothing behind them are let go, so that they do not stall a partition.
    """

    def __init__(self, settings: ServiceSettings, decoder: Decoder, checked_settings: int) -> None:
        self._settings_hash = reading_hash(settings)
        self._most_bytes = settings.memory // 16
        self._guard = Guard(settings, decoder)
        self._held: list[Event] = []
        self._held_since = 0.0
        self._warned = False
        self.checked_settings = checked_settings

    @property
    def passed(self) -> bool:
        return self.checked_settings == self._settings_hash

    def examine(self, events: Sequence[Event]) -> list[Event] | None:
        """The events that may go on, or None while they are held. May raise RefusalError."""
        if not self._held:
            self._held_since = time.monotonic()
        self._held += events
        self._guard.examine(events)
        if self._guard.passed:
            if warning := self._guard.missing_time():
                log.warning("%s Meanwhile the records' timestamps stand in.", warning)
            if warning or self._guard.timed:
                self.checked_settings = self._settings_hash
        elif failure := self._guard.failure():
            raise RefusalError(failure)
        elif self._worth_holding(more_may_come=bool(events)):
            return None
        elif not self._warned and (doubt := self._guard.failure(ended=True)):
            self._warned = True
            log.warning("%s Meanwhile they are let through.", doubt)
        released, self._held = self._held, []
        return released

    def _worth_holding(self, more_may_come: bool) -> bool:
        values = [e.record.value for e in self._held if e.record.value is not None]
        size = sum(map(len, values)) + 1024 * len(self._held)
        waiting = more_may_come or time.monotonic() - self._held_since < LONGEST_HOLD
        return bool(values) and waiting and size < self._most_bytes
