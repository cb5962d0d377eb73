"""Warns of a field of --title, --origin or --distinct-by that no event has. Some may lack it."""

import logging
from collections.abc import Sequence
from itertools import compress

from firstcopy.events.columnar import Events, indexes_of
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event
from firstcopy.settings.base import flag_name
from firstcopy.settings.engine import EngineSettings

log = logging.getLogger(__name__)

ENOUGH_TO_TELL = 500  # events
EXAMPLES = 10
_COLUMNS = {"title": "titles", "origin": "origins", "distinct_by": "distinct"}


class OptionalFields:
    def __init__(self, settings: EngineSettings, decoder: Decoder) -> None:
        self._settings, self._decoder = settings, decoder
        wanted = {
            "title": settings.title not in ("", "title"),
            "origin": settings.origin,
            "distinct_by": any(settings.in_any_scope("distinct_by")),
        }
        self._lacking = dict.fromkeys(compress(wanted, wanted.values()), 0)  # counts of events
        self._examples: dict[str, Events] = {}

    def examine(self, given: Sequence[Event]) -> None:
        for setting in list(self._lacking):
            events = Events.of(given)
            if any(getattr(events, _COLUMNS[setting])):
                del self._lacking[setting]
            elif wanting := indexes_of(self._settings.by_scope(setting, events.scopes)):
                self._lacking[setting] += len(wanting)
                self._examples.setdefault(setting, events.take(wanting[:EXAMPLES]))
                if self._lacking[setting] >= ENOUGH_TO_TELL:
                    self._warn(setting)

    def conclude(self) -> None:
        for setting in list(compress(self._lacking, self._lacking.values())):
            self._warn(setting)

    def _warn(self, setting: str) -> None:
        count, examples = self._lacking.pop(setting), self._examples.pop(setting)
        [fields] = self._settings.by_scope(setting, examples.scopes[:1])
        search = self._decoder.search_for(fields, examples.records)
        log.warning(
            "%s has no effect on the first %s events: %s.", flag_name(setting), f"{count:,}", search
        )
