import math

import numpy as np
import pytest

from firstcopy.signing.bands import MINHASHES, MULTIPLIERS, RECALL, Banding, band_keys
from tests.signing.twins import sign


def keys_of(sets, banding):
    bounds = np.cumsum([0, *map(len, sets)])
    return band_keys(np.concatenate(sets).astype(np.uint32), bounds, banding)


@pytest.mark.parametrize(
    ("threshold", "bands", "rows"), [(0.5, 27, 3), (0.7, 20, 5), (0.9, 11, 11), (1, 1, 128)]
)
def test_banding(threshold, bands, rows):
    assert Banding.for_threshold(threshold) == Banding(bands, rows)


def test_every_threshold_gets_the_most_rows_that_reach_the_recall():
    for percent in range(50, 100):
        banding = Banding.for_threshold(percent / 100)
        more_rows = Banding(MINHASHES // (banding.rows + 1), banding.rows + 1)
        assert banding.bands * banding.rows <= MINHASHES
        assert more_rows.recall(percent / 100) < RECALL <= banding.recall(percent / 100)


def test_keys_are_equal_exactly_where_the_twins_minima_are():
    rng, banding = np.random.default_rng(1), Banding(32, 4)
    pool = rng.integers(1, 2**32, 11).tolist()
    sets = [rng.choice(pool, rng.integers(1, 12), replace=False).tolist() for _ in range(200)]
    pairs = set()
    for shingles, keys in zip(sets, keys_of(sets, banding).tolist(), strict=True):
        minima = [min(x * factor % 2**32 for x in shingles) for factor in MULTIPLIERS.tolist()]
        pairs |= {(key, (band, *minima[4 * band : 4 * band + 4])) for band, key in enumerate(keys)}
    assert len(pairs) == len({key for key, _ in pairs}) == len({rows for _, rows in pairs})


@pytest.mark.parametrize("threshold", [0.5, 0.7, 0.9])
@pytest.mark.parametrize("union", [20, 200])
def test_pairs_at_the_threshold_share_a_band_as_often_as_the_formula_says(threshold, union):
    pairs, banding = 4000, Banding.for_threshold(threshold)
    own = round(union * (1 - threshold) / 2)
    texts = []
    for pair in range(pairs):
        words = [f"{pair}w{number}" for number in range(union + 2)]
        texts += [" ".join(words[own:]), " ".join(words[:-own])]
    shingled = sign(*texts)
    keys = band_keys(*shingled.texts[:2], banding)

    found = (keys[::2] == keys[1::2]).any(axis=1).mean()
    expected = banding.recall(threshold)
    assert found == pytest.approx(expected, abs=4 * math.sqrt(expected * (1 - expected) / pairs))


def test_every_bit_of_a_key_is_set_half_the_time():
    keys = keys_of([[number] for number in range(1, 1001)], Banding(20, 5))
    bits = np.unpackbits(keys.view(np.uint8)).reshape(-1, 64)
    assert np.abs(bits.mean(axis=0) - 0.5).max() < 0.02
    assert len(np.unique(keys)) == keys.size
