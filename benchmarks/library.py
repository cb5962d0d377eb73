"""The Python API, in one process that has warmed up."""

import time
from itertools import islice
from statistics import median

from benchmarks.lines import objects_in
from benchmarks.measure import apart, table
from benchmarks.peers import THRESHOLD, shingles

ONE_BY_ONE, TOGETHER = 10_000, 300_000  # events


def library(plan, scratch):
    """`Deduplicator.add` against rensa's single add; then lists and tables."""
    counts = plan.count(ONE_BY_ONE), plan.count(TOGETHER)
    rows = apart(_rows, plan.feed("short").path, *counts, plan.runs)
    table(f"Python: {plan.title('short')}", ["", "events", "wall, µs an event"], rows)


def _rows(path, few, many, runs):
    import pandas
    import pyarrow

    from firstcopy import deduplicate

    events = list(islice(objects_in(path), many))
    cases = {
        "`Deduplicator.add`": (_add_each, events[:few]),
        "rensa's `add`": (_add_each_to_rensa, events[:few]),
        "`add_all`, of dictionaries": (_add_all, events),
        "`deduplicate`, of a pandas DataFrame": (deduplicate, pandas.DataFrame(events)),
        "`deduplicate`, of an Arrow table": (deduplicate, pyarrow.Table.from_pylist(events)),
    }
    _add_all(events[:few])
    return [
        [name, f"{len(given):,}", f"{median(_timed(run, given) for _ in range(runs)):.1f}"]
        for name, (run, given) in cases.items()
    ]


def _timed(run, events):
    started = time.perf_counter()
    run(events)
    return (time.perf_counter() - started) / len(events) * 1e6


def _add_each(events):
    from firstcopy import Deduplicator

    with Deduplicator() as deduplicator:
        for event in events:
            deduplicator.add(event)


def _add_all(events):
    from firstcopy import Deduplicator

    with Deduplicator() as deduplicator:
        deduplicator.add_all(events)


def _add_each_to_rensa(events):
    from rensa import RMinHash, RMinHashDeduplicator

    index = RMinHashDeduplicator(THRESHOLD, 128, use_lsh=True, num_bands=16)
    for event in events:
        sketch = RMinHash(128, 42)
        sketch.update(shingles(event["text"]))
        index.add(event["id"], sketch)
