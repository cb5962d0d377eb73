"""Which shard a scope or a partition belongs to."""

import threading
from collections.abc import Sequence

from xxhash import xxh3_64_intdigest

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.settings.service import ServiceSettings


def shard_of_scope(scope: str | None, shards: int) -> int:
    """Records without a readable scope belong to shard 0."""
    if not scope:
        return 0
    return xxh3_64_intdigest(scope.encode(errors="surrogatepass")) % shards


def shard_of_partition(partition: int, shards: int) -> int:
    """The rule under --partitioned-by-scope."""
    return partition % shards


class Router:
    """Tells a record's shard by its scope, and reads no more of it than that.

    Whether the rest is readable must have no say. That depends on settings which may differ for a
    while, and then two shards would each leave a record to the other.
    """

    def __init__(self, settings: ServiceSettings, stopping: threading.Event | None = None) -> None:
        scope_only = {"text": (), "title": "", "id": "", "time": None, "max_event_size": 2**40}
        self._decoder = Decoder(settings.model_copy(update=scope_only), stopping)
        self._shards = settings.shards

    def shards_of(self, records: Sequence[Record]) -> list[int]:
        if self._decoder.scope_before_decoding:
            scopes = list(map(self._decoder.scope_of, records))
        else:
            scopes = [event.scope for event in self._decoder.decode(records)]
        shards = {scope: shard_of_scope(scope, self._shards) for scope in set(scopes)}
        return [shards[scope] for scope in scopes]
