"""The record of actions, and the texts that take-downs withhold."""

from collections.abc import Iterable

from firstcopy.actions.identity import Identity
from firstcopy.actions.log import ActionLog
from firstcopy.actions.notes import Answer, Asking, Note
from firstcopy.actions.takedown import TakeDown
from firstcopy.review.index.rows import Row
from firstcopy.review.index.writer import Writer

RECORD = "INSERT OR IGNORE INTO actions VALUES (?, ?, ?, NULL, NULL, ?, ?, 'pending', '', NULL)"
ANSWER = """UPDATE actions SET result = ?, cause = ?, answered = ?
    WHERE request = ? AND result = 'pending'"""
# So that its actions can be told apart once the event has left the window.
NAME = "UPDATE actions SET id = ?, scope = ? WHERE source = ?"
PERHAPS_COVERED = """
    WITH versions AS (SELECT source FROM events WHERE id = ?1 AND scope IS ?2 UNION SELECT ?3)
    SELECT * FROM events WHERE source IN versions OR original_source IN versions
        OR (story IN (?1, ?4) AND scope IS ?2)"""


class TakeDowns:
    """It must be given every note from the first, as it writes the record anew."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._database = writer, writer.database
        self._log = ActionLog()
        self._requests: dict[str, str] = {}  # by source, the last that took it down
        self._names: set[str] = set()  # spares most events a look at each take-down
        self._database.execute("DELETE FROM actions")

    def add(self, notes: Iterable[Note]) -> bool:
        """Erases what is now withheld, and tells whether a take-down has been lifted."""
        for note in notes:
            self._log.add(note)
            self._record(note)
        standing = {each.source: each for each in self._log.standing}
        self._names = {*standing, *(each.id for each in standing.values() if each.id)}
        applied = dict(self._database.execute("SELECT source, request FROM takedowns"))
        for source, takedown in standing.items():
            if applied.get(source) != self._requests[source]:
                self._apply(takedown)
        lifted = [(source,) for source in applied.keys() - standing.keys()]
        self._database.executemany("DELETE FROM takedowns WHERE source = ?", lifted)
        return bool(lifted)

    def withholds(self, row: Row) -> bool:
        if self._names.isdisjoint((row.source, row.id, row.original_source, row.original_id)):
            return False
        return (
            self._log.covering(Identity(row.source), row.id, row.scope, _lineage(row)) is not None
        )

    def erased_in_vain(self) -> list[Row]:
        erased = self._writer.rows("SELECT * FROM events WHERE erased")
        return [row for row in erased if not self.withholds(row)]

    def _record(self, note: Note) -> None:
        if isinstance(note, Asking):
            asked = (note.id, note.action, note.source, note.time or 0, note.who)
            self._database.execute(RECORD, asked)
        elif isinstance(note, Answer):
            self._database.execute(ANSWER, (note.result, note.cause, note.time, note.request))
            if takedown := note.takedown:
                self._requests[takedown.source] = note.request
                self._database.execute(NAME, (takedown.id, takedown.scope, takedown.source))

    def _apply(self, takedown: TakeDown) -> None:
        source, id, scope = takedown.source, takedown.id, takedown.scope
        put = "INSERT OR REPLACE INTO takedowns VALUES (?, ?, ?, ?)"
        self._database.execute(put, (source, self._requests[source], id, scope))
        for row in self._writer.rows(PERHAPS_COVERED, id, scope, source, takedown.story):
            if self.withholds(row):
                self._writer.erase(row)


def _lineage(row: Row) -> dict[str, str]:
    if not row.is_held_back:
        return {}
    original = {"original_id": row.original_id or "", "original_source": row.original_source or ""}
    return original | {"match": row.kind}
