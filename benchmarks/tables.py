"""`firstcopy file` on the same events in other formats."""

import csv
from functools import partial

from click import ClickException

from benchmarks.lines import objects_in
from benchmarks.measure import USAGE, apart, table, typical, usage_of

ROW_GROUP = 100_000


def formats(plan, scratch):
    """Parquet and CSV against JSON Lines, each in and out."""
    feed = plan.feed("short")
    inputs = {"JSON Lines": feed.path, "Parquet": scratch / "in.parquet", "CSV": scratch / "in.csv"}
    apart(_convert, feed.path, inputs["Parquet"], inputs["CSV"])
    usage_of("-m", "firstcopy", "file", plan.corpus("short"))  # compiles the kernels
    usages = {
        name: typical(partial(_run, path, scratch), plan.runs) for name, path in inputs.items()
    }
    if len({_counts(usage) for usage in usages.values()}) > 1:
        raise ClickException("the formats gave different verdicts")
    usual = usages["JSON Lines"].wall
    rows = [
        [name, *one.cells(feed.events), f"{usual / one.wall:.2f}"] for name, one in usages.items()
    ]
    table(f"Formats: {plan.title('short')}", ["", *USAGE, "against JSON Lines"], rows)
    for path in (inputs["Parquet"], inputs["CSV"]):
        path.unlink()


def _run(path, scratch):
    clean, duplicates = (scratch / f"{name}{path.suffix}" for name in ("clean", "duplicates"))
    try:
        return usage_of(
            "-m", "firstcopy", "file", path, "--clean", clean, "--duplicates", duplicates
        )
    finally:
        clean.unlink(missing_ok=True)
        duplicates.unlink(missing_ok=True)


def _counts(usage):
    """From the summary, by reason."""
    return tuple(line.partition("  (")[2] for line in usage.output.splitlines())


def _convert(lines, parquet, sheet):
    from pyarrow import json
    from pyarrow import parquet as pq

    pq.write_table(json.read_json(lines), parquet, row_group_size=ROW_GROUP)
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, pq.read_schema(parquet).names)
        writer.writeheader()
        writer.writerows(objects_in(lines))
