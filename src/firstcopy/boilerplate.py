"""Whether two similar events are different stories inside the same boilerplate."""

import numpy as np


def only_boilerplate(
    shingles: bytes, outline: bytes, original_shingles: bytes, original_outline: bytes
) -> bool:
    own, other = np.frombuffer(shingles, np.uint32), np.frombuffer(original_shingles, np.uint32)
    return min(_longest_own_passage(own, other), _longest_own_passage(other, own)) >= 25


def _longest_own_passage(own: np.ndarray, other: np.ndarray) -> int:
    shared = np.flatnonzero(np.isin(own, other))
    return int(np.diff(shared, prepend=-1, append=len(own)).max()) - 1
