"""At startup, holds records back until it has checked that --text and --time match them."""

import logging
import time
from collections.abc import Sequence

from firstcopy.events.decoder import Decoder
from firstcopy.events.guard import events_by_input, input_checks, reading_hash
from firstcopy.events.inputs import by_input
from firstcopy.events.model import Event
from firstcopy.kafka.changelog import Offsets, Progress
from firstcopy.kafka.errors import RefusalError
from firstcopy.settings.service import ServiceSettings

log = logging.getLogger(__name__)

LONGEST_HOLD = 2.0  # seconds that useless records wait for a usable one, if no more come


class TextGuard:
    """Nothing of a backlog is committed if the check fails.

    Each input with a section of its own is checked once its records come. A few bad records with
    nothing behind them are let go, so that they do not stall a partition.
    """

    def __init__(self, settings: ServiceSettings, decoder: Decoder, committed: Progress) -> None:
        self._sections, checks = settings.inputs.keys(), input_checks(settings, decoder)
        self._hashes = {name: reading_hash(settings.of_input(name)) for name in checks}
        self._checked: dict[str | None, int] = {None: committed.checked_settings}
        self._checked.update(committed.checked_inputs.items())
        self._checks = {
            n: one for n, one in checks.items() if self._checked.get(n) != self._hashes[n]
        }
        self._most_bytes = settings.memory // 16
        self._held: list[Event] = []
        self._held_since = 0.0
        self._warned: set[str | None] = set()

    def lets_pass(self, partitions: Sequence[str]) -> bool:
        """Whether records of these partitions may go on without `examine`."""
        if not self._checks:
            return True
        return not self._held and self._checks.keys().isdisjoint(
            by_input(self._sections, partitions)
        )

    def progress(self, offsets: Offsets) -> Progress:
        inputs = {name: checked for name, checked in self._checked.items() if name is not None}
        return Progress(offsets, self._checked[None], inputs)

    def examine(self, events: Sequence[Event]) -> list[Event] | None:
        """The events that may go on, or None while they are held. May raise RefusalError."""
        if not self._held:
            self._held_since = time.monotonic()
        self._held += events
        arrived = events_by_input(self._sections, events)
        for name in arrived.keys() & self._checks.keys():
            self._examine(name, arrived[name])
        held = events_by_input(self._sections, self._held)
        doubtful = [name for name in held if name in self._checks and not self._checks[name].passed]
        if any(self._worth_holding(held[name], more_may_come=name in arrived) for name in doubtful):
            return None
        for name in set(doubtful) - self._warned:
            if doubt := self._checks[name].failure(ended=True):
                self._warned.add(name)
                log.warning("%s Meanwhile they are let through.", doubt)
        released, self._held = self._held, []
        return released

    def _examine(self, name: str | None, events: Sequence[Event]) -> None:
        check = self._checks[name]
        check.examine(events)
        if failure := check.failure():
            raise RefusalError(failure)
        if warning := check.missing_time():
            log.warning("%s Meanwhile the records' timestamps stand in.", warning)
        if warning or check.timed:
            self._checked[name] = self._hashes[name]
            del self._checks[name]

    def _worth_holding(self, doubtful: Sequence[Event], more_may_come: bool) -> bool:
        size = sum(len(event.record.value or b"") + 1024 for event in self._held)
        waiting = more_may_come or time.monotonic() - self._held_since < LONGEST_HOLD
        has_values = any(event.record.value is not None for event in doubtful)
        return has_values and waiting and size < self._most_bytes
