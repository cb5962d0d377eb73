"""The manual's job, through spark-submit, on executors in processes of their own."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest

from tests.spark.helpers import OPTIONS, by_file, environment, mixed
from tests.support.processes import spawn, wait_for

COLUMNS = "outcome", "reason", "original_id", "similarity"
STAGES_BEFORE_THE_KILL = 12  # by then, the rows' numbers and signatures are in its shuffle files


def spark_home(directory):
    """One in which a worker may keep its files."""
    directory.mkdir()
    for part in Path(pyspark.__file__).parent.iterdir():
        (directory / part.name).symlink_to(part)
    return directory


def happened(kind):
    lines = [line for log in Path("log").iterdir() for line in log.read_text().split("\n")[:-1]]
    return [json.loads(line) for line in lines if f'"Event":"SparkListener{kind}"' in line[:60]]


@pytest.mark.soak
@pytest.mark.timeout(900)
def test_the_verdicts_outlast_an_executor_that_is_killed(tmp_path, pytestconfig):
    page = (pytestconfig.rootpath / "docs/spark.md").read_text()
    Path("job.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    rows = mixed(2, 1000)
    expected = by_file(rows)
    table = pa.Table.from_pylist([row | {"n": n} for n, row in enumerate(rows, 1)])
    pq.write_table(table, "articles.parquet")

    home = spark_home(tmp_path / "home")
    Path("log").mkdir()
    options = OPTIONS | {
        "spark.local.dir": tmp_path,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": tmp_path / "log",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.shuffle.io.maxRetries": 0,
    }
    command = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += [part for name, value in options.items() for part in ("--conf", f"{name}={value}")]
    command += ["job.py", tmp_path / "articles.parquet", tmp_path / "judged"]
    with Path("output").open("w") as output:
        variables = os.environ | environment() | {"SPARK_HOME": str(home)}
        job = spawn(command, env=variables, stdout=output, stderr=output, start_new_session=True)
    try:
        wait_for(
            lambda: job.poll() or len(happened("StageCompleted")) >= STAGES_BEFORE_THE_KILL,
            timeout=600,
            interval=0.5,
        )
        children = ["pgrep", "-P", str(job.pid), "-f", "CoarseGrainedExecutorBackend"]
        victim, _ = map(int, subprocess.check_output(children).split())
        os.kill(victim, signal.SIGKILL)
        assert job.wait() == 0
    finally:
        if job.poll() is None:
            os.killpg(job.pid, signal.SIGKILL)
        print(Path("output").read_text()[-8000:])

    assert "exited with code 137" in happened("ExecutorRemoved")[0]["Removed Reason"]
    judged = pq.read_table("judged").sort_by("n").select(COLUMNS).to_pylist()
    assert [tuple(row.values()) for row in judged] == expected
