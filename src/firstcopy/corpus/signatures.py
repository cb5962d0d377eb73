"""What stands for a text in an index that is kept elsewhere."""

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, Uint64s, kernel
from firstcopy.kernels.hashing import avalanche
from firstcopy.signing.bands import MINHASHES, minhash

SIMHASH_BITS = 64


@kernel
def minhashes(shingles: Uint32s, bounds: Int64s) -> Uint32s:
    """A row for each event: the values from which the engine makes its bands."""
    rows = np.empty((len(bounds) - 1, MINHASHES), np.uint32)
    for event in range(len(rows)):
        minhash(shingles[bounds[event] : bounds[event + 1]], rows[event])
    return rows


@kernel
def simhashes(shingles: Uint32s, bounds: Int64s) -> Uint64s:
    """Each bit is set if it is in the 64-bit hashes of most of the event's distinct shingles."""
    hashes, votes = np.zeros(len(bounds) - 1, np.uint64), np.empty(SIMHASH_BITS, np.uint64)
    for event in range(len(hashes)):
        own = shingles[bounds[event] : bounds[event + 1]]
        votes[:] = 0
        for shingle in own:
            wide = avalanche(np.uint64(shingle))
            for bit in range(SIMHASH_BITS):
                votes[bit] += wide >> np.uint64(bit) & np.uint64(1)
        for bit in range(SIMHASH_BITS):
            hashes[event] |= np.uint64(2 * votes[bit] > len(own)) << np.uint64(bit)
    return hashes
