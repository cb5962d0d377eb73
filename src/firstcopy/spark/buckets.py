"""From signed events to the buckets that they share, and from those to similar pairs.

A signed frame has each `event`, its `entry` and its `postings`. A job is some buckets that one
task searches, with a row for each of their postings.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from firstcopy.corpus import postings
from firstcopy.corpus.postings import EVENT, KEY, WIDTH
from firstcopy.corpus.search import Measure, Search
from firstcopy.kernels.compiling import Int64s
from firstcopy.spark.frames import parts_of

JOBS = "job long, event long, key long"
JOBS_A_PART = 4


def packed(rows: Int64s, places: Int64s, count: int) -> pa.Array:
    """The postings of each of so many places. As rows of Spark's, they would cost far more."""
    order = np.argsort(places, kind="stable")
    bounds = np.searchsorted(places[order], np.arange(count + 1)) * WIDTH * rows.itemsize
    buffers = bounds.astype(np.int32), rows.take(order, axis=0).ravel()
    return pa.Array.from_buffers(pa.binary(), count, [None, *map(pa.py_buffer, buffers)])


def unpacked(values: pa.Array | pa.ChunkedArray) -> Int64s:
    return np.frombuffer(bytearray().join(values.to_pylist()), np.int64).reshape(-1, WIDTH)


def with_each_part(
    signed: DataFrame, function: Callable[[Int64s], pa.Table], schema: str
) -> DataFrame:
    """What the function makes of each part of the postings. A key's are all in one part."""
    scatter = partial(_scatter, count := parts_of(signed))
    scattered = signed.select("postings").mapInArrow(scatter, "part int, postings binary")
    parts = scattered.repartitionById(count, "part").groupBy("part")
    return parts.applyInArrow(lambda part: function(unpacked(part["postings"])), schema)


def _scatter(count: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        rows = unpacked(batch["postings"])
        parts = (postings.scrambled(rows[:, KEY]) % count).astype(np.int64)
        pieces = pa.record_batch(
            {"part": np.arange(count, dtype=np.int32), "postings": packed(rows, parts, count)}
        )
        yield pieces.take(np.unique(parts))


def jobs_for(buckets: Int64s, parts: int, room: int) -> pa.Table:
    heavy = postings.heavy(buckets, room)
    pieces = [buckets[~heavy]]
    jobs = [(postings.scrambled(postings.firsts(pieces[0])) % (parts * JOBS_A_PART)).view(np.int64)]
    for bucket in postings.each_bucket(buckets[heavy]):
        for number, tile in enumerate(postings.tiles(bucket, room)):
            pieces.append(tile)
            jobs.append(tile[:, KEY] ^ number << 8)
    rows = np.concatenate(pieces)
    return pa.table({"job": np.concatenate(jobs), "event": rows[:, EVENT], "key": rows[:, KEY]})


def with_each_search(
    jobs: DataFrame, signed: DataFrame, measure: Measure,
    function: Callable[[Search], Iterable[pa.RecordBatch]], schema: str,
) -> DataFrame:  # fmt: skip
    """What the function makes of each job's search. An entry is sent once for each of its jobs."""

    def search(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield from function(search_of(pa.Table.from_batches(batches), measure))

    own = sql.greatest("event", sql.bitwise_not("event"))
    wanted = (
        jobs.select("job", "key", sql.col("event").alias("posted"), own.alias("event"))
        .repartition("event")
        .groupBy("event", "posted", "job")
        .agg(sql.collect_list("key").alias("keys"))
    )
    loaded = wanted.join(signed.select("event", "entry"), "event")
    return loaded.groupBy("job").applyInArrow(search, schema)


def search_of(job: pa.Table, measure: Measure) -> Search:
    job = job.sort_by("posted")
    keys = job["keys"].combine_chunks()
    rows = np.zeros((len(keys.flatten()), WIDTH), np.int64)
    rows[:, KEY] = keys.flatten()
    rows[:, EVENT] = np.repeat(job["posted"], keys.value_lengths())
    return Search(rows[np.argsort(rows[:, KEY])], job["entry"].to_pylist(), measure)
