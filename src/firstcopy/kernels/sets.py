"""A set of shingles for kernels: an open-addressed table in which 0 is an empty slot."""

import secrets
from typing import TypeVar

import numpy as np

from firstcopy.kernels.compiling import Uint32s, owning_routine, routine

# Decides only which slot a shingle takes. Were that known, a text could be written to crowd them.
SALT = secrets.randbits(62) | 1

Key = TypeVar("Key", int, np.uint32)


@routine
def table_size(members: int) -> int:
    size = 4
    while size < 4 * members:
        size *= 2
    return size


@routine
def is_another(found: Key, wanted: Key) -> bool:
    """Neither 0 nor the same. As one test it is seldom true, where each half is a coin toss."""
    return bool(min(np.uint64(found), np.uint64(found ^ wanted)))


@routine
def find_slot(table: Uint32s, shingle: np.uint32, salt: int) -> np.uint64:
    """Where the shingle is, or else where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot = np.uint64(shingle) * np.uint64(salt) >> np.uint64(32) & mask
    while is_another(table[slot], shingle):
        slot = slot + np.uint64(1) & mask
    return slot


@owning_routine
def set_of(shingles: Uint32s, salt: int) -> Uint32s:
    table = np.zeros(table_size(len(shingles)), np.uint32)
    for shingle in shingles:
        table[find_slot(table, shingle, salt)] = shingle
    return table
