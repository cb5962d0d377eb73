"""`firstcopy file` against its peers."""

from functools import partial

from benchmarks import chart
from benchmarks.files import deduplicate
from benchmarks.lines import objects_in
from benchmarks.measure import USAGE, apart, table, typical
from benchmarks.peers import SLOW, THRESHOLD
from benchmarks.score import Scorer, lineages_in

VARIANTS = ["firstcopy --preset plain", "firstcopy --stories on"]


def peers(plan, scratch):
    """Speed, from the same lines to the same two files, with default settings unless named."""
    rates = {}
    for kind in plan.kinds:
        deduplicate("firstcopy", plan.corpus(kind), scratch)  # compiles the kernels
        rows, rate = [], rates.setdefault(kind, {})
        variants = VARIANTS if kind == "short" else []
        for name in ["firstcopy", *variants, *plan.peers]:
            contender, *options = name.split()
            slow = contender in SLOW
            feed = plan.feed(kind, plan.slow_scale if slow else 1)
            run = partial(deduplicate, contender, feed.path, scratch, *options)
            usage = typical(run, 1 if slow else plan.runs)
            if not options:
                rate[contender] = feed.events / usage.wall
            rows.append([name, f"{feed.events:,}", *usage.cells(feed.events)])
        table(f"Speed: {plan.title(kind)}", ["", "events", *USAGE], rows)
    if plan.chart:
        chart.draw(rates)


def errors(plan, scratch):
    """Wrong drops and misses on each corpus itself, by exact similarity. It is not timed."""
    plain = "--differences", "ignore", "--boilerplate", "off"
    contenders = {"firstcopy": ["firstcopy"], "firstcopy, rules off": ["firstcopy", *plain]}
    contenders |= {peer: [peer] for peer in plan.peers}
    for kind in plan.kinds:
        rows = apart(_errors, plan.corpus(kind), contenders, scratch)
        table(f"Errors: {plan.title(kind)}", ["", "set aside", "wrong drops", "missed"], rows)


def _errors(corpus, contenders, scratch):
    scorer, rows = Scorer(objects_in(corpus)), []
    for name, (contender, *options) in contenders.items():
        deduplicate(contender, corpus, scratch, *options)
        lineages = lineages_in(scratch / "duplicates.jsonl")
        totals = scorer.totals(lineages, scorer.faults(lineages, THRESHOLD))
        rows.append([name, totals["set_aside"], totals["wrong_drops"], totals["missed"]])
    return rows
