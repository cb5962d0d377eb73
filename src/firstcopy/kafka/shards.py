"""Which shards read a partition, which judge a record, and which one publishes it."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from xxhash import xxh3_64_intdigest

from firstcopy.events.columnar import Events, Records, indexes_of
from firstcopy.events.decoder import Decoder
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Record, parse_source
from firstcopy.events.parsed import Parsed
from firstcopy.kafka.records import partition_of
from firstcopy.settings.service import ServiceSettings

# Settings under which nothing but the scope is read, and nothing else can make a record unreadable.
_SCOPE_ONLY = {
    "text": ("",), "title": "", "id": "", "time": None, "max_event_size": 2**40,
    "origin": None,
}  # fmt: skip


def shard_of_scope(scope: str | None, shards: int) -> int:
    """Records without a readable scope belong to shard 0."""
    if not scope:
        return 0
    return xxh3_64_intdigest(scope.encode(errors="surrogatepass")) % shards


def shard_of_partition(partition: int, shards: int) -> int:
    """The rule under --partitioned-by-scope."""
    return partition % shards


def readers_of(partition: str, settings: ServiceSettings) -> Sequence[int]:
    if settings.partitioned_by_scope:
        return [shard_of_partition(partition_of(partition)[1], settings.shards)]
    return range(settings.shards)


class Router:
    """Tells a record's shard by its partition or its scope, and reads no more of it than that.

    Whether the rest is readable must have no say. That depends on settings which may differ for a
    while, and then two shards would each leave a record to the other.
    """

    def __init__(self, settings: ServiceSettings, stopping: threading.Event | None = None) -> None:
        inputs = {name: section | _SCOPE_ONLY for name, section in settings.inputs.items()}
        changes = _SCOPE_ONLY | {"inputs": inputs, "distinct_by": (), "scopes": {}}
        self._decoder = open_decoder(settings.model_copy(update=changes), stopping)
        self._shards = settings.shards
        self._shard = settings.shard_index
        self._by_scope = settings.shards > 1 and not settings.partitioned_by_scope

    def shards_of(self, records: Sequence[Record]) -> list[int]:
        """The shard that publishes each. It takes records from any output, however malformed."""
        if self._by_scope:
            return self._shards_of(self._scopes(Records.of(records)))
        if self._shards == 1:
            return [0] * len(records)
        return [shard_of_partition(parse_source(r.partition)[1], self._shards) for r in records]

    def select(self, parsed: Parsed, decoder: Decoder) -> Parsed:
        """Those that are judged here, parsed by the decoder if they were not yet."""
        if not self._by_scope:
            return decoder.ensure_parsed(parsed)
        if self._decoder.scope_before_decoding:
            return decoder.ensure_parsed(parsed.take(self.judged_here(parsed.records)))
        parsed = decoder.ensure_parsed(parsed)
        # The fault may lie in another field, so those records are read again for the scope alone.
        scopes, faulty = decoder.scopes_in(parsed), list(parsed.faults)
        for index, scope in zip(faulty, self._scopes(parsed.records.take(faulty)), strict=True):
            scopes[index] = scope
        return parsed.take(self._judged_here(parsed.records, scopes))

    def judged_here(self, records: Records) -> Sequence[int]:
        """Their indexes, among records that this shard has read."""
        if not self._by_scope:
            return range(len(records))
        return self._judged_here(records, self._scopes(records))

    def with_foreign(self, events: Events) -> Events:
        """Of events that are judged here, mark those that another shard publishes."""
        if not self._by_scope:
            return events
        deletes = indexes_of([value is None for value in events.records.values])
        foreign = events.foreign.copy()
        for index, shard in zip(deletes, self.shards_of(events.records.take(deletes)), strict=True):
            foreign[index] = shard != self._shard
        return replace(events, foreign=foreign)

    def _judged_here(self, records: Records, scopes: list[str | None]) -> list[int]:
        """A delete without a scope concerns every shard."""
        rows = zip(self._shards_of(scopes), scopes, records.values, strict=True)
        ours = self._shard
        return indexes_of(
            [shard == ours or (scope is None and value is None) for shard, scope, value in rows]
        )

    def _scopes(self, records: Records) -> list[str | None]:
        if self._decoder.scope_before_decoding:
            return list(map(self._decoder.scope_of, records))
        parsed = self._decoder.parse(records)
        scopes = self._decoder.scopes_in(parsed)
        for index in parsed.faults:
            scopes[index] = None
        return scopes

    def _shards_of(self, scopes: list[str | None]) -> list[int]:
        shards = {scope: shard_of_scope(scope, self._shards) for scope in set(scopes)}
        return [shards[scope] for scope in scopes]
