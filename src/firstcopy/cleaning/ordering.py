"""`--keep`: judge events by rank, and give the verdicts back in the order of the input."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

import numpy as np

from firstcopy.cleaning import ranking
from firstcopy.cleaning.feed import Feed, Made
from firstcopy.cleaning.packing import pack_events, pack_verdicts, unpack_events, unpack_verdicts
from firstcopy.cleaning.sorter import Sorter
from firstcopy.errors import FirstcopyError
from firstcopy.events.batches import BATCH_EVENTS
from firstcopy.events.columnar import Events
from firstcopy.kernels.compiling import Int64s, Uint64s
from firstcopy.kernels.strings import ByteStrings
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.store.sizing import MIB, Budget
from firstcopy.threads import side_by_side, signing_threads

MEMORY_SHARE = 32  # for the rows that wait to be sorted
MOST_ROOM = 256 * MIB


def in_order_of_rank(
    settings: CleaningSettings,
    feed: Feed,
    prepare: Callable[[Events], Made],
    judge: Callable[[Made], Verdicts],
) -> Generator[tuple[Events, Verdicts]]:
    """Reads the feed twice. In between, its texts wait on disk. Close it to stop early."""
    room = min(settings.memory // MEMORY_SHARE, MOST_ROOM)
    with closing(Sorter(1, room)) as verdicts:
        with closing(Sorter(ranking.WIDTH + 1, room)) as events:
            count = _rank(settings, feed, events)
            with feed.progress(count) as progress:
                _judge(settings, events, prepare, judge, verdicts, progress)
        yield from _reunited(feed, verdicts)


def _rank(settings: CleaningSettings, feed: Feed, ranked: Sorter) -> int:
    order, count, has_value = ranking.Ranking(settings), 0, False

    def make(events: Events) -> tuple[Events, Int64s]:
        return events, order.ranks(events)

    def add(made: tuple[Events, Int64s]) -> None:
        nonlocal count, has_value
        events, ranks = made
        numbers = np.arange(count, count + len(events))
        ranked.add(np.column_stack([ranks, numbers]), pack_events(events, numbers.tolist()))
        count += len(events)
        has_value |= bool((ranks[:, ranking.VALUE] != ranking.LAST).any())

    with feed.through(make, add) as batches:
        for _ in batches:
            pass
    if count and not has_value:
        raise order.lack()
    return count


def _judge(
    settings: CleaningSettings, ranked: Sorter, prepare: Callable[[Events], Made],
    judge: Callable[[Made], Verdicts], judged: Sorter, progress: Callable[[int], None],
) -> None:  # fmt: skip
    threads, done = signing_threads(), 0
    batch_bytes = 2 * Budget.of(settings.memory).batch_bytes // (threads + 1)

    def batches() -> Iterator[ByteStrings[bytes]]:
        while rows := ranked.take(BATCH_EVENTS, batch_bytes):
            yield rows

    def make(rows: ByteStrings[bytes]) -> tuple[Events, Int64s, Made]:
        events, numbers = unpack_events(rows)
        return events, numbers, prepare(events)

    def in_turn(made: tuple[Events, Int64s, Made]) -> tuple[Events, Int64s, Verdicts]:
        return made[0], made[1], judge(made[2])

    def is_large(rows: ByteStrings[bytes]) -> bool:
        return rows.total_size > 2 * batch_bytes

    with side_by_side(batches(), make, in_turn, threads, is_large) as results:
        for events, numbers, verdicts in results:
            judged.add(numbers[:, None], pack_verdicts(verdicts, events.records))
            progress(done := done + len(numbers))


def _reunited(feed: Feed, judged: Sorter) -> Iterator[tuple[Events, Verdicts]]:
    def verdicts_of(hashes: Uint64s) -> Verdicts:
        if len(rows := judged.take(len(hashes))) == len(hashes):
            verdicts, expected = unpack_verdicts(rows)
            if (hashes == expected).all():
                return verdicts
        raise _changed()

    with feed.through(lambda events: events.records.content_hashes(), verdicts_of) as batches:
        yield from batches
    if judged.take(1):
        raise _changed()


def _changed() -> FirstcopyError:
    return FirstcopyError(
        "--keep reads the input twice, and it changed in between. Run it again once nothing "
        "writes to the input."
    )
