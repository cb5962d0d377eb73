import random
from pathlib import Path

import pytest
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.spark import components, deduplicate, joining, pairs, slices, verdicts
from tests.corpus.helpers import (
    as_events,
    assert_nearly_all,
    exact_pairs,
    families,
    firstcopy,
    rows_in,
    saved,
    variants,
    words,
)
from tests.spark.helpers import DAY, START, as_frame, by_file, in_order, mixed, session

STORY = " ".join(words(random.Random(0), 40))


@pytest.fixture(scope="module")
def spark():
    with session("local[2]") as spark:
        yield spark


@pytest.fixture
def judged(monkeypatch):
    """For each attempt at judging, the number of events in each slice."""
    attempts, dealt = [], slices.dealt

    def counting(members):
        rows = dealt(members)
        attempts.append([row[-1] for row in rows.groupBy("component", "slice").count().collect()])
        return rows

    monkeypatch.setattr(slices, "dealt", counting)
    return attempts


def test_the_verdicts_are_those_of_file(spark, monkeypatch):
    monkeypatch.setattr(components, "PARTS_TO_ONE", 1)
    rows, settings = mixed(1, 1200), {"scope": "site", "time": "time", "window": "2d"}
    expected = by_file(rows, **settings)
    assert {reason for _, reason, *_ in expected} == {
        "new", "exact", "near", "differs", "boilerplate", "revision", "unchecked", "error",
    }  # fmt: skip
    frame = as_frame(spark, rows)
    result = deduplicate(frame, order_by="n", **settings)
    assert result.columns == [*frame.columns, "outcome", "reason", "original_id", "similarity"]
    assert in_order(result) == expected
    assert result.sparkSession is SparkSession.builder.getOrCreate() is spark
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"


def test_a_repeated_text_is_shared_out_though_it_outlasts_the_window(spark, monkeypatch, judged):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 100)
    rows = [
        {"id": f"e{n}", "time": str(START + n * DAY // 100), "text": STORY} for n in range(2000)
    ]
    settings = {"time": "time", "window": "3d"}
    expected = by_file(rows, **settings)
    assert sum(outcome == "clean" for outcome, *_ in expected) == 7
    assert in_order(deduplicate(as_frame(spark, rows), "n", **settings)) == expected
    [sizes] = judged
    assert max(sizes) < 200


def test_slices_are_judged_again_when_a_repeat_turns_out_to_be_kept(spark, monkeypatch, judged):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 100)
    monkeypatch.setattr(verdicts, "SLICED_ATTEMPTS", 2)
    rows = [{"id": f"e{n}", "text": STORY} for n in range(900)]
    for edit, original in (100, 0), (200, 101), (300, 201):
        rows[edit] = {"id": f"e{original}", "text": f"withdrawn at line {edit}"}
    assert in_order(deduplicate(as_frame(spark, rows), "n")) == by_file(rows)
    assert [max(sizes) < 200 for sizes in judged] == [True, True, False]


def test_repeats_that_are_all_kept_are_not_multiplied(spark, monkeypatch, judged):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 100)
    rows = [{"id": "one", "text": STORY if n % 2 else "withdrawn"} for n in range(600)]
    assert in_order(deduplicate(as_frame(spark, rows), "n")) == by_file(rows)
    assert judged[1:] == [[600]]


