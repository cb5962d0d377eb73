"""Withholds a text that was taken down where no lineage leads: in dead letters, and in answers."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from firstcopy.actions.blocklist import Blocklist
from firstcopy.actions.records import TakeDown
from firstcopy.events.batches import batches
from firstcopy.events.columnar import Events
from firstcopy.events.markup import without_markup
from firstcopy.events.model import Event, Record, Unreadable
from firstcopy.matching.batch import sign
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding
from firstcopy.signing.shingler import Shingler
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.rows import Row
from firstcopy.web.review.index.takedowns import TakeDowns
from firstcopy.web.review.index.writer import RowWithContent
from firstcopy.web.review.labels import LabelledPair, Labels, Texts, comparable

_JSON_KEY = re.compile(r'"\w{1,64}"\s?:')
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


class BlockedTextFinder:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings, self._banding = settings, Banding.for_threshold(settings.threshold)
        self.takedowns: Sequence[TakeDown] = ()
        self._lists: list[tuple[list[TakeDown], Blocklist, Shingler]] = []

    def hold(self, takedowns: Sequence[TakeDown]) -> None:
        """Look for these from now on, and no others."""
        self.takedowns, self._lists, settings = takedowns, [], self._settings
        groups = defaultdict(list)  # those that are compared in the same way
        for takedown in takedowns:
            own = settings.of_scope(takedown.scope)
            groups[takedown.scheme, own.threshold, own.ignore, own.ignore_pattern].append(takedown)
        for alike in groups.values():
            own = settings.of_scope(alike[0].scope)
            # The scope of a dead letter is seldom known, so scopes are compared afterwards.
            unscoped = [replace(takedown, scope="") for takedown in alike]
            blocklist = Blocklist(unscoped, own.threshold, table=False)
            self._lists.append((alike, blocklist, Shingler(own, blocklist.scheme)))

    def letters_among(self, arrivals: Iterable[RowWithContent]) -> Iterator[Row]:
        """Those dead letters that a take-down would have stopped, had they been readable."""
        return self.found_in(each for each in arrivals if each[0].category == "dead-letters")

    def found_in(self, arrivals: Iterable[RowWithContent]) -> Iterator[Row]:
        for piece in batches(arrivals if self._lists else (), lambda each: len(each[1].text)):
            events = Events.of([_event(content.title, content.text) for _, content in piece])
            indexes = {
                index
                for takedowns, blocklist, shingler in self._lists
                for index, number in blocklist.by_wording(
                    sign(events, shingler, self._banding, False).columns
                )
                if piece[index][0].scope in (None, takedowns[number].scope)
            }
            yield from (piece[index][0] for index in indexes)


def _event(title: str, value: str) -> Event:
    """What words can be made out in a value that may be broken JSON, with HTML inside."""
    text = _JSON_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), _JSON_KEY.sub(" ", value))
    with suppress(Unreadable):
        text = without_markup(text, forced=False)
    return Event(Record(b"", "", 0), 0, title=title, text=text)


class LabelUpdater:
    """Keeps people's answers in step with releases, take-downs and lifts."""

    def __init__(self, labels: Labels, takedowns: TakeDowns, wording: BlockedTextFinder) -> None:
        self._labels, self._takedowns, self._wording = labels, takedowns, wording

    def erase_scopes(self) -> None:
        labels = self._labels
        if self._takedowns.erasures:
            pairs = *labels.pairs(None, with_texts=True), *labels.pairs(None, with_texts=False)
            labels.withdraw(*(pair.event for pair in pairs if self._is_erased(pair)))

    def _is_erased(self, pair: LabelledPair) -> bool:
        """By time too, since on files no offset tells what came before an erasure."""
        own = (each for each in self._takedowns.erasures if each.scope == pair.event.scope)
        is_older = any(pair.time <= erasure.time for erasure in own)
        return is_older or self._takedowns.is_of_erased_scope(pair.event)

    def erase_withheld(self) -> None:
        """Both texts of a pair go, since each is much like the other. The answer itself stays."""
        labels = self._labels
        pairs = labels.pairs(None, with_texts=True) if self._takedowns.standing else []
        stored = ((pair, texts) for pair in pairs if (texts := labels.texts(pair.event)))
        labels.erase_texts([pair.event for pair, texts in stored if self._withholds(pair, texts)])

    def add_missing(self, reader: IndexReader) -> None:
        """A `distinct` answer for each release, and the texts that a lift has brought back."""
        self._labels.put(*(each for each in self._missing(reader) if not self._withholds(*each)))

    def _withholds(self, pair: LabelledPair, texts: Texts) -> bool:
        """By wording too: the story may come again long after these events have left the window."""
        rows = pair.original, pair.event
        by_wording = self._wording.found_in(zip(rows, texts, strict=True))
        return self._is_erased(pair) or any(map(self._takedowns.withholds, rows)) or any(by_wording)

    def _missing(self, reader: IndexReader) -> Iterator[tuple[LabelledPair, Texts]]:
        erased = self._labels.pairs(None, with_texts=False)
        for pair in erased:
            row = reader.at(pair.event.source)
            if row and row.identity == pair.event.identity and (found := comparable(reader, row)):
                yield replace(pair, original=found[0]), found[1]
        whole = self._labels.pairs(None, with_texts=True)
        known = {pair.event.identity for pair in (*erased, *whole)}
        for row in reader.released():
            if row.identity not in known and (found := comparable(reader, row)):
                actions = reader.actions_on(row.identity)
                done = [one for one in actions if one.kind == "release" and one.result != "refused"]
                if done:  # on files, it is put on record a moment after it is published
                    pair = LabelledPair("distinct", found[0], row, done[0].who, done[0].time)
                    yield pair, found[1]
