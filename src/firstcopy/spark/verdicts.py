"""`firstcopy file`, on Spark: a verdict depends only on the component that its event is in.

1. The rows are sorted and signed. Rows of one batch with the same wording are folded into one.
2. Events are linked if they have one id, or share a band and reach the threshold: see links.py.
3. Spark finds the connected components. An event that is in none is `new`.
4. Each task runs the engine over its components, in order, with the index on its local disk.
5. A component that is mostly repeats is cut into slices: see slices.py.
"""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

from firstcopy.cleaning.columns import AGAINST, CLUSTER, REFERENCE_ID, table_types
from firstcopy.corpus.join import room_in
from firstcopy.corpus.search import Measure
from firstcopy.errors import SettingsError
from firstcopy.kernels.compiling import Int64s
from firstcopy.matching.annotation import refuse_taken
from firstcopy.matching.batch import Batch
from firstcopy.matching.id_guard import IdGuard
from firstcopy.matching.versions import EDIT, LABEL
from firstcopy.settings.corpus import FOR_VERDICTS
from firstcopy.spark import slices
from firstcopy.spark.components import components
from firstcopy.spark.frames import kept, pinned, session_for, shuffle_into, size_shuffles, sorted_by
from firstcopy.spark.judging import judge, judged_schema
from firstcopy.spark.links import FOLDED, folded, links
from firstcopy.spark.ranks import ranked
from firstcopy.spark.reference import looked_up
from firstcopy.spark.rows import Order, RowReader, as_list, id_or_label, numbered, settings_for
from firstcopy.spark.signed import Signed

SLICED_ATTEMPTS = 3
_CLUSTER = "if(outcome = 'duplicate', original_id, if(outcome = 'dead_letter', null, name))"


def deduplicate(
    frame: DataFrame, order_by: Order | None = None, *, against: DataFrame | None = None,
    overlap: int | None = None, keep: str | None = None, **settings: object,
) -> DataFrame:  # fmt: skip
    """The frame, with the `outcome`, `reason`, `original_id` and `similarity` of each row.

    The verdicts are those of `firstcopy file` on the rows in the order of `order_by`: a column, or
    several. The keywords are that command's settings, such as `threshold=0.8` or `keep="longest"`.
    Most of the work is done before this returns.
    """
    more = {"against": () if against is None else (AGAINST,), "overlap": overlap, "keep": keep}
    chosen, order = settings_for("deduplicate", FOR_VERDICTS, settings | more), as_list(order_by)
    if not order and chosen.removes_copies and not chosen.reorders:
        raise SettingsError("order_by is required: it says which copy is the first.")
    reader, added = RowReader.of(chosen.for_input(), order), table_types(chosen)
    session = session_for(frame) if against is None else session_for(frame, against)
    refuse_taken(map(str.lower, frame.columns), added)  # Spark's names have no case
    rows = numbered(frame, order, session)
    shuffle_into(session, rows.rdd.getNumPartitions())
    if chosen.reorders:
        rows = ranked(rows, reader, chosen)

    if against is None:
        verdicts = _among_themselves(rows, rows, reader, bool(keep), bool(order))
    else:
        verdicts = looked_up(rows, reader, against, chosen)
    if against is not None and keep:
        # What is set aside as a leak must not be the copy that stands for others.
        leaks = verdicts.where("outcome = 'duplicate'")
        rest = pinned(sorted_by(rows.join(leaks, "event", how="anti"), "event"))
        copies = _among_themselves(rest, rows, reader, True, bool(order))
        leaks = leaks.drop(REFERENCE_ID).withColumnRenamed("original_id", REFERENCE_ID)
        verdicts = leaks.unionByName(copies, allowMissingColumns=True)

    judged = rows.join(verdicts.select("event", *added), "event", how="left")
    judged = judged.fillna({"outcome": "clean", "reason": "new"}).select("row.*", *added)
    return pinned(judged, frame.sparkSession)


def _among_themselves(
    rows: DataFrame, whole: DataFrame, reader: RowReader, with_clusters: bool, has_labels: bool
) -> DataFrame:
    """The verdicts. An event that is plainly new may be left out, or have nulls for one."""
    measure = Measure.of_engine(reader.settings)
    describe, own = (_named, (*FOLDED, "name string")) if with_clusters else (folded, FOLDED)
    signed = Signed.of(rows, reader, measure, describe, *own, whole=whole)
    signed.refuse_nameless(reader, has_labels, "originals")
    size_shuffles(rows.sparkSession, signed.events, signed.size)

    edges = links(signed.frame, measure, room_in(reader.settings.memory))
    members = slices.members_of(signed.frame, components(edges))
    if reader.settings.time:
        renewals = slices.renewals(members, reader.settings.window)
        members = slices.promoted(members, renewals)
    verdicts = _settled(members, rows, reader, SLICED_ATTEMPTS)
    if signed.has_ids and (ids := IdGuard(reader.settings, in_python=True)).on_trial:
        uses = (sql.count_if(sql.col("id_use") == use) for use in (EDIT, LABEL))
        [counts] = verdicts.agg(*uses).collect()
        ids.count(signed.events, *counts)
        ids.conclude()
    if not with_clusters:
        return verdicts
    named = signed.frame.select("event", "name").join(verdicts, "event", how="left")
    return named.withColumn(CLUSTER, sql.expr(_CLUSTER))


def _named(batch: Batch, events: Int64s) -> dict[str, object]:
    names = map(id_or_label, batch.events.ids, batch.events.records.sources)
    return folded(batch, events) | {"name": pa.array(names, pa.string())}


def _settled(members: DataFrame, rows: DataFrame, reader: RowReader, attempts: int) -> DataFrame:
    """Where a slice keeps a repeat, the component is judged again with that among its leaders."""
    verdicts = _judged(members if attempts else slices.whole(members), rows, reader)
    upsets = verdicts.where("outcome != 'duplicate' and not leads")
    if upsets.isEmpty():
        return verdicts
    again = slices.promoted(slices.sharing_a_component(members, upsets), upsets)
    better = _settled(again, rows, reader, attempts - 1)
    return verdicts.join(better, "event", how="anti").unionByName(better)


def _judged(members: DataFrame, rows: DataFrame, reader: RowReader) -> DataFrame:
    def on_executor(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return judge(reader, SparkFiles.getRootDirectory(), batches)

    dealt = slices.dealt(members.join(rows, "event"))
    ordered = dealt.repartition("component", "slice").sortWithinPartitions("event")
    schema = from_arrow_schema(judged_schema(reader.settings))
    return kept(ordered.mapInArrow(on_executor, schema))