def test_any_columns_pass_through_and_ties_go_one_way(spark):
    frame = spark.range(6, numPartitions=3).select(
        sql.struct(sql.lit(STORY).alias("body")).alias("row"),
        sql.create_map(sql.lit("at"), sql.col("id")).alias("a.b"),
        (sql.col("id") % 2).alias("event"),
        sql.timestamp_seconds(sql.lit(5)).alias("label"),
    )
    result = deduplicate(frame, ["label", -sql.col("event")], text="row.body")
    assert result.dtypes[:4] == frame.dtypes
    rows = result.collect()
    assert sorted(row["a.b"]["at"] for row in rows) == list(range(6))
    assert [row["event"] for row in rows if row["outcome"] == "clean"] == [1]


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_callers_options_hold_for_its_data(spark, shuffled):
    own = spark.newSession()
    own.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
    own.conf.set("spark.sql.session.timeZone", "GMT+8")
    own.conf.set("spark.sql.execution.arrow.useLargeVarTypes", "true")
    options = own.conf.getAll
    rows = [{"n": n, "at": f"Tue Mar 05 14:30:0{n} 2024", "text": STORY} for n in range(2)]
    reader = own.read.schema("n long, at timestamp, text string")
    frame = reader.json(
        str(Path(saved(rows)).absolute()), timestampFormat="EEE MMM dd HH:mm:ss yyyy"
    )
    frame = frame.repartition("n") if shuffled else frame
    frame = frame.select("n", sql.struct("at", "text").alias("story"))
    result = deduplicate(frame, "n", text="story.text", time="story.at")
    found = result.select(sql.col("story.at").cast("string"), "reason").collect()
    assert sorted(found) == [("2024-03-05 14:30:00", "new"), ("2024-03-05 14:30:01", "exact")]
    assert own.conf.getAll == options
    assert spark.sparkContext.getLocalProperty("spark.sql.session.timeZone") is None


@pytest.mark.parametrize("output", ["clean", "duplicates"])
def test_spark_reads_from_the_outputs_of_file_what_it_wrote(spark, output):
    own, here = spark.newSession(), Path.cwd()
    own.conf.set("spark.sql.session.timeZone", "America/New_York")
    moment, local = "timestamp'1500-03-05 14:30:00'", "timestamp_ntz'2024-03-05 14:30:00'"
    frame = own.range(2, numPartitions=1).selectExpr(
        f"'{STORY}' as text",
        f"array(struct({local} as local, map('k', {moment}) as moments)) as nested",
        f"{moment} as moment",
        f"{local} as local",
    )
    frame.write.parquet(str(here / "in"))
    assert firstcopy("file", "in", f"--{output}", "out.parquet").exit_code == 0
    found = own.read.parquet(str(here / "out.parquet")).select(frame.columns)
    assert (found.dtypes, found.toJSON().collect()) == (frame.dtypes, frame.toJSON().take(1))


def test_an_empty_frame_gives_an_empty_one(spark):
    assert deduplicate(as_frame(spark, []), "n").collect() == []


def test_pairs_are_the_exact_scorers(spark, monkeypatch):
    monkeypatch.setattr(joining, "room_in", lambda memory: 8000)  # so that buckets are cut up
    events = as_events(families(1, 400) + variants(2, 90, range(30)))
    found = pairs(as_frame(spark, events), order_by="n", threshold=0.6).collect()
    assert_nearly_all(found, exact_pairs(events, 0.6))


def test_pairs_against_a_reference(spark):
    texts = families(3, 400) + variants(4, 90, range(30))
    train, test = as_events(texts[::2], "train"), as_events(texts[1::2], "test")
    exact = exact_pairs(train + test, 0.7)
    across = {pair: exact[pair] for pair in exact if (pair[0][:2], pair[1][:2]) == ("te", "tr")}
    found = pairs(spark.createDataFrame(test), against=spark.createDataFrame(train)).collect()
    assert_nearly_all(found, across)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stories": "on"}, "cannot honour stories"),
        ({"state_dir": "state"}, "cannot honour state_dir"),
        ({"mode": "tag"}, "cannot honour mode"),
        ({"scope": "site", "scopes": {"a": {"threshold": 0.9}}}, "cannot honour scopes"),
        ({"inputs": {"a": {"text": "body"}}}, "cannot honour inputs"),
        ({"prefer": ["cms"]}, "prefer needs origin"),
        ({"format": "text"}, "cannot honour format"),
        ({"scope": "@key"}, "no key or headers"),
        ({"treshold": 0.8}, "Did you mean threshold"),
        ({"order_by": []}, "order_by is required"),
    ],
)
def test_a_setting_that_it_cannot_honour_is_refused(spark, settings, message):
    with pytest.raises(SettingsError, match=message):
        deduplicate(spark.range(1), **{"order_by": "id"} | settings)


