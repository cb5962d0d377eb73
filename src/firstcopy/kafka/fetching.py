"""How much is fetched at once from topics whose records may be compressed."""

from collections.abc import Mapping
from typing import Any

INFLATION = 256  # a fetch that grows so many times when it is decompressed fills the queue


def small_fetches(config: Mapping[str, Any]) -> dict[str, Any]:
    """Settings to put over a consumer's. A record or batch that is larger still comes, by itself.

    The client limits a fetch in compressed bytes, and decompresses all of it at once. Copies of
    one text shrink several hundredfold, and nothing tells of them before they arrive.
    """
    size = max(int(config["queued.max.messages.kbytes"]) * 1024 // INFLATION, 32 * 1024)
    sizes = dict.fromkeys(("fetch.max.bytes", "max.partition.fetch.bytes"), size)
    # The user's settings are text, and stand. The client wants no fetch below `message.max.bytes`.
    ours = {name: size for name, size in sizes.items() if not isinstance(config[name], str)}
    return ours | {"message.max.bytes": 1000}
