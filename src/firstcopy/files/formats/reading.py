"""What the readers of all formats are given, and what they tell."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Self

from firstcopy.events.columnar import Records
from firstcopy.events.paths import split
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.sizing import Budget
from firstcopy.threads import signing_threads

if TYPE_CHECKING:
    from firstcopy.files.formats.schema import Schema

BLOCK_BYTES = 3 * 2**20
BATCHES_IN_FLIGHT = 3  # with one signing thread
PYARROW_SHARE = 2**20  # of a batch's budget: pyarrow itself takes what fifty times that would

Keys = Mapping[str, str | int | None]  # the columns that folders named `key=value` stand for


class Broken(Exception):
    """Why a file cannot be read to its end. Its reader need not know the file's name."""


@dataclass(frozen=True)
class Reading:
    max_size: int = 8 * 2**20  # of an event
    block_bytes: int = BLOCK_BYTES
    arrow_bytes: int = BLOCK_BYTES  # of a batch of Parquet or Arrow
    fields: Sequence[str] = ()  # a row that names one of these is a CSV file's header
    labels: Sequence[str] = ()  # the other fields that are read
    as_text: bool = False  # each line is a text
    stopping: threading.Event = field(default_factory=threading.Event)
    memory: int = 2**30  # of the whole process

    @classmethod
    def of(cls, settings: EngineSettings, stopping: threading.Event | None = None) -> Self:
        batch_bytes = Budget.of(settings.memory).batch_bytes
        # Each further thread holds a batch, so all are smaller.
        share = BATCHES_IN_FLIGHT / (BATCHES_IN_FLIGHT + signing_threads() - 1)
        labels = [settings.id, settings.scope, settings.time, settings.origin]
        labels += chain(*settings.in_any_scope("distinct_by"))
        labels += [settings.ranked_by] if isinstance(settings, CleaningSettings) else []
        return cls(
            settings.max_event_size,
            int(min(batch_bytes, BLOCK_BYTES) * share),
            int((min(batch_bytes, BLOCK_BYTES) - PYARROW_SHARE) * share),
            [name for name in (*settings.text, settings.title) if name],
            list(chain(*map(split, labels))),
            settings.format == "text",
            stopping or threading.Event(),
            settings.memory,
        )


class Dialect(NamedTuple):
    """How a CSV or TSV file is written."""

    delimiter: str
    ending: str = "\n"
    marked: bool = False  # it starts with a byte-order mark
    named: str = ""  # csv or tsv, if its name says so
    titles: tuple[tuple[str, str], ...] = ()  # each column, and what the header calls it


@dataclass(frozen=True)
class Layout:
    """What an output keeps of its input."""

    columns: tuple[str, ...] | None = None  # None for JSON, where each event has its own
    is_array: bool = False
    dialect: Dialect | None = None
    heading: str | None = None  # all up to the first row, if rows can be copied as they stand
    schema: "Schema | None" = None

    @classmethod
    def common(cls, layouts: Sequence["Layout"]) -> "Layout":
        """Of several files, which are written as one."""
        first = layouts[0]
        if any(one.columns is None for one in layouts):
            return cls(None, first.is_array, first.dialect)
        columns = tuple(dict.fromkeys(name for one in layouts for name in one.columns or ()))
        looks = {one.heading and one.dialect and (one.columns, one.dialect[0]) for one in layouts}
        schemas = [one.schema for one in layouts if one.schema]
        if schemas and len(schemas) < len(layouts):  # Parquet has types, and CSV has none
            return cls(None, dialect=first.dialect)
        schema = schemas[0].joined(schemas) if schemas else None
        heading = first.heading if len(looks) == 1 else None
        return cls(columns, False, first.dialect, heading, schema)


class Opened(NamedTuple):
    layout: Layout
    batches: Iterator[Records]
