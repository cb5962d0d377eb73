"""Which input a record is of, and where its event comes from."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import PurePosixPath

_OF_A_TOPIC = re.compile(r"([A-Za-z0-9._-]+):\d+")


def topic_of(partition: str) -> str | None:
    """None for a file, whose name or URL may have a colon too."""
    return found[1] if (found := _OF_A_TOPIC.fullmatch(partition)) else None


@lru_cache(maxsize=2**14)
def names_of_input(partition: str) -> tuple[str, ...]:
    """A topic has one name. `feeds/rss.jsonl.gz` goes by `rss`, by its path, or by its folder."""
    if topic := topic_of(partition):
        return (topic,)
    path = PurePosixPath(partition)
    folders = (name for folder in path.parents for name in (folder.name, str(folder)))
    return path.name.partition(".")[0], partition, path.name, *folders


def input_among(names: Collection[str], partition: str) -> str | None:
    return next((name for name in names_of_input(partition) if name in names), None)


def origin_of(origin: str | None, source: str) -> str:
    """The value of the --origin field, or else the name of the input."""
    return origin or names_of_input(source.rpartition(":")[0])[0]
