"""Invented corpora, and their pairs by a scorer that shares no code with the product."""

import json
import random
from itertools import combinations
from pathlib import Path

from click.testing import CliRunner

from benchmarks.scheme import shingles
from firstcopy.cli import main
from tests.support.words import word


def words(rng, count):
    return [word(rng.randrange(10**6)) for _ in range(count)]


def edited(rng, text, share):
    """With some words cut and some put in."""
    kept = [one for one in text.split() if rng.random() > share / 2]
    for one in words(rng, int(len(kept) * share / 2 + rng.random())):
        kept.insert(rng.randint(0, len(kept)), one)
    return " ".join(kept)


def families(seed, count):
    """Texts of which many are edits of an earlier one, at every distance."""
    rng, texts = random.Random(seed), []
    while len(texts) < count:
        if texts and rng.random() < 0.7:
            texts.append(edited(rng, rng.choice(texts[-40:]), rng.choice([0, 0.01, 0.04, 0.1])))
        else:
            texts.append(" ".join(words(rng, rng.randint(20, 120))))
    return texts


def variants(seed, count, own_words):
    """One template, each time with an ending of its own."""
    rng = random.Random(seed)
    template = words(rng, 60)
    return [" ".join(template + words(rng, rng.choice(own_words))) for _ in range(count)]


def as_events(texts, prefix="e"):
    return [{"id": f"{prefix}{number}", "text": text} for number, text in enumerate(texts)]


def exact_pairs(events, threshold):
    """The similarity of each, by the later id and the earlier."""
    sets = [(event["id"], shingles("", event["text"])) for event in events]
    return {
        (later, earlier): similarity
        for (earlier, theirs), (later, ours) in combinations(sets, 2)
        if not ours.isdisjoint(theirs)
        and (similarity := len(ours & theirs) / len(ours | theirs)) >= threshold
    }


def assert_nearly_all(rows, exact):
    found = {(row["id"], row["other_id"]): row["similarity"] for row in rows}
    assert len(found) == len(rows), "a pair is listed twice"
    assert found.items() <= exact.items()
    assert len(found) >= 0.98 * len(exact) > 20


def saved(events, name="in.jsonl"):
    Path(name).write_text("".join(json.dumps(event) + "\n" for event in events))
    return str(name)


def firstcopy(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def rows_in(name="out.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]
