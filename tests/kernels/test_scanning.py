import numba
import numpy as np

from firstcopy.kernels.scanning import LANES, find_all


def test_it_finds_what_numpy_does_at_every_length():
    rng, find = np.random.default_rng(1), numba.njit(lambda *arguments: find_all(*arguments))
    for length in range(3 * LANES + 2):
        items = rng.integers(0, 2**32, length + LANES, np.uint32)[:length]
        found = np.empty(length, np.int64)
        count = find(items, 0x80000001, 0x80000000, found)
        assert found[:count].tolist() == np.flatnonzero(items & 0x80000001 == 0x80000000).tolist()
