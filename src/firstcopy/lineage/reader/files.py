"""Reads the files of `firstcopy file`."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import get_args

from msgspec import msgpack
from xxhash import xxh3_64, xxh3_128_digest

from firstcopy.actions.log import actions_path
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.events.columnar import Records, places
from firstcopy.events.model import NO_SOURCE, Event, Record, parse_source
from firstcopy.events.published import Output, Published
from firstcopy.files.inputs import Inputs
from firstcopy.files.plan import refuse_overlaps
from firstcopy.files.reader import STANDARD_STREAM, InputFile
from firstcopy.files.sinks import AGAINST
from firstcopy.files.written import Unwrapped, as_any_table_keeps, output_file, unwrapped
from firstcopy.lineage.reader.base import (
    AuditBounds,
    FollowedBatch,
    OutdatedError,
    OutputState,
    Positions,
    RunReader,
)
from firstcopy.lineage.scratch import open_scratch
from firstcopy.settings.base import flag_name
from firstcopy.settings.files import named_format
from firstcopy.settings.tools import ToolSettings

# A clean line has no lineage. It is taken for the first input line with the same bytes that is
# still unmatched; for one that another output claims, only when there is no other.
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

WAIT_SECONDS = 0.2  # between two looks at files that are followed

Claim = tuple[str, int, int, bytes | None]


class FileRunReader(RunReader):
    def __init__(self, settings: ToolSettings, files: Sequence[str]) -> None:
        super().__init__(settings)
        if not settings.clean or not settings.duplicates:
            raise SettingsError("set --clean and --duplicates to the files that the run wrote.")
        self.paths: dict[Output, str] = {"clean": settings.clean, "duplicates": settings.duplicates}
        if settings.dead_letter:
            self.paths["dead_letter"] = settings.dead_letter
        outputs = {flag_name(name): path for name, path in self.paths.items()}
        outputs |= {"--lineage": settings.lineage} if settings.lineage else {}
        self.input_files, written = Inputs(files, settings), Inputs([*outputs.values()], settings)
        piped = STANDARD_STREAM in (*files, *outputs.values())
        if piped or self.input_files.size is None or written.size is None:
            raise SettingsError("a stream cannot be read twice. Save it to a file, and name that.")
        refuse_overlaps(files, outputs)
        self._files = {file.name: file for file in self.input_files.files}
        self._has_tables = any(
            named_format(self.paths[o]).is_table for o in ("clean", "duplicates")
        )
        self._order = {name: index for index, name in enumerate(self._files)}
        self._aliases: dict[str, str] = {}
        self._released: set[str] = set()
        self._scratch = open_scratch(SCHEMA)
        actions = actions_path(settings.state_dir, settings.duplicates)
        followed = filter(None, (*self.paths.values(), settings.lineage, actions))
        self._followed = [Path(path).absolute() for path in followed]
        self.identity = [str(path) for path in self._followed]

    def close(self) -> None:
        self._scratch.close()

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]:
        return map(list, self.input_files)

    def fetch(self, source: str) -> Record | None:
        return next(chain.from_iterable(self.rows_at([source])), None)

    def rows_at(self, sources: Iterable[str]) -> Iterator[Records]:
        """Batches of just those records, in their formats' own form and in the input's order."""
        wanted = defaultdict(set)
        for name, number in map(parse_source, sources):
            wanted[name].add(number)
        for name in filter(wanted.__contains__, self._files):
            for batch in self.input_files.read(self._files[name]):
                if found := places(map(wanted[name].__contains__, batch.offsets)):
                    yield batch.take(found)
                if batch.offsets[-1] >= max(wanted[name]):
                    break

    def output(self, output: Output) -> InputFile:
        as_text = output == "clean" and self.settings.format == "text"
        return output_file(self.paths[output], self.settings, as_text)

    def entries(self, output: Output) -> Iterator[list[Published]]:
        if output == "clean":
            yield from self._clean()
        elif output in self.paths:
            for rows in unwrapped(output, self.paths[output], self.settings):
                yield [self._published(output, row) for row in rows]

    def entries_at(self, locations: Collection[str]) -> Iterator[list[Published]]:
        for output in get_args(Output):
            for entries in self.entries(output):
                yield [entry for entry in entries if entry.location in locations]

    def follow(self, positions: Positions) -> Iterator[FollowedBatch]:
        """It ends when a file changes. The next reader passes over what was read before."""
        state = self._state()
        yield FollowedBatch({}, actions=[action for _, action in self.action_records()])
        if positions.get("state") != state:
            for output in get_args(Output):
                yield from self._unread(output, str(positions.get(output, "0 ")))
        while self._state() == state:
            yield FollowedBatch({"state": state}, caught_up=True)
            time.sleep(WAIT_SECONDS)

    def _state(self) -> str:
        found = [path.stat() for path in self._followed if path.exists()]
        return repr([(each.st_ino, each.st_size, each.st_mtime_ns) for each in found])

    def _unread(self, output: Output, position: str) -> Iterator[FollowedBatch]:
        """A position is a count of entries and their digest, which another run would not match."""
        known, count, digest = int(position.split()[0]), 0, xxh3_64()
        for entries in self.entries(output):
            unread: list[Published] = []
            for entry in entries:
                count += 1
                lineage = sorted(each for each in entry.lineage.items() if each[0] != "released")
                digest.update(f"{entry.record.source} {lineage}".encode())
                digest.update(entry.record.value or b"")
                if count == known and position != f"{count} {digest.hexdigest()}":
                    raise OutdatedError
                if count > known:
                    unread.append(entry)
            yield FollowedBatch({output: f"{count} {digest.hexdigest()}"} if unread else {}, unread)
        if count < known:
            raise OutdatedError

    def _clean(self) -> Iterator[list[Published]]:
        if self._indexed_lines:
            self._scratch.execute("UPDATE lines SET matched = 0 WHERE matched")
        for batch in self.output("clean"):
            yield [self._matched(line) for line in batch]

    @cached_property
    def _indexed_lines(self) -> int:
        self._scratch.executemany(ADD_CLAIM, self._claims_of_lineage())
        for output in ("duplicates", "dead_letter"):
            for entries in self.entries(output):
                self._scratch.executemany(ADD_CLAIM, map(self._claim, entries))
        count = 0
        for batch in self.inputs():
            lines = ((self._digest(record), record.partition, record.offset) for record in batch)
            self._scratch.executemany(ADD_LINE, lines)
            count += len(batch)
        self._scratch.execute("CREATE INDEX by_digest ON lines (digest, matched, rank)")
        return count

    def _claims_of_lineage(self) -> Iterator[Claim]:
        path = self.settings.lineage
        for rows in unwrapped("lineage", path, self.settings) if path else ():
            for _, lineage, _ in rows:
                if lineage.pop("outcome", None) == "clean":
                    name, number = parse_source(lineage.get("source", ""))
                    yield self._alias(name), number, DUE, msgpack.encode(lineage)

    def _claim(self, entry: Published) -> Claim:
        record, tag = entry.record, entry.lineage.get("reason")
        rank = DUE if tag else NOT_DUE
        if entry.lineage.get("released") == "true":
            self._released.add(record.source)
            rank, tag = RELEASED, "released"
        return (
            record.partition,
            record.offset,
            rank,
            msgpack.encode({"reason": tag}) if tag else None,
        )

    def _digest(self, record: Record) -> bytes:
        value = record.value or b""
        return xxh3_128_digest(as_any_table_keeps(value) if self._has_tables else value)

    def _matched(self, line: Record) -> Published:
        found = self._scratch.execute(NEXT_LINE, (self._digest(line),)).fetchone()
        row, name, number, packed = found or (None, *NO_SOURCE, None)
        self._scratch.execute("UPDATE lines SET matched = 1 WHERE rowid = ?", (row,))
        record, lineage = Record(line.value, name, number), msgpack.decode(packed) if packed else {}
        return Published("clean", line.partition, line.offset, record, lineage)

    def _published(self, output: Output, found: Unwrapped) -> Published:
        row, lineage, value = found
        if AGAINST in lineage:
            raise FirstcopyError(
                "these files are of a run with --against, whose originals are in another input. "
                "Each duplicate's lineage names its original; no other command reads such a run."
            )
        name, number = parse_source(lineage.get("source", ""))
        record = Record(value or b"", self._alias(name), number)
        return Published(output, row.partition, row.offset, record, lineage, value is not None)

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
        """The inputs whose paths end most as this one does, compressed or not."""
        theirs = _without_compression(name).parts
        for length in range(len(theirs), 0, -1):
            ending = theirs[-length:]
            if alike := [
                ours
                for ours in self._files
                if _without_compression(ours).absolute().parts[-length:] == ending
            ]:
                return alike
        return []

    def spelled(self, source: str) -> str:
        name, number = parse_source(source)
        if name not in self._aliases and self.settings.state_dir:
            return source  # an earlier run's input may have been a namesake of this one's
        return f"{self._alias(name)}:{number}" if name else source

    def comparable(self, value: bytes) -> bytes:
        # JSON cannot tell the space around a value from its own.
        return as_any_table_keeps(value) if self._has_tables else value.strip()

    def is_later(self, other: Event, event: Event) -> bool:
        theirs, ours = (
            (self._order.get(e.record.partition, -1), e.record.offset) for e in (other, event)
        )
        return theirs > ours

    def stamp(self, record: Record) -> int:
        return self._order.get(record.partition, 0)

    def extent(self) -> AuditBounds:
        return AuditBounds(
            outputs={
                "clean": OutputState(),
                "duplicates": OutputState(),
                "dead_letter": OutputState(recorded="dead_letter" in self.paths),
            },
            released=self._released,
            releases_due=self._released,
            earlier_runs=self.settings.state_dir is not None,
        )


def _without_compression(name: str) -> Path:
    return Path(name).with_suffix("") if named_format(name).compression else Path(name)
