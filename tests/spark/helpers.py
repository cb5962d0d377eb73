"""Sessions on loopback, a corpus with a bit of everything, and `firstcopy file` as the judge."""

import os
import random
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from pyspark.sql import SparkSession

import firstcopy as product
from tests.corpus.helpers import edited, families, firstcopy, rows_in, saved, variants, words
from tests.support.tools import require

DAY = 86_400_000
START = 1_700_000_000_000
SCHEMA = "n long, id string, site string, time string, title string, text string"
OPTIONS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


def environment():
    require("java")
    return {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": str(Path(product.__file__).parents[1]),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    }


@contextmanager
def session(master):
    with mock.patch.dict(os.environ, environment()):
        spark = SparkSession.builder.master(master).config(map=OPTIONS).getOrCreate()
    with spark:
        yield spark


def mixed(seed, count):
    """Copies, edits, resends, other figures, boilerplate, a template, and rows that are no use."""
    rng, rows = random.Random(seed), []
    sidebar = " ".join(words(rng, 90))
    texts = families(seed, count) + variants(seed, 60, range(1, 25)) + [sidebar] * 10
    rng.shuffle(texts)
    for n, text in enumerate(texts):
        row = {
            "id": f"e{n}",
            "site": rng.choice("aaaaab"),
            "time": str(START + rng.randrange(5 * DAY)),
            "title": " ".join(words(rng, 5)) if text == sidebar else None,
            "text": text,
        }
        earlier = rng.choice(rows) if rows else row
        rows.append(
            rng.choice(
                [row] * 14
                + [
                    earlier,
                    earlier | {"text": edited(rng, earlier["text"] or text, 0.02)},
                    earlier | {"id": f"e{n}", "text": f"RT @desk: {earlier['text']}"},
                    row | {"id": earlier["id"]},
                    row | {"id": earlier["id"], "text": ""},
                    row | {"text": f"{sidebar[:200]} cost {n % 3} crowns {sidebar[-200:]}"},
                    row
                    | rng.choice([{"id": None}, {"site": None}, {"text": None}, {"time": "soon"}]),
                ]
            )
        )
    return rows


def as_frame(spark, rows):
    """Out of order, with `n` as the line number that each row has in a file."""
    numbered = [row | {"n": n} for n, row in enumerate(rows, 1)]
    random.Random(0).shuffle(numbered)
    return spark.read.schema(SCHEMA).json(str(Path(saved(numbered, "frame.jsonl")).absolute()))


def by_file(rows, **settings):
    """Each row's outcome, reason, original and similarity."""
    flags = [part for name, value in settings.items() for part in (f"--{name}", value)]
    outputs = "--lineage", "lineage.jsonl", "--dead-letter", "dead.jsonl"
    result = firstcopy("file", saved(rows), *outputs, *flags)
    assert result.exit_code == 0, result.output
    return [
        (
            line["outcome"],
            line.get("match") or line.get("reason", "error"),
            line.get("original_id", "").removeprefix("in.jsonl:") or None,
            line.get("similarity"),
        )
        for line in rows_in("lineage.jsonl")
    ]


def in_order(result):
    return [tuple(row[-4:]) for row in sorted(result.collect(), key=lambda row: row["n"])]
