"""Which shard a scope or a partition belongs to."""

from xxhash import xxh3_64_intdigest


def shard_of_scope(scope: str | None, shards: int) -> int:
    """Records without a scope, unreadable ones among them, belong to shard 0."""
    if not scope:
        return 0
    return xxh3_64_intdigest(scope.encode(errors="surrogatepass")) % shards


def shard_of_partition(partition: int, shards: int) -> int:
    """The rule under --partitioned-by-scope."""
    return partition % shards
