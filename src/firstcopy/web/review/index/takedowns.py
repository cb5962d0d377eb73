"""The record of actions, and the texts that take-downs withhold."""

from collections.abc import Iterable
from itertools import chain, starmap

from firstcopy.actions.identity import Identity
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import (
    ActionRecord,
    ActionRequest,
    ActionResult,
    Block,
    Erased,
    Refused,
    TakeDown,
)
from firstcopy.events.model import name_of
from firstcopy.web.review.index.rows import Row
from firstcopy.web.review.index.writer import IndexWriter

# A lift has the id and the scope of its block.
RECORD = """INSERT OR IGNORE INTO actions SELECT ?1, ?2, ?3, max(id), coalesce(?7, max(scope)),
    ?4, ?5, 'pending', '', NULL, ?6 FROM actions WHERE source = ?3 AND digest = ?6"""
ANSWER = """UPDATE actions SET result = ?, cause = ?, answered = ?
    WHERE request = ? AND result = 'pending'"""
# So that its actions can be told apart once the event has left the window.
NAME = "UPDATE actions SET id = ?, scope = ? WHERE source = ? AND digest = ?"
PERHAPS_COVERED = """
    WITH versions AS (SELECT source FROM events WHERE id = ?1 AND scope IS ?2 UNION SELECT ?3)
    SELECT * FROM events WHERE source IN versions OR original_source IN versions
        OR (story IN (?1, ?4) AND scope IS ?2)"""


class TakeDowns:
    """It must be given every record from the first, as it writes the record anew."""

    def __init__(self, writer: IndexWriter) -> None:
        self._writer, self._database = writer, writer.database
        self._log = ActionLog()
        self._requests: dict[Identity, str] = {}  # the last that took each down
        self._selections: dict[str, str] = {}  # by request
        self._names: set[str] = set()  # spares most events a look at each take-down
        self._of_erased_scopes: set[Identity] = set()
        self._database.execute("DELETE FROM actions")

    @property
    def standing(self) -> tuple[TakeDown, ...]:
        return self._log.standing

    def add(self, actions: Iterable[ActionRecord]) -> bool:
        """Erases what is now withheld, and tells whether a take-down has been lifted."""
        actions = list(actions)
        for action in actions:
            self._log.add(action)
        self._note_erased(actions)
        for action in actions:
            # A block of an erased event is not listed, but it holds for later copies.
            if isinstance(action, ActionResult) and action.takedown:
                self._requests[action.takedown.identity] = action.request
            if isinstance(action, Erased):
                self._erase_actions(action.scope)
            elif getattr(action, "identity", None) not in self._of_erased_scopes:
                self._record(action)
        standing = {self._requests[each.identity]: each for each in self._log.standing}
        self._names = {
            name for each in standing.values() for name in (each.source, each.id) if name
        }
        applied = {
            request for (request,) in self._database.execute("SELECT request FROM takedowns")
        }
        for request, takedown in standing.items():
            if request not in applied:
                self._apply(request, takedown)
        lifted = [(request,) for request in applied - standing.keys()]
        self._database.executemany("DELETE FROM takedowns WHERE request = ?", lifted)
        return bool(lifted)

    @property
    def erasures(self) -> list[Erased]:
        return list(chain(*self._log.erasures.values()))

    def is_of_erased_scope(self, row: Row) -> bool:
        """What a scope sends after its erasure is not."""
        return self._log.is_erased(row.scope, row.source)

    def withholds(self, row: Row) -> bool:
        if self._names.isdisjoint((row.source, row.id, row.original_source, row.original_id)):
            return False
        lineage, digest = _lineage(row), ""
        if row.kind != "blocked":  # that may name an earlier run's event
            asked = "SELECT digest FROM events WHERE source = ?"
            [digest] = self._database.execute(asked, (row.original_source,)).fetchone() or [""]
        return self._log.covering(row.identity, row.id, row.scope, lineage, digest) is not None

    def is_tagged_and_released(self, row: Row) -> bool:
        """A release leaves no trace in the outputs if --mode tag had published the event."""
        return bool(row.in_clean) and row.is_held_back and row.identity in self._log.released

    def restorable(self) -> list[Row]:
        erased = self._writer.rows("SELECT * FROM events WHERE erased")
        return [row for row in erased if not self.withholds(row)]

    def _note_erased(self, actions: list[ActionRecord]) -> None:
        """So that what was erased is not written again with each start."""
        for action in actions:
            about = action.takedown if isinstance(action, ActionResult) else action
            if not isinstance(about, TakeDown | ActionRequest | Refused):
                continue
            if self._log.is_erased(about.scope, about.source):
                self._of_erased_scopes.add(about.identity)

    def _erase_actions(self, scope: str) -> None:
        asked = "SELECT source, digest FROM actions WHERE scope = ?"
        found = starmap(Identity, self._database.execute(asked, (scope,)))
        erased = {event for event in found if self._log.is_erased(scope, event.source)}
        self._database.executemany("DELETE FROM actions WHERE source = ? AND digest = ?", erased)
        self._of_erased_scopes |= erased

    def _record(self, action: ActionRecord) -> None:
        if isinstance(action, ActionRequest):
            asked = (
                action.id,
                action.action,
                action.source,
                action.time or 0,
                action.who,
                action.digest,
            )
            self._database.execute(RECORD, (*asked, action.scope))
            if isinstance(action, Block) and action.together:
                self._selections[action.id] = min(action.together)
        elif isinstance(action, Refused):
            asked = (action.id, "release", action.source, action.time, action.who, action.digest)
            self._database.execute(RECORD, (*asked, action.scope))
            self._database.execute(ANSWER, ("refused", action.cause, action.time, action.id))
        elif isinstance(action, ActionResult):
            self._database.execute(
                ANSWER, (action.result, action.cause, action.time, action.request)
            )
            if action.original is not None:
                rows = self._writer.rows("SELECT * FROM events WHERE source = ?", action.source)
                for row in filter(self.is_tagged_and_released, rows):
                    self._writer.mark_released(row)
            if takedown := action.takedown:
                self._database.execute(NAME, (takedown.id, takedown.scope, *takedown.identity))

    def _apply(self, request: str, takedown: TakeDown) -> None:
        source, id, scope = takedown.source, takedown.id, takedown.scope
        groups = takedown.story or name_of(id, source), self._selections.get(request)
        put = "INSERT INTO takedowns VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._database.execute(
            put, (request, *takedown.identity, takedown.blocked_id, scope, *groups)
        )
        for row in self._writer.rows(PERHAPS_COVERED, id, scope, source, takedown.story):
            if self.withholds(row):
                self._writer.erase(row)


def _lineage(row: Row) -> dict[str, str]:
    if not row.is_held_back:
        return {}
    original = {"original_id": row.original_id or "", "original_source": row.original_source or ""}
    return original | {"match": row.kind}
