"""The files of `firstcopy file`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_128_digest

from firstcopy.errors import SettingsError
from firstcopy.events.model import NO_SOURCE, Event, Record, parse_source
from firstcopy.events.published import Output, Published
from firstcopy.files.plan import refuse_overlaps, total_size
from firstcopy.files.reader import STANDARD_STREAM, Line, LineReader
from firstcopy.settings.tools import ToolSettings
from firstcopy.tools.run import Extent, Holdings, Run
from firstcopy.tools.scratch import open_scratch

# A clean line has no lineage. It is taken for the first input line with the same bytes that is
# still unmatched; for one that another output claims, only when there is no other.
SCHEMA = """
CREATE TABLE claims (partition, offset, rank, reason, PRIMARY KEY (partition, offset));
CREATE TABLE lines (digest, matched DEFAULT 0, rank, partition, offset, reason);
"""
DUE, RELEASED, NOT_DUE = range(3)
ADD_LINE = f"""
INSERT INTO lines (digest, partition, offset, rank, reason)
SELECT ?1, ?2, ?3, coalesce(max(rank), {DUE}), max(reason)
FROM claims WHERE partition = ?2 AND offset = ?3
"""
NEXT_LINE = """
SELECT rowid, partition, offset, reason FROM lines WHERE digest = ?
ORDER BY matched, rank, rowid LIMIT 1
"""


# A duplicate is cut out, not parsed: its bytes are what is compared, and the decoder puts up with
# more than a strict parser does.
DUPLICATE = re.compile(rb'\{\s*"lineage":\s*(\{.*?\}),\s*"event":(.*)\}\s*', re.DOTALL)


class DeadLetter(msgspec.Struct):
    lineage: dict[str, Any]
    event: str | None
    event_base64: bytes | None = None


class FileRun(Run):
    def __init__(self, settings: ToolSettings, files: Sequence[str]) -> None:
        super().__init__(settings)
        if not settings.clean or not settings.duplicates:
            raise SettingsError("set --clean and --duplicates to the files that the run wrote.")
        self.paths: dict[Output, str] = {"clean": settings.clean, "duplicates": settings.duplicates}
        if settings.dead_letter:
            self.paths["dead_letter"] = settings.dead_letter
        everything = [*files, *self.paths.values()]
        if STANDARD_STREAM in everything or total_size(everything) is None:
            raise SettingsError("a stream cannot be read twice. Save it to a file, and name that.")
        refuse_overlaps(files, {"--" + name.replace("_", "-"): p for name, p in self.paths.items()})
        self._files = {LineReader(path).name: path for path in files}
        self._aliases: dict[str, str] = {}
        self._released: set[str] = set()
        self._scratch = open_scratch(SCHEMA)

    def close(self) -> None:
        self._scratch.close()

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]:
        for path in self._files.values():
            yield from map(list, LineReader(path, self.settings.max_event_size))

    def fetch(self, source: str) -> Record | None:
        name, number = parse_source(source)
        if name not in self._files:
            return None
        for batch in LineReader(self._files[name], self.settings.max_event_size):
            if batch[-1].offset >= number:
                return next((line for line in batch if line.offset == number), None)
        return None

    def entries(self, output: Output) -> Iterator[list[Published]]:
        if output == "clean":
            yield from self._clean()
        elif output in self.paths:
            for batch in self.wrapped_lines(output):
                yield [self._unwrapped(output, line) for line in batch]

    def wrapped_lines(self, output: Output) -> LineReader:
        # In a JSON string, one byte can take six.
        return LineReader(self.paths[output], 8 * self.settings.max_event_size + 2**20)

    def _clean(self) -> Iterator[list[Published]]:
        if self._indexed_lines:
            self._scratch.execute("UPDATE lines SET matched = 0 WHERE matched")
        for batch in LineReader(self.paths["clean"], self.settings.max_event_size):
            yield [self._matched(line) for line in batch]

    @cached_property
    def _indexed_lines(self) -> int:
        for output in ("duplicates", "dead_letter"):
            for entries in self.entries(output):
                claims = map(self._claim, entries)
                self._scratch.executemany("INSERT OR REPLACE INTO claims VALUES (?,?,?,?)", claims)
        count = 0
        for batch in self.inputs():
            lines = ((xxh3_128_digest(r.value or b""), r.partition, r.offset) for r in batch)
            self._scratch.executemany(ADD_LINE, lines)
            count += len(batch)
        self._scratch.execute("CREATE INDEX by_digest ON lines (digest, matched, rank)")
        return count

    def _claim(self, entry: Published) -> tuple[str, int, int, str | None]:
        record = entry.record
        if entry.lineage.get("released") == "true":
            self._released.add(record.source)
            return record.partition, record.offset, RELEASED, "released"
        tag = entry.lineage.get("reason")
        return record.partition, record.offset, DUE if tag else NOT_DUE, tag

    def _matched(self, line: Line) -> Published:
        found = self._scratch.execute(NEXT_LINE, (xxh3_128_digest(line.value or b""),)).fetchone()
        row, name, number, reason = found or (None, *NO_SOURCE, None)
        self._scratch.execute("UPDATE lines SET matched = 1 WHERE rowid = ?", (row,))
        lineage = {"reason": reason} if reason else {}
        return Published(
            "clean", line.partition, line.offset, Record(line.value, name, number), lineage
        )

    def _unwrapped(self, output: Output, line: Line) -> Published:
        unwrap = self._duplicate if output == "duplicates" else _dead_letter
        try:
            fields, value = unwrap(line.value or b"")
        except (ValueError, RecursionError):
            return Published(
                output, line.partition, line.offset, Record(line.value, *NO_SOURCE), {}
            )
        lineage = {name: _as_header(each) for name, each in fields.items()}
        name, number = parse_source(lineage.get("source", ""))
        record = Record(value or b"", self._alias(name), number)
        return Published(output, line.partition, line.offset, record, lineage, value is not None)

    def _duplicate(self, line: bytes) -> tuple[dict[str, Any], bytes | None]:
        if not (parts := DUPLICATE.fullmatch(line)):
            raise ValueError("not a line of a duplicates file")
        lineage, event = msgspec.json.decode(parts[1]), parts[2]
        if self.settings.format == "json":
            return lineage, event.strip()
        return lineage, msgspec.json.decode(event, type=str).encode()

    def _alias(self, name: str) -> str:
        """The input that the run knew by this name: it may have been typed otherwise since."""
        if name in self._files or name in self._aliases or not name:
            return self._aliases.get(name, name)
        if name == "stdin" or name.startswith("/dev/"):
            alike = list(self._files)
        else:
            alike = self._namesakes(name)
        if len(alike) == 1:
            self._aliases[name] = alike[0]
        return self._aliases.get(name, name)

    def _namesakes(self, name: str) -> list[str]:
        """The inputs whose paths end most as this one does, packed or not."""
        theirs = Path(name.removesuffix(".gz")).parts
        for length in range(len(theirs), 0, -1):
            ending = theirs[-length:]
            if alike := [
                ours
                for ours in self._files
                if Path(ours.removesuffix(".gz")).absolute().parts[-length:] == ending
            ]:
                return alike
        return []

    def spelled(self, source: str) -> str:
        name, number = parse_source(source)
        if name not in self._aliases and self.settings.state_dir:
            return source  # an earlier run's input may have been a namesake of this one's
        return f"{self._alias(name)}:{number}" if name else source

    def comparable(self, value: bytes) -> bytes:
        return value.strip()  # JSON cannot tell the space around a value from its own

    def is_later(self, other: Event, event: Event) -> bool:
        order = {name: index for index, name in enumerate(self._files)}
        theirs, ours = (
            (order.get(e.record.partition, -1), e.record.offset) for e in (other, event)
        )
        return theirs > ours

    def extent(self) -> Extent:
        return Extent(
            outputs={
                "clean": Holdings(),
                "duplicates": Holdings(),
                "dead_letter": Holdings(recorded="dead_letter" in self.paths),
            },
            released=self._released,
            releases_due=self._released,
            earlier_runs=self.settings.state_dir is not None,
        )


def _dead_letter(line: bytes) -> tuple[dict[str, Any], bytes | None]:
    letter = msgspec.json.decode(line, type=DeadLetter)
    return letter.lineage, letter.event_base64 if letter.event is None else letter.event.encode()


def _as_header(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
