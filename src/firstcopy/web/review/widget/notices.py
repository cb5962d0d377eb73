"""What an author is told of the service's answers."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from firstcopy.matching.verdict import IN_WORDS
from firstcopy.terminal import excerpt
from firstcopy.web.http.draft import Draft
from firstcopy.web.http.model import CheckResponse
from firstcopy.web.pages.text import direction, link_address, visible
from firstcopy.web.review.index.connections import IndexReaders
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.rows import Row, time_of
from firstcopy.web.review.site.cards import Card
from firstcopy.web.review.widget.resemblances import DraftMatch, resemblances

SHOWN = 3
LONGEST_QUOTATION = 120  # characters
OPENINGS = {
    "copy": "This looks like ",
    "differs": "This looks like ",
    "excerpt": "This looks like an excerpt of ",
    "extension": "This looks like a longer version of ",
    "rewrite": "This looks like a rewrite of ",
    "similar": "Most of this is also in ",
}


class KnownArticle(Struct, frozen=True):
    headline: str
    link: str | None
    later: bool = False  # it first appeared after the article that the author is editing


Find = Callable[
    [str, str, str | None], KnownArticle | None
]  # by source, scope and the author's own id


def known(
    readers: IndexReaders, source: str, scope: str, own_id: str | None
) -> KnownArticle | None:
    with readers.snapshot(scope or None) as reader:
        row = reader.at(source)
        if row is None or row.erased or not row.in_clean:
            return None
        own = [] if own_id is None else reader.with_id(own_id, scope, None, 1).rows
        later = bool(own) and _first_appearance(reader, row) > _first_appearance(reader, own[0])
        card = Card(reader, row)
        return KnownArticle(card.headline, card.link, later)


def _first_appearance(reader: IndexReader, row: Row) -> tuple[int, int, int]:
    """Of its first version, since an edit makes no article the later one."""
    first = reader.versions(row, in_clean=True)[0]
    return time_of(first.key), first.stamp, first.offset


UNKNOWN = KnownArticle("", None)  # the review server may be a moment behind the service


class Notice(Struct):
    """A sentence in three parts, so that the script can link the middle one."""

    before: str
    headline: str
    after: str
    link: str | None = None
    direction: str = "ltr"


def notices(
    answers: list[CheckResponse],
    draft: Draft,
    own_id: str | None,
    find: Callable[[str], KnownArticle | None],
) -> list[Notice]:
    """`find` goes by source."""
    if any(answer.reason == "blocked" for answer in answers):
        return [Notice("This looks like an article that was taken down.", "", "")]
    shown = list(islice(_of_others(resemblances(answers, draft), own_id, find), SHOWN))
    headlines = Counter(known.headline for _, known in shown)
    return [_notice(each, known, headlines[known.headline] > 1) for each, known in shown]


def _of_others(
    found: list[DraftMatch], own_id: str | None, find: Callable[[str], KnownArticle | None]
) -> Iterator[tuple[DraftMatch, KnownArticle]]:
    """An article is not told that it looks like itself, or like those that took from it."""
    still_itself = any(each.match.id == own_id for each in found)
    for each in found:
        if own_id is None or own_id not in (each.match.id, each.match.story):
            known = find(each.match.source) or UNKNOWN
            replaced_by_it = each.kind == "copy" and not still_itself
            if not known.later or replaced_by_it:
                yield each, known


def _notice(resemblance: DraftMatch, known: KnownArticle, same_headline: bool) -> Notice:
    kind, match, answer = resemblance
    before, after = OPENINGS[kind], ""
    if same_headline:
        name = f"id {match.id}" if match.id else match.source
        after += f" ({excerpt(name)}, of {match.time.partition('T')[0]})"
    if kind == "differs" and answer.difference:
        after += f", but it {IN_WORDS[answer.difference]}"
        if answer.words:
            after += f": “{excerpt(' '.join(answer.words.split()), LONGEST_QUOTATION)}”"
    if not known.headline:
        return Notice(f"{before}an earlier article", "", f"{after}.")
    headline = visible(known.headline)
    return Notice(before, headline, f"{after}.", link_address(known.link), direction(headline))
