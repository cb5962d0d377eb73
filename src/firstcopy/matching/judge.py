"""Each event's verdict, from its table of pairs. Kernels that read no store and no clock."""

import numpy as np

from firstcopy.events.distinct import are_distinct
from firstcopy.kernels.compiling import Bools, Int64s, Uint32s, kernel, routine
from firstcopy.kernels.intrinsics import borrowed
from firstcopy.matching.buckets import NOTHING
from firstcopy.matching.candidates import (
    BY_ID,
    FOUND_BY,
    SHARED,
    gather,
    post,
    same_tokens,
    verify,
)
from firstcopy.matching.codes import (
    ERROR,
    EXACT,
    NEW,
    ORIGINAL,
    PREFERRED,
    REASON,
    RELEASED,
    REPLAY,
    REVISION,
    TOMBSTONE,
    WIDTH,
    WITHHELD,
    write_row,
)
from firstcopy.matching.pool import (
    ALIVE,
    ANY_ORIGIN,
    CONTENT,
    ID_COLUMN,
    INDEX,
    NUMBER,
    PARTITION,
    PREFERENCE,
    PUBLISHED,
    RULES,
    SCOPE,
    SIZE,
    SOURCE,
    TAGGED,
    TIME,
    WAITING,
    Pool,
)
from firstcopy.matching.rules.kinds import HARMLESS
from firstcopy.matching.rules.lexicon import Lexicon
from firstcopy.matching.scopes import (
    COMPARE_EDITS,
    KEEPING,
    STRICT_NUMBERS,
    TAGS,
    WINDOW,
    ScopeRules,
)
from firstcopy.matching.versions import only_versions
from firstcopy.matching.wording import Rules, Wording, by_wording


@kernel
def judge_all(
    pool: Pool, wording: Wording, scopes: ScopeRules, lexicon: Lexicon, salt: int, start: int,
    anywhere: Bools, keep: Bools, verdicts: Int64s, forgotten: Int64s, copies: Int64s,
) -> None:  # fmt: skip
    """From `start` on, each event as if those before it were already stored.

    `verdicts` and `keep` come with what each event is by itself. Its id counts in every scope if
    it is marked in `anywhere`. If `copies` has several rows, they are left with the originals
    that the last event copies, whatever its verdict. An index that is `forgotten` gets the count of
    events up to the one that did it. With --mode tag or on a compacted input, a duplicate that has
    an id is left TAGGED, and found by its id alone.
    """
    # As a constant, it would have `by_wording` compiled twice.
    spare, any_origin = np.empty((1, WIDTH), np.int64), int(np.int64(ANY_ORIGIN))
    pool, wording, scopes, lexicon = borrowed((pool, wording, scopes, lexicon))
    verdicts, copies = borrowed((verdicts, copies))
    table, _, _, buckets, heads, links, pairs, counters, distinct, distinct_bounds = pool
    for event in range(start, len(keep)):
        reason = verdicts[event, REASON]
        if reason in (ERROR, WITHHELD):
            continue
        own, column = scopes.table[table[event, RULES]], table[event, ID_COLUMN]
        tag = PUBLISHED if own[TAGS] else WAITING * scopes.table_input
        if column == NOTHING or buckets[event, column] == NOTHING or not table[event, SIZE]:
            tag = 0
        named, count = gather(event, table, buckets, heads, links, pairs, counters, own[WINDOW])
        if count:  # most events resemble nothing
            count = verify(event, pool, named, count, scopes.thresholds[table[event, RULES]], salt)
            count = _comparable(
                event, table, pairs[:count], anywhere[event], distinct, distinct_bounds
            )
        if count and pairs[0, FOUND_BY] == BY_ID:
            count = only_versions(event, pool, count, reason == TOMBSTONE, salt)
        if count and (reason in (NEW, RELEASED)):
            rules = Rules(own[STRICT_NUMBERS] != 0, own[KEEPING], lexicon, salt)
            verdict = verdicts[event]
            settled = _by_history(event, table, pairs[:count], own, scopes.table_input, verdict)
            if not settled or len(copies) > 1:
                by_wording(event, pool, count, wording, rules, any_origin, copies)
            if not settled and (verdict[REASON] == NEW or copies[0, REASON] >= EXACT):
                _copy_row(copies[0], verdict)
            preference, original = table[event, PREFERENCE], verdict[ORIGINAL]
            if verdict[REASON] >= EXACT and preference < table[original, PREFERENCE]:
                # It may also be a copy of one whose origin is as good as its own.
                by_wording(event, pool, count, wording, rules, preference, spare)
                if spare[0, REASON] >= EXACT:
                    _copy_row(spare[0], verdict)
                else:
                    verdict[REASON] = PREFERRED
                    table[original, ALIVE], forgotten[original] = False, event + 1
            elif verdict[REASON] == REPLAY and table[event, PARTITION]:
                # The rewind has made an original again of the event that this one had replaced.
                count = _worse_and_newer(table, pairs[:count], original)
                by_wording(event, pool, count, wording, rules, any_origin, spare)
                if spare[0, REASON] >= EXACT:
                    _copy_row(spare[0], verdict)
                    verdict[REASON] = PREFERRED
                    for gone in (original, verdict[ORIGINAL]):
                        table[gone, ALIVE], forgotten[gone] = False, event + 1
            reason = verdict[REASON]
        is_duplicate = reason >= EXACT or (reason == NEW and not keep[event])
        # Compaction leaves only the resend, so that is promoted if the event is ever replaced.
        resent = tag == WAITING and _resends_replaceable(table, pairs[:count], verdicts[event])
        if resent or (
            tag and is_duplicate and not _has_published_version(table, pairs[:count], tag)
        ):
            table[event, TAGGED] = tag
        if reason < EXACT or table[event, TAGGED]:
            _forget_versions(event, table, pairs[:count], forgotten, resent)
        keep[event] &= reason != REPLAY and reason < EXACT
        if keep[event] or table[event, TAGGED]:
            post(event, table, buckets, heads, links, counters)


