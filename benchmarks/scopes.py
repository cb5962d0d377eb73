"""A thousand scopes with settings of their own, against the same scopes without."""

import json
from functools import partial
from zlib import crc32

import yaml

from benchmarks.files import deduplicate
from benchmarks.lines import objects_in
from benchmarks.measure import USAGE, apart, table, typical

SCOPES = 1000


def scopes(plan, scratch):
    """The usual feed in 1,000 scopes: with common settings, with a section each, with --prefer."""
    feed, path, config = plan.feed("short"), scratch / "tenants.jsonl", scratch / "scopes.yaml"
    apart(_write_with_tenants, path, feed.path)
    config.write_text(yaml.safe_dump({"scopes": {f"t{n}": _section(n) for n in range(SCOPES)}}))
    deduplicate("firstcopy", plan.corpus("short"), scratch)  # which compiles the kernels
    cases = {
        "common settings": [],
        "a section for each": ["--config", config],
        "`--origin` and `--prefer`": ["--origin", "site", "--prefer", "s0,s1,s2"],
    }
    run = partial(deduplicate, "firstcopy", path, scratch, "--scope", "tenant")
    usages = {name: typical(partial(run, *options), plan.runs) for name, options in cases.items()}
    common = usages["common settings"].wall
    rows = [
        [name, *usage.cells(feed.events), f"{common / usage.wall:.2f}"]
        for name, usage in usages.items()
    ]
    table(f"{SCOPES:,} scopes: {plan.title('short')}", ["", *USAGE, "against the first"], rows)


def _section(number):
    section = {"threshold": 0.7 + number % 5 / 20, "window": f"{7 + number % 30}d"}
    return section | [{}, {"preset": "news"}, {"mode": "tag"}, {"distinct-by": "city"}][number % 4]


def _write_with_tenants(path, feed):
    """A copy mostly begins as its original does, so it is in the same scope."""
    with path.open("w") as file:
        for number, event in enumerate(objects_in(feed)):
            tenant = crc32(event["text"][:12].encode()) % SCOPES
            more = {"tenant": f"t{tenant}", "site": f"s{number % 7}", "city": f"c{number % 3}"}
            print(json.dumps(event | more), file=file)
