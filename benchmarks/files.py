"""`firstcopy file`, against itself."""

import importlib.util
import json
import os
import re
import shutil
import sys
from collections import deque
from functools import partial
from pathlib import Path

from click import ClickException

from benchmarks.invented import TEMPLATES
from benchmarks.measure import USAGE, table, typical, usage_of
from benchmarks.peers import PEERS

SAMPLES_A_SECOND = 100


def deduplicate(contender, path, scratch, *options, under=()):
    clean, duplicates = scratch / "clean.jsonl", scratch / "duplicates.jsonl"
    clean.unlink(missing_ok=True)
    duplicates.unlink(missing_ok=True)
    if contender in PEERS:
        return usage_of("-m", "benchmarks.peers", contender, path, clean, duplicates)
    outputs = ["--clean", clean, "--duplicates", duplicates]
    return usage_of("-m", "firstcopy", "file", path, *outputs, *options, under=under)


def cores(plan, scratch):
    """Two cores against one."""
    feed, allowed = _warmed_up(plan, scratch), sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        print("\ncores: left out, as there is only one", file=sys.stderr)
        return
    usages = {}
    for number in (1, 2):
        taskset = ["taskset", "--cpu-list", ",".join(map(str, allowed[:number]))]
        run = partial(deduplicate, "firstcopy", feed.path, scratch, under=taskset)
        usages[number] = typical(run, plan.runs)
    rows = [
        [number, *usage.cells(feed.events), f"{usages[1].wall / usage.wall:.2f}"]
        for number, usage in usages.items()
    ]
    table(f"Cores: {plan.title('short')}", ["cores", *USAGE, "against one"], rows)


def gil(plan, scratch):
    """The share of the wall time, start included, for which some thread holds the GIL."""
    places = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if not (spy := shutil.which("py-spy", path=places)):
        raise ClickException("py-spy is missing: run pip install py-spy")
    feed = _warmed_up(plan, scratch)
    record = [spy, "record", "--gil", "--nonblocking", "--rate", SAMPLES_A_SECOND]
    record += ["--format", "raw", "--output", scratch / "stacks", "--"]
    run = partial(deduplicate, "firstcopy", feed.path, scratch, under=record)
    usage = typical(run, plan.runs)
    # py-spy does not pass on the exit status.
    if _lines(scratch / "clean.jsonl") + _lines(scratch / "duplicates.jsonl") != feed.events:
        raise ClickException(f"firstcopy did not finish under py-spy:\n{usage.output}")
    # A stack that changed while it was read counts as an error, and its thread had the GIL.
    samples = sum(map(int, re.search(r"Samples: (\d+) Errors: (\d+)", usage.output).groups()))
    row = [f"{usage.wall:.1f}", f"{samples / SAMPLES_A_SECOND / usage.wall:.0%}"]
    table(f"The GIL: {plan.title('short')}", ["wall, s", "held"], [row])


def templates(plan, scratch):
    """The usual feed, and three of one template each, whose events must all be kept."""
    feeds = {plan.title("short"): _warmed_up(plan, scratch)}
    feeds |= {name: plan.templates(make) for name, make in TEMPLATES.items()}
    runs = {name: _with_state(plan, feed, scratch) for name, feed in feeds.items()}
    usual = runs[plan.title("short")][0]
    rows = [[name, *cells, f"{usual / wall:.2f}"] for name, (wall, cells) in runs.items()]
    table("Templates", ["", *_WITH_STATE, "against the usual rate"], rows)


def memory(plan, scratch):
    """The usual feed, in the least memory."""
    _, cells = _with_state(plan, _warmed_up(plan, scratch), scratch, "--memory", "512MiB")
    table(f"In 512 MiB: {plan.title('short')}", _WITH_STATE, [cells])


def large(plan, scratch):
    """Ten times the usual feed, in the default memory."""
    _, cells = _with_state(plan, _warmed_up(plan, scratch, times=10), scratch)
    table(f"More state: {plan.title('short')}", _WITH_STATE, [cells])


def start(plan, scratch):
    """Start-up: the first run after installing, which compiles the kernels, and later ones."""
    feed, fresh = scratch / "one.jsonl", scratch / "installed"
    feed.write_text('{"text": "one two three four"}\n')
    source = Path(importlib.util.find_spec("firstcopy").origin).parent
    shutil.copytree(source, fresh / "firstcopy", ignore=shutil.ignore_patterns("*.kernel"))
    under = ["env", f"PYTHONPATH={fresh}", f"XDG_CACHE_HOME={scratch}", "NUMBA_CACHE_DIR="]
    run = partial(deduplicate, "firstcopy", feed, scratch, under=under)
    usages = {
        "`firstcopy file` on one line, the first time": run(),
        "`firstcopy file` on one line": typical(run, 5),
        "`firstcopy --help`": typical(lambda: usage_of("-m", "firstcopy", "--help"), 5),
        "`firstcopy run --help`": typical(lambda: usage_of("-m", "firstcopy", "run", "--help"), 5),
    }
    table("Start", ["", "seconds"], [[name, f"{one.wall:.2f}"] for name, one in usages.items()])


def lineage(plan, scratch):
    """`audit` and `explain`, against the run that they look at."""
    feed = _warmed_up(plan, scratch)
    usages = {"`file`": typical(partial(deduplicate, "firstcopy", feed.path, scratch), plan.runs)}
    clean, duplicates = scratch / "clean.jsonl", scratch / "duplicates.jsonl"
    files = feed.path, "--clean", clean, "--duplicates", duplicates
    commands = {
        "`audit`": ["audit", *files],
        "`explain`, the last duplicate": ["explain", _last(duplicates)["event"]["id"], *files],
        "`explain`, the last kept event": ["explain", _last(clean)["id"], *files],
    }
    for name, command in commands.items():
        usages[name] = typical(partial(usage_of, "-m", "firstcopy", *command), plan.runs)
    whole = usages["`file`"].wall
    rows = [[name, f"{one.wall:.1f}", f"{one.wall / whole:.2f}"] for name, one in usages.items()]
    table(f"Lineage: {plan.title('short')}", ["", "wall, s", "against the run"], rows)


def _last(path):
    with path.open("rb") as lines:
        return json.loads(deque(lines, maxlen=1).pop())


_WITH_STATE = ["events", *USAGE, "kept", "bytes on disk each"]


def _with_state(plan, feed, scratch, *options):
    """The wall time, and a table's cells."""
    state = scratch / "state"

    def run():
        shutil.rmtree(state, ignore_errors=True)
        return deduplicate("firstcopy", feed.path, scratch, "--state-dir", state, *options)

    usage, kept = typical(run, plan.runs), _lines(scratch / "clean.jsonl")
    disk = sum(file.stat().st_size for file in state.rglob("*"))
    cells = [f"{feed.events:,}", *usage.cells(feed.events), f"{kept:,}", f"{disk / kept:,.0f}"]
    return usage.wall, cells


def _warmed_up(plan, scratch, times=1):
    """The usual feed, once the kernels are compiled."""
    deduplicate("firstcopy", plan.corpus("short"), scratch)
    return plan.feed("short", times)


def _lines(path):
    if not path.exists():
        return 0
    with path.open("rb", buffering=2**20) as lines:
        return sum(1 for _ in lines)
