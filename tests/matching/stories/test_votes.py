"""Ranking against its plain twin."""

from collections import Counter, defaultdict

import numpy as np

from firstcopy.matching.stories import votes
from firstcopy.store.anchor_cache import ANCHOR_CAP
from firstcopy.store.rows import Anchors

FIRST, EVENTS, MOST = 10 * votes.COUNTERS, 200, 4


def test_candidates_are_those_with_most_votes():
    rng = np.random.default_rng(5)
    own = [np.unique(rng.zipf(1.1, rng.integers(0, 200)) % 3000) + 1 for _ in range(EVENTS)]
    bounds = np.cumsum([0, *map(len, own)])
    anchors = Anchors(np.concatenate(own).astype(np.uint64) << 8, bounds[:-1], bounds[1:])
    searching, kept = rng.random((2, EVENTS)) < 0.8
    floors = np.sort(rng.integers(0, FIRST // 2, EVENTS))
    buckets, keys = votes.number_anchors(anchors, searching)
    earlier = np.arange(0, FIRST, votes.COUNTERS // 8)  # so that many share a counter
    postings = defaultdict(list)  # newest first
    for key in keys.tolist():
        postings[key >> 8] = sorted(rng.choice(earlier, rng.integers(0, 13), False), reverse=True)
    stored = [(at, number) for at, key in enumerate(keys.tolist()) for number in postings[key >> 8]]
    stored_buckets, numbers = np.array(stored).T.copy()
    index = votes.AnchorIndex(
        buckets, *anchors[1:], len(keys), stored_buckets.astype(np.int32), numbers, numbers[:0]
    )

    expected = []
    for event, its_keys in enumerate(own):
        tally, rare = Counter(), Counter()
        for key in its_keys if searching[event] else ():
            voted = [number for number in postings[key] if number >= floors[event]][:ANCHOR_CAP]
            tally.update(dict.fromkeys(voted, votes.WEIGHTS[len(voted)]))
            rare.update(dict.fromkeys(voted, 1 if len(voted) < ANCHOR_CAP else -1))
        needed = int(votes.LEAST_VOTES * np.clip(len(its_keys) / votes.ANCHORS_A_STEP, 1, 2))
        best = sorted(((n, number) for number, n in tally.items() if n >= needed), reverse=True)
        expected += [[event, one, at, n, rare[one]] for at, (n, one) in enumerate(best[:MOST])]
        for key in its_keys if kept[event] else ():
            postings[key].insert(0, FIRST + event)

    rows = votes.rank_candidates(index, searching, kept, floors, FIRST, votes.LEAST_VOTES, MOST)
    assert rows.tolist() == expected
    assert len(expected) > EVENTS
