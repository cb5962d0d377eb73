"""Where a Kafka record came from, and which shard judges it."""

import threading
from collections.abc import Sequence

from firstcopy.events.model import Record, parse_source
from firstcopy.events.published import PREFIX, Output, Published
from firstcopy.kafka.shards import Router, shard_of_partition
from firstcopy.settings.service import ServiceSettings


def published_from(output: Output, found: Record) -> Published:
    """Takes a record of an output topic apart, into its lineage and the input's record."""
    lineage = {
        name.removeprefix(PREFIX): (value or b"").decode(errors="replace")
        for name, value in found.headers or ()
        if name.startswith(PREFIX)
    }
    partition, offset = parse_source(lineage.get("source", ""))
    theirs = [header for header in found.headers or () if not header[0].startswith(PREFIX)]
    record = Record(found.value, partition, offset, found.key, theirs, found.timestamp)
    whole = not (output == "dead_letter" and "pointer" in lineage)
    return Published(output, found.partition, found.offset, record, lineage, whole)


class Placement:
    def __init__(self, settings: ServiceSettings, stopping: threading.Event | None = None) -> None:
        self._count = settings.shards
        by_scope = settings.shards > 1 and not settings.partitioned_by_scope
        self._router = Router(settings, stopping) if by_scope else None

    def shards_of(self, records: Sequence[Record]) -> list[int]:
        if self._router:
            return self._router.shards_of(records)
        if self._count == 1:
            return [0] * len(records)
        return [shard_of_partition(parse_source(r.partition)[1], self._count) for r in records]
