"""Share out a component that is mostly repeats.

A duplicate changes nothing that is remembered. So each slice of a component gets all the events
that may be kept, its leaders, and only a share of the rest. If none of the rest is then kept, every
slice has given the verdicts of the whole.
"""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from firstcopy.spark.frames import kept

SLICE_EVENTS = 10_000
_EVERY_SLICE = "sequence(0, slices - 1)"


def members_of(signed: DataFrame, components: DataFrame) -> DataFrame:
    """The events that are not plainly new, each with its `component`, and its `home` slice."""
    heads = signed.where("event = head").select("event", "repeats", "has_text")
    heads = (
        heads.join(components, "event", how="left")
        .where("component is not null or repeats > 0 or not has_text")
        .selectExpr(
            "event as head", "coalesce(component, event) as component", "1 as leaders", "repeats"
        )
    )
    return _sliced(signed.withColumn("leads", sql.expr("event = head")), heads)


def promoted(members: DataFrame, events: DataFrame) -> DataFrame:
    """With these events among the leaders, and so perhaps in fewer slices."""
    marked = members.join(events.selectExpr("event", "true as up"), "event", how="left")
    members = kept(marked.withColumn("leads", sql.expr("leads or up is not null")))
    heads = members.groupBy("head", "component")
    counts = sql.count_if("leads").alias("leaders"), sql.count_if(~members.leads).alias("repeats")
    return _sliced(members, heads.agg(*counts))


def _sliced(events: DataFrame, heads: DataFrame) -> DataFrame:
    """Slices are so few that the leaders in them add no more work than the repeats are."""
    together = Window.partitionBy("component")
    share = sql.greatest(sql.sum("leaders").over(together), sql.lit(SLICE_EVENTS))
    slices = (sql.floor(sql.sum("repeats").over(together) / share) + 1).alias("slices")
    heads = heads.select("head", "component", slices)
    members = events.select("event", "head", "time", "wording", "leads").join(heads, "head")
    home, leads = sql.pmod(sql.xxhash64("event"), "slices"), sql.expr("leads or slices = 1")
    return kept(members.withColumns({"home": home, "leads": leads}))


def renewals(members: DataFrame, window: int) -> DataFrame:
    """The repeats that a new window would keep, if their wording met no other."""
    times = members.where("slices > 1").select("wording", "event", "time")
    by_wording = times.groupBy("wording")
    return by_wording.applyInArrow(lambda repeats: first_in_window(window, repeats), "event long")


def first_in_window(window: int, repeats: pa.Table) -> pa.Table:
    repeats, events = repeats.sort_by("event"), []
    firsts: dict[int, int] = {}  # by period: each is a window long, so it has one at most
    for event, time in zip(repeats["event"].to_pylist(), repeats["time"].to_pylist(), strict=True):
        period = time // window
        if period not in firsts and all(
            abs(time - firsts[near]) > window for near in (period - 1, period + 1) if near in firsts
        ):
            firsts[period] = time
            events.append(event)
    return pa.table({"event": pa.array(events, pa.int64())})


def sharing_a_component(members: DataFrame, events: DataFrame) -> DataFrame:
    homes = events.select("component", "slices").distinct()
    homes = homes.select("component", sql.explode(sql.expr(_EVERY_SLICE)).alias("home"))
    # A join on the component alone would put all of it on one task.
    return members.join(homes, ["component", "home"], how="semi")


def whole(members: DataFrame) -> DataFrame:
    return members.withColumns(
        {"slices": sql.expr("1L"), "home": sql.expr("0L"), "leads": sql.lit(True)}
    )


def dealt(members: DataFrame) -> DataFrame:
    """A row for each `slice` in which an event is judged."""
    slices = sql.when(sql.col("leads"), sql.expr(_EVERY_SLICE)).otherwise(sql.array("home"))
    return members.withColumn("slice", sql.explode(slices))
