"""Connected components of a graph of events, of which each task sees a share."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from firstcopy.kernels.compiling import Int64s, kernel
from firstcopy.spark.frames import parts_of, pinned

EDGES = "later long, earlier long"
PARTS_TO_ONE = 8  # an event's edges are far smaller than its entry, and fewer parts settle sooner


def components(edges: DataFrame) -> DataFrame:
    """For each `event` that has an edge, its `component`: the first event of that.

    Each task points all that it finds connected at the first of them. In turn, a task has the
    edges at both ends of its events, which halves paths, and those at their later ends, which
    keeps the edges few. This is the method of large and small stars.
    """
    ends = sql.explode(sql.array("later", "earlier")).alias("event")
    parts = parts_of(edges) // PARTS_TO_ONE + 1
    while True:
        around = edges.select("later", "earlier", ends).repartition(parts, "event")
        stars = pinned(_contracted(around, sql.expr("event = later")).repartition(parts, "later"))
        if stars.where("moved").isEmpty():
            return stars.select(ends, sql.col("earlier").alias("component")).distinct()
        edges = _contracted(stars, sql.lit(False))


def _contracted(edges: DataFrame, borrowed: Column) -> DataFrame:
    marked = edges.select("later", "earlier", borrowed.alias("borrowed"))
    return marked.mapInArrow(contract, f"{EDGES}, moved boolean")


def contract(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A `borrowed` edge is another task's to replace. Here it only leads to an earlier root."""
    if not (batches := list(batches)):
        return
    edges = pa.Table.from_batches(batches)
    events, indexes = np.unique([edges["later"], edges["earlier"]], return_inverse=True)
    later, earlier = ends = indexes.reshape(2, -1)
    roots = _roots(later, earlier, len(events))
    moved, owed = np.zeros((2, len(events)), np.bool_)
    moved[later[roots[later] != earlier]] = True
    owed[ends[:, ~edges["borrowed"].to_numpy()]] = True
    leaves = (moved | owed) & (roots != np.arange(len(events)))
    yield pa.record_batch(
        {"later": events[leaves], "earlier": events[roots[leaves]], "moved": moved[leaves]}
    )


@kernel
def _roots(ones: Int64s, others: Int64s, count: int) -> Int64s:
    """For each vertex, the least that it is connected to."""
    parents = np.arange(count)
    for edge in range(len(ones)):
        one, other = _root(parents, ones[edge]), _root(parents, others[edge])
        parents[max(one, other)] = min(one, other)
    for vertex in range(count):
        parents[vertex] = parents[parents[vertex]]
    return parents


@kernel
def _root(parents: Int64s, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex
