"""`firstcopy.spark` against MLlib's MinHashLSH. Run as a module, it is the Spark job."""

import json
import os
import sys
import time
from pathlib import Path

from benchmarks.measure import table, usage_of

WARM_UP, SMALL, LARGE = 0.01, 0.2, 1  # times the usual feed
BILLION, CLUSTER_CORES = 10**9, 256
MLLIB_TABLES = 3


def spark(plan, scratch):
    """Against MLlib's join, in one session on this machine's cores, once each has warmed up."""
    warm_up, small, large = (plan.feed("short", times) for times in (WARM_UP, SMALL, LARGE))
    runs = [*((name, small) for name in CONTENDERS), ("deduplicate", large)]
    jobs = [*((name, warm_up) for name in CONTENDERS), *runs]
    usage_of("-m", "benchmarks.spark", scratch, *(f"{name}={feed.path}" for name, feed in jobs))
    results = json.loads((scratch / "results.json").read_text())[-len(runs) :]
    mllib, _, ours, most = results
    rows = [
        [
            CONTENDERS[name].__doc__,
            f"{feed.events:,}",
            f"{result['wall']:.1f}",
            f"{result['cpu']:.0f}",
            f"{result['shuffled'] / 10**6:,.0f}",
            f"{result['found']:,}",
            f"{mllib['wall'] / result['wall']:.1f}" if feed is small else "",
        ]
        for (name, feed), result in zip(runs, results, strict=True)
    ]
    header = ["", "events", "wall, s", "CPU, s", "shuffled, MB", "pairs or duplicates"]
    table(f"Spark: {plan.title('short')}", [*header, "against MLlib"], rows)
    hours = most["cpu"] / large.events * BILLION / 3600
    print(
        f"\n{large.events:,} events take {most['wall'] / ours['wall']:.1f} times as long as "
        f"{small.events:,}.\nExtrapolated from those, and not measured: a billion such events take "
        f"{hours:,.0f} CPU hours, or {hours * 60 / CLUSTER_CORES:,.0f} minutes on {CLUSTER_CORES} "
        f"cores, and shuffle {most['shuffled'] / large.events * BILLION / 10**12:.1f} TB."
    )


def _deduplicate(frame):
    """`deduplicate`"""
    from firstcopy.spark import deduplicate

    return deduplicate(frame, order_by="time")


def _pairs(frame):
    """`pairs`"""
    from firstcopy.spark import pairs

    return pairs(frame, order_by="time")


def _mllib(frame):
    """MLlib's `MinHashLSH` join, with three tables"""
    from pyspark.ml import Pipeline, feature

    stages = [
        feature.RegexTokenizer(inputCol="text", outputCol="words", pattern=r"(?U)\W+"),
        feature.NGram(n=3, inputCol="words", outputCol="shingles"),
        feature.HashingTF(inputCol="shingles", outputCol="set", numFeatures=2**30, binary=True),
    ]
    sets = Pipeline(stages=stages).fit(frame).transform(frame)
    sets = sets.where("size(shingles) > 0").select("id", "set")
    model = feature.MinHashLSH(
        inputCol="set", outputCol="hashes", numHashTables=MLLIB_TABLES, seed=0
    )
    model = model.fit(sets)
    hashed = model.transform(sets).cache()
    joined = model.approxSimilarityJoin(hashed, hashed, 0.3).where("datasetA.id > datasetB.id")
    return joined.selectExpr("datasetA.id", "datasetB.id as other_id", "1 - distCol as similarity")


CONTENDERS = {"mllib": _mllib, "pairs": _pairs, "deduplicate": _deduplicate}


def _cpu_seconds():
    """Of this process, Spark's Java, and its Python workers, living or not."""
    import psutil

    own = psutil.Process()
    return sum(sum(one.cpu_times()[:4]) for one in (own, *own.children(recursive=True)))


def _totals(session):
    executor = session.sparkContext._jsc.sc().statusStore().executorList(True).head()
    return {
        "wall": time.perf_counter(),
        "cpu": _cpu_seconds(),
        "shuffled": executor.totalShuffleWrite(),
    }


def _measured(session, output, contender, path):
    """From reading JSON Lines to having written Parquet."""
    before = _totals(session)
    frame = session.read.schema("id string, time long, text string").json(path)
    CONTENDERS[contender](frame).write.mode("overwrite").parquet(output)
    result = {name: total - before[name] for name, total in _totals(session).items()}
    session.catalog.clearCache()
    found = session.read.parquet(output)
    found = found.where("outcome = 'duplicate'") if "outcome" in found.columns else found
    return result | {"found": found.count()}


def _main(scratch, *jobs):
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    options = {"spark.ui.enabled": "false", "spark.driver.memory": "4g", "spark.local.dir": scratch}
    with SparkSession.builder.master("local[*]").config(map=options).getOrCreate() as session:
        results = [_measured(session, f"{scratch}/output", *job.split("=", 1)) for job in jobs]
    Path(scratch, "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    _main(*sys.argv[1:])
