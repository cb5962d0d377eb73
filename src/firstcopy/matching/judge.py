"""Each event's verdict, from its table of pairs. Kernels that read no store and no clock."""

from firstcopy.kernels.compiling import Bools, Int64s, kernel, routine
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
    REASON,
    RELEASED,
    REPLAY,
    REVISION,
    TOMBSTONE,
    WITHHELD,
    write_row,
)
from firstcopy.matching.pool import (
    ALIVE,
    CONTENT,
    ID_COLUMN,
    INDEX,
    SCOPE,
    SIZE,
    SOURCE,
    TAGGED,
    TIME,
    Pool,
)
from firstcopy.matching.rules.kinds import HARMLESS
from firstcopy.matching.versions import only_versions
from firstcopy.matching.wording import Rules, Wording, by_wording


@kernel
def judge_all(
    pool: Pool, wording: Wording, rules: Rules, start: int, anywhere: Bools, keep: Bools,
    verdicts: Int64s, forgotten: Int64s, copies: Int64s,
) -> None:  # fmt: skip
    """From `start` on, each event as if those before it were already stored.

    `verdicts` and `keep` come with what each event is by itself. Its id counts in every scope if
    it is marked in `anywhere`. If `copies` has several rows, they are left with the originals
    that the last event copies, whatever its verdict. An index that is `forgotten` gets the count of
    events up to the one that did it. With `rules.tags`, a duplicate that has an id is left
    TAGGED, and found by its id alone.
    """
    pool, wording, rules, verdicts, copies = borrowed((pool, wording, rules, verdicts, copies))
    table, _, _, buckets, heads, links, pairs, counters = pool
    for event in range(start, len(keep)):
        reason = verdicts[event, REASON]
        if reason in (ERROR, WITHHELD):
            continue
        column = table[event, ID_COLUMN]
        has_id = column != NOTHING and buckets[event, column] != NOTHING
        taggable = rules.tags and has_id and table[event, SIZE] > 0
        named, count = gather(event, table, buckets, heads, links, pairs, counters, rules.window)
        if count:  # most events resemble nothing
            count = verify(event, pool, named, count, rules.threshold, rules.salt)
            count = _within_scope(event, table, pairs[:count], anywhere[event])
        if count and pairs[0, FOUND_BY] == BY_ID:
            count = only_versions(event, pool, count, reason == TOMBSTONE, rules.salt)
        if count and (reason in (NEW, RELEASED)):
            settled = _by_history(event, table, pairs[:count], rules, verdicts[event], taggable)
            if not settled or len(copies) > 1:
                by_wording(event, pool, count, wording, rules, copies)
            if not settled and (verdicts[event, REASON] == NEW or copies[0, REASON] >= EXACT):
                for column in range(copies.shape[1]):
                    verdicts[event, column] = copies[0, column]
            reason = verdicts[event, REASON]
        if taggable and (reason >= EXACT or (reason == NEW and not keep[event])):
            table[event, TAGGED] = not _has_kept_version(table, pairs[:count])
        if reason < EXACT or table[event, TAGGED]:
            _forget_versions(event, table, pairs[:count], forgotten)
        keep[event] &= reason != REPLAY and reason < EXACT
        if keep[event] or table[event, TAGGED]:
            post(event, table, buckets, heads, links, counters)


@routine
def _has_kept_version(table: Int64s, pairs: Int64s) -> bool:
    for pair in range(len(pairs)):
        if pairs[pair, FOUND_BY] == BY_ID and not table[pairs[pair, INDEX], TAGGED]:
            return True
    return False


@routine
def _forget_versions(event: int, table: Int64s, pairs: Int64s, forgotten: Int64s) -> None:
    for pair in range(len(pairs)):
        version = pairs[pair, INDEX]
        if pairs[pair, FOUND_BY] == BY_ID and not _is_same_record(table, event, version):
            table[version, ALIVE], forgotten[version] = False, event + 1


@routine
def _within_scope(event: int, table: Int64s, pairs: Int64s, id_anywhere: bool) -> int:
    count = 0
    for pair in range(len(pairs)):
        same = table[pairs[pair, INDEX], SCOPE] == table[event, SCOPE]
        if same or (id_anywhere and pairs[pair, FOUND_BY] == BY_ID):
            for column in range(pairs.shape[1]):
                pairs[count, column] = pairs[pair, column]
            count += 1
    return count


@routine
def _by_history(
    event: int, table: Int64s, pairs: Int64s, rules: Rules, verdict: Int64s, taggable: bool
) -> bool:
    """Whether the event's source or id settles its verdict. The first rule that fits decides."""
    for pair in range(len(pairs)):
        if _is_same_record(table, event, pairs[pair, INDEX]):
            verdict[REASON], verdict[ORIGINAL] = REPLAY, pairs[pair, INDEX]
            return True
    if verdict[REASON] == RELEASED:
        return True
    for pair in range(len(pairs)):
        version = pairs[pair, INDEX]
        if pairs[pair, FOUND_BY] != BY_ID:
            break
        # While the mode is tag, verdicts are those that split would have given all along.
        if table[version, TAGGED] and (taggable or _has_same_bytes(table, event, version)):
            continue
        if not _has_same_bytes(table, event, version):
            verdict[REASON] = REVISION
        elif abs(table[version, TIME] - table[event, TIME]) <= rules.window:
            write_row(verdict, EXACT, version, pairs[pair, SHARED], HARMLESS)
            return True
    return bool(verdict[REASON] == REVISION) and not rules.compare_edits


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
