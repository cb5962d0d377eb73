"""Every question to the file. Each is answered from an index, and gives a page at most."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product, starmap
from typing import Literal, NamedTuple

import msgspec

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action
from firstcopy.events.model import parse_source
from firstcopy.web.review.index.database import AGE, fact, stored_content
from firstcopy.web.review.index.fulltext import matching
from firstcopy.web.review.index.origins import ORIGIN_FACETS, Origin, ranked
from firstcopy.web.review.index.rows import (
    CATEGORIES,
    NUMBER_BITS,
    ActionRow,
    Category,
    Row,
    StoredContent,
    first_key,
)
from firstcopy.web.review.index.search import SearchQuery

LAST_KEY = 2**63 - 1
MOST_VERSIONS = 50
MOST_COPIES = 10_000
MOST_CHOICES = 200
SCAN_FACTOR = 10  # how many events are passed over for each one that is wanted

ACTION_COLUMNS = ", ".join(ActionRow.__struct_fields__)
IN_FORCE = "request IN (SELECT request FROM takedowns)"

Standing = Literal["current", "edited", "deleted", "replaced", "taken_down"]


class Page(NamedTuple):
    rows: list[Row]
    next: int | None  # the key after which the next page starts


class IndexReader:
    def __init__(self, database: sqlite3.Connection, scope: str | None = None) -> None:
        self._database = database
        self.scope = scope  # the only one that the connection shows: see connections.py

    def at(self, source: str | None) -> Row | None:
        return next(iter(self._rows("WHERE source = ?", source)), None)

    def content(self, row: Row) -> StoredContent:
        return stored_content(self._database, row)

    def original_of(self, row: Row) -> Row | None:
        """A source alone may mislead: an earlier run's file can have had the same name."""
        original = self.at(row.original_source)
        return original if original and original.name == row.original_id else None

    def find(self, search: SearchQuery, after: int | None, limit: int) -> Page:
        """Newest first."""
        search = replace(search, scope=search.scope or self.scope)  # so that the walk is short
        if (query := search.query()) is None:
            return Page([], None)
        start = 0 if search.since is None else first_key(search.since)
        end = LAST_KEY if search.until is None else first_key(search.until)
        end = min(end, after or end)
        if query:
            keys = matching(self._database, query, range(start, end), limit + 1)
            found = [row for key in keys for row in self._rows("WHERE key = ?", key)]
        else:
            newest = "WHERE key >= ? AND key < ? ORDER BY key DESC LIMIT ?"
            found = self._rows(newest, start, end, limit + 1)
        return _paged(found, limit)

    def with_id(self, id: str, scope: str | None, after: int | None, limit: int) -> Page:
        """Newest first."""
        return self._by_age("id = ? AND scope IS ?", (id, scope), "DESC", after, limit)

    def story(
        self, story: str, scope: str | None, after: int | None, limit: int, in_clean: bool = False
    ) -> Page:
        """Oldest first."""
        wanted = "story = ? AND scope IS ? AND in_clean >= ?"
        return self._by_age(wanted, (story, scope, in_clean), "ASC", after, limit)

    def story_size(self, story: str | None, scope: str | None) -> tuple[int, int]:
        """Its events, and those of them that reached clean."""
        asked = "SELECT count(*), total(in_clean) FROM events WHERE story = ? AND scope IS ?"
        events, in_clean = self._database.execute(asked, (story, scope)).fetchone()
        return events, int(in_clean)

    def in_doubt_of(self, row: Row, limit: int) -> list[Row]:
        """Among the latest events that name it, those that were kept all the same."""
        found = f"""WHERE category = 'in-doubt' AND key IN (SELECT key FROM events
            WHERE original_source = ? ORDER BY key DESC LIMIT {MOST_COPIES}) LIMIT ?"""
        return self._rows(found, row.source, limit)

    def released(self) -> list[Row]:
        return self._rows("WHERE released")

    def scopes_with(
        self, column: Literal["id", "story"], name: str, scope: str | None
    ) -> list[str | None]:
        """A few of those that have this name: enough to tell whether it is just one."""
        within = "?2 IS NULL" if scope is None else "scope = ?2"
        asked = f"SELECT DISTINCT scope FROM events WHERE {column} = ?1 AND {within} LIMIT 3"
        return [found for (found,) in self._database.execute(asked, (name, scope))]

    def versions(self, row: Row, in_clean: bool = False) -> list[Row]:
        """The latest events with its id, deletes among them, oldest first."""
        return self._versions(row, in_clean, "events")

    def _versions(self, row: Row, in_clean: bool, table: str) -> list[Row]:
        if row.id is None:
            return [row]
        newest = f"AND in_clean >= {in_clean:d} ORDER BY key DESC LIMIT {MOST_VERSIONS}"
        if fact(self._database, "table"):  # there an id counts across scopes
            found = self._rows(f"WHERE id = ? {newest}", row.id, table=table)
        else:
            # A delete has no scope, if that is in the value.
            asked = f"WHERE id = ? AND scope IS ? {newest}"
            scopes = {row.scope, None}
            found = [r for one in scopes for r in self._rows(asked, row.id, one, table=table)]
            found = [r for r in found if r.scope == row.scope or r.kind == "tombstone"]
        return _in_order({each.source: each for each in (*found, row)}.values())

    def standing(self, row: Row) -> Standing:
        """An edit that never reached clean does not replace what did."""
        if row.erased:
            return "taken_down"
        # What ended it may have no scope, or on a compacted input another. Only the word is told.
        versions = self._versions(row, row.in_clean, "main.events")
        for other in reversed(versions):
            if other.source == row.source:
                break
            if other.kind == "tombstone":
                return "deleted"
            if other.digest != row.digest and self._is_edit(other, row, versions):
                return "edited"
        return "replaced" if self.replacement_of(row) else "current"

    def replacement_of(self, row: Row) -> Row | None:
        """The event from a preferred origin that has taken its place."""
        if not row.in_clean:
            return None
        for later in self._rows("WHERE replaces = ? ORDER BY key DESC", row.source):
            if later.kind == "preferred" and later.original_id != row.name:
                continue  # an earlier run's file had the same name
            if row.kind != "promoted" or self._still_stands(later):
                return later
        return None

    def _still_stands(self, row: Row) -> bool:
        was_deleted = self._versions(row, True, "main.events")[-1].kind == "tombstone"
        return not was_deleted and not self._rows("WHERE replaces = ?", row.source)

    def _is_edit(self, later: Row, row: Row, versions: list[Row]) -> bool:
        """On an input with ids of its own, the first verdict tells if it took this one over."""
        others = msgspec.json.decode(str(fact(self._database, "other_labels") or "[]"))
        if bool(fact(self._database, "labels")) != (row.scope in others):
            return False
        beside = [r for r in versions if r.identity.is_version_of(r.id, later.identity, later.id)]
        return bool(fact(self._database, "table")) or row in beside or beside[0].kind == "revision"

    def counts(self) -> dict[str, int]:
        asked = """SELECT count FROM tallies
            WHERE scope = '' AND category = ?1 AND facet = 'category' AND value = ?1"""
        found = {
            category: self._database.execute(asked, (category,)).fetchone()
            for category in CATEGORIES
        }
        return {category: count[0] if count else 0 for category, count in found.items()}

    def choices(self, category: Category, facet: str) -> list[str]:
        asked = "SELECT value FROM tallies WHERE scope = '' AND category = ? AND facet = ? LIMIT ?"
        return [
            value for (value,) in self._database.execute(asked, (category, facet, MOST_CHOICES))
        ]

    def origins(self, scope: str | None) -> list[Origin]:
        """Of one scope, or of all that can be seen. The most copies first."""
        asked = (
            "SELECT facet, value, count FROM tallies WHERE scope = ? AND category = ? AND facet = ?"
        )
        scope = "" if scope in (None, self.scope) else scope
        wanted = product([scope], CATEGORIES, ORIGIN_FACETS)
        return ranked(each for one in wanted for each in self._database.execute(asked, one))

    def all_choices(self, facet: str) -> list[str]:
        """Of any category."""
        found = {value for category in CATEGORIES for value in self.choices(category, facet)}
        return sorted(found)[:MOST_CHOICES]

    def actions(
        self, after: str | None, limit: int, blocks_only: bool = False
    ) -> tuple[list[ActionRow], str | None]:
        """Newest first, and the request after which the next page starts."""
        older = "(time, request) < (SELECT time, request FROM actions WHERE request = ?1)"
        wanted = f"WHERE {older if after else '?1 IS NULL'} AND {IN_FORCE if blocks_only else 1}"
        order = "ORDER BY time DESC, request DESC LIMIT ?2"
        found = self._actions(f"{wanted} {order}", after or None, limit + 1)
        return found[:limit], found[limit - 1].request if len(found) > limit else None

    def actions_on(self, event: Identity) -> list[ActionRow]:
        """A lift that an earlier release recorded has no digest."""
        found = self._actions("WHERE source = ? ORDER BY rowid", event.source)
        return [each for each in found if event.names(each.identity) or not each.digest]

    def is_in_force(self, action: ActionRow) -> bool:
        return bool(self._actions(f"WHERE request = ? AND {IN_FORCE}", action.request))

    def blocks_on(self, row: Row) -> list[Identity]:
        """Those in force on the event itself: one for each version that was taken down."""
        return self._blocks_on(row.identity, row.id, row.scope)

    def blocks_on_original(self, row: Row) -> list[Identity]:
        if not (row.erased and row.is_held_back and row.original_source):
            return []
        return self._blocks_on(Identity(row.original_source), row.original_id, row.scope)

    def blocks_of_story(self, names: Iterable[Identity], row: Row | None = None) -> list[Identity]:
        """Those in force on the stories of these blocks or of this event, or asked for with one."""
        asked = "SELECT source, digest, scope, story, selection FROM takedowns ORDER BY rowid"
        blocks = [(Identity(*each[:2]), *each[2:]) for each in self._database.execute(asked)]
        names = list(names)
        stories = {(scope, story) for it, scope, story, _ in blocks if _is_named(it, names)}
        stories |= {(row.scope, row.story)} if row else set()
        selections = {each for _, *story, each in blocks if each and tuple(story) in stories}
        return [it for it, *story, each in blocks if tuple(story) in stories or each in selections]

    def exactly(self, action: Action, name: Identity) -> Identity | None:
        """The event or the block, among those that can be seen, that this name stands for."""
        if action == "lift":
            asked = "SELECT source, digest FROM takedowns WHERE source = ? ORDER BY rowid DESC"
            known = list(starmap(Identity, self._database.execute(asked, (name.source,))))
        else:
            known = []
        known += [row.identity for row in self._rows("WHERE source = ?", name.source)]
        return next(filter(name.names, known), None)

    def name_for(self, event: Identity) -> str:
        """For a form. Its source will do, unless another record has that now."""
        row = self.at(event.source)
        return event.source if row and event.names(row.identity) else str(event)

    def latest_kept(
        self, scope: str | None, most: int, most_characters: int
    ) -> Iterator[tuple[Row, StoredContent]]:
        """Among the latest events, those that have a text and were not set aside. Newest first."""
        after, most_at_once = None, most
        for _ in range(SCAN_FACTOR):
            rows, after = self.find(SearchQuery(scope=scope), after, most_at_once)
            for row in rows:
                if row.scope == scope and row.in_clean and not (row.erased or row.is_held_back):
                    content = self.content(row)
                    yield row, content
                    most, most_characters = most - 1, most_characters - len(content.text)
                    if most <= 0 or most_characters <= 0:
                        return
            if after is None:
                return

    def _blocks_on(self, event: Identity, id: str | None, scope: str | None) -> list[Identity]:
        asked = """SELECT source, digest, id FROM takedowns
            WHERE scope IS ? AND (source = ? OR id = ?) ORDER BY rowid"""
        found = self._database.execute(asked, (scope, event.source, id))
        blocks = [(Identity(source, digest), its_id) for source, digest, its_id in found]
        return [block for block, its_id in blocks if event.is_version_of(id, block, its_id)]

    def _by_age(
        self, wanted: str, values: tuple[object, ...], way: str, after: int | None, limit: int
    ) -> Page:
        if after:
            # If that row has expired since, all of its second comes again.
            beyond, edge = (">", -LAST_KEY) if way == "ASC" else ("<", LAST_KEY)
            asked = f"SELECT {', '.join(AGE)} FROM events WHERE key = ?"
            last = self._database.execute(asked, (after,)).fetchone()
            wanted += f" AND ({', '.join(AGE)}) {beyond} (?, ?, ?, ?)"
            values += last or (after >> NUMBER_BITS, edge, edge, edge)
        order = ", ".join(f"{column} {way}" for column in AGE)
        rows = self._rows(f"WHERE {wanted} ORDER BY {order} LIMIT ?", *values, limit + 1)
        return _paged(rows, limit)

    def _rows(self, clauses: str, *parameters: object, table: str = "events") -> list[Row]:
        found = self._database.execute(f"SELECT * FROM {table} {clauses}", parameters)
        return [Row(*columns) for columns in found]

    def _actions(self, clauses: str, *parameters: object) -> list[ActionRow]:
        found = self._database.execute(
            f"SELECT {ACTION_COLUMNS} FROM actions {clauses}", parameters
        )
        return [ActionRow(*columns) for columns in found]


def _is_named(event: Identity, names: list[Identity]) -> bool:
    return any(name.names(event) for name in names)


def _paged(rows: list[Row], limit: int) -> Page:
    return Page(rows[:limit], rows[limit - 1].key if len(rows) > limit else None)


def _in_order(rows: Iterable[Row]) -> list[Row]:
    """Within a partition by offset, and across them by timestamp."""
    placed = [(parse_source(row.source), row) for row in rows]
    together = len({partition for (partition, _), _ in placed}) == 1
    placed.sort(key=lambda each: (0 if together else each[1].stamp, each[0]))
    return [row for _, row in placed]
