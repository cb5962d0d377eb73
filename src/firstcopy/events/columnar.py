"""A batch, column by column. Work on the columns; a row is a copy, for rare paths."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from operator import attrgetter, itemgetter
from typing import Any, ClassVar, Self, TypeVar, overload

from msgspec import Struct

from firstcopy.events.model import Event, Headers, Record, Unreadable, name_of
from firstcopy.kernels.compiling import Uint64s
from firstcopy.kernels.strings import ByteStrings

Row = TypeVar("Row", bound=Struct)
Item = TypeVar("Item")
Result = TypeVar("Result")

Faults = dict[int, str | None]  # by index: why a record is unreadable, or None for a tombstone


@dataclass(frozen=True, eq=False)
class Columnar(Sequence[Row]):
    """A subclass has a column for each field of its `row`, in the same order."""

    row: ClassVar[type[Any]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        return rows if isinstance(rows, cls) else cls(*cls._columns_of(rows))

    @classmethod
    def _columns_of(cls, rows: Sequence[Row]) -> list[Any]:
        return [list(map(attrgetter(name), rows)) for name in cls.row.__struct_fields__]

    @cached_property
    def _columns(self) -> list[Any]:
        return [getattr(self, name) for name in self.__dataclass_fields__ if name != "row"]

    @property
    def _row_columns(self) -> list[Any]:
        return self._columns

    def take(self, indexes: Sequence[int]) -> Self:
        return type(self)(*(picked(column, indexes) for column in self._columns))

    def with_rows(self, rows: dict[int, Row]) -> Self:
        """A copy, with other rows at these indexes."""
        whole = list(self)
        for index, row in rows.items():
            whole[index] = row
        return self.of(whole)

    def __len__(self) -> int:
        return len(self._columns[0])

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, *self._row_columns)

    @overload
    def __getitem__(self, at: int) -> Row: ...
    @overload
    def __getitem__(self, at: slice) -> Self: ...
    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return type(self)(*[column[at] for column in self._columns])
        return self.row(*[column[at] for column in self._row_columns])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


@dataclass(frozen=True, eq=False)
class Records(Columnar[Record]):
    row = Record

    values: Sequence[bytes | None]
    partitions: list[str]
    offsets: list[int]
    keys: list[bytes | None]
    headers: list[Headers | None]
    timestamps: list[int | None]

    @classmethod
    def numbered(cls, values: Any, name: str, offsets: Iterable[int], *more: Any) -> Self:
        """Of one partition, without keys, headers or timestamps. `more` is for a subclass."""
        absent = [None] * len(values)
        return cls(
            values, [name] * len(values), list(offsets), [*absent], [*absent], [*absent], *more
        )

    @cached_property
    def sources(self) -> list[str]:
        return [f"{name}:{at}" for name, at in zip(self.partitions, self.offsets, strict=True)]

    @cached_property
    def sizes(self) -> list[int]:
        """Of the values."""
        sizes: list[int] = self.buffer.sizes.tolist()
        return sizes

    @cached_property
    def buffer(self) -> ByteStrings[bytes | None]:
        """The values, for kernels."""
        return ByteStrings.of(self.values)

    def content_hashes(self) -> Uint64s:
        """What tells an edit from the same record again."""
        return self.buffer.hashes()


@dataclass(frozen=True, eq=False)
class Events(Columnar[Event]):
    row = Event

    records: Records
    times: list[int]
    ids: Sequence[str | None]
    scopes: list[str | None]
    titles: Sequence[str]
    texts: Sequence[str]
    links: list[tuple[str, ...]]
    text_withheld: list[bool]
    opaque: list[bool]
    errors: list[str | None]
    foreign: list[bool]
    released: list[bool]
    origins: list[str | None]
    distinct: list[bytes]

    @classmethod
    def _columns_of(cls, rows: Sequence[Event]) -> list[Any]:
        records, *others = super()._columns_of(rows)
        return [Records.of(records), *others]

    @cached_property
    def names(self) -> list[str]:
        return list(map(name_of, self.ids, self.records.sources))


def indexes_of(flags: Iterable[object]) -> list[int]:
    """Those that are true."""
    return list(compress(count(), flags))


def picked(column: Any, at: Sequence[int]) -> Any:
    if hasattr(column, "take"):
        return column.take(at)
    return list(itemgetter(*at)(column)) if len(at) > 1 else [column[index] for index in at]


def read_each(
    read: Callable[[Item], Result], column: Sequence[Item], faults: Faults, instead: Result
) -> list[Result]:
    """Like `map`. Where `read` raises Unreadable, the cause goes to `faults`."""
    results: list[Result] = []
    remaining = map(read, column)
    while len(results) < len(column):
        try:
            results.extend(remaining)
        except Unreadable as cause:
            faults.setdefault(len(results), str(cause))
            results.append(instead)
    return results
