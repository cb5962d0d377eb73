"""Keeps a wrong setting from draining the backlog into the dead letters, or past the check."""

import time

from xxhash import xxh3_64_intdigest

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event
from firstcopy.kafka.errors import RefusalError
from firstcopy.settings.service import ServiceSettings

MOST_USELESS = 500
PATIENCE = 2.0  # seconds that useless records wait for a usable one, if no more come


class TextGuard:
    """Settings that say how to read a record are on trial until they have found an event's text.

    Until then records are held back, so that nothing is committed if the trial fails. A few bad
    records with nothing behind them are let go, so that they do not stall their partition.
    """

    def __init__(self, settings: ServiceSettings, decoder: Decoder, proven: int) -> None:
        reading = settings.format, settings.text, settings.title, settings.scope, settings.time
        self._on_trial = xxh3_64_intdigest(repr(reading).encode())
        self._most_bytes = settings.memory // 16
        self._decoder = decoder
        self._held: list[Event] = []
        self._held_since = 0.0
        self._useless = 0
        self.proven = proven

    @property
    def passed(self) -> bool:
        return self.proven == self._on_trial

    def examine(self, events: list[Event]) -> list[Event] | None:
        """The events that may go on, or None while they are held. May raise RefusalError."""
        if not self._held:
            self._held_since = time.monotonic()
        self._held += events
        if any(map(_usable, events)):
            self.proven = self._on_trial
        else:
            self._useless += sum(event.record.value is not None for event in events)
            if self._useless >= MOST_USELESS:
                raise RefusalError(self._diagnosis())
            if self._worth_holding(more_may_come=bool(events)):
                return None
        released, self._held = self._held, []
        return released

    def _worth_holding(self, more_may_come: bool) -> bool:
        values = [e.record.value for e in self._held if e.record.value is not None]
        size = sum(map(len, values)) + 1024 * len(self._held)
        patient = more_may_come or time.monotonic() - self._held_since < PATIENCE
        return bool(values) and patient and size < self._most_bytes

    def _diagnosis(self) -> str:
        useless = [event.record for event in self._held if event.record.value is not None]
        return self._decoder.no_text_message(useless[:MOST_USELESS])


def _usable(event: Event) -> bool:
    has_text = bool(event.text.strip() or event.title.strip())
    return has_text and event.error is None and event.scope is not None
