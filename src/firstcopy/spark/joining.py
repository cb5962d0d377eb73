"""`firstcopy pairs`, on Spark."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from firstcopy.corpus import postings
from firstcopy.corpus.join import room_in
from firstcopy.corpus.search import Measure, Search
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch
from firstcopy.settings.corpus import FOR_PAIRS
from firstcopy.spark import buckets
from firstcopy.spark.frames import parts_of, pinned, session_for, size_shuffles
from firstcopy.spark.rows import Order, RowReader, as_list, id_or_label, numbered, settings_for
from firstcopy.spark.signed import Signed

PAIRS = "id string, other_id string, similarity double"
REFERENCE = 2**62  # where its events' numbers start


def pairs(
    frame: DataFrame,
    against: DataFrame | None = None,
    order_by: Order | None = None,
    **settings: object,
) -> DataFrame:
    """Every pair of rows whose Jaccard similarity reaches the threshold.

    Gives `id`, `other_id` and `similarity`. The other row is one of `against`, or else the earlier
    by `order_by`. The keywords are the settings of `firstcopy pairs`, such as `threshold=0.8`.
    """
    order = as_list(order_by)
    reader = RowReader.of(settings_for("pairs", FOR_PAIRS, settings), order)
    measure, room = Measure.for_pairs(reader.settings), room_in(reader.settings.memory)

    frames = [frame] if against is None else [frame, against]
    session = session_for(*frames)

    def side(given: DataFrame, first: int) -> Signed:
        rows = numbered(given, order, session).withColumn("event", sql.col("event") + first)
        signed = Signed.of(rows, reader, measure, _describe)
        signed.refuse_nameless(reader, bool(order), "pairs")
        return signed

    sides = list(map(side, frames, (0, REFERENCE)))
    size_shuffles(session, sum(one.events for one in sides), sum(one.size for one in sides))
    signed = sides[0].frame if against is None else sides[0].frame.union(sides[1].frame)
    plan = partial(_jobs, against is not None, parts_of(signed), room)
    jobs = buckets.with_each_part(signed, plan, buckets.JOBS)
    found = buckets.with_each_search(jobs, signed, measure, _named_pairs, PAIRS)
    return pinned(found, frame.sparkSession)


def _describe(batch: Batch, events: Int64s) -> dict[str, object]:
    signed, events = batch.has_text, events.copy()
    events[events >= REFERENCE] = postings.flipped(events[events >= REFERENCE])
    posted = postings.band_postings(batch, events, signed)
    indexes = np.flatnonzero(signed).repeat(postings.bands_in(batch))
    return {"entry": batch.entries, "postings": buckets.packed(posted, indexes, len(events))}


def _jobs(across: bool, parts: int, room: int, posted: Int64s) -> pa.Table:
    return buckets.jobs_for(postings.buckets_in(posted, across), parts, room)


def _named_pairs(search: Search) -> Iterator[pa.RecordBatch]:
    names = pa.array(map(id_or_label, search.ids, search.sources), pa.string())
    for later, earlier, similarities in search.pairs():
        yield pa.record_batch(
            {"id": names.take(later), "other_id": names.take(earlier), "similarity": similarities}
        )
