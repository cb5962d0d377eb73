"""Group more rows than fit in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from firstcopy.corpus.postings import by_part, scrambled
from firstcopy.kernels.compiling import Int64s

PARTS = 64
LEVELS = 4  # a part that is still too large by then has few values, and cannot be split


class Spill:
    """Takes rows, and gives them back in parts. Rows that agree in `column` stay together.

    It holds about `room` bytes at once, and the rest in files whose names start with `stem`.
    """

    def __init__(self, stem: Path, width: int, column: int, room: int, level: int = 0) -> None:
        self._stem, self._width, self._column = stem, width, column
        self._room, self._level = room, level
        self._held = [np.empty((0, width), np.int64)]
        self._held_bytes = 0
        self._files: set[Path] = set()

    def add(self, rows: Int64s) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes > self._room:
            self._write()

    def parts(self) -> Iterator[Int64s]:
        """Once."""
        if not self._files:
            yield self._take()
            return
        self._write()
        for path in sorted(self._files):
            if path.stat().st_size <= self._room or self._level == LEVELS:
                yield np.fromfile(path, np.int64).reshape(-1, self._width)
            else:
                yield from self._split(path).parts()
            path.unlink()

    def _take(self) -> Int64s:
        rows = np.concatenate(self._held)
        self._held, self._held_bytes = [rows[:0].copy()], 0
        return rows

    def _write(self) -> None:
        rows = self._take()
        parts = scrambled(rows[:, self._column]) // PARTS**self._level % PARTS
        for part, its_rows in by_part(rows, parts):
            path = Path(f"{self._stem}-{part}")
            self._files.add(path)
            with path.open("ab") as file:
                file.write(its_rows.data)

    def _split(self, path: Path) -> "Spill":
        finer = Spill(path, self._width, self._column, self._room, self._level + 1)
        with path.open("rb") as file:
            while len(piece := np.fromfile(file, np.int64, self._room // 64 * self._width)):
                finer.add(piece.reshape(-1, self._width))
        return finer