def test_a_field_that_no_row_has_is_named(spark):
    frame = spark.range(3).select(sql.col("id").alias("n"), sql.lit(STORY).alias("prose"))
    with pytest.raises(FirstcopyError, match=r"no text in any of 3 events.*they have prose"):
        deduplicate(frame, "n")
    with pytest.raises(FirstcopyError, match="no time in any of 3 events: looked for day"):
        deduplicate(frame, "n", text="prose", time="day")
    with pytest.raises(FirstcopyError, match="no row has an id"):
        pairs(frame, text="prose")
    with pytest.raises(FirstcopyError, match="already has reason"):
        deduplicate(frame.withColumn("Reason", sql.lit("")), "n")


@pytest.mark.parametrize("options", [{}, {"overlap": 13, "keep": "longest", "preset": "plain"}])
def test_a_reference_and_keep_give_the_verdicts_of_the_command(spark, options):
    rows = [row | {"id": f"e{n}"} for n, row in enumerate(mixed(1, 200))]
    bench = [
        {
            "id": f"q{n}",
            "text": " ".join(text.split()[:14] + words(random.Random(n), 9)) if n % 3 else text,
        }
        for n, text in enumerate(filter(None, (row["text"] for row in rows[::25])))
    ]
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    path = saved(bench, "bench")
    firstcopy("file", saved(rows), "--against", path, "--lineage", "out.jsonl", *flags)
    reference = spark.createDataFrame(bench)
    judged = deduplicate(as_frame(spark, rows), "n", against=reference, **options)

    added = judged.columns[judged.columns.index("outcome") :]
    assert ("cluster" in added) == ("passage" in added) == bool(options)
    assert ("reference_id" in added) == bool(options)
    lines = rows_in()
    for line in lines:
        if line.get("against") and options:
            line["reference_id"] = line.pop("original_id")
    assert [[row[name] for name in added] for row in judged.orderBy("n").collect()] == [
        [line.get(name) for name in added] for line in lines
    ]
    reasons = {line["reason"] for line in rows_in()}
    assert reasons >= {"exact", "near", "unchecked", "overlap" if options else "new"}


def test_a_reference_or_an_order_that_finds_nothing_is_refused(spark):
    frame = spark.range(3).select(sql.col("id").alias("n"), sql.lit(STORY).alias("text"))
    other = frame.withColumnRenamed("text", "prose")
    with pytest.raises(FirstcopyError, match=r"against: no text .* they have n, prose"):
        deduplicate(frame, against=other)
    with pytest.raises(FirstcopyError, match=r"^no text .* they have n, prose"):
        deduplicate(other, against=frame)
    with pytest.raises(FirstcopyError, match="no event has a value in score"):
        deduplicate(frame, keep="max:score")
    with pytest.raises(FirstcopyError, match="no row has an id"):
        deduplicate(frame, keep="max:n")


def test_preferred_origins_and_fields_that_tell_rows_apart_hold(spark, monkeypatch):
    monkeypatch.setattr(slices, "SLICE_EVENTS", 4)
    rows = mixed(3, 150) + [
        {"id": f"r{n}", "site": "bca"[n // 10], "time": str(n // 25), "text": STORY}
        for n in range(30)
    ]
    for row in rows[:-30]:
        row["time"] = None
    settings = {"origin": "site", "prefer": "a,b", "distinct_by": "time"}
    judged = deduplicate(as_frame(spark, rows), "n", **settings)
    expected = by_file(rows, **{name.replace("_", "-"): one for name, one in settings.items()})
    assert in_order(judged.drop("replaces")) == expected
    replaced = [row["replaces"] for row in judged.orderBy("n").collect() if row["replaces"]]
    assert replaced == [name for _, reason, name, _ in expected if reason == "preferred"] != []
