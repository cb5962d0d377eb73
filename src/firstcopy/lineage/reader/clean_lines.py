"""Finds the input line that each line of a clean file is, since a clean line has no lineage.

It is taken for the first input line with the same bytes that is still unmatched. It is taken for
one that another output has only when there is no other.
"""

from collections.abc import Iterable

from msgspec import msgpack

from firstcopy.events.model import NO_SOURCE, Record
from firstcopy.events.published import Published
from firstcopy.lineage.scratch import open_scratch

SCHEMA = """
CREATE TABLE claims (partition, offset, rank, lineage, PRIMARY KEY (partition, offset));
CREATE TABLE lines (digest, matched DEFAULT 0, rank, partition, offset, lineage);
"""
DUE, RELEASED, NOT_DUE = range(3)
ADD_CLAIM = "INSERT OR REPLACE INTO claims VALUES (?,?,?,?)"
ADD_LINE = f"""
INSERT INTO lines (digest, partition, offset, rank, lineage)
SELECT ?1, ?2, ?3, coalesce(max(rank), {DUE}), max(lineage)
FROM claims WHERE partition = ?2 AND offset = ?3
"""
NEXT_LINE = """
SELECT rowid, partition, offset, lineage FROM lines WHERE digest = ?
ORDER BY matched, rank, rowid LIMIT 1
"""

InputLine = tuple[bytes, str, int]  # its digest, file and number
KeptLineage = tuple[str, int, dict[str, str]]  # from the --lineage file, with the file and number


class CleanLineMatcher:
    def __init__(
        self, lines: Iterable[InputLine], kept: Iterable[KeptLineage], others: Iterable[Published]
    ) -> None:
        """`others` are the entries of the duplicates and of the dead letters."""
        self._database = database = open_scratch(SCHEMA)
        claims = ((name, number, DUE, msgpack.encode(lineage)) for name, number, lineage in kept)
        database.executemany(ADD_CLAIM, claims)
        database.executemany(ADD_CLAIM, map(_claim, others))
        database.executemany(ADD_LINE, lines)
        database.execute("CREATE INDEX by_digest ON lines (digest, matched, rank)")

    def close(self) -> None:
        self._database.close()

    def restart(self) -> None:
        """Before each reading of the clean file."""
        self._database.execute("UPDATE lines SET matched = 0 WHERE matched")

    def match(self, line: Record, digest: bytes) -> Published:
        found = self._database.execute(NEXT_LINE, (digest,)).fetchone()
        row, name, number, packed = found or (None, *NO_SOURCE, None)
        self._database.execute("UPDATE lines SET matched = 1 WHERE rowid = ?", (row,))
        record, lineage = Record(line.value, name, number), msgpack.decode(packed) if packed else {}
        return Published("clean", line.partition, line.offset, record, lineage)


def is_released(entry: Published) -> bool:
    return entry.lineage.get("released") == "true"


def _claim(entry: Published) -> tuple[str, int, int, bytes | None]:
    reason = "released" if is_released(entry) else entry.lineage.get("reason")
    rank = RELEASED if is_released(entry) else DUE if reason else NOT_DUE
    lineage = msgpack.encode({"reason": reason}) if reason else None
    return entry.record.partition, entry.record.offset, rank, lineage
