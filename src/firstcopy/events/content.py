"""An event's title and text as a reader sees them, from the fields that hold them."""

from collections.abc import Sequence
from types import NoneType
from typing import NamedTuple

import numpy as np

from firstcopy.events import paths
from firstcopy.events.columnar import Faults, Records, indexes_of
from firstcopy.events.debezium import PLACEHOLDERS
from firstcopy.events.formats import WHOLE_VALUE, Column, Format
from firstcopy.events.markup import may_have_markup, read_markup, without_entities
from firstcopy.events.model import Record, Unreadable
from firstcopy.events.values import as_text, attachments
from firstcopy.kernels.compiling import Bytes, Int64s, kernel
from firstcopy.kernels.strings import ABSENT, END, START, Strings, index_of
from firstcopy.settings.engine import EngineSettings

PROSE_WORDS = 8


class Content(NamedTuple):
    title: str = ""
    text: str = ""
    links: tuple[str, ...] = ()
    withheld: bool = False
    opaque: bool = False


# A column for each.
Contents = tuple[Strings[str], Strings[str], list[tuple[str, ...]], list[bool], list[bool]]


class ContentReader:
    def __init__(self, settings: EngineSettings, form: Format) -> None:
        self._format = form
        self._markup, self._placeholders = settings.markup, Strings.of(PLACEHOLDERS)
        texts = (WHOLE_VALUE,) if settings.format == "text" else settings.text
        self.fields = [None if settings.title in texts else settings.title, *texts]
        self._parents = paths.parents(texts)
        self._read_parents = paths.column_reader(form, self._parents)

    def read(self, records: Records, columns: list[Column], faults: Faults) -> Contents:
        """From a column for each of `fields`. Most hold plain text, and are taken as they are."""
        count, unusual = len(records), set(faults)
        (titles, has_titles), *fields = (self._plain(column, unusual) for column in columns)
        passages = [field for field, found in fields if found] or [fields[0][0]]
        if len(passages) > 1 or self._parents or has_titles:
            for passage in passages:
                unusual.update((passage.sizes == 0).nonzero()[0].tolist())
        texts = passages[0]
        if len(passages) > 1:
            texts = Strings.of(list(map("\n\n".join, zip(*passages, strict=True))))
        if not unusual:
            return titles, texts, [()] * count, [False] * count, [False] * count

        read = {}
        links: list[tuple[str, ...]] = [()] * count
        withheld, opaque = [False] * count, [False] * count
        for at in unusual:
            content = Content()
            try:
                if at not in faults:
                    content = self._read_one(records, at, *[column[at] for column in columns])
            except Unreadable as cause:
                faults[at] = str(cause)
            read[at], links[at], withheld[at], opaque[at] = content, *content[2:]
        titles = titles.with_items({at: content.title for at, content in read.items()})
        texts = texts.with_items({at: content.text for at, content in read.items()})
        return titles, texts, links, withheld, opaque

    def _plain(self, column: Column, unusual: set[int]) -> tuple[Strings[str], bool]:
        """With "" for a missing field, and whether any is there.

        Adds to `unusual` each that is not plain text.
        """
        if not isinstance(column, Strings):
            unusual.update(indexes_of(type(cell) not in (str, NoneType) for cell in column))
            column = Strings.of([cell if type(cell) is str else None for cell in column])
        spans, found, suspects = _sift(
            column.data, column.spans, self._placeholders.data, self._placeholders.spans,
            self._markup != "none", self._markup == "html",
        )  # fmt: skip
        unusual.update(suspects.tolist())
        return Strings(column.data, spans), found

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
        if self._markup != "none" and not content.opaque:
            content = self._as_seen(title, passages)
        attached = [address for field in fields for address in attachments(field)]
        return content._replace(links=(*content.links, *attached)) if attached else content

    def _as_seen(self, title: str, passages: list[str]) -> Content:
        headline, *seen = (
            read_markup(field, self._markup == "html") for field in (title, *passages)
        )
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


@kernel
def _sift(
    data: Bytes, spans: Int64s, placeholders: Bytes, placeholder_spans: Int64s,
    look_for_markup: bool, is_html: bool,
) -> tuple[Int64s, bool, Int64s]:  # fmt: skip
    """The spans with none ABSENT, whether any was not, and those that may be no plain text."""
    found = False
    present, suspects, count = (
        np.zeros((len(spans), 2), np.int64),
        np.empty(len(spans), np.int64),
        0,
    )
    for row in range(len(spans)):
        start, end = spans[row, START], spans[row, END]
        if start == ABSENT:
            continue
        present[row, START], present[row, END], suspects[count], found = start, end, row, True
        is_placeholder = index_of(data, start, end, placeholders, placeholder_spans) != ABSENT
        count += (
            is_html or is_placeholder or (look_for_markup and may_have_markup(data, start, end))
        )
    return present, found, suspects[:count]


def _is_prose(text: str) -> bool:
    """Longer than a name, a date or a tag, and not a URL or a hash."""
    if len(text.split(maxsplit=PROSE_WORDS)) >= PROSE_WORDS:
        return True
    return not text.isascii() and len(text.encode()) - len(text) >= 5 * PROSE_WORDS  # no spaces
