"""MinHash and banding: the keys under which similar events find each other."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import xxhash

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s, kernel, routine
from firstcopy.kernels.hashing import SEED, absorb, avalanche

MINHASHES = 128
RECALL = 0.97
AFFORDABLE_BANDS = 20  # what the default threshold needs; each costs a posting an event

# Shingles are well mixed already, so one odd multiplier makes a good enough permutation of them.
MULTIPLIERS = np.array(
    [xxhash.xxh32_intdigest(b"minhash", seed) | 1 for seed in range(MINHASHES)], np.uint32
)


@dataclass(frozen=True)
class Banding:
    bands: int
    rows: int

    @classmethod
    def for_threshold(cls, threshold: float, recall: float = RECALL) -> Self:
        """The most rows, and so the fewest false candidates, that reach this recall at it."""
        for rows in range(MINHASHES, 0, -1):
            for bands in range(1, MINHASHES // rows + 1):
                if cls(bands, rows).recall(threshold) >= recall:
                    # Values that are left over make more bands, for more recall.
                    return cls(max(bands, min(MINHASHES // rows, AFFORDABLE_BANDS)), rows)
        raise ValueError(f"no banding finds pairs as far apart as {threshold}")

    def recall(self, similarity: float) -> float:
        """The chance that two events this similar share a band."""
        return 1 - math.pow(1 - similarity**self.rows, self.bands)


def band_keys(shingles: Uint32s, bounds: Int64s, banding: Banding) -> Uint64s:
    """A row of keys for each event. That of an event without shingles means nothing."""
    return _band_keys(shingles, bounds, banding.bands, banding.rows)


@kernel
def _band_keys(shingles: Uint32s, bounds: Int64s, bands: int, rows: int) -> Uint64s:
    keys, minima = np.empty((len(bounds) - 1, bands), np.uint64), np.empty(MINHASHES, np.uint32)
    for event in range(len(keys)):
        minhash(shingles[bounds[event] : bounds[event + 1]], minima)
        for band in range(keys.shape[1]):
            key = SEED + np.uint64(band)
            for row in range(rows):
                key = absorb(key, np.uint64(minima[np.uint64(band * rows + row)]))
            keys[event, band] = avalanche(key)
    return keys


@routine
def minhash(shingles: Uint32s, minima: Uint32s) -> None:
    for lane in range(MINHASHES):
        minima[lane] = 0xFFFFFFFF
    last = len(shingles) - 1
    # Four shingles a pass spare three loads and stores of the minima. A repeat changes nothing.
    for at in range(0, len(shingles), 4):
        first, second = shingles[at], shingles[min(at + 1, last)]
        third, fourth = shingles[min(at + 2, last)], shingles[min(at + 3, last)]
        for lane in range(MINHASHES):
            factor = MULTIPLIERS[lane]
            one = min(np.uint32(first * factor), np.uint32(second * factor))
            other = min(np.uint32(third * factor), np.uint32(fourth * factor))
            minima[lane] = min(minima[lane], min(one, other))
