"""A run's input and outputs, seen alike whether they are files or topics."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from firstcopy.actions.file import actions_path, read_actions
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import ActionRecord
from firstcopy.actions.versions import Versions
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record
from firstcopy.events.published import Output, Published
from firstcopy.kafka.cluster import Cluster
from firstcopy.lineage.scratch import scratch_errors_explained
from firstcopy.settings.tools import ToolSettings

Spans = dict[tuple[int, str], list[range]]  # input offsets, by shard and partition


@dataclass(frozen=True)
class Holdings:
    """What an output still held when it had been read."""

    starts: dict[str, int] = field(default_factory=dict)  # first offset of each of its places
    compacted: bool = False
    stamps_records: bool = False  # the broker replaces timestamps
    recorded: bool = True  # False if it was written to no file


@dataclass(frozen=True)
class Extent:
    """What bounds an audit. The defaults suit files, from which nothing is ever removed."""

    outputs: dict[Output, Holdings]
    input_starts: dict[str, int] = field(default_factory=dict)
    input_ends: dict[str, int] = field(default_factory=dict)
    lag: int = 0  # input offsets that were yet to be judged when the audit began
    rewinds: Spans = field(default_factory=dict)
    skips: Spans = field(default_factory=dict)
    released: set[str] = field(default_factory=set)  # sources that may be in clean as released
    releases_due: set[str] = field(default_factory=set)  # and those that must be
    other_inputs: set[str] = field(default_factory=set)  # topics that another service may read
    earlier_runs: bool = False  # originals may be in files that are not at hand


class Run(ABC):
    """Nothing here writes or commits. Each method reads afresh, a batch at a time."""

    def __init__(self, settings: ToolSettings, *, table: bool = False) -> None:
        self.settings = settings
        self.table = table
        self.decoder = Decoder(settings)
        self.versions = Versions(settings, table)

    @abstractmethod
    def entries(self, output: Output) -> Iterator[list[Published]]: ...

    @abstractmethod
    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]: ...

    @abstractmethod
    def fetch(self, source: str) -> Record | None:
        """The input record, if it is still there."""

    @abstractmethod
    def extent(self) -> Extent:
        """Ask after reading, so that it covers what retention took meanwhile."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def is_later(self, other: Event, event: Event) -> bool:
        """Whether `other` came after `event`."""

    def notes(self) -> Iterator[tuple[int, ActionRecord]]:
        """Each with its shard. Those of one shard are in order."""
        path = actions_path(self.settings.state_dir, self.settings.duplicates)
        return ((0, note) for note in read_actions(path))

    def actions(self) -> ActionLog:
        return ActionLog(note for _, note in self.notes())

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


@contextmanager
def open_run(
    settings: ToolSettings, files: Sequence[str], cluster: type[Cluster] = Cluster
) -> Iterator[Run]:
    """On the files if any are named, and otherwise on topics."""
    with ExitStack() as stack:
        stack.enter_context(scratch_errors_explained())
        if files:
            from firstcopy.lineage.file_run import FileRun

            yield stack.enter_context(closing(FileRun(settings, files)))
        else:
            from firstcopy.lineage.topic_run import TopicRun, connected

            clients = stack.enter_context(connected(settings.on_topics()))
            yield stack.enter_context(closing(TopicRun(settings, clients, cluster(clients))))
