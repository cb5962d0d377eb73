"""A caller's frame and settings, as the tasks take them."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from firstcopy.errors import FirstcopyError
from firstcopy.events.arrow import rows_of
from firstcopy.events.cells import Rows
from firstcopy.events.columnar import Records
from firstcopy.events.decoder import Decoder
from firstcopy.events.guard import MOST_USELESS, Guard
from firstcopy.settings.base import build_settings
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.settings.corpus import refuse_names_of_inputs, refuse_unused
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.files import CorpusSettings
from firstcopy.spark.frames import pinned
from firstcopy.store.sizing import Budget
from firstcopy.terminal import printable

Order = str | Column | Sequence[str | Column]


def settings_for(
    function: str, used: Collection[str], given: Mapping[str, object]
) -> CorpusSettings:
    refuse_unused(f"firstcopy.spark.{function}", {*used} - {"format", "inputs"}, given)
    settings = build_settings(CorpusSettings, given)
    refuse_names_of_inputs(settings)
    return settings


def numbered(frame: DataFrame, order: Sequence[str | Column], session: SparkSession) -> DataFrame:
    """Each `row`, with a `label` that spells its place in the order, and a number as its `event`.

    The numbers rise with the order. They are the same whenever Spark computes a partition again.
    """
    keys = {
        f"key{at}": sql.col(one) if isinstance(one, str) else one for at, one in enumerate(order)
    }
    row = sql.struct("*").alias("row")
    keyed = pinned(frame.select(row, *(key.alias(name) for name, key in keys.items())), session)
    parts = max(keyed.rdd.getNumPartitions(), session.sparkContext.defaultParallelism)
    # Rows that tie go by their content. Those that are the same may go anywhere.
    ties = {
        "content": sql.xxhash64(sql.col("row").cast("string")),
        "part": sql.spark_partition_id(),
    }
    ordered = keyed.withColumns(ties).repartitionByRange(parts, *keys, *ties)
    label = sql.concat_ws(",", *(sql.col(name).cast("string") for name in keys))
    return pinned(
        ordered.sortWithinPartitions(*keys, *ties).select(
            "row", label.alias("label"), sql.monotonically_increasing_id().alias("event")
        )
    )


def as_list(order_by: Order | None) -> list[str | Column]:
    return [order_by] if isinstance(order_by, str | Column) else list(order_by or ())


def id_or_label(id: str | None, source: str) -> str | None:
    """A row without an id goes by its label."""
    return source[1:].rpartition(":")[0] or None if id is None else id


@dataclass(frozen=True)
class RowReader:
    """Reads batches of a `numbered` frame. It is sent to the executors."""

    settings: EngineSettings
    positions: frozenset[str]  # columns that, like a line's number, are no part of the record
    now: int  # the time of a row that has none

    @classmethod
    def of(cls, settings: CleaningSettings, order: Sequence[str | Column]) -> "RowReader":
        fields = [*settings.text, settings.title, settings.id, settings.scope, settings.time]
        fields += [settings.ranked_by, settings.origin, *settings.distinct_by]
        read = {path.partition(".")[0] for path in ",".join(filter(None, fields)).split(",")}
        positions = {name.lower() for name in order if isinstance(name, str)}
        positions -= {name.lower() for name in read}
        return cls(settings, frozenset(positions), time.time_ns() // 10**6)

    def read(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, Records]]:
        """In pieces of a size that the engine takes at once."""
        most_bytes = Budget.of(self.settings.memory).batch_bytes
        for batch in batches:
            start = 0
            for records in self._records(batch).in_batches(most_bytes):
                yield batch.slice(start, len(records)), records
                start += len(records)

    def refuse_useless(self, rows: DataFrame) -> None:
        """For rows in which the settings found no text or no time: says what to set."""
        decoder = Decoder(self.settings)
        guard = Guard(self.settings, decoder)
        for _, records in self.read(rows.limit(MOST_USELESS).toArrow().to_batches()):
            guard.examine(decoder.decode(records))
        if failure := guard.failure(ended=True):
            raise FirstcopyError(printable(failure))

    def _records(self, piece: pa.RecordBatch) -> Rows:
        rows = pa.RecordBatch.from_struct_array(piece["row"])
        own = [
            at for at, name in enumerate(rows.schema.names) if name.lower() not in self.positions
        ]
        records = rows_of(rows.select(own), "", offsets=piece["event"].to_pylist())
        # A source starts with its input's name, which must be the same for all rows.
        labels = [f":{label}" for label in piece["label"].to_pylist()]
        return replace(records, partitions=labels, timestamps=[self.now] * len(piece))
