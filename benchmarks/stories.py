"""`--stories on`: what it costs, and whether it finds as much among many other events."""

import json
import random
from itertools import islice

from benchmarks.files import _WITH_STATE, _warmed_up, _with_state, deduplicate
from benchmarks.lines import objects_in
from benchmarks.measure import table

ON = ("--stories", "on")
SOURCES = 5000  # the feed's first events, of which longer ones that are new are retold
PASSAGE = 50  # words
REWORDED = 0.4  # of the words in lower case


def stories(plan, scratch):
    """The usual feed with stories off and on; then retellings of its first events."""
    feed = _warmed_up(plan, scratch)
    sources = list(islice(objects_in(feed.path), SOURCES))
    first = _lineage_of(sources, scratch, scratch / "few")
    new = {id for id, line in first.items() if line["story"] == id and line["reason"] == "new"}
    probes = list(_retellings([source for source in sources if source["id"] in new]))
    few = _found(probes, scratch, scratch / "few")

    off, on = _with_state(plan, feed, scratch), _with_state(plan, feed, scratch, *ON)
    rows = [["off", *off[1], "1.00"], ["on", *on[1], f"{off[0] / on[0]:.2f}"]]
    table(f"Stories: {plan.title('short')}", ["", *_WITH_STATE, "against the usual rate"], rows)
    many = _found(probes, scratch, scratch / "state")
    table(
        f"Stories: {len(probes) // 2:,} retellings of each kind that join their source's story",
        ["among", f"passages of {PASSAGE} words", f"with {REWORDED:.0%} of the words replaced"],
        [[f"{len(sources):,} events", *few], [f"{feed.events:,} events", *many]],
    )


def _retellings(sources):
    """A passage and a rewrite of each that is long enough."""
    rng = random.Random(0)
    plain = [word for source in sources for word in source["text"].split() if word.islower()]
    for source in sources:
        if len(words := source["text"].split()) < 2 * PASSAGE:
            continue
        passage = words[rng.randrange(len(words) - PASSAGE) :][:PASSAGE]
        rewrite = [
            rng.choice(plain) if word.islower() and rng.random() < REWORDED else word
            for word in words
        ]
        for kind, retold in (("passage", passage), ("rewrite", rewrite)):
            yield source | {"id": f"{kind} {source['id']}", "text": " ".join(retold)}


def _found(probes, scratch, state):
    joined = _lineage_of(probes, scratch, state)
    right = [line["story"] == id.split()[1] for id, line in joined.items()]
    return [f"{sum(right[kind::2]) / max(len(right) // 2, 1):.1%}" for kind in (0, 1)]


def _lineage_of(events, scratch, state):
    """By id. The events are added to the state."""
    path, lineage = scratch / f"{events[0]['id']}.jsonl", scratch / "lineage.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    lineage.unlink(missing_ok=True)
    deduplicate("firstcopy", path, scratch, *ON, "--state-dir", state, "--lineage", lineage)
    return {line["id"]: line for line in objects_in(lineage)}
