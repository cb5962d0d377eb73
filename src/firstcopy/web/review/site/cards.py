"""An event as a page or the API shows it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action
from firstcopy.web.pages.text import headline, link_address
from firstcopy.web.review.index.reader import IndexReader, Standing
from firstcopy.web.review.index.rows import LONGEST_TEXT, Row, StoredContent
from firstcopy.web.review.index.search import first_hit

SNIPPET = 220  # characters
LEAD_IN = 60  # of them before the words that were searched for


@dataclass(frozen=True)
class Card:
    """Reads each part when it is asked for, so use it within the reader's snapshot."""

    reader: IndexReader
    row: Row

    @cached_property
    def content(self) -> StoredContent:
        return self.reader.content(self.row)

    @cached_property
    def standing(self) -> Standing:
        return self.reader.standing(self.row)

    @cached_property
    def original(self) -> "Card | None":
        original = self.reader.original_of(self.row)
        return Card(self.reader, original) if original else None

    @cached_property
    def replacement(self) -> "Card | None":
        found = self.reader.replacement_of(self.row) if self.standing == "replaced" else None
        return Card(self.reader, found) if found else None

    @property
    def headline(self) -> str:
        return headline(self.content.title, self.content.text)

    @property
    def link(self) -> str | None:
        return link_address(self.content.link)

    @property
    def is_cut(self) -> bool:
        return len(self.content.text) == LONGEST_TEXT

    @property
    def may_be_released(self) -> bool:
        """The service has the last word."""
        is_current = self.row.is_held_back and self.standing == "current"
        return is_current and "release" not in self.awaited

    @cached_property
    def awaited(self) -> list[Action]:
        """What has been asked of it, and has no answer yet."""
        actions = self.reader.actions_on(self.row.identity)
        return list(dict.fromkeys(each.kind for each in actions if each.result == "pending"))

    def snippet(self, searched: str) -> tuple[str, str, str] | None:
        """A little of the text: before, at and after what was searched for."""
        text = self.content.text
        start, end = first_hit(searched, text) or (0, 0)
        if not text or not (end or self.content.title):  # then its start is the headline
            return None
        before, after = text[:start], text[end:]
        if start > LEAD_IN:
            before = "…" + (before[-LEAD_IN:].partition(" ")[2] or before[-LEAD_IN:])
        if len(after) > (room := SNIPPET - len(before)):
            space = after.rfind(" ", room // 2, room)
            after = after[: space if space > 0 else room] + "…"
        return before, text[start:end], after


def cards_at(reader: IndexReader, names: Iterable[str]) -> dict[str, Card]:
    """Of those that are still in the window. A name is a source, perhaps with a digest."""
    rows = ((name, event := Identity.parse(name), reader.at(event.source)) for name in names)
    return {name: Card(reader, row) for name, it, row in rows if row and it.names(row.identity)}
