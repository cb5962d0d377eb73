"""`against` and `overlap`, on Spark: each task has the whole reference, and an index of it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from firstcopy.cleaning.cleaner import budget_of
from firstcopy.cleaning.columns import AGAINST, passages, table_types
from firstcopy.cleaning.reference import Reference
from firstcopy.corpus.memory import InMemory, refuse_unreadable
from firstcopy.events.decoder import Decoder
from firstcopy.matching.annotation import verdict_columns
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.spark.frames import kept
from firstcopy.spark.rows import RowReader


def looked_up(
    rows: DataFrame, reader: RowReader, against: DataFrame, settings: CleaningSettings
) -> DataFrame:
    """Each `event` of a `numbered` frame, with its verdict by the reference alone."""
    table = against.toArrow()
    with _indexed(table, settings, None):
        pass  # so that a fault in it is raised here, and not in every task
    shared = rows.sparkSession.sparkContext.broadcast(table)
    schema = pa.schema(({"event": "int64"} | table_types(settings)).items())

    def look_up(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        decoder = Decoder(reader.settings)
        with _indexed(shared.value, settings, SparkFiles.getRootDirectory()) as reference:
            for piece, records in reader.read(batches):
                batch = reference.engine.sign(decoder.decode(records))
                verdicts = reference.look_up(batch, reference.passages(batch))
                columns = verdict_columns(verdicts, settings) | passages(verdicts)
                columns |= {"event": piece["event"]}
                absent = [None] * len(piece)
                yield pa.record_batch([columns.get(name, absent) for name in schema.names], schema)

    found = kept(rows.mapInArrow(look_up, from_arrow_schema(schema)))
    if found.where("reason not in ('unchecked', 'error')").isEmpty():
        reader.refuse_useless(rows)
    return found


@contextmanager
def _indexed(
    table: pa.Table, settings: CleaningSettings, scratch: str | None
) -> Iterator[Reference]:
    feed = InMemory(table, settings.for_reference(), AGAINST)
    with Reference(settings, budget_of(settings), scratch) as reference:
        with reference.reading(feed) as batches:
            deque(map(refuse_unreadable, batches), maxlen=0)
        yield reference
