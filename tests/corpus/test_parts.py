from itertools import combinations

import numpy as np
import pytest

from firstcopy.corpus import postings, prefixes
from firstcopy.corpus.join import Spill
from firstcopy.corpus.postings import EVENT, SIZE
from firstcopy.corpus.prefixes import sharing_rare_shingles


def candidates(sets, earlier, threshold):
    shingles = np.array([one for own in sets for one in own], np.uint32)
    bounds = np.cumsum([0, *map(len, sets)])
    found = sharing_rare_shingles(shingles, bounds, np.array(earlier), threshold)
    return [tuple(sorted(pair)) for piece in found for pair in zip(*piece, strict=True)]


@pytest.mark.parametrize("seed", range(24))
def test_prefixes_lose_no_similar_pair(seed, monkeypatch):
    # As plain Python, the kernel has its indexes checked, and stops after a few candidates.
    monkeypatch.setattr(prefixes, "_probe", prefixes._probe.py_func)
    monkeypatch.setattr(prefixes, "CANDIDATES_AT_ONCE", 7)
    rng = np.random.default_rng(seed)
    threshold, across = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0][seed % 6], seed >= 12
    shingles = rng.integers(1, 2**32, 12)
    sets = [set(rng.choice(shingles, rng.integers(1, 40)).tolist()) for _ in range(70)]
    earlier = [across and place < 30 for place in range(70)]
    allowed = {(a, b) for a, b in combinations(range(70), 2) if not across or a < 30 <= b}
    similar = {
        (a, b) for a, b in allowed if len(sets[a] & sets[b]) / len(sets[a] | sets[b]) >= threshold
    }
    found = candidates(sets, earlier, threshold)
    assert len(found) == len(set(found))
    assert set() < similar <= set(found) <= allowed


def test_a_template_below_the_threshold_gives_few_candidates():
    rng = np.random.default_rng(0)
    template = rng.integers(1, 2**32, 98).tolist()
    sets = [template + rng.integers(1, 2**32, 26).tolist() for _ in range(3000)]
    assert len(candidates(sets, [False] * 3000, 0.7)) < 10 * 3000


@pytest.mark.parametrize("reference", [0, 15])
def test_tiles_fit_the_room_and_hold_each_pair_once(reference):
    bucket = np.column_stack([np.zeros(40, int), np.arange(40) - reference, np.arange(40) + 10])
    met = []
    for tile in postings.tiles(bucket, 300):
        assert tile[:, SIZE].sum() <= 300 + 2 * bucket[:, SIZE].max()
        events = tile[:, EVENT]
        for one, other in combinations(events, 2):
            if (one < 0) != (other < 0) or events.min() >= 0:
                met.append((one, other) if reference else (max(one, ~one), other))
    pairs = combinations(bucket[:, EVENT], 2)
    assert sorted(met) == [(a, b) for a, b in pairs if not reference or a < 0 <= b]


def test_a_spill_keeps_equal_values_together_within_its_room(tmp_path):
    rows = np.column_stack([np.arange(40_000) % 20_000, np.arange(40_000)])
    rows[:1000, 0] = 7
    spill = Spill(tmp_path / "rows", 2, 0, room=9000)
    for piece in np.split(rows, 20):
        spill.add(piece)
    parts = list(spill.parts())
    assert sorted(np.concatenate(parts).tolist()) == sorted(rows.tolist())
    assert sum(len(set(part[:, 0])) for part in parts) == len(set(rows[:, 0]))
    assert [set(part[:, 0]) for part in parts if part.nbytes > 9000] == [{7}]
    assert not list(tmp_path.iterdir())
