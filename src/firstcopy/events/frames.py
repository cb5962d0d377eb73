"""Tables of pandas, Polars and Arrow. They are known by their methods, so none is required."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.cells import Cells
from firstcopy.events.python import is_table, plain_cells


class Frame:
    """A table in memory."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self.names: list[str] = list(map(str, table.columns))

    def cells(self, texts: Collection[str]) -> Iterator[Cells]:
        """A stretch of rows at a time. `texts` are the columns that make a row large."""
        count = len(self._table)
        for start in range(0, count, BATCH_EVENTS):
            yield from self._stretch(start, min(BATCH_EVENTS, count - start), texts)

    def _stretch(self, start: int, count: int, texts: Collection[str]) -> Iterator[Cells]:
        yield _Objects(self.names, count, lambda name: self._column(name, start, count), texts)

    def _column(self, name: str, start: int, count: int) -> list[Any]:
        raise NotImplementedError

    def with_columns(self, columns: Mapping[str, list[Any]], types: Mapping[str, str]) -> Any:
        """A new table of its own kind. Each type is string or float64."""
        raise NotImplementedError


def frame_of(table: object) -> Frame | None:
    """None for what is not a table. Raises TypeError for one that is not in memory."""
    if not is_table(table):
        return None
    for method, frame in (("to_pylist", _Arrow), ("to_dicts", _Polars), ("to_dict", _Pandas)):
        if hasattr(type(table), method):
            return frame(table)
    raise TypeError(f"the rows must be in memory; collect the {type(table).__name__}")


class _Pandas(Frame):
    """A named index counts as a column."""

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self._indexes = {name: index for index, name in enumerate(self.names)}
        self._levels = {str(name): at for at, name in enumerate(table.index.names) if name}
        self.names = list(dict.fromkeys([*self._levels, *self.names]))

    def _column(self, name: str, start: int, count: int) -> list[Any]:
        rows = slice(start, start + count)
        if name in self._indexes:
            column = self._table.iloc[rows, self._indexes[name]]
        else:
            column = self._table.index[rows].get_level_values(self._levels[name])
        cells: list[Any] = column.astype(object).tolist()
        return cells

    def with_columns(self, columns: Mapping[str, list[Any]], types: Mapping[str, str]) -> Any:
        import pandas

        arrays = {name: pandas.Series(columns[name], dtype=types[name]).array for name in types}
        return self._table.assign(**arrays)


class _Polars(Frame):
    def _column(self, name: str, start: int, count: int) -> list[Any]:
        cells: list[Any] = self._table[name].slice(start, count).to_list()
        return cells

    def with_columns(self, columns: Mapping[str, list[Any]], types: Mapping[str, str]) -> Any:
        import polars

        kinds = {"string": polars.String, "float64": polars.Float64}
        added = [polars.Series(name, columns[name], kinds[types[name]]) for name in types]
        return self._table.with_columns(added)


class _Arrow(Frame):
    def __init__(self, table: Any) -> None:
        self._table, self.names = table, table.schema.names

    def _stretch(self, start: int, count: int, texts: Collection[str]) -> Iterator[Cells]:
        from firstcopy.events.arrow import cells_of

        rows = self._table.slice(start, count)
        is_chunked = hasattr(rows, "to_batches")
        return map(cells_of, rows.combine_chunks().to_batches() if is_chunked else [rows])

    def with_columns(self, columns: Mapping[str, list[Any]], types: Mapping[str, str]) -> Any:
        import pyarrow

        table = self._table
        for name, alias in types.items():
            table = table.append_column(name, pyarrow.array(columns[name], alias))
        return table


class _Objects(Cells):
    def __init__(
        self, names: list[str], count: int, read: Callable[[str], list[Any]], texts: Collection[str]
    ) -> None:
        super().__init__(names, [1] * count)
        self._read_objects = read
        for name in texts:
            self.sizes = list(map(int.__add__, self.sizes, map(_size, self.column(name))))

    def _read(self, name: str) -> list[Any]:
        return plain_cells(self._read_objects(name))


def _size(cell: object) -> int:
    if isinstance(cell, str):
        return len(cell) if cell.isascii() else len(cell.encode())
    if isinstance(cell, list | dict):
        return sum(map(_size, cell.values() if isinstance(cell, dict) else cell))
    return 0
