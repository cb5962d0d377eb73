import json
import random
import re
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow.parquet as pq

from firstcopy.corpus.signatures import simhashes
from tests.corpus.helpers import (
    as_events,
    edited,
    exact_pairs,
    families,
    firstcopy,
    rows_in,
    saved,
    words,
)


def sign(events, output="out.jsonl"):
    result = firstcopy("sign", saved(events), "--output", output)
    assert result.exit_code == 0, result.output
    return result.stderr


def distance(one, other):
    return (int(one["simhash"], 16) ^ int(other["simhash"], 16)).bit_count()


def test_the_signatures_estimate_similarity():
    rng = random.Random(1)
    texts = [" ".join(words(rng, 100)) for _ in range(200)]
    copies = [edited(rng, text, place / 1000) for place, text in enumerate(texts)]
    events = as_events(texts + copies)
    sign(events)
    rows, exact = {row["id"]: row for row in rows_in()}, exact_pairs(events, 0.1)
    errors = [
        np.equal(rows[one]["minhash"], rows[other]["minhash"]).mean() - similarity
        for (one, other), similarity in exact.items()
    ]
    assert abs(mean(errors)) < 0.01
    assert np.std(errors) < 0.045
    near = [distance(*map(rows.get, pair)) for pair in exact if 0.65 < exact[pair] < 0.75]
    far = [distance(rows[f"e{at}"], rows[f"e{at + 100}"]) for at in range(100)]
    assert 11 < mean(near) < 13.5
    assert 30 < mean(far) < 34


def test_simhash_is_a_vote_on_each_bit():
    def splitmix(value):
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            value = (value ^ value >> shift) * factor % 2**64
        return value ^ value >> 31

    shingles, bounds = np.random.default_rng(0).integers(1, 2**32, 45, np.uint32), [0, 1, 5, 5, 45]
    for event, found in enumerate(simhashes(shingles, np.array(bounds))):
        own = list(map(splitmix, shingles[bounds[event] : bounds[event + 1]].tolist()))
        bits = [2 * sum(one >> bit & 1 for one in own) > len(own) for bit in range(64)]
        assert found == sum(bit << place for place, bit in enumerate(bits))


def test_a_reader_that_has_only_doubles_loses_nothing():
    sign(as_events(families(2, 50)))
    lines = Path("out.jsonl").read_text().splitlines()
    assert [json.loads(line, parse_int=float) for line in lines] == rows_in()
    assert all(re.fullmatch("[0-9a-f]{16}", row["simhash"]) for row in rows_in())
    assert {len(row["minhash"]) for row in rows_in()} == {128}


def test_parquet_has_the_same():
    events = as_events(families(3, 20))
    sign(events)
    sign(events, "out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == rows_in()


def test_signatures_do_not_change_within_a_scheme():
    report = sign(as_events(["Fares fall by 5% on the harbour line"]))
    [row] = rows_in()
    assert "word:3/v2" in report
    assert (row["minhash"][:2], row["simhash"]) == ([122380090, 124817770], "4396b2f156507f87")


def test_it_counts_distinct_texts_and_gives_no_signature_to_an_empty_one():
    texts = [f"notice number {number % 5000}" for number in range(8000)]
    report = sign(as_events([*texts, "NOTICE, number 1!", " "]))
    estimate = int(re.search(r"about ([\d,]+) distinct texts", report)[1].replace(",", ""))
    assert abs(estimate - 5000) <= 10
    assert "1 event had no text" in report
    assert len(rows_in()) == 8001
