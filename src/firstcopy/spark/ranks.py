"""`keep`, on Spark: the rows are numbered again, by rank."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from firstcopy.cleaning.ranking import LAST, Ranking
from firstcopy.events.decoder import Decoder
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.spark.frames import kept, pinned, sorted_by
from firstcopy.spark.rows import RowReader

_KEY = ("origin", "value", "finer", "event")


def ranked(rows: DataFrame, reader: RowReader, settings: CleaningSettings) -> DataFrame:
    """A `numbered` frame, in whose order the copy to keep is the first."""

    def rank(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        decoder, ranking = Decoder(reader.settings), Ranking(settings)
        for piece, records in reader.read(batches):
            yield pa.record_batch([*ranking.ranks(decoder.decode(records)).T, piece["event"]], _KEY)

    ranks = kept(rows.mapInArrow(rank, ", ".join(f"{name} long" for name in _KEY)))
    [(best,)] = ranks.agg(sql.min("value")).collect()
    if best == LAST:
        raise Ranking(settings).lack()
    ordered = sorted_by(rows.join(ranks, "event"), *_KEY)
    return pinned(ordered.select("row", "label", sql.monotonically_increasing_id().alias("event")))
