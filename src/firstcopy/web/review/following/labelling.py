"""Keeps people's answers in step with releases, take-downs and lifts."""

from collections.abc import Iterator

from msgspec.structs import replace

from firstcopy.web.review.following.taken_down_wording import TakenDownWording
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.takedowns import TakeDowns
from firstcopy.web.review.labels import LabelledPair, Labels, Texts, comparable


class Labelling:
    def __init__(self, labels: Labels, takedowns: TakeDowns, wording: TakenDownWording) -> None:
        self._labels, self._takedowns, self._wording = labels, takedowns, wording

    def erase_withheld(self) -> None:
        """Both texts of a pair go, since each is much like the other. The answer itself stays."""
        labels = self._labels
        pairs = labels.pairs(with_texts=True) if self._takedowns.standing else []
        stored = ((pair, texts) for pair in pairs if (texts := labels.texts(pair.event)))
        labels.erase_texts([pair.event for pair, texts in stored if self._withholds(pair, texts)])

    def add_missing(self, reader: IndexReader) -> None:
        """A `distinct` answer for each release, and the texts that a lift has brought back."""
        self._labels.put(*(each for each in self._missing(reader) if not self._withholds(*each)))

    def _withholds(self, pair: LabelledPair, texts: Texts) -> bool:
        """By wording too: the story may come again long after these events have left the window."""
        rows = pair.original, pair.event
        by_wording = self._wording.found_in(zip(rows, texts, strict=True))
        return any(map(self._takedowns.withholds, rows)) or any(by_wording)

    def _missing(self, reader: IndexReader) -> Iterator[tuple[LabelledPair, Texts]]:
        erased = self._labels.pairs(with_texts=False)
        for pair in erased:
            row = reader.at(pair.event.source)
            if row and row.identity == pair.event.identity and (found := comparable(reader, row)):
                yield replace(pair, original=found[0]), found[1]
        known = {pair.event.identity for pair in (*erased, *self._labels.pairs(with_texts=True))}
        for row in reader.released():
            if row.identity not in known and (found := comparable(reader, row)):
                actions = reader.actions_on(row.identity)
                done = [one for one in actions if one.kind == "release" and one.result != "refused"]
                if done:  # on files, it is put on record a moment after it is published
                    pair = LabelledPair("distinct", found[0], row, done[0].who, done[0].time)
                    yield pair, found[1]
