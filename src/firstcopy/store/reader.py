"""Read any number of entries, of any size, a bounded piece at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s
from firstcopy.signing.bands import Banding
from firstcopy.signing.scheme import Scheme
from firstcopy.store.anchors import anchors_of
from firstcopy.store.columns import Columns
from firstcopy.store.database import ENTRIES, Database, explained, number_keys
from firstcopy.store.entry import STORY_LINK
from firstcopy.store.rows import rows_of

Piece = list[bytes | None]  # encoded entries, with None for a forgotten one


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

    def stored(self, numbers: list[int]) -> Iterator[Piece]:
        """As they are on disk. A look-up asks for most entries twice, so a roomful is held."""
        for start in range(0, len(numbers), self._at_once):
            if self._held_bytes > self.room:
                self._held, self._held_bytes = {}, 0
            asked, held = numbers[start : start + self._at_once], self._held
            missing = list(filterfalse(held.__contains__, asked))
            with explained(self._database.path):
                read = self._database.get(ENTRIES, number_keys(missing))
            held.update(zip(missing, read, strict=True))
            self._held_bytes += sum(map(len, filter(None, read))) + 100 * len(read)
            yield list(map(held.__getitem__, asked))

    def encoded(self, numbers: list[int]) -> Iterator[bytes | None]:
        return map(self.unwritten.get, numbers, chain.from_iterable(self.stored(numbers)))

    def pieces(self, numbers: Int64s) -> Iterator[Piece]:
        return self._in_pieces(self.encoded(numbers.tolist()))

    def columns(self, numbers: Int64s) -> Iterator[Columns]:
        return (Columns.of(piece, self._scheme) for piece in self.pieces(numbers))

    def postings_of(self, numbers: Int64s, encoded: Iterable[bytes]) -> Uint32s:
        """An entry says whether it has anchors, so replicas agree whatever their settings."""
        rows = []
        for piece in self._in_pieces(encoded):
            columns = Columns.of(piece, self._scheme)
            anchored = columns.fields[:, STORY_LINK] > 0
            anchors = anchors_of(columns, anchored) if anchored.any() else None
            keys = columns.keys(self._scheme, self._banding)
            rows.append(rows_of(keys, numbers[: len(piece)], anchors))
            numbers = numbers[len(piece) :]
        return np.concatenate(rows)

    def keys_at(self, numbers: Int64s) -> Uint64s:
        """A row for each number, without its anchors. That of a forgotten entry is empty."""
        pieces = self.columns(numbers)
        return np.concatenate([piece.keys(self._scheme, self._banding) for piece in pieces])

    def _in_pieces(self, encoded: Iterable[bytes | None]) -> Iterator[Piece]:
        """At least one piece, though it be empty."""
        piece: Piece = []
        size = 0
        for entry in encoded:
            if entry:
                if size > self.room:
                    yield piece
                    piece, size = [], 0
                size += len(entry)
            piece.append(entry)
        yield piece
