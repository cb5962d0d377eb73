"""A request that was let in, and what it asks for."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from http import HTTPStatus

from starlette.datastructures import QueryParams

from firstcopy.web.http.model import Refusal
from firstcopy.web.review.index.origins import Origin
from firstcopy.web.review.index.reader import LAST_KEY, IndexReader
from firstcopy.web.review.index.rows import Category, Row
from firstcopy.web.review.index.search import RANGES, SearchQuery

PAGE = 50
LONGEST_PAGE = 200
LONGEST_SEARCH = 500  # characters


@dataclass(frozen=True)
class PageRequest:
    reader: IndexReader
    given: QueryParams  # the query, or a form's fields
    name: str = ""  # the id in the path
    user: str | None = None
    has_session: bool = False

    @property
    def scope(self) -> str | None:
        """That of the token. None if it opens all."""
        return self.reader.scope

    def row(self) -> Row:
        if row := self.reader.at(self.given.get("source")):
            return row
        raise Refusal(
            HTTPStatus.NOT_FOUND,
            "there is no such event. It may be too old to be kept here.",
        )

    def search(self, category: Category | None) -> SearchQuery:
        words, similarity = self.given.get("q", ""), self.given.get("similarity") or None
        if len(words) > LONGEST_SEARCH:
            raise refused(f"a search may have up to {LONGEST_SEARCH} characters.")
        if similarity not in (None, *RANGES):
            raise refused(f"similarity must be one of {', '.join(RANGES)}.")
        scope, kind = self.given.get("scope") or None, self.given.get("kind") or None
        times, origin = (self._time("from"), self._time("to")), self.given.get("origin") or None
        return SearchQuery(category, words, scope, kind, similarity, *times, origin)

    def origins(self) -> tuple[list[Origin], int | None]:
        """A page of the ranking, and the rank after which the next one starts."""
        start = self.after() or 0
        end = start + self.limit()
        origins = self.reader.origins(self.given.get("scope") or None)
        return origins[start:end], end if origins[end:] else None

    @cached_property
    def has_several_origins(self) -> bool:
        return len(self.reader.all_choices("origin")) > 1

    def after(self) -> int | None:
        return self._number("after", LAST_KEY)

    def limit(self) -> int:
        return self._number("limit", LONGEST_PAGE) or PAGE

    def _number(self, name: str, most: int) -> int | None:
        if not (typed := self.given.get(name)):
            return None
        if typed.isascii() and typed.isdigit() and len(typed) < 20 and 0 < int(typed) <= most:
            return int(typed)
        raise refused(f"{name} must be a number from 1 to {most}.")

    def _time(self, name: str) -> int | None:
        """`to` includes the day or the second that it names."""
        if not (typed := self.given.get(name, "").strip()):
            return None
        try:
            # In a query, the + of an offset that was not escaped arrives as a space.
            moment = datetime.fromisoformat(typed[:16] + typed[16:].replace(" ", "+"))
        except ValueError:
            raise refused(f"{name} must be like 2026-03-05 or 2026-03-05T14:30:00Z.") from None
        length = timedelta(days=1) if len(typed) <= len("2026-03-05") else timedelta(seconds=1)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return 1000 * int(seconds + (length.total_seconds() if name == "to" else 0))


def refused(message: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, message)
