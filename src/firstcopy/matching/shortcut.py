"""Settle plain copies without leaving compiled code.

A plain copy matches one kept event and shares an id with none, as nearly every duplicate does.
The judge's rules would say the same of it. All that is less plain is left to them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s, Uint16s, Uint64s, brief_kernel, kernel
from firstcopy.matching.batch import Batch
from firstcopy.matching.boilerplate import Rule, is_boilerplate, rule_for
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidates import (
    BY_ID,
    BY_TOKENS,
    PLACE,
    SHARED,
    Hit,
    Pool,
    Search,
    next_contested,
    shingles_at,
)
from firstcopy.settings.engine import EngineSettings

FEW_STOPS = 4  # after more in one batch, winning the GIL back each time would cost too much


class _Traits(NamedTuple):
    """What the rules ask of each entry in the pool, beyond its shingles."""

    scopes: Int64s  # a number for each; NOTHING for a released event, which is never plain
    digests: Uint64s
    figures: Uint64s
    outlines: Uint16s
    outline_bounds: Int64s
    strict_numbers: bool
    spare_boilerplate: bool


class Shortcut:
    def __init__(self, settings: EngineSettings, batch: Batch, search: Search) -> None:
        columns = search.columns
        codes = {scope: code for code, scope in enumerate(set(columns.scopes))}
        scopes = np.fromiter(map(codes.get, columns.scopes), np.int64, len(columns.scopes))
        scopes[batch.released] = NOTHING
        self._traits = _Traits(
            scopes,
            columns.digests,
            columns.figures,
            columns.outlines,
            columns.outline_bounds,
            strict_numbers=settings.numbers == "strict",
            spare_boilerplate=settings.boilerplate == "on",
        )
        self._pool, self._rule = search.pool, rule_for(batch.shingled)
        self._first_hits = np.full((len(batch.events), 2), NOTHING, np.int64)

    def contested(self, keep: Bools) -> Iterator[tuple[int, list[Hit]]]:
        """As `Search.contested`, but plain copies are taken out of `keep` and passed over."""
        place, stops = NOTHING, 0
        while True:
            go_on = _next_doubtful if stops < FEW_STOPS else _next_doubtful_briefly
            place, count = go_on(
                place, keep, self._pool, self._traits, self._rule, self._first_hits
            )
            if not count:
                return
            stops += 1
            yield place, self._pool.hits[:count].tolist()

    def copies(self) -> Iterator[tuple[int, int, int]]:
        """Of each plain copy: its place, its original's, and their shared shingles or BY_TOKENS."""
        places = np.flatnonzero(self._first_hits[:, PLACE] != NOTHING)
        return zip(places.tolist(), *self._first_hits[places].T.tolist(), strict=True)


@kernel
def _next_doubtful(
    event: int, keep: Bools, pool: Pool, traits: _Traits, rule: Rule, first_hits: Int64s
) -> tuple[int, int]:
    while True:
        event, count = next_contested(event, keep, pool)
        if not count or not _is_plain_copy(event, pool.hits[:count], pool, traits, rule):
            return event, count
        keep[event] = False
        for word in (PLACE, SHARED):
            first_hits[event, word] = pool.hits[0, word]


@brief_kernel
def _next_doubtful_briefly(
    event: int, keep: Bools, pool: Pool, traits: _Traits, rule: Rule, first_hits: Int64s
) -> tuple[int, int]:
    return _next_doubtful(event, keep, pool, traits, rule, first_hits)


@kernel
def _is_plain_copy(event: int, hits: Int64s, pool: Pool, traits: _Traits, rule: Rule) -> bool:
    scopes, digests, figures, outlines, bounds, strict_numbers, spare_boilerplate = traits
    other = hits[0, PLACE]
    for hit in range(len(hits)):
        if hits[hit, PLACE] != other or hits[hit, SHARED] == BY_ID:
            return False
    if scopes[event] == NOTHING or scopes[event] != scopes[other]:
        return False
    if strict_numbers and figures[event] != figures[other]:
        return False
    same_tokens = digests[event, 0] == digests[other, 0] and digests[event, 1] == digests[other, 1]
    by_tokens = hits[0, SHARED] == BY_TOKENS
    if same_tokens or by_tokens:
        return bool(same_tokens and by_tokens)
    ours = outlines[bounds[event] : bounds[event + 1]]
    theirs = outlines[bounds[other] : bounds[other + 1]]
    return not (
        spare_boilerplate and is_boilerplate(rule, event, ours, shingles_at(pool, other), theirs)
    )
