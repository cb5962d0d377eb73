"""Every similar pair in some buckets. A pair belongs to the first band that it shares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from firstcopy.corpus.postings import BAND, EVENT, KEY
from firstcopy.corpus.prefixes import sharing_rare_shingles
from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.sets import SALT, find_slot, set_of
from firstcopy.settings.engine import EngineSettings
from firstcopy.signing.bands import Banding, band_keys
from firstcopy.signing.scheme import Scheme
from firstcopy.store.columns import Columns
from firstcopy.store.rows import BUCKET_CAP

RECALL = 0.995  # of pairs that are exactly at the threshold

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    """What counts as a pair, and the bands by which it is found."""

    scheme: Scheme
    threshold: float
    banding: Banding

    @classmethod
    def for_pairs(cls, settings: EngineSettings) -> Self:
        banding = Banding.for_threshold(settings.threshold, RECALL)
        return cls(Scheme.parse(settings.shingle), settings.threshold, banding)

    @classmethod
    def of_engine(cls, settings: EngineSettings) -> Self:
        banding = Banding.for_threshold(settings.threshold)
        return cls(Scheme.parse(settings.shingle), settings.threshold, banding)


class Pairs(NamedTuple):
    """The events are indexes among a search's entries."""

    later: Int64s
    earlier: Int64s
    similarities: Floats


class Search:
    """Of a tile or a bundle. `entries` has one for each of its events, in their order."""

    def __init__(self, buckets: Int64s, entries: Iterable[bytes], measure: Measure) -> None:
        columns = Columns.of(list(entries), measure.scheme)
        self.ids, self.sources = columns.ids, columns.sources
        self.events, self._indexes = np.unique(buckets[:, EVENT], return_inverse=True)
        self._keys, self._earlier = buckets[:, KEY], buckets[:, EVENT] < 0
        self._shingles, self._bounds = columns.texts.shingles, columns.texts.shingle_bounds
        self._bands = band_keys(self._shingles, self._bounds, measure.banding)
        self._digests, self._threshold = columns.digests, float(measure.threshold)

    def pairs(self) -> Iterator[Pairs]:
        """A bounded number at a time."""
        is_crowd = len(self._keys) > BUCKET_CAP and self._keys[0] == self._keys[-1]
        for ones, others, bands in self._in_crowd() if is_crowd else self._all_candidates():
            found = _similarities(
                ones, others, bands, self._bands, self._shingles, self._bounds, self._digests, SALT
            )
            if (kept := found >= self._threshold).any():
                ones, others = ones[kept], others[kept]
                yield Pairs(np.maximum(ones, others), np.minimum(ones, others), found[kept])

    def _all_candidates(self) -> Iterator[tuple[Int64s, Int64s, Int64s]]:
        keys, earlier = self._keys, self._earlier
        for gap in count(1):
            at = np.flatnonzero(keys[gap:] == keys[:-gap])
            if not len(at):
                return
            if earlier.any():
                at = at[earlier[at] != earlier[at + gap]]
            yield self._indexes[at], self._indexes[at + gap], keys[at] & BAND

    def _in_crowd(self) -> Iterator[tuple[Int64s, Int64s, Int64s]]:
        band = self._keys[0] & BAND
        if (self._bands[:, :band] == self._bands[0, :band]).all(axis=0).any():
            return  # as when they are all copies: every pair belongs to an earlier band
        texts = self._shingles, self._bounds
        for ones, others in sharing_rare_shingles(*texts, self.events < 0, self._threshold):
            yield ones, others, np.full(len(ones), band)


@kernel
def _similarities(
    ones: Int64s, others: Int64s, bands: Int64s, keys: Uint64s, shingles: Uint32s, bounds: Int64s,
    digests: Uint64s, salt: int,
) -> Floats:  # fmt: skip
    """Of each pair, or 0 if it does not belong to its band."""
    found, held, ours = np.zeros(len(ones)), -1, shingles[:0]
    for pair in range(len(ones)):
        one, other, band = ones[pair], others[pair], 0
        while band <= bands[pair] and keys[one, band] != keys[other, band]:
            band += 1
        if band != bands[pair]:
            continue
        if one != held:
            held, ours = one, set_of(shingles[bounds[one] : bounds[one + 1]], salt)
        shared = 0
        for at in range(bounds[other], bounds[other + 1]):
            shared += ours[find_slot(ours, shingles[at], salt)] != 0
        # As for the judge, one shared hash may be chance.
        if shared >= 2 or digests[one, 0] == digests[other, 0]:
            sizes = bounds[one + 1] - bounds[one] + bounds[other + 1] - bounds[other]
            found[pair] = shared / (sizes - shared)
    return found
