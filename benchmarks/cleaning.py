"""`--overlap` and `--keep`, against a plain run."""

import json
import random
from functools import partial
from itertools import islice

from benchmarks import stretch
from benchmarks.files import deduplicate
from benchmarks.lines import objects_in
from benchmarks.measure import USAGE, apart, table, typical

REFERENCES = 100_000
PLANTED = 0.1  # of the references. Each has a passage of an event of the feed
PASSAGE_WORDS = 20


def cleaning(plan, scratch):
    """The usual feed, with a reference of a tenth its size, and with --keep longest."""
    deduplicate("firstcopy", plan.corpus("short"), scratch)  # which compiles the kernels
    feed, reference, count = plan.feed("short"), scratch / "reference.jsonl", plan.count(REFERENCES)
    apart(_write_reference, reference, plan.corpus("short"), feed, count)
    overlap, keep = ["--against", reference, "--overlap", 13], ["--keep", "longest"]
    deduplicate("firstcopy", plan.corpus("short"), scratch, *overlap, *keep)  # and so does this
    cases = {
        "a plain run": [],
        f"`--overlap 13`, {count:,} references": overlap,
        "`--keep longest`": keep,
        "both": [*overlap, *keep],
    }
    usages = {
        name: typical(partial(deduplicate, "firstcopy", feed.path, scratch, *options), plan.runs)
        for name, options in cases.items()
    }
    plain = usages["a plain run"].wall
    rows = [
        [name, *usage.cells(feed.events), f"{usage.wall / plain:.2f}"]
        for name, usage in usages.items()
    ]
    table(f"Cleaning: {plan.title('short')}", ["", *USAGE, "time against the plain run"], rows)


def _write_reference(path, corpus, feed, count):
    """Texts like the feed's, but backwards, so that they have none of its passages by chance."""
    rng, planted = random.Random(0), max(1, int(count * PLANTED))
    passages = islice(objects_in(feed.path), 0, None, max(1, feed.events // planted))
    texts = stretch.stretched(event["text"] for event in objects_in(corpus))
    with path.open("w") as file:
        for number, text in enumerate(islice(texts, count)):
            words = json.loads(b'"%b"' % text).split()[::-1]
            if rng.random() < PLANTED and (event := next(passages, None)):
                words[:PASSAGE_WORDS] = event["text"].split()[-PASSAGE_WORDS:]
            print(json.dumps({"id": f"r{number}", "text": " ".join(words)}), file=file)
