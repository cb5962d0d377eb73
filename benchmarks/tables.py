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
    copies = {
        "Parquet, snappy": scratch / "snappy.parquet",
        "Parquet, not compressed": scratch / "plain.parquet",
        "CSV": scratch / "in.csv",
    }
    apart(_convert, feed.path, *copies.values())
    usage_of("-m", "firstcopy", "file", plan.corpus("short"))  # compiles the kernels
    inputs = {"JSON Lines": feed.path} | copies
    usages = {name: typical(partial(_run, inputs[name], scratch), plan.runs) for name in inputs}
    if len({_counts(usage) for usage in usages.values()}) > 1:
        raise ClickException("the formats gave different verdicts")
    usual = usages["JSON Lines"].wall
    rows = [[name, *u.cells(feed.events), f"{usual / u.wall:.2f}"] for name, u in usages.items()]
    table(f"Formats: {plan.title('short')}", ["", *USAGE, "against JSON Lines"], rows)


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


def _convert(lines, snappy, plain, sheet):
    from pyarrow import json, parquet

    events = json.read_json(lines)
    parquet.write_table(events, snappy, row_group_size=ROW_GROUP, compression="snappy")
    parquet.write_table(events, plain, row_group_size=ROW_GROUP, compression="none")
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, events.column_names)
        writer.writeheader()
        writer.writerows(objects_in(lines))
