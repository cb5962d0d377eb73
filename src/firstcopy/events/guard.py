"""Catches a wrong setting before it sends a whole input to the dead letters, or past the check."""

import re
from collections.abc import Collection, Iterator, Sequence

from xxhash import xxh3_64_intdigest

from firstcopy.events.columnar import Events
from firstcopy.events.decoder import Decoder
from firstcopy.events.inputs import by_input
from firstcopy.events.model import Event, Record
from firstcopy.events.optional_fields import OptionalFields
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.reading import READING
from firstcopy.terminal import excerpt

MOST_USELESS = 500
_USER_INFO = re.compile(r"//[^/]*@")
_SECRET_OPTION = re.compile(r"user\.info|password|secret|token")


class Guard:
    """A check for each input that has a section in `inputs`, and one for all the others."""

    def __init__(self, settings: EngineSettings, decoder: Decoder) -> None:
        self._names, self._checks = settings.inputs.keys(), input_checks(settings, decoder)
        self._optional = OptionalFields(settings, decoder)
        self._used: set[str | None] = set() if settings.inputs else {None}

    @property
    def passed(self) -> bool:
        return all(self._checks[name].passed for name in self._used)

    @property
    def timed(self) -> bool:
        return all(self._checks[name].timed for name in self._used)

    def examine(self, events: Sequence[Event]) -> None:
        self._optional.examine(events)
        for name, own in events_by_input(self._names, events).items():
            self._used.add(name)
            self._checks[name].examine(own)

    def failure(self, *, ended: bool = False) -> str | None:
        """What is wrong and what to set, once there has been enough to tell or no more can come."""
        failures = (check.failure(ended=ended) for check in self._checks.values())
        if not (failure := next(filter(None, failures), None)) and ended:
            self._optional.conclude()
        return failure

    def gaps(self, events: Sequence[Event]) -> Iterator[str]:
        for name, own in events_by_input(self._names, events).items():
            yield from self._checks[name].gaps(own)


def input_checks(settings: EngineSettings, decoder: Decoder) -> dict[str | None, "InputCheck"]:
    return {
        name: InputCheck(settings.of_input(name), decoder.of_input(name), name)
        for name in (None, *settings.inputs)
    }


def events_by_input(
    names: Collection[str], events: Sequence[Event]
) -> dict[str | None, Sequence[Event]]:
    if not names:
        return {None: events} if events else {}
    columns = Events.of(events)
    return {
        name: columns.take(at) for name, at in by_input(names, columns.records.partitions).items()
    }


class InputCheck:
    """Checks that the settings which say how to read a record find a usable event.

    That is one with its text, and with its scope and its id if those are set. A time may be rare,
    so its lack is an error only once no more events can come.
    """

    def __init__(self, settings: EngineSettings, decoder: Decoder, section: str | None) -> None:
        self._settings, self._decoder, self._section = settings, decoder, section
        self._examined = 0
        self._examples: list[Record] = []
        self._room = settings.memory // 16
        self._needs_id = needs_id(settings)
        self.passed = self.timed = self._had_text = False

    def examine(self, events: Sequence[Event]) -> None:
        if self.timed:
            return
        usable = list(filter(_is_usable, events))
        self._had_text |= bool(usable)
        if self._needs_id and not self.passed and all(event.id is None for event in usable):
            usable = []
        self.passed |= bool(usable)
        self.timed = len(self._decoder.untimed([event.record for event in usable])) < len(usable)
        if self.timed:
            self._examples.clear()
            return
        for record in (event.record for event in events):
            if record.value is None:
                continue
            self._examined += 1
            if self._examined <= MOST_USELESS and self._room > 0:
                self._examples.append(record)
                self._room -= len(record.value)

    def failure(self, *, ended: bool = False) -> str | None:
        if self.passed:
            return self.missing_time(ended=True) if ended else None
        if not self._has_enough(ended):
            return None
        if self._had_text:
            return self._located(self._decoder.lack_message("id", self._examples))
        return self._located(self._decoder.no_text_message(self._examples))

    def missing_time(self, *, ended: bool = False) -> str | None:
        if self.timed or not self.passed or not self._has_enough(ended):
            return None
        return self._located(self._decoder.lack_message("time", self._examples))

    def _located(self, message: str) -> str:
        if self._section is None:
            return message
        advice = re.sub(r"Set --(\w+)\.$", r"Set `\1` in its section of `inputs`.", message)
        return f"input {excerpt(self._section)}: {advice}"

    def _has_enough(self, ended: bool) -> bool:
        return self._examined >= (1 if ended else MOST_USELESS)

    def gaps(self, events: Sequence[Event]) -> Iterator[str]:
        """A sentence for each field that most of these lack, as a right stream may."""
        read = [e for e in events if e.record.value is not None and e.error is None]
        lacking = {
            "text": [e.record for e in read if not e.text.strip() and not e.text_withheld],
            "scope": [e.record for e in read if e.scope is None],
            "time": self._decoder.untimed([e.record for e in read]),
        }
        for name, records in lacking.items():
            if 2 * len(records) > len(read):
                search = self._decoder.search_for(
                    getattr(self._settings, name), records[:MOST_USELESS]
                )
                share = f"{len(records):,} of {len(read):,} events"
                yield f"No {name} in {share}: {search}. Check --{name}."


def needs_id(settings: EngineSettings) -> bool:
    """The default field may be absent. So may any beside a reference, where ids are only labels."""
    return settings.id not in ("", "id") and not getattr(settings, "against", ())


def _is_usable(event: Event) -> bool:
    has_text = event.text.strip() or event.title.strip() or event.text_withheld
    return bool(has_text) and event.error is None and event.scope is not None


def reading_hash(settings: EngineSettings) -> int:
    """Tells whether a trial that was passed still counts. It is stored, so it covers no secret."""
    reading = {name: getattr(settings, name) for name in READING if name != "origin"}
    reading["schema_registry"] = _USER_INFO.sub("//", settings.schema_registry or "")
    reading["schema_registry_option"] = sorted(
        pair
        for pair in settings.schema_registry_option.items()
        if not _SECRET_OPTION.search(pair[0])
    )
    return xxh3_64_intdigest(repr(reading).encode())
