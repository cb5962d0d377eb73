"""Which shards read a partition, which judge a record, and which one publishes it."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from xxhash import xxh3_64_intdigest

from firstcopy.events.columnar import Events, places
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record, parse_source
from firstcopy.kafka.records import partition_of
from firstcopy.settings.service import ServiceSettings

NO_CONTENT = {"text": ("",), "title": "", "id": ""}  # settings that name no field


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
        scope_only = NO_CONTENT | {"time": None, "max_event_size": 2**40}
        self._decoder = Decoder(settings.model_copy(update=scope_only), stopping)
        self._shards = settings.shards
        self._shard = settings.shard_index
        self._by_scope = settings.shards > 1 and not settings.partitioned_by_scope

    def shards_of(self, records: Sequence[Record]) -> list[int]:
        """The shard that publishes each. It takes records from any output, however malformed."""
        if self._by_scope:
            return self._shards_of(self._scopes(records))
        if self._shards == 1:
            return [0] * len(records)
        return [shard_of_partition(parse_source(r.partition)[1], self._shards) for r in records]

    def judged_here(self, records: Sequence[Record]) -> list[bool]:
        """Of records that this shard has read. A delete without a scope concerns every shard."""
        if not self._by_scope:
            return [True] * len(records)
        scopes = self._scopes(records)
        return [
            shard == self._shard or (scope is None and record.value is None)
            for record, scope, shard in zip(records, scopes, self._shards_of(scopes), strict=True)
        ]

    def with_foreign(self, events: Events) -> Events:
        """Of events that are judged here, mark those that another shard publishes."""
        if not self._by_scope:
            return events
        deletes = places([value is None for value in events.records.values])
        foreign = events.foreign.copy()
        for place, shard in zip(deletes, self.shards_of(events.records.take(deletes)), strict=True):
            foreign[place] = shard != self._shard
        return replace(events, foreign=foreign)

    def _scopes(self, records: Sequence[Record]) -> list[str | None]:
        if self._decoder.scope_before_decoding:
            return list(map(self._decoder.scope_of, records))
        return self._decoder.decode(records).scopes

    def _shards_of(self, scopes: list[str | None]) -> list[int]:
        shards = {scope: shard_of_scope(scope, self._shards) for scope in set(scopes)}
        return [shards[scope] for scope in scopes]
