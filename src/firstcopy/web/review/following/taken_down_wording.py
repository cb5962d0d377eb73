"""Finds a text that was taken down where no lineage leads: in dead letters, and in answers."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from firstcopy.actions.blocklist import Blocklist
from firstcopy.actions.takedown import TakeDown
from firstcopy.events.batches import batches
from firstcopy.events.columnar import Events
from firstcopy.events.markup import without_markup
from firstcopy.events.model import Event, Record, Unreadable
from firstcopy.matching.batch import sign
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingler
from firstcopy.web.review.index.rows import Row
from firstcopy.web.review.index.writer import Arrival

_JSON_KEY = re.compile(r'"\w{1,64}"\s?:')
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


class TakenDownWording:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings, self._banding = settings, Banding.for_threshold(settings.threshold)
        self.takedowns: Sequence[TakeDown] = ()
        self._lists: list[tuple[list[TakeDown], Blocklist, Shingler]] = []

    def hold(self, takedowns: Sequence[TakeDown]) -> None:
        """Look for these from now on, and no others."""
        self.takedowns, self._lists, settings = takedowns, [], self._settings
        for scheme in {takedown.scheme for takedown in takedowns}:
            alike = [takedown for takedown in takedowns if takedown.scheme == scheme]
            # The scope of a dead letter is seldom known, so scopes are compared afterwards.
            unscoped = [replace(takedown, scope="") for takedown in alike]
            blocklist = Blocklist(unscoped, settings.threshold, table=False)
            self._lists.append((alike, blocklist, Shingler(settings, blocklist.scheme)))

    def letters_among(self, arrivals: Iterable[Arrival]) -> Iterator[Row]:
        """Those dead letters that a take-down would have stopped, had they been readable."""
        return self.found_in(each for each in arrivals if each[0].shelf == "dead-letters")

    def found_in(self, arrivals: Iterable[Arrival]) -> Iterator[Row]:
        for piece in batches(arrivals if self._lists else (), lambda each: len(each[1].text)):
            events = Events.of([_event(content.title, content.text) for _, content in piece])
            places = {
                place
                for takedowns, blocklist, shingler in self._lists
                for place, number in blocklist.by_wording(
                    sign(events, shingler, self._banding, False).columns
                )
                if piece[place][0].scope in (None, takedowns[number].scope)
            }
            yield from (piece[place][0] for place in places)


def _event(title: str, value: str) -> Event:
    """What words can be made out in a value that may be broken JSON, with HTML inside."""
    text = _JSON_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), _JSON_KEY.sub(" ", value))
    with suppress(Unreadable):
        text = without_markup(text, forced=False)
    return Event(Record(b"", "", 0), 0, title=title, text=text)
