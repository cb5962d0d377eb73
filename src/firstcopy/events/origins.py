"""Which input a record is of, and where its event comes from."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import PurePosixPath

_OF_A_TOPIC = re.compile(r"([A-Za-z0-9._-]+):\d+")


@lru_cache(maxsize=2**14)
def names_of_input(partition: str) -> tuple[str, ...]:
    """A topic has one name. `feeds/rss.jsonl.gz` goes by `rss`, by its path, or by its folder."""
    if topic := _OF_A_TOPIC.fullmatch(partition):
        return (topic[1],)
    path = PurePosixPath(partition)
    folders = (name for folder in path.parents for name in (folder.name, str(folder)))
    return path.name.partition(".")[0], partition, path.name, *folders


def input_among(names: Collection[str], partition: str) -> str | None:
    return next((name for name in names_of_input(partition) if name in names), None)


def origin_of(origin: str | None, source: str) -> str:
    """The value of the --origin field, or else the name of the input."""
    return origin or names_of_input(source.rpartition(":")[0])[0]
