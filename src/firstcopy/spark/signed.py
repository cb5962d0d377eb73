"""Sign a frame once, and learn from that how large it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from firstcopy.corpus.search import Measure
from firstcopy.corpus.signer import Signer
from firstcopy.errors import FirstcopyError
from firstcopy.events.guard import needs_id
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch
from firstcopy.spark.frames import pinned
from firstcopy.spark.rows import RowReader

_COMMON = "event long, has_text boolean, has_id boolean, time long, entry binary, postings binary"

Describe = Callable[[Batch, Int64s], dict[str, object]]


@dataclass(frozen=True)
class Signed:
    frame: DataFrame
    events: int
    size: int  # bytes of entries and postings
    has_ids: bool

    @classmethod
    def of(
        cls, rows: DataFrame, reader: RowReader, measure: Measure, describe: Describe, *own: str,
        whole: DataFrame | None = None,
    ) -> "Signed":  # fmt: skip
        """`describe` gives a batch's `entry` and `postings`, and its `own` further columns.

        Raises FirstcopyError if the settings find no text in any row, no time or no id. If the
        rows are only a part of the input, the `whole` is asked about that.
        """

        def sign(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            signer = Signer(reader.settings, measure)
            for piece, records in reader.read(batches):
                batch, events = signer.sign(records), piece["event"].to_numpy()
                common = {
                    "event": events,
                    "has_text": batch.has_text,
                    "has_id": np.array([id is not None for id in batch.events.ids]),
                    "time": batch.columns.times,
                }
                yield pa.record_batch(common | describe(batch, events))

        frame = rows.mapInArrow(sign, ", ".join([_COMMON, *own]))
        frame = pinned(frame.repartition(rows.rdd.getNumPartitions(), "event"))
        [(events, size, text, ids, timed)] = frame.agg(
            sql.count("*"),
            sql.sum(sql.length("entry") + sql.length("postings")),
            sql.max("has_text"),
            sql.max("has_id"),
            sql.max(sql.col("time") != reader.now),
        ).collect()
        lacking = (reader.settings.time and not timed) or (needs_id(reader.settings) and not ids)
        if events and (lacking or not text):
            reader.refuse_useless(rows if whole is None else whole)
        return cls(frame, events, size or 0, bool(ids))

    def refuse_nameless(self, reader: RowReader, has_labels: bool, named: str) -> None:
        if self.events and not (self.has_ids or has_labels):
            raise FirstcopyError(
                f"no row has an id in {reader.settings.id}, so {named} would have no names. "
                "Set id, or order_by."
            )
