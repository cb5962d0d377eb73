"""What the review database knows of the articles that a draft resembles."""

from collections.abc import Callable

from msgspec import Struct

from firstcopy.web.review.index.reader import IndexReader, IndexReaders
from firstcopy.web.review.index.rows import Row, time_of
from firstcopy.web.review.site.cards import Card


class Known(Struct, frozen=True):
    headline: str
    link: str | None
    later: bool = False  # it first appeared after the article that the author is editing


Find = Callable[[str, str, str | None], Known | None]  # by source, scope and the author's own id


def known(readers: IndexReaders, source: str, scope: str, own_id: str | None) -> Known | None:
    with readers.snapshot() as reader:
        row = reader.at(source)
        if row is None or row.scope != scope or row.erased or not row.in_clean:
            return None
        own = [] if own_id is None else reader.with_id(own_id, scope, None, 1).rows
        later = bool(own) and _first_appearance(reader, row) > _first_appearance(reader, own[0])
        card = Card(reader, row)
        return Known(card.headline, card.link, later)


def _first_appearance(reader: IndexReader, row: Row) -> tuple[int, int, int]:
    """Of its first version, since an edit makes no article the later one."""
    first = reader.versions(row, in_clean=True)[0]
    return time_of(first.key), first.stamp, first.offset
