"""Which events may bear on each other's verdicts: those with one id, and similar ones.

Of a batch's events with one wording, the first is the head, and stands for the others.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from firstcopy.corpus import postings
from firstcopy.corpus.postings import BAND, EVENT, KEY
from firstcopy.corpus.search import Measure, Search
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.batch import Batch
from firstcopy.matching.pool import ID_COLUMN
from firstcopy.spark import buckets
from firstcopy.spark.components import EDGES
from firstcopy.spark.frames import kept, parts_of
from firstcopy.store.rows import EXACT

FOLDED = "wording long", "head long", "repeats long"
BY_ID = BAND  # in a key, in place of a band


def folded(batch: Batch, events: Int64s) -> dict[str, object]:
    """Only a head has an entry and bands, and an id is posted under its event's head."""
    signed, own = batch.has_text, np.arange(len(events))
    wordings = (batch.keys[:, EXACT] ^ batch.shingled.figures).view(np.int64)
    _, firsts, which = np.unique(wordings, return_index=True, return_inverse=True)
    heads = np.where(signed, firsts[which], own)
    wanted = signed & (heads == own)

    ids = batch.keys[own, batch.table[:, ID_COLUMN]].view(np.int64)
    named = np.flatnonzero(ids)
    by_id = np.column_stack([ids[named] | BY_ID, events[heads[named]], np.zeros_like(named)])
    by_id, distinct = np.unique(by_id, axis=0, return_index=True)
    posted = np.concatenate([postings.band_postings(batch, events, wanted), by_id])
    indexes = np.concatenate([own[wanted].repeat(postings.bands_in(batch)), named[distinct]])
    return {
        "entry": [one if kept else b"" for one, kept in zip(batch.entries, wanted, strict=True)],
        "postings": buckets.packed(posted, indexes, len(events)),
        "wording": wordings,
        "head": events[heads],
        "repeats": np.bincount(heads, minlength=len(events)) - 1,
    }


def links(signed: DataFrame, measure: Measure, room: int) -> DataFrame:
    """Edges between heads."""
    plan = partial(jobs_and_ties, parts_of(signed), room)
    planned = kept(buckets.with_each_part(signed, plan, f"{buckets.JOBS}, first long"))
    tied = sql.col("first").isNotNull()
    jobs = planned.where(~tied)
    similar = buckets.with_each_search(jobs, signed, measure, _edges, EDGES)
    return similar.union(planned.where(tied).select("event", "first"))


def jobs_and_ties(parts: int, room: int, posted: Int64s) -> pa.Table:
    """The events of an id are tied to their `first` unread, and so are those of a crowded bucket.

    That costs a template one edge an event, and lets the bucket's cap act as in a single process.
    """
    shared = postings.buckets_in(posted)
    unread = postings.crowded(shared) | (shared[:, KEY] & BAND == BY_ID)
    events, firsts = shared[unread, EVENT], postings.firsts(shared[unread])
    ties = pa.table({"event": events, "first": firsts}).filter(events != firsts)
    jobs = buckets.jobs_for(shared[~unread], parts, room)
    return pa.concat_tables([jobs, ties], promote_options="default")


def _edges(search: Search) -> Iterator[pa.RecordBatch]:
    events = postings.unflipped(search.events)
    for later, earlier, _ in search.pairs():
        yield pa.record_batch({"later": events[later], "earlier": events[earlier]})
