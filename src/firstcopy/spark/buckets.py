"""From signed events to the buckets that they share, and from those to similar pairs.

A signed frame has each `event`, its `entry` and its `postings`. A job is some buckets that one
task searches, with a row for each of their postings.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, pairwise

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
GROUPS_A_TASK = 4  # they are shared out by a hash, which would leave tasks idle if there were fewer


def packed(rows: Int64s, indexes: Int64s, count: int) -> pa.Array:
    """The postings of each of so many indexs. As rows of Spark's, they would cost far more."""
    order = np.argsort(indexes, kind="stable")
    bounds = np.searchsorted(indexes[order], np.arange(count + 1)) * WIDTH * rows.itemsize
    buffers = bounds.astype(np.int32), rows.take(order, axis=0).ravel()
    return pa.Array.from_buffers(pa.binary(), count, [None, *map(pa.py_buffer, buffers)])


def unpacked(values: pa.Array | pa.ChunkedArray) -> Int64s:
    return np.frombuffer(bytearray().join(values.to_pylist()), np.int64).reshape(-1, WIDTH)


def with_each_part(
    signed: DataFrame, function: Callable[[Int64s], pa.Table], schema: str
) -> DataFrame:
    """What the function makes of each part of the postings. A key's are all in one part."""
    scatter = partial(_scatter, parts_of(signed) * GROUPS_A_TASK)
    scattered = signed.select("postings").mapInArrow(scatter, "part int, postings binary")
    parts = scattered.groupBy("part")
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
    hashes = postings.scrambled(postings.firsts(pieces[0]))
    jobs = [(hashes % (parts * GROUPS_A_TASK)).view(np.int64)]
    for bucket in postings.each_bucket(buckets[heavy]):
        for number, tile in enumerate(postings.tiles(bucket, room)):
            pieces.append(tile)
            job = postings.members_of(tile) or tile[0, KEY] ^ number << 8
            jobs.append(np.full(len(tile), job))
    rows = np.concatenate(pieces)
    return pa.table({"job": np.concatenate(jobs), "event": rows[:, EVENT], "key": rows[:, KEY]})


def with_each_search(
    jobs: DataFrame, signed: DataFrame, measure: Measure,
    function: Callable[[Search], Iterable[pa.RecordBatch]], schema: str,
) -> DataFrame:  # fmt: skip
    """What the function makes of each job's search. An entry is sent once for each of its jobs."""

    def search(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for job in each_job(batches):
            yield from function(search_of(job, measure))

    own = sql.greatest("event", sql.bitwise_not("event"))
    wanted = (
        jobs.select("job", "key", sql.col("event").alias("posted"), own.alias("event"))
        .repartition("event")
        .groupBy("event", "posted", "job")
        .agg(sql.collect_list("key").alias("keys"))
    )
    loaded = wanted.join(signed.select("event", "entry"), "event")
    # Before Spark 4.1, `applyInArrow` would hold all of a job's pairs at once.
    return loaded.repartition("job").sortWithinPartitions("job").mapInArrow(search, schema)


def each_job(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The batches are in order of job."""
    pieces = (
        batch[start:end]
        for batch in batches
        for start, end in pairwise(postings.bounds_of(batch["job"].to_numpy()).tolist())
    )
    for _, job in groupby(pieces, lambda piece: piece["job"][0].as_py()):
        yield pa.Table.from_batches(job)


def search_of(job: pa.Table, measure: Measure) -> Search:
    job = job.sort_by("posted")
    keys = job["keys"].combine_chunks()
    rows = np.zeros((len(keys.flatten()), WIDTH), np.int64)
    rows[:, KEY] = keys.flatten()
    rows[:, EVENT] = np.repeat(job["posted"], keys.value_lengths())
    return Search(rows[np.argsort(rows[:, KEY])], job["entry"].to_pylist(), measure)
