"""Which of the entries that have an event's id are earlier versions of it. See events/ids.py."""

from firstcopy.events.ids import RELATED
from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.kernels.sets import find_slot, set_of
from firstcopy.matching.candidates import BY_ID, FOUND_BY, SHARED, same_tokens
from firstcopy.matching.pool import ID_SPACE, ID_USE, INDEX, SIZE, Pool, shingles_at

# How an event used its id. It is a LABEL if it replaced an unrelated text, or very many have it.
UNKNOWN, EDIT, LABEL = range(3)
MANY = 16
SHORT = 8  # shingles; a shorter text can lose them all to a small edit

_OTHER_EVENT = -1  # in place of FOUND_BY


@owning_routine
def only_versions(event: int, pool: Pool, count: int, is_delete: bool, salt: int) -> int:
    """Drop the pairs that have the event's id by coincidence. Gives the count of pairs."""
    table, pairs = pool.table, pool.pairs
    ours = set_of(shingles_at(pool.own, pool.stored, event), salt)
    versions = others = 0
    for pair in range(count):
        if pairs[pair, FOUND_BY] != BY_ID:
            continue
        index, shared = pairs[pair, INDEX], 0
        shorter = min(table[event, SIZE], table[index, SIZE])
        if shorter:
            for shingle in shingles_at(pool.own, pool.stored, index):
                shared += ours[find_slot(ours, shingle, salt)] != 0
        pairs[pair, SHARED] = shared
        related = shorter > 0 and shared >= RELATED * shorter
        if related or _share_ids(table[event, ID_SPACE], table[index, ID_SPACE]):
            versions += 1
            if shorter >= SHORT and not same_tokens(table, event, index):
                table[event, ID_USE] = EDIT if related else LABEL
        else:
            others += 1
            pairs[pair, FOUND_BY] = _OTHER_EVENT
    if others >= MANY:
        table[event, ID_USE] = LABEL
    # A delete that finds nothing of its own input is meant for another's.
    return _without_others(pairs[:count], is_delete and not versions)


@routine
def _share_ids(one: int, other: int) -> bool:
    return one == other or not one or not other


@routine
def _without_others(pairs: Int64s, spare_them: bool) -> int:
    count = 0
    for pair in range(len(pairs)):
        is_other = pairs[pair, FOUND_BY] == _OTHER_EVENT
        if spare_them or not is_other:
            for column in range(pairs.shape[1]):
                pairs[count, column] = pairs[pair, column]
            if is_other:
                pairs[count, FOUND_BY] = BY_ID
            count += 1
    return count
