"""A batch's events and the stored entries that they may resemble, as arrays for the kernels.

Both share one set of buckets, so an event meets the same candidates wherever a batch ends.
"""

from typing import NamedTuple

from firstcopy.kernels.compiling import Int32s, Int64s, Uint32s
from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.store.columns import Texts

# The columns of the pool's table. SCOPE, SOURCE, PARTITION and ID_SPACE are hashes that no one
# stores. ID_SPACE is 0, the hash of EVERYWHERE, in a table. For ID_USE, see versions.py.
# After a rewind, an entry is DUE at the place of the event with which it is read again.
(
    NUMBER, TIME, SIZE, ALIVE, VOTES, FLOOR, ID_COLUMN, TITLE_LENGTH,
    SCOPE, SOURCE, CONTENT, DIGEST, DIGEST_CHECK, FIGURES, PARTITION, DUE, ID_SPACE, ID_USE, TAGGED,
    WIDTH,
) = range(20)  # fmt: skip
# A link of a bucket's chain has a place in the pool, and the next link.
PLACE, OLDER = range(2)
# The counters.
LINKS, CAPPED_BUCKETS, CAPPED_COMPARISONS = range(3)


class Pool(NamedTuple):
    """The batch's own entries have the first places, in order. The stored ones follow."""

    table: Int64s
    own: Texts
    stored: Texts
    buckets: Int32s  # of the batch's own
    heads: Int32s  # each bucket's newest link
    links: Int32s
    pairs: Int64s  # of the event that is being judged: see candidates.py
    counters: Int64s


@routine
def own_count(own: Texts) -> int:
    return len(own.shingle_bounds) - 1


@owning_routine
def _texts(own: Texts, stored: Texts, place: int) -> tuple[Texts, int]:
    count = own_count(own)
    return (own, place) if place < count else (stored, place - count)


@owning_routine
def shingles_at(own: Texts, stored: Texts, place: int) -> Uint32s:
    texts, at = _texts(own, stored, place)
    return texts.shingles[texts.shingle_bounds[at] : texts.shingle_bounds[at + 1]]


@owning_routine
def tokens_at(own: Texts, stored: Texts, place: int) -> Int64s:
    texts, at = _texts(own, stored, place)
    return texts.tokens[texts.token_bounds[at] : texts.token_bounds[at + 1]]


@owning_routine
def text_at(own: Texts, stored: Texts, place: int) -> tuple[Int64s, Uint32s, Uint32s]:
    """Its tokens, links and operators."""
    texts, at = _texts(own, stored, place)
    links = texts.links[texts.link_bounds[at] : texts.link_bounds[at + 1]]
    operators = texts.operators[texts.operator_bounds[at] : texts.operator_bounds[at + 1]]
    return tokens_at(own, stored, place), links, operators
