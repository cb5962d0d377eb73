"""Keeps people's answers in step with releases, take-downs and lifts."""

from collections.abc import Iterator

from msgspec.structs import replace

from firstcopy.review.index.reader import Reader
from firstcopy.review.index.takedowns import TakeDowns
from firstcopy.review.labels import LabelledPair, Labels, Texts, comparable


def erase_withheld(labels: Labels, takedowns: TakeDowns) -> None:
    """Both texts of a pair go, since each is much like the other. The answer itself stays."""
    pairs = labels.pairs(with_texts=True)
    withheld = (p for p in pairs if takedowns.withholds(p.original) or takedowns.withholds(p.event))
    labels.erase_texts([pair.event for pair in withheld])


def add_missing(labels: Labels, reader: Reader) -> None:
    """A `distinct` answer for each release, and the texts that a lift has brought back."""
    labels.put(*_missing(labels, reader))


def _missing(labels: Labels, reader: Reader) -> Iterator[tuple[LabelledPair, Texts]]:
    for pair in labels.pairs(with_texts=False):
        row = reader.at(pair.event.source)
        if row and row.fingerprint == pair.event.fingerprint and (found := comparable(reader, row)):
            yield replace(pair, original=found[0]), found[1]
    known = {pair.event.fingerprint for pair in labels.pairs(with_texts=True)}
    for row in reader.released():
        if row.fingerprint not in known and (found := comparable(reader, row)):
            actions = reader.actions_on(row.identity)
            done = [each for each in actions if each.kind == "release" and each.result != "refused"]
            who, time = (done[0].who, done[0].time) if done else (None, None)
            yield LabelledPair("distinct", found[0], row, who, time), found[1]
