"""What an author is told of the service's answers."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from firstcopy.http.model import Answer, Match
from firstcopy.matching.verdict import IN_WORDS
from firstcopy.pages.text import direction, link_address, visible

SHOWN = 3
LOOKS_LIKE = "This looks like "
OPENINGS: dict[str | None, str] = {
    "excerpt": "This looks like an excerpt of ",
    "extension": "This looks like a longer version of ",
    "rewrite": "This looks like a rewrite of ",
}


class Known(Struct, frozen=True):
    """What the review database has of a kept event."""

    headline: str
    link: str | None


Find = Callable[[str, str], Known | None]  # by source and scope


class Notice(Struct):
    """A sentence in three parts, so that the script can link the middle one."""

    before: str
    headline: str
    after: str
    link: str | None = None
    direction: str = "ltr"


def notices(answers: list[Answer], own_id: str | None, scope: str, find: Find) -> list[Notice]:
    if any(answer.reason == "blocked" for answer in answers):
        return [Notice("This looks like an article that was taken down.", "", "")]
    found = (each for answer in answers for each in _resemblances(answer))
    # Nor is an article told that it looks like its own retellings, whose story bears its id.
    others = [each for each in found if own_id is None or own_id not in (each[0].id, each[0].story)]
    return [
        _notice(before, find(match.source, scope), after) for match, before, after in others[:SHOWN]
    ]


def _resemblances(answer: Answer) -> Iterator[tuple[Match, str, str]]:
    differing = answer.differs_from
    if differing and answer.difference:
        yield differing, LOOKS_LIKE, f", but it {IN_WORDS[answer.difference]}."
    for match in answer.matches:
        if match.relation != "similar":
            yield match, OPENINGS.get(match.relation, LOOKS_LIKE), "."
        elif _is_mostly_borrowed(answer, match) and (
            not differing or differing.source != match.source
        ):
            yield match, "Most of this is also in ", "."


def _is_mostly_borrowed(answer: Answer, match: Match) -> bool:
    """Under a headline of its own it is no excerpt to the stream, but its author should know."""
    start, end = match.span or (0, 0)
    return 2 * (end - start) > len(answer.text or "")


def _notice(before: str, known: Known | None, after: str) -> Notice:
    if known is None or not known.headline:  # the review server may be a moment behind
        return Notice(f"{before}an earlier article", "", after)
    headline = visible(known.headline)
    return Notice(before, headline, after, link_address(known.link), direction(headline))
