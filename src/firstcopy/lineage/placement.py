"""Where a Kafka record came from, and which shard judges it."""

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record
from firstcopy.kafka.shards import shard_of_partition, shard_of_scope
from firstcopy.lineage.run import PREFIX, Entry, Output, parse_source
from firstcopy.settings.service import ServiceSettings


def entry_of(output: Output, found: Record) -> Entry:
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
    return Entry(output, found.partition, found.offset, record, lineage, whole)


def shard_of(event: Event, settings: ServiceSettings, decoder: Decoder) -> int:
    if settings.shards == 1:
        return 0
    if settings.partitioned_by_scope:
        return shard_of_partition(parse_source(event.record.partition)[1], settings.shards)
    scope = decoder.scope_of(event.record) if decoder.scope_before_decoding else event.scope
    return shard_of_scope(scope, settings.shards)
