"""Whether retention, compaction or a rewind accounts for what would otherwise be a breach.

Each is held to what it can really have done, or one trimmed partition would excuse every loss.
"""

from functools import cached_property

from confluent_kafka import murmur2

from firstcopy.events.model import parse_source
from firstcopy.events.published import Output
from firstcopy.lineage.audit.record_locations import RecordLocation, RecordLocations
from firstcopy.lineage.audit.report import Cause
from firstcopy.lineage.reader.base import AuditBounds

NEVER = 2**63


class Gaps:
    def __init__(self, extent: AuditBounds, locations: RecordLocations, table: bool) -> None:
        self.extent = extent
        self._locations = locations
        self._table = table
        self._trims = {
            output: Trim(output, state.starts, locations)
            for output, state in extent.outputs.items()
            if any(state.starts.values())
        }

    def rereads(self, seen: RecordLocation) -> int:
        """How many rewinds went back over this record."""
        spans = self.extent.rewinds.get((seen.shard, seen.partition), ())
        return sum(seen.offset in span for span in spans)

    def from_input(self, partition: str, offset: int) -> Cause | None:
        """Why the input no longer holds a record that it once had."""
        if offset < self.extent.input_starts.get(partition, 0):
            return "retention"
        if self._table and offset < self.extent.input_ends.get(partition, 0):
            return "compaction"
        return None

    def from_any_output(self, seen: RecordLocation) -> Cause | None:
        """Why no output holds an input record."""
        skips = self.extent.skips.get((seen.shard, seen.partition), ())
        if any(seen.offset in span for span in skips):
            return "skipped"
        if seen.may_be_dead and not self.extent.outputs["dead_letter"].recorded:
            return "no_dead_letter"
        return (
            self.from_output("clean", seen)
            or (self.from_output("duplicates", seen) if seen.has_text else None)
            or (self.from_output("dead_letter", seen) if seen.may_be_dead else None)
        )

    def from_output(
        self, output: Output, seen: RecordLocation, in_order: bool = True
    ) -> Cause | None:
        """Why an output no longer holds a record. Unless `in_order`, it may have been anywhere."""
        trim = self._trims.get(output)
        if trim and (not in_order or output == "dead_letter" or trim.covers(seen)):
            return "retention"
        if self.extent.outputs[output].compacted and self._replaced(output, seen, in_order):
            return "compaction"
        return None

    def from_clean_unseen(self, partition: str, offset: int) -> Cause | None:
        """Why clean no longer holds a record of which only the source is known."""
        trim = self._trims.get("clean")
        if trim and trim.may_cover(partition, offset):
            return "retention"
        return "compaction" if self.extent.outputs["clean"].compacted else None

    def _replaced(self, output: Output, seen: RecordLocation, in_order: bool) -> bool:
        """A later record with its key stands there, or did until it went too, as tombstones do."""
        if seen.tombstone or (self._table and seen.role != "input"):  # the input has lost it too
            return True
        own = (
            one for one in self._locations.of(seen.partition, seen.offset) if one.output == output
        )
        if any(one.role == "promoted" or self.rereads(one) for one in own):
            return True
        query = """INDEXED BY by_key WHERE key = ? AND (role != 'input' OR tombstone)
            AND (output = ? OR tombstone) AND (partition != ? OR offset > ? OR ? AND offset < ?)"""
        where = (seen.partition, seen.offset, not in_order, seen.offset)
        return any(self._keyed.select(query, seen.key, output, *where))

    @cached_property
    def _keyed(self) -> RecordLocations:
        self._locations.database.execute(
            "CREATE INDEX by_key ON locations (key) WHERE role != 'input' OR tombstone"
        )
        return self._locations


class Trim:
    """What retention can have taken from an output.

    It deletes the start of a partition, and there the records of one input partition and shard
    stand in order. So it took only those that come before the first to survive.
    """

    def __init__(self, output: Output, starts: dict[str, int], locations: RecordLocations) -> None:
        self._places = sorted(starts, key=lambda place: parse_source(place)[1])
        self._trimmed = [place for place in starts if starts[place]]
        self._first: dict[tuple[str, int], dict[str, int]] = {}
        self._regrown = False  # partitions were added, so a key no longer tells where it went
        survivors = """WHERE output = ? AND role NOT IN ('released', 'promoted') AND offset >= 0
            ORDER BY rowid"""
        for seen in locations.select(survivors, output):
            if seen.position >= starts[seen.place]:
                firsts = self._first.setdefault((seen.partition, seen.shard), {})
                firsts.setdefault(seen.place, seen.offset)
                self._regrown |= seen.place != self._home(seen)

    def covers(self, seen: RecordLocation) -> bool:
        firsts = self._first.get((seen.partition, seen.shard), {})
        if seen.offset < min(firsts.values(), default=NEVER):
            return True  # wherever it went, nothing as old is left
        home = self._home(seen)
        places = [place for place in self._trimmed if self._regrown or place == home]
        return any(seen.offset < firsts.get(place, NEVER) for place in places)

    def may_cover(self, partition: str, offset: int) -> bool:
        shards = [firsts for (name, _), firsts in self._first.items() if name == partition] or [{}]
        return any(offset < f.get(place, NEVER) for f in shards for place in self._trimmed)

    def _home(self, seen: RecordLocation) -> str:
        count = len(self._places)
        if seen.key is None:
            return self._places[parse_source(seen.partition)[1] % count]
        return self._places[murmur2(seen.key, count)]
