"""The reader's interface, which is the same for files and for topics."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from firstcopy.actions.identity import Versions
from firstcopy.actions.log import ActionLog, actions_path, read_actions
from firstcopy.actions.records import ActionRecord
from firstcopy.events.inputs import open_decoder
from firstcopy.events.model import Event, Record
from firstcopy.events.published import Output, Published
from firstcopy.events.retraction import Retraction
from firstcopy.settings.tools import ToolSettings

Spans = dict[tuple[int, str], list[range]]  # input offsets, by shard and partition
Positions = dict[str, int | str]  # how far each partition or file has been followed


class OutdatedError(Exception):
    """What was read before is of other outputs, or was read with other settings."""


@dataclass(frozen=True)
class FollowedBatch:
    positions: Positions  # after it
    entries: list[Published] = field(default_factory=list)
    actions: list[ActionRecord] = field(default_factory=list)
    caught_up: bool = False  # with what there was when `follow` began


@dataclass(frozen=True)
class OutputState:
    """What an output still held when it had been read."""

    starts: dict[str, int] = field(default_factory=dict)  # first offset of each of its places
    compacted: bool = False
    stamps_records: bool = False  # the broker replaces timestamps
    recorded: bool = True  # False if it was written to no file or topic


@dataclass(frozen=True)
class AuditBounds:
    """What bounds an audit. The defaults suit files, from which nothing is ever removed."""

    outputs: dict[Output, OutputState]
    input_starts: dict[str, int] = field(default_factory=dict)
    input_ends: dict[str, int] = field(default_factory=dict)
    lag: int = 0  # input offsets that were yet to be judged when the audit began
    rewinds: Spans = field(default_factory=dict)
    skips: Spans = field(default_factory=dict)
    released: set[str] = field(default_factory=set)  # sources that may be in clean as released
    releases_due: set[str] = field(default_factory=set)  # and those that must be
    other_inputs: set[str] = field(default_factory=set)  # topics that another service may read
    earlier_runs: bool = False  # originals may be in files that are not at hand


class Selection(Protocol):
    """Some of a run's records. The reader itself is the selection of all."""

    def entries(self, output: Output) -> Iterator[list[Published]]: ...

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]: ...


class RunReader(ABC):
    """Nothing here writes or commits. Each method reads from the start, a batch at a time."""

    identity: object  # of the outputs. Positions hold only while it stays the same
    window: int | None = None  # after which an entry is of no more interest, if the outputs grow

    def __init__(self, settings: ToolSettings, *, table: bool = False) -> None:
        self.settings = settings
        self.table = table
        self.decoder = open_decoder(settings)
        self.versions = Versions(settings, table)

    @abstractmethod
    def entries(self, output: Output) -> Iterator[list[Published]]: ...

    @abstractmethod
    def entries_at(self, locations: Collection[str]) -> Iterator[list[Published]]:
        """Those of these entries that are still there, a few at a time."""

    @abstractmethod
    def follow(self, positions: Positions) -> Iterator[FollowedBatch]:
        """All outputs from those positions on, and then whatever is added to them.

        The first batch has every action so far, so that the caller knows the blocks before it sees
        any text. A batch is empty when there is nothing to read. It ends when the reader must be
        opened again, and raises OutdatedError if the positions are of other outputs.
        """

    @abstractmethod
    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]: ...

    @abstractmethod
    def fetch(self, source: str) -> Record | None:
        """The input record, if it is still there."""

    @abstractmethod
    def extent(self) -> AuditBounds:
        """Ask after reading, so that it covers what retention took meanwhile."""

    @abstractmethod
    def retractions(self) -> Iterator[tuple[str, Retraction]]:
        """Each with its location. Those of one event are in order."""

    @abstractmethod
    def retractions_state(self) -> OutputState: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def is_later(self, other: Event, event: Event) -> bool:
        """Whether `other` came after `event`."""

    @abstractmethod
    def stamp(self, record: Record) -> int:
        """What orders input records across partitions or files."""

    def select(self, sources: Collection[str], ids: Collection[str] = ()) -> Selection:
        """At least the records with these sources or ids, where that is quicker than all."""
        return self

    def entries_naming(self, output: Output, names: Collection[str]) -> Iterator[list[Published]]:
        """At least those whose lineage has one of these sources or stories, or else all."""
        return self.entries(output)

    def action_records(self) -> Iterator[tuple[int, ActionRecord]]:
        """Each with its shard. Those of one shard are in order."""
        path = actions_path(self.settings.state_dir, self.settings.duplicates)
        return ((0, action) for action in read_actions(path))

    def actions(self) -> ActionLog:
        return ActionLog(action for _, action in self.action_records())

    def entry_at(self, location: str) -> Published | None:
        """The record at that place in an output, if one fetch finds it."""
        return None

    def begin_audit(self) -> None:  # noqa: B027
        """Fix which records count as judged. Outputs read from now on hold them all."""

    def judged(self, shard: int, partition: str, offset: int) -> bool:
        return True

    def shards_of(self, records: list[Record]) -> list[int]:
        return [0] * len(records)

    def may_be_dead_letter(self, event: Event) -> bool:
        return event.error is not None

    def comparable(self, value: bytes) -> bytes:
        """The part of a value that every output preserves."""
        return value

    def spelled(self, source: str) -> str:
        """A source as this run's records spell it."""
        return source

    def decoded(self, entries: list[Published]) -> Iterator[tuple[Published, Event]]:
        return zip(entries, self.decoder.decode([entry.record for entry in entries]), strict=True)


def retractions_in(records: Iterable[Record]) -> Iterator[tuple[str, Retraction]]:
    """A stray record is passed over."""
    for record in records:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield record.source, msgspec.json.decode(record.value or b"", type=Retraction)
