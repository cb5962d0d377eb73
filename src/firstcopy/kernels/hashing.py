"""The two mixing steps from which every hash in this package is built."""

import numpy as np

from firstcopy.kernels.compiling import routine

SEED = np.uint64(0x243F6A8885A308D3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@routine
def absorb(state: np.uint64, value: np.uint64) -> np.uint64:
    """Add a value to a running hash. Order matters."""
    return ((state << np.uint64(29) | state >> np.uint64(35)) ^ value) * _GOLDEN_RATIO


@routine
def avalanche(state: np.uint64) -> np.uint64:
    """Make every bit depend on every other (the SplitMix64 finaliser)."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)
