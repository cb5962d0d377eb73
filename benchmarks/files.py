"""`firstcopy file`, against its peers and against itself."""

import shutil
from functools import partial

from benchmarks import chart
from benchmarks.measure import table, typical, usage_of
from benchmarks.peers import PEERS

FEEDS = {"reuters": 1_000_000, "press-releases": 200_000, "telegram-ru": 300_000}


def deduplicate(contender, feed, scratch, *options):
    clean, duplicates = scratch / "clean.jsonl", scratch / "duplicates.jsonl"
    clean.unlink(missing_ok=True)
    duplicates.unlink(missing_ok=True)
    if contender in PEERS:
        return usage_of("-m", "benchmarks.peers", contender, feed, clean, duplicates)
    outputs = ["--clean", clean, "--duplicates", duplicates]
    return usage_of("-m", "firstcopy", "file", feed, *outputs, *options)


def peers(kit, scratch):
    """From the same lines to the same two files, with default settings."""
    rates = {}
    for corpus, events in FEEDS.items():
        feed, count, rows = kit.feed(corpus, events), kit.count(events), []
        for contender in ["firstcopy", *PEERS]:
            deduplicate(contender, kit.plain(corpus), scratch)  # which also compiles the kernels
            score = kit.score(kit.plain(corpus), scratch / "duplicates.jsonl")
            runs = 1 if contender == "datasketch" else kit.runs  # it alone takes nine minutes
            usage = typical(partial(deduplicate, contender, feed, scratch), runs)
            rates.setdefault(corpus, {})[contender] = count / usage.wall
            rows.append([contender, *_figures(usage, count), score["wrong_drops"], score["missed"]])
        table(f"{corpus}, {count:,} events", ["", *_HEADER, "wrong drops", "missed"], rows)
    if kit.scale == 1:
        chart.draw(rates)


def scale(kit, scratch):
    """Ten times the events in the same memory, a stream of templates, and the least memory."""
    least = "--memory", "512MiB"
    feeds = {
        "reuters, 1M": (kit.feed("reuters", 1_000_000), kit.count(1_000_000)),
        "reuters, 10M": (kit.feed("reuters", 10_000_000), kit.count(10_000_000)),
        "templates, 1M": (kit.templates(1_000_000), kit.count(1_000_000)),
        "reuters, 1M, 512 MiB": (kit.feed("reuters", 1_000_000), kit.count(1_000_000), *least),
    }
    state, rows = scratch / "state", []

    def run(feed, options):
        shutil.rmtree(state, ignore_errors=True)
        return deduplicate("firstcopy", feed, scratch, "--state-dir", state, *options)

    for name, (feed, count, *options) in feeds.items():
        usage = typical(partial(run, feed, options), kit.runs)
        with (scratch / "clean.jsonl").open("rb") as clean:
            kept = sum(1 for _ in clean)
        disk = sum(file.stat().st_size for file in state.rglob("*"))
        rows.append([name, *_figures(usage, count), f"{kept:,}", round(disk / kept)])
    table("With --state-dir", ["", *_HEADER, "kept", "bytes on disk each"], rows)


def start(kit, scratch):
    """Start-up, once the kernels are compiled."""
    feed = scratch / "two.jsonl"
    feed.write_text('{"text": "one two three four"}\n{"text": "one two three four five"}\n')
    deduplicate("firstcopy", feed, scratch)
    runs = {
        "`firstcopy file` on two events": lambda: deduplicate("firstcopy", feed, scratch),
        "`firstcopy --help`": lambda: usage_of("-m", "firstcopy", "--help"),
        "`firstcopy run --help`": lambda: usage_of("-m", "firstcopy", "run", "--help"),
    }
    table("Start", ["", "seconds"], [[n, f"{typical(run, 5).wall:.2f}"] for n, run in runs.items()])


_HEADER = ["events a second", "wall, s", "CPU, s", "peak memory, MiB"]


def _figures(usage, count):
    return [
        f"{count / usage.wall:,.0f}",
        f"{usage.wall:.1f}",
        f"{usage.cpu:.1f}",
        f"{usage.peak_mib:,.0f}",
    ]
