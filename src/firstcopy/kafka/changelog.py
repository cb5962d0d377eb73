"""The changelog's records, and a replica's position among them."""

from typing import Self

import msgspec
from confluent_kafka import Message
from msgspec import Struct, msgpack
from msgspec.structs import replace

from firstcopy.kafka.errors import RefusalError
from firstcopy.kafka.layout import ShardLayout

FORMAT = 1
FEW_PARTITIONS = 16  # the offsets of so many cost too little to leave out

Offsets = dict[str, int]  # the next offset to read, by `topic:partition`


class Progress(Struct, frozen=True, array_like=True):
    """How far the input has been read."""

    offsets: Offsets = {}
    checked_settings: int = 0  # hash of the settings that last found text in an event
    checked_inputs: dict[str, int] = {}  # the same, for each section of `inputs`

    def since(self, recorded: Offsets) -> "Progress":
        """For a change: only the offsets that have moved, where that saves much. Never none."""
        moved = {name: at for name, at in self.offsets.items() if recorded.get(name) != at}
        saves_much = len(self.offsets) - len(moved) > FEW_PARTITIONS
        return replace(self, offsets=moved) if moved and saves_much else self

    def then(self, change: "Progress") -> "Progress":
        return replace(change, offsets=self.offsets | change.offsets)


class ChangelogEntry(Struct, frozen=True, array_like=True):
    """One transaction's share of the changelog. Without a delta, it is a new owner's marker."""

    layout: ShardLayout
    progress: Progress = Progress()  # offsets that it lacks are as in the changes before
    delta: bytes | None = None


class Position(Struct, frozen=True, array_like=True):
    """The last change that a store has applied. It is written with that change's delta."""

    start: int  # the change's first offset
    end: int  # one past its last
    layout: ShardLayout
    progress: Progress

    def encode(self) -> bytes:
        return msgpack.encode(self)

    @classmethod
    def decode(cls, stored: bytes | None) -> Self | None:
        return msgpack.decode(stored, type=cls) if stored else None


def split(change: ChangelogEntry, size: int) -> list[tuple[bytes, bytes]]:
    """A change as keys and values, with no value larger than `size`."""
    encoded = msgpack.encode(change)
    starts = range(0, len(encoded), size)
    return [
        (b"%d:%d:%d" % (FORMAT, part, len(starts)), encoded[start : start + size])
        for part, start in enumerate(starts)
    ]


class ChunkJoiner:
    """Puts changes together again. One transaction wrote a change's parts, so all or none come."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self.start = 0  # the first offset of the change in hand

    def add(self, message: Message) -> ChangelogEntry | None:
        try:
            version, part, parts = map(int, (message.key() or b"").split(b":"))
            if version != FORMAT:
                raise ValueError(f"its format is {version}, and this version reads {FORMAT}")
            if part == 0:
                self._parts, self.start = [], message.offset() or 0
            self._parts.append(message.value() or b"")
            # A change whose start someone has deleted is passed over, like those before it.
            if part + 1 < parts or len(self._parts) < parts:
                return None
            encoded, self._parts = b"".join(self._parts), []
            return msgpack.decode(encoded, type=ChangelogEntry)
        except (ValueError, msgspec.DecodeError) as error:
            raise RefusalError(
                f"cannot read offset {message.offset()} of {message.topic()}: {error}. Run the "
                "version that wrote it; if something else wrote it, use a new --group."
            ) from error