@routine
def _copy_row(row: Int64s, target: Int64s) -> None:
    for column in range(len(row)):
        target[column] = row[column]


@routine
def _has_published_version(table: Int64s, pairs: Int64s, tag: int) -> bool:
    """One that a duplicate with this tag must not take the place of."""
    for pair in range(len(pairs)):
        if pairs[pair, FOUND_BY] == BY_ID and table[pairs[pair, INDEX], TAGGED] < tag:
            return True
    return False


@routine
def _resends_replaceable(table: Int64s, pairs: Int64s, verdict: Int64s) -> bool:
    """Whether it is a duplicate of its own kept version, whose origin is not the best."""
    for pair in range(len(pairs) if verdict[REASON] >= EXACT else 0):
        if pairs[pair, FOUND_BY] == BY_ID and pairs[pair, INDEX] == verdict[ORIGINAL]:
            return bool(table[verdict[ORIGINAL], PREFERENCE] > 0)
    return False


@routine
def _worse_and_newer(table: Int64s, pairs: Int64s, entry: int) -> int:
    """Keep the versions, and what is newer than this entry and of a worse origin. Counts them."""
    count = 0
    for pair in range(len(pairs)):
        other = pairs[pair, INDEX]
        is_worse = table[other, PREFERENCE] > table[entry, PREFERENCE]
        is_newer = table[other, NUMBER] > table[entry, NUMBER]
        if pairs[pair, FOUND_BY] == BY_ID or (is_worse and is_newer):
            _copy_row(pairs[pair], pairs[count])
            count += 1
    return count


@routine
def _forget_versions(
    event: int, table: Int64s, pairs: Int64s, forgotten: Int64s, only_waiting: bool
) -> None:
    for pair in range(len(pairs)):
        version = pairs[pair, INDEX]
        if only_waiting and table[version, TAGGED] != WAITING:
            continue
        if pairs[pair, FOUND_BY] == BY_ID and not _is_same_record(table, event, version):
            table[version, ALIVE], forgotten[version] = False, event + 1


@routine
def _comparable(
    event: int, table: Int64s, pairs: Int64s, id_anywhere: bool, distinct: Uint32s, bounds: Int64s
) -> int:
    """Keep the pairs that neither their scopes nor --distinct-by tell apart. Gives their count."""
    count = 0
    for pair in range(len(pairs)):
        other, by_id = pairs[pair, INDEX], pairs[pair, FOUND_BY] == BY_ID
        comparable = table[other, SCOPE] == table[event, SCOPE] or (id_anywhere and by_id)
        if comparable and len(bounds) and not by_id:
            ours = distinct[bounds[event] : bounds[event + 1]]
            comparable = not are_distinct(ours, distinct[bounds[other] : bounds[other + 1]])
        if comparable:
            _copy_row(pairs[pair], pairs[count])
            count += 1
    return count


@routine
def _by_history(
    event: int, table: Int64s, pairs: Int64s, rules: Int64s, table_input: bool, verdict: Int64s
) -> bool:
    """Whether the event's source or id settles its verdict. The first rule that fits decides."""
    for pair in range(len(pairs)):
        if _is_same_record(table, event, pairs[pair, INDEX]):
            verdict[REASON], verdict[ORIGINAL] = REPLAY, pairs[pair, INDEX]
            return True
    if verdict[REASON] == RELEASED:
        return True
    compare_edits = rules[COMPARE_EDITS] != 0
    for pair in range(len(pairs)):
        version = pairs[pair, INDEX]
        if pairs[pair, FOUND_BY] != BY_ID:
            break
        # While the mode is tag, verdicts are those that split would have given all along.
        tagged, same_bytes = table[version, TAGGED], _has_same_bytes(table, event, version)
        if tagged == WAITING or (tagged and (rules[TAGS] or same_bytes)):
            continue
        if not same_bytes:
            verdict[REASON] = REVISION
            # A crawler's copy under the publisher's id is no edit by the publisher.
            is_worse = table[event, PREFERENCE] > table[version, PREFERENCE]
            compare_edits |= is_worse and not table_input
        elif abs(table[version, TIME] - table[event, TIME]) <= rules[WINDOW]:
            write_row(verdict, EXACT, version, pairs[pair, SHARED], HARMLESS)
            return True
    return bool(verdict[REASON] == REVISION) and not compare_edits


@routine
def _has_same_bytes(table: Int64s, event: int, other: int) -> bool:
    # Text and scope may come from the key or a header, which CONTENT does not cover.
    same = table[event, CONTENT] == table[other, CONTENT]
    return same and table[event, SCOPE] == table[other, SCOPE] and same_tokens(table, event, other)


@routine
def _is_same_record(table: Int64s, event: int, other: int) -> bool:
    """As one that was kept."""
    same = table[event, SOURCE] == table[other, SOURCE] and not table[other, TAGGED]
    return same and _has_same_bytes(table, event, other)
