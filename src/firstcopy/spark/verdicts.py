"""`firstcopy file`, on Spark: a verdict depends only on the component that its event is in."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

from firstcopy.corpus.join import room_in
from firstcopy.corpus.search import Measure
from firstcopy.errors import SettingsError
from firstcopy.matching.annotation import column_types, refuse_taken
from firstcopy.matching.id_guard import IdGuard
from firstcopy.matching.versions import EDIT, LABEL
from firstcopy.settings.corpus import FOR_VERDICTS
from firstcopy.spark import slices
from firstcopy.spark.components import components
from firstcopy.spark.frames import kept, pinned, session_for, size_shuffles
from firstcopy.spark.judging import judge, judged_schema
from firstcopy.spark.links import FOLDED, folded, links
from firstcopy.spark.rows import Order, RowReader, as_list, numbered, settings_for
from firstcopy.spark.signed import Signed

SLICED_ATTEMPTS = 3


def deduplicate(frame: DataFrame, order_by: Order, **settings: object) -> DataFrame:
    """The frame, with the `outcome`, `reason`, `original_id` and `similarity` of each row.

    The verdicts are those of `firstcopy file` on the rows in the order of `order_by`: a column, or
    several. The keywords are that command's settings, such as `threshold=0.8` or `scope="site"`.
    Most of the work is done before this returns.
    """
    if not (order := as_list(order_by)):
        raise SettingsError("order_by is required: it says which copy is the first.")
    reader = RowReader.of(settings_for("deduplicate", FOR_VERDICTS, settings), order)
    session, measure = session_for(frame), Measure.of_engine(reader.settings)
    refuse_taken(map(str.lower, frame.columns), reader.settings)  # Spark's names have no case
    rows = numbered(frame, order, session)
    signed = Signed.of(rows, reader, measure, folded, *FOLDED)
    size_shuffles(session, signed.events, signed.size)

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

    added = column_types(reader.settings)
    judged = rows.join(verdicts.select("event", *added), "event", how="left")
    judged = judged.fillna({"outcome": "clean", "reason": "new"}).select("row.*", *added)
    return pinned(judged, frame.sparkSession)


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
