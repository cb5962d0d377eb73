"""Which of the service's matches an author should hear of.

A draft is unfinished. Its first words are those of many articles, and its site's footer may still
be most of it. So a shared passage counts only if it is long, and belongs to one story.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len

from firstcopy.web.http.draft import Draft
from firstcopy.web.http.model import CheckResponse, Match

SHORTEST_PASSAGE = 120  # about twenty words, in columns: a Han character takes two
STORIES_OF_A_TEMPLATE = 3  # wording that so many stories have belongs to none of them
SAME_PASSAGE = 0.75  # of a passage lies in another
WORD_FOR_WORD = 0.9  # of a passage's terms are shared; a template with other names in it has fewer
SHORTEST_STORY = 20  # columns; less beside a passage is only its ragged edge

# The strongest first.
KINDS = ("copy", "differs", "excerpt", "extension", "rewrite", "similar")


class DraftMatch(NamedTuple):
    kind: str
    match: Match
    answer: CheckResponse


def resemblances(answers: list[CheckResponse], draft: Draft) -> list[DraftMatch]:
    """The strongest first, and one for each article."""
    found = [each for answer in answers for each in _in_answer(answer, draft)]
    found.sort(key=lambda each: (KINDS.index(each.kind), -each.match.similarity))
    by_article: dict[str, DraftMatch] = {}
    for each in found:
        by_article.setdefault(each.match.id or each.match.source, each)
    return list(by_article.values())


def _in_answer(answer: CheckResponse, draft: Draft) -> Iterator[DraftMatch]:
    if answer.differs_from and not answer.only_boilerplate:
        yield DraftMatch("differs", answer.differs_from, answer)
    for match in answer.matches:
        kind = match.relation or "copy"
        if kind == "rewrite":
            counts = cell_len(draft.text) >= SHORTEST_PASSAGE
        elif kind == "similar":
            counts = _shares_a_passage(answer, match) and _is_mostly_borrowed(answer, match, draft)
        else:
            counts = kind == "copy" or _shares_a_passage(answer, match)
        if counts:
            yield DraftMatch(kind, match, answer)


def _shares_a_passage(answer: CheckResponse, match: Match) -> bool:
    if not (match.span and answer.text):
        return False
    start, end = match.span
    stories = {
        other.story
        for other in answer.matches
        if other.span
        and min(end, other.span[1]) - max(start, other.span[0]) >= SAME_PASSAGE * (end - start)
    }
    is_long = cell_len(answer.text[start:end]) >= SHORTEST_PASSAGE
    return is_long and len(stories) < STORIES_OF_A_TEMPLATE


def _is_mostly_borrowed(answer: CheckResponse, match: Match, draft: Draft) -> bool:
    """Under a headline of its own it is no excerpt to the stream, but its author should know."""
    assert match.span and answer.text
    (start, end), length = match.span, len(answer.text)
    before, after = (
        cell_len(own) >= SHORTEST_STORY for own in (answer.text[:start], answer.text[end:])
    )
    boilerplate = answer.only_boilerplate or answer.reason == "boilerplate"
    is_frame = (before and not after) or (boilerplate and (before or after))
    if is_frame or 2 * (end - start) <= length:
        return False
    return match.similarity >= WORD_FOR_WORD * (end - start) / (length + len(draft.title))
