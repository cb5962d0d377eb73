"""The record of actions: what people asked for, the answers, and what a block remembers."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import ClassVar, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from firstcopy.actions.identity import Identity
from firstcopy.events.model import Record, name_of
from firstcopy.events.retraction import Retraction
from firstcopy.signing.scheme import Scheme
from firstcopy.store.entry import decode_entry

Action = Literal["release", "block", "lift"]
Result = Literal[
    "released", "already_clean", "blocked", "already_blocked", "lifted", "not_blocked", "refused",
    "pending",
]  # fmt: skip


def require_shingles(hashes: bytes) -> None:
    if len(hashes) % 4:
        raise ValueError("a shingle has four bytes")


class Spared(Struct, frozen=True, array_like=True):
    """An event that has the blocked wording, and had been released. Its edits go through."""

    source: str
    id: str | None
    content: int


class TakeDown(Struct, frozen=True, omit_defaults=True):
    """It holds hashes, and no text."""

    source: str
    digest: str
    id: str | None
    scope: str
    story: str | None
    scheme: str
    entry: bytes  # as the index has it
    common: bytes | None = None  # shingles that other stories have too. None until measured
    spared: tuple[Spared, ...] = ()
    id_is_label: bool = False  # it was blocked under --revisions ignore
    edits: tuple[bytes, ...] = ()  # the entries of other texts that have since come under its id
    published: bool = False  # it was in clean, so it was retracted

    def __post_init__(self) -> None:
        """So that a stray record fails as it is read, and is passed over."""
        Scheme.parse(self.scheme)
        for entry in (self.entry, *self.edits):
            decode_entry(entry)
        require_shingles(self.common or b"")

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)

    @property
    def blocked_id(self) -> str | None:
        return None if self.id_is_label else self.id

    def retraction(self, *, lifted: bool = False) -> Retraction:
        event = name_of(self.id, self.source), self.scope or None, self.source
        return (
            Retraction(*event, "lifted", lifts="blocked")
            if lifted
            else Retraction(*event, "blocked")
        )

    def is_of(self, event: Identity, id: str | None) -> bool:
        """Whether that is this event, or another version of it. Scopes are not compared."""
        return event.is_version_of(id, self.identity, self.blocked_id)

    def is_original_in(self, lineage: Mapping[str, str], digest: str = "") -> bool:
        """Whether that is the lineage of a duplicate of it. `digest` is the original's."""
        original = Identity(lineage.get("original_source", ""), digest)
        return "match" in lineage and self.is_of(original, lineage.get("original_id"))


def now() -> int:
    return time.time_ns() // 10**6


class OfAnEvent(Struct):
    source: str
    digest: str

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)


class ActionResult(Struct, tag="answer"):
    """Written in the transaction that publishes the event: both are there, or neither."""

    request: str
    source: str
    digest: str
    result: Result
    cause: str = ""
    time: int | None = None
    takedown: TakeDown | None = None  # a block holds from this record on
    original: str | None = None  # the id, or else the source, of the event that a release keeps

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)


class ActionRequest(OfAnEvent, kw_only=True):
    """It only points to an event. Release 0.1.0 wrote no `time` or `who`."""

    action: ClassVar[Action]

    id: str
    digest: str = ""  # a lift without one ends every block on its source
    time: int | None = None
    who: str | None = None
    scope: str | None = None  # of the event, so that its tenant sees the request

    def answer(
        self,
        result: Result,
        cause: str = "",
        takedown: TakeDown | None = None,
        original: str | None = None,
    ) -> ActionResult:
        return ActionResult(self.id, *self.identity, result, cause, now(), takedown, original)


class Request(ActionRequest, tag="request", kw_only=True):
    action = "release"

    location: str  # in the duplicates topic, which often outlasts the input
    checked: dict[str, int]  # before these input offsets, nothing supersedes it


class Block(ActionRequest, tag="block", kw_only=True):
    action = "block"

    location: str = ""  # in clean or the duplicates, should the input no longer hold it
    story: str | None = None
    together: list[str] = []  # the sources that are taken down with it
    published: bool = False  # whoever asks has seen it in clean


class Lift(ActionRequest, tag="lift", kw_only=True):
    action = "lift"


class Refused(OfAnEvent, tag="refused"):
    """A release that was refused before the owner was asked. No request stands for it."""

    id: str
    time: int
    who: str | None
    cause: str
    scope: str | None = None


class BlockedEdit(OfAnEvent, tag="blocked_edit"):
    """Another text came under the id of this blocked event. It is stopped under any id now."""

    entry: bytes

    def __post_init__(self) -> None:
        decode_entry(self.entry)

    def applied_to(self, takedown: TakeDown) -> TakeDown:
        is_new = self.entry not in takedown.edits
        return replace(takedown, edits=(*takedown.edits, self.entry)) if is_new else takedown


class Measured(OfAnEvent, tag="measured"):
    """Completes the block of this event, which an earlier release recorded."""

    common: bytes
    spared: tuple[Spared, ...]

    def __post_init__(self) -> None:
        require_shingles(self.common)

    def applied_to(self, takedown: TakeDown) -> TakeDown:
        return replace(takedown, common=self.common, spared=self.spared)


class Rewind(Struct, tag="rewind"):
    """The owner was told to read these offsets again: from the first, up to the second."""

    spans: dict[str, tuple[int, int]]


class Skip(Struct, tag="skip"):
    """The owner was told to pass over these offsets."""

    spans: dict[str, tuple[int, int]]


class Seed(Struct, tag="seed"):
    """So much of an archive is in the index. Written in the transaction that put it there."""

    changelog_id: str  # the releases topic may outlast a changelog
    archive: str
    count: int  # of records
    digest: str  # of those records, and of the settings that read them
    finished: bool = False  # the command came to its end


class Erase(Struct, tag="erase"):
    """A request to forget all of a scope."""

    id: str
    scope: str
    time: int
    who: str | None = None


class Erased(Struct, tag="erased"):
    """Written in the transaction that forgets the last of the scope's entries."""

    request: str
    scope: str
    time: int
    entries: int  # how many were forgotten
    offsets: dict[str, int] = {}  # the scope's records before these are erased. Empty on files


ActionRecord = (
    Request | Block | Lift | ActionResult | Refused | BlockedEdit | Measured | Rewind | Skip | Seed
    | Erase | Erased
)  # fmt: skip
_decoder = msgspec.json.Decoder(ActionRecord)


def encode_action(action: ActionRecord | ActionRequest) -> bytes:
    return msgspec.json.encode(action)


def decode_actions(records: Iterable[Record]) -> Iterator[ActionRecord]:
    return decode_values(record.value or b"" for record in records)


def decode_values(values: Iterable[bytes]) -> Iterator[ActionRecord]:
    """A stray record is passed over: it must not stop the owner."""
    for value in values:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield _decoder.decode(value)


def rewind_between(reached: Mapping[str, int], resuming: Mapping[str, int]) -> Rewind | None:
    """What to record, if any partition resumes before the offset that it had reached."""
    spans = {
        partition: (offset, reached[partition])
        for partition, offset in resuming.items()
        if offset < reached.get(partition, offset)
    }
    return Rewind(spans) if spans else None


def skip_between(reached: Mapping[str, int], resuming: Mapping[str, int]) -> Skip | None:
    """What to record, if any partition resumes beyond the offset that it had reached."""
    spans = {
        partition: (reached.get(partition, 0), offset)
        for partition, offset in resuming.items()
        if offset > reached.get(partition, 0)
    }
    return Skip(spans) if spans else None
