"""An event's title and text as a reader sees them, from the fields that hold them."""

from collections.abc import Sequence
from typing import NamedTuple

from firstcopy.events import paths
from firstcopy.events.columnar import Faults, Records, places
from firstcopy.events.debezium import PLACEHOLDERS
from firstcopy.events.formats import WHOLE_VALUE, Column, Format
from firstcopy.events.markup import MAY_BE_HTML, read_markup, without_entities
from firstcopy.events.model import Record, Unreadable
from firstcopy.events.values import as_text, attachments
from firstcopy.settings.engine import EngineSettings

PROSE_WORDS = 8


class Content(NamedTuple):
    title: str = ""
    text: str = ""
    links: tuple[str, ...] = ()
    withheld: bool = False
    opaque: bool = False


# A column for each.
Contents = tuple[list[str], list[str], list[tuple[str, ...]], list[bool], list[bool]]


class ContentReader:
    def __init__(self, settings: EngineSettings, form: Format) -> None:
        self._format = form
        self._may_be_html, self._is_html = MAY_BE_HTML[settings.markup], settings.markup == "html"
        texts = (WHOLE_VALUE,) if settings.format == "text" else settings.text
        self.fields = [None if settings.title in texts else settings.title, *texts]
        self._parents = paths.parents(texts)
        self._read_parents = paths.column_reader(form, self._parents)

    def read(self, records: Records, columns: list[Column], faults: Faults) -> Contents:
        """From a column for each of `fields`. Most hold plain text, and are taken as they are."""
        count = len(records)
        titles, unusual = _strings(columns[0]), set(faults)
        if columns[0].count(None) < count:
            unusual.update(places(type(one) not in (str, type(None)) for one in columns[0]))
            unusual.update(places(map(PLACEHOLDERS.__contains__, titles)))
            unusual.update(places(map(self._may_be_html, titles)))
        passages = [_strings(column) for column in columns[1:] if column.count(None) < count]
        passages = passages or [[""] * count]
        for column in passages:
            unusual.update(places(map(("", *PLACEHOLDERS).__contains__, column)))
        texts = list(map("\n\n".join, zip(*passages, strict=True)))
        unusual.update(places(map(self._may_be_html, texts)))

        links: list[tuple[str, ...]] = [()] * count
        withheld, opaque = [False] * count, [False] * count
        for at in unusual:
            content = Content()
            try:
                if at not in faults:
                    content = self._read_one(records, at, *[column[at] for column in columns])
            except Unreadable as cause:
                faults[at] = str(cause)
            titles[at], texts[at], links[at], withheld[at], opaque[at] = content
        return titles, texts, links, withheld, opaque

    def _read_one(self, records: Records, at: int, headline: object, *fields: object) -> Content:
        """Neither title nor text, if the title is all that can be seen of a story."""
        title, passages = as_text(headline) or "", []
        for field in fields:
            if type(field) is str or (field is not None and (field := as_text(field))):
                passages.append(field)
        text = "\n\n".join(passages)
        if any(map(PLACEHOLDERS.__contains__, (title, *passages))) or (
            not text and self._parents and self._is_in_withheld_column(records[at : at + 1])
        ):
            return Content(withheld=True)
        if title and not any(passages) and self._has_text_elsewhere(records[at], title, fields):
            return Content(opaque=True)
        content = Content(title, text, opaque=not any(passages) and _any_structure(fields))
        if self._may_be_html(text) or (title and self._may_be_html(title)):
            content = self._as_seen(title, passages)
        attached = [address for field in fields for address in attachments(field)]
        return content._replace(links=(*content.links, *attached)) if attached else content

    def _as_seen(self, title: str, passages: list[str]) -> Content:
        headline, *seen = (read_markup(field, self._is_html) for field in (title, *passages))
        texts = [passage.text for passage in seen]
        text = "\n\n".join(texts)
        links = tuple(link for field in (headline, *seen) for link in field.links)
        if texts == passages:
            return Content(headline.text, text, links)
        if not text.strip():  # only a picture, say
            return Content(links=links, opaque=bool(title or links))
        title = without_entities(title) if headline.text == title else headline.text
        return Content(title, text, links)

    def _is_in_withheld_column(self, record: Records) -> bool:
        """Whether a text field lies inside a JSON column that Debezium left out."""
        return any(parent in PLACEHOLDERS for [parent] in self._read_parents(record, {}))

    def _has_text_elsewhere(self, record: Record, title: str, fields: Sequence[object]) -> bool:
        """Judged by its title alone, each day's "Morning briefing" would be a duplicate."""
        return _any_structure(fields) or any(
            isinstance(leaf, str) and leaf != title and _is_prose(leaf)
            for _, leaf in paths.leaves(self._format.parse(record))
        )


def _any_structure(fields: Sequence[object]) -> bool:
    return any(isinstance(field, dict | list) and field for field in fields)


def _strings(column: Column) -> list[str]:
    return [field if type(field) is str else "" for field in column]


def _is_prose(text: str) -> bool:
    """Longer than a name, a date or a tag, and not a URL or a hash."""
    if len(text.split(maxsplit=PROSE_WORDS)) >= PROSE_WORDS:
        return True
    return not text.isascii() and len(text.encode()) - len(text) >= 5 * PROSE_WORDS  # no spaces
