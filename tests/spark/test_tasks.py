"""What the tasks do, without Spark."""

import importlib
import os
import random
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import pyarrow as pa
import pyspark
import pytest

import firstcopy.spark
from firstcopy.spark.buckets import each_job
from firstcopy.spark.components import contract
from firstcopy.spark.slices import first_in_window


def step(edges, tasks, ends):
    shares = defaultdict(list)
    for edge in edges:
        for end in ends:
            borrowed = len(ends) == 2 and end == "later"
            shares[hash((edge[end],)) % tasks].append(edge | {"borrowed": borrowed})
    batches = (contract([pa.RecordBatch.from_pylist(share)]) for share in shares.values())
    return [row for stars in batches for batch in stars for row in batch.to_pylist()]


@pytest.mark.parametrize("tasks", [1, 3, 100])
@pytest.mark.parametrize("shuffled", [False, True])
def test_long_paths_become_stars_in_few_rounds_and_little_room(tasks, shuffled):
    events = list(range(2000))
    if shuffled:
        random.Random(tasks).shuffle(events)
    paths = events[:1500], events[1500:]
    edges = [{"later": max(two), "earlier": min(two)} for path in paths for two in pairwise(path)]
    for _ in range(14):
        stars = step(edges, tasks, ["later", "earlier"])
        assert len(stars) < 8 * len(events)
        if not any(row["moved"] for row in stars):
            break
        edges = step(stars, tasks, ["later"])
    else:
        pytest.fail("it did not settle")
    expected = {(one, min(path)) for path in paths for one in path if one != min(path)}
    assert {(row["later"], row["earlier"]) for row in stars} == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_repeat_is_renewed_when_no_kept_one_is_within_the_window(seed):
    rng, kept = random.Random(seed), {}
    times = [rng.randrange(-200, 200) for _ in range(300)]
    for event, time in enumerate(times):
        if all(abs(time - other) > 10 for other in kept.values()):
            kept[event] = time
    repeats = pa.table({"event": range(300)[::-1], "time": times[::-1]})
    assert first_in_window(10, repeats)["event"].to_pylist() == list(kept)


def test_an_older_spark_is_refused_at_import(monkeypatch):
    monkeypatch.setattr(pyspark, "__version__", "3.5.10")
    with pytest.raises(ImportError, match=r"needs Spark 4\.0 or later, and this is 3\.5\.10"):
        importlib.reload(firstcopy.spark)


def test_the_package_and_its_word_lists_load_from_a_zip_file(tmp_path):
    sources = Path(firstcopy.__file__).parent
    with ZipFile(tmp_path / "code.zip", "w") as code:
        for path in sources.rglob("*"):
            if "__pycache__" not in path.parts:
                code.write(path, path.relative_to(sources.parent))
    for path in sources.rglob("*.kernel"):  # or they would be compiled again
        (tmp_path / path.name).symlink_to(path)
    program = (
        "import firstcopy.spark; from firstcopy.matching.rules.lexicon import lexicon;"
        "lexicon(2); print(firstcopy.__file__)"
    )
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), **os.environ, "PYTHONPATH": "code.zip"}
    assert b"code.zip" in subprocess.check_output([sys.executable, "-c", program], env=variables)


def test_a_job_may_span_batches_and_a_batch_several_jobs():
    batches = [pa.record_batch({"job": jobs}) for jobs in ([1, 1, 2], [2], [2, 3], [4])]
    assert [job["job"].to_pylist() for job in each_job(batches)] == [[1, 1], [2, 2, 2], [3], [4]]
