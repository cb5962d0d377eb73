"""Read any number of entries, of any size, a bounded piece at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.store.anchors import anchors_of
from firstcopy.store.columns import Columns, keys_of
from firstcopy.store.database import ENTRIES, Database, explained, number_keys
from firstcopy.store.entry import FORGOTTEN, Entry, decode_entry
from firstcopy.store.rows import rows_of


class Reader:
    """Good until the store changes. `room` and `largest` are bytes: of a piece, and of an entry."""

    def __init__(
        self, database: Database, scheme: Scheme, banding: Banding, room: int, largest: int
    ) -> None:
        self.room = room
        self.unwritten: dict[int, bytes | None] = {}  # these count, whatever is on disk
        self._database = database
        self._scheme = scheme
        self._banding = banding
        self._at_once = room // max(largest, 1) + 1
        self._held: dict[int, bytes | None] = {}
        self._held_bytes = 0

    def stored(self, numbers: list[int]) -> Iterator[bytes | None]:
        """As they are on disk. A look-up asks for most entries twice, so a roomful is held."""
        for start in range(0, len(numbers), self._at_once):
            if self._held_bytes > self.room:
                self._held, self._held_bytes = {}, 0
            asked, held = numbers[start : start + self._at_once], self._held
            missing = [number for number in asked if number not in held]
            with explained(self._database.path):
                read = self._database.get(ENTRIES, number_keys(missing))
            held.update(zip(missing, read, strict=True))
            self._held_bytes += sum(map(len, filter(None, read))) + 100 * len(read)
            yield from map(held.__getitem__, asked)

    def encoded(self, numbers: list[int]) -> Iterator[bytes | None]:
        return map(self.unwritten.get, numbers, self.stored(numbers))

    def pieces(self, numbers: Int64s) -> Iterator[list[Entry]]:
        return self._decoded(self.encoded(numbers.tolist()))

    def postings_of(self, numbers: Int64s, encoded: Iterable[bytes]) -> Uint32s:
        """An entry says whether it has anchors, so replicas agree whatever their settings."""
        rows = []
        for piece in self._decoded(encoded):
            columns = Columns.of(piece, self._scheme)
            anchored = np.array([entry.kin is not None for entry in piece], bool)
            anchors = anchors_of(columns, anchored) if anchored.any() else None
            keys = keys_of(columns, self._scheme, self._banding)
            rows.append(rows_of(keys, numbers[: len(piece)], anchors))
            numbers = numbers[len(piece) :]
        return np.concatenate(rows)

    def keys_at(self, numbers: Int64s) -> Uint64s:
        """A row for each number, without its anchors. That of a forgotten entry is empty."""
        scheme, pieces = self._scheme, self.pieces(numbers)
        return np.concatenate(
            [keys_of(Columns.of(piece, scheme), scheme, self._banding) for piece in pieces]
        )

    def _decoded(self, encoded: Iterable[bytes | None]) -> Iterator[list[Entry]]:
        """At least one piece, though it be empty."""
        piece: list[Entry] = []
        size = 0
        for entry in encoded:
            if entry and size > self.room:
                yield piece
                piece, size = [], 0
            piece.append(decode_entry(entry) if entry else FORGOTTEN)
            size += len(entry or b"")
        yield piece
