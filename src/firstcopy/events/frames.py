"""Tables of pandas, Polars, Arrow and Hugging Face. They are known by their methods alone."""

import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.cells import Cells
from firstcopy.events.python import is_table, plain_cells

Columns = Mapping[str, list[Any]]
# Each is string, float64, int64 or bool, or a type of the table's own library, or None to infer it.
Types = Mapping[str, Any]


class Labels(NamedTuple):
    """What the rows of a table go by."""

    values: list[Any]
    type: Any = None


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

    def labels(self, name: str) -> Labels:
        """A column as it is. Its type has room for nulls."""
        raise NotImplementedError

    def index(self) -> Labels:
        return Labels(list(range(len(self._table))), "int64")

    def with_columns(self, columns: Columns, types: Types) -> Any:
        """A new table of its own kind."""
        raise NotImplementedError

    def of_columns(self, columns: Columns, types: Types) -> Any:
        """Likewise, without its own rows."""
        raise NotImplementedError


def frame_of(table: object) -> Frame | None:
    """None for what is not a table. Raises TypeError for one that is not in memory."""
    kind = type(table)
    if hasattr(kind, "flatten_indices") and hasattr(kind, "features"):
        return _Dataset(table)
    if not is_table(table):
        return None
    for method, frame in (("to_pylist", _Arrow), ("to_dicts", _Polars), ("to_dict", _Pandas)):
        if hasattr(kind, method):
            return frame(table)
    raise TypeError(f"the rows must be in memory; collect the {kind.__name__}")


class _Pandas(Frame):
    """A named index counts as a column."""

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self._indexes = {name: index for index, name in enumerate(self.names)}
        self._levels = {str(name): at for at, name in enumerate(table.index.names) if name}
        self.names = list(dict.fromkeys([*self._levels, *self.names]))

    def _column(self, name: str, start: int, count: int) -> list[Any]:
        cells: list[Any] = self._series(name, slice(start, start + count)).astype(object).tolist()
        return cells

    def _series(self, name: str, rows: slice) -> Any:
        if name in self._indexes:
            return self._table.iloc[rows, self._indexes[name]]
        return self._table.index[rows].get_level_values(self._levels[name])

    def labels(self, name: str) -> Labels:
        return self._labels(self._series(name, slice(None)))

    def index(self) -> Labels:
        return self._labels(self._table.index.to_flat_index())

    def _labels(self, series: Any) -> Labels:
        import pandas

        is_whole = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub"
        nullable = pandas.array(np.empty(0, series.dtype)).dtype if is_whole else series.dtype
        return Labels(series.tolist(), nullable)

    def with_columns(self, columns: Columns, types: Types) -> Any:
        return self._table.assign(**self._arrays(columns, types, self._table.index))

    def of_columns(self, columns: Columns, types: Types) -> Any:
        import pandas

        return pandas.DataFrame(self._arrays(columns, types, None))

    def _arrays(self, columns: Columns, types: Types, index: Any) -> dict[str, Any]:
        import pandas

        def series(cells: list[Any], kind: Any) -> Any:
            if kind is None:
                return pandas.Series(cells, index, object).convert_dtypes()
            nullable = {"int64": "Int64", "bool": "boolean"}
            return pandas.Series(cells, index, nullable.get(kind, kind))

        return {name: series(columns[name], kind) for name, kind in types.items()}


class _Polars(Frame):
    def _column(self, name: str, start: int, count: int) -> list[Any]:
        cells: list[Any] = self._table[name].slice(start, count).to_list()
        return cells

    def labels(self, name: str) -> Labels:
        return Labels(self._table[name].to_list(), self._table[name].dtype)

    def with_columns(self, columns: Columns, types: Types) -> Any:
        return self._table.with_columns(self.of_columns(columns, types).get_columns())

    def of_columns(self, columns: Columns, types: Types) -> Any:
        import polars

        named = {"string": str, "float64": float, "int64": int, "bool": bool}
        schema = {name: named[one] if type(one) is str else one for name, one in types.items()}
        return polars.DataFrame({name: columns[name] for name in types}, schema)


class _Arrow(Frame):
    def __init__(self, table: Any) -> None:
        self._table, self.names = table, list(table.column_names)

    def _stretch(self, start: int, count: int, texts: Collection[str]) -> Iterator[Cells]:
        from firstcopy.events.arrow import cells_of

        rows = self._table[start : start + count]
        is_chunked = hasattr(rows, "to_batches")
        return map(cells_of, rows.combine_chunks().to_batches() if is_chunked else [rows])

    def labels(self, name: str) -> Labels:
        column = self._table[name]
        return Labels(column.to_pylist(), column.type)

    def with_columns(self, columns: Columns, types: Types) -> Any:
        table = self._table
        for name, array in _arrays(columns, types).items():
            table = table.append_column(name, array)
        return table

    def of_columns(self, columns: Columns, types: Types) -> Any:
        return type(self._table).from_pydict(_arrays(columns, types))


class _Dataset(_Arrow):
    """In the order that it has after any shuffle or selection, and without its format."""

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset.with_format("arrow"))
        self._dataset = dataset

    def with_columns(self, columns: Columns, types: Types) -> Any:
        dataset = self._dataset
        for name, array in _arrays(columns, types).items():
            # Without a fingerprint of its own, it would hash all the cells to make one.
            dataset = dataset.add_column(name, array, new_fingerprint=uuid.uuid4().hex)
        return dataset

    def of_columns(self, columns: Columns, types: Types) -> Any:
        import datasets
        import pyarrow

        return datasets.Dataset(pyarrow.table(_arrays(columns, types)))


def _arrays(columns: Columns, types: Types) -> dict[str, Any]:
    import pyarrow

    return {name: pyarrow.array(columns[name], kind) for name, kind in types.items()}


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
