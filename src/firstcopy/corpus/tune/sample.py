"""An unbroken stretch of a stream. Events picked at random would lose most of their copies."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Records, indexes_of
from firstcopy.events.guard import Guard
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Event, Record
from firstcopy.files.inputs import Inputs
from firstcopy.files.reader import name_of
from firstcopy.files.report import say
from firstcopy.kafka.clients import Clients, connected
from firstcopy.kafka.cluster import Cluster
from firstcopy.kafka.tail import Tail, scan
from firstcopy.kafka.topic import partitions_of
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.tools import ToolSettings
from firstcopy.terminal import printable

MEMORY_SHARE = 8  # records may fill one part in so many of --memory; decoded, they take more
RECORD_OVERHEAD = 200
FURTHER_BACK = (1, 4, 16, 64, 256, 1024)  # times the sample's size


@dataclass(frozen=True)
class Sample:
    inputs: list[str]
    events: list[Event]
    settings: EngineSettings
    table: bool
    timed: bool  # whether the events' times are their own, and not the time of reading
    filled_memory: bool


def from_files(
    paths: Sequence[str], settings: ToolSettings, count: int, scope: str | None
) -> Sample:
    """The first `count` events."""
    paths = list(dict.fromkeys(paths))
    inputs, names = Inputs(paths, settings), list(map(name_of, paths))
    for sentence in inputs.left_out:
        say(sentence)
    records, filled = _take(_of_scope(inputs, settings, scope), count, settings.memory)
    events = _decoded(names, records, settings, scope)
    return Sample(names, events, settings, False, bool(settings.time), filled)


def from_topics(settings: ToolSettings, count: int, scope: str | None) -> Sample:
    """About the latest `count` events. It joins no group and commits nothing."""
    names = list(settings.input)
    with connected(settings) as clients:
        table = Cluster(clients).existing(names, "Correct --input.")[names[0]].compacted
        settings = settings.for_table() if table else settings
        # One scope's events are among the others', so look further back until there are enough.
        for factor in FURTHER_BACK if scope else (1,):
            is_all, latest = _latest_records(clients, names, factor * count)
            records, filled = _take(_of_scope(latest, settings, scope), None, settings.memory)
            if is_all or filled or len(records) >= count:
                break
    events = _decoded(names, _as_produced(records)[-count:], settings, scope)
    return Sample(names, events, settings, table, True, filled)


def _of_scope(
    batches: Iterable[Sequence[Record]], settings: EngineSettings, scope: str | None
) -> Iterator[Sequence[Record]]:
    decoder = open_decoder(settings)
    for records in batches:
        if scope:
            scopes = decoder.scopes_in(decoder.parse(Records.of(records)))
            records = [records[at] for at in indexes_of(each == scope for each in scopes)]
        yield records


def _take(
    batches: Iterable[Sequence[Record]], count: int | None, memory: int
) -> tuple[list[Record], bool]:
    records: list[Record] = []
    room = memory // MEMORY_SHARE
    for record in chain.from_iterable(batches):
        if room <= 0:
            return records, True
        records.append(record)
        room -= len(record.value or b"") + RECORD_OVERHEAD
        if len(records) == count:
            break
    return records, False


def _as_produced(records: list[Record]) -> list[Record]:
    """Partitions interleaved by timestamp, each in its own order: what a live service sees."""
    partitions = defaultdict(list)
    for record in records:
        partitions[record.partition].append(record)
    in_turn = (partitions[name] for name in sorted(partitions))
    return list(heapq.merge(*in_turn, key=lambda record: record.timestamp or 0))


def _decoded(
    names: list[str], records: list[Record], settings: EngineSettings, scope: str | None
) -> list[Event]:
    if scope and not records:
        cause = f"found no event of the scope {scope} in {', '.join(names)}"
        raise FirstcopyError(printable(f"{cause}. Check --for-scope and --scope."))
    if not records:
        raise FirstcopyError(f"there are no events in {', '.join(names)}.")
    decoder = open_decoder(settings)
    events, guard = list(decoder.decode(records)), Guard(settings, decoder)
    guard.examine(events)
    if failure := guard.failure(ended=True):
        raise FirstcopyError(printable(failure))
    for gap in guard.gaps(events):
        say(printable(gap))
    return events


def _latest_records(
    clients: Clients, topics: Collection[str], count: int
) -> tuple[bool, Iterator[list[Record]]]:
    """Whether that is all, and about the last `count` records, of each partition in proportion."""
    partitions = partitions_of(*Cluster(clients).existing(topics, "Correct --input.").values())
    with closing(Tail(clients.consumer_config())) as tail:
        starts, ends = tail.starts(partitions), tail.ends(partitions)
    held = max(sum(ends.values()) - sum(starts.values()), count)
    recent = {name: end + (starts[name] - end) * count // held for name, end in ends.items()}

    def read() -> Iterator[list[Record]]:
        with clients.needing(f"Read on topic {', '.join(topics)}"):
            yield from scan(clients.consumer_config(), recent, ends)

    return recent == starts, read()
