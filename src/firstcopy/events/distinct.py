"""The fields of --distinct-by, as they are stored: a hash of each one's name, and of its value."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from xxhash import xxh32_digest

from firstcopy.events.columnar import indexes_of
from firstcopy.events.formats import Column
from firstcopy.events.values import as_unordered_label
from firstcopy.kernels.compiling import Uint32s, routine


def hash_fields(wanted: Sequence[tuple[str, ...]], columns: Mapping[str, Column]) -> list[bytes]:
    """Of each event, the fields that are wanted of it and that it has."""
    hashes, values = [b""] * len(wanted), {name: list(column) for name, column in columns.items()}
    for index in indexes_of(wanted):
        for name in wanted[index]:
            value = values[name][index]
            hashes[index] += _hash_text(name, value) if type(value) is str else _hash(name, value)
    return hashes


def _hash(name: str, value: object) -> bytes:
    if (label := as_unordered_label(value)) is None:
        return b""
    return xxh32_digest(name.encode()) + xxh32_digest(label.encode(errors="surrogatepass"))


def _hash_text(name: str, value: str) -> bytes:
    return _hash_short_text(name, value) if len(value) < 100 else _hash(name, value)


_hash_short_text = lru_cache(maxsize=2**14)(_hash)  # cities and the like recur


@routine
def are_distinct(ours: Uint32s, theirs: Uint32s) -> bool:
    """Whether both have some field, and its values differ."""
    for our in range(0, len(ours), 2):
        for their in range(0, len(theirs), 2):
            if ours[our] == theirs[their] and ours[our + 1] != theirs[their + 1]:
                return True
    return False
