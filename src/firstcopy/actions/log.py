"""What follows from the record of actions, and the file that holds it for a run on files."""

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from msgspec import Struct

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import (
    Action,
    ActionRecord,
    ActionRequest,
    ActionResult,
    BlockedEdit,
    Erase,
    Erased,
    Measured,
    Refused,
    Result,
    Rewind,
    Seed,
    TakeDown,
    decode_values,
    encode_action,
)
from firstcopy.errors import FirstcopyError
from firstcopy.events.model import parse_source
from firstcopy.terminal import printable


class Decision(Struct, frozen=True):
    """A request that has its answer."""

    action: Action
    source: str
    result: Result
    cause: str
    time: int | None  # when it was asked
    who: str | None


class ActionLog:
    """A request or an answer counts once, however often it is added."""

    def __init__(self, records: Iterable[ActionRecord] = ()) -> None:
        self.pending: dict[str, ActionRequest] = {}
        self.overtaken: set[str] = set()  # requests that came before a rewind
        self.decisions: list[Decision] = []
        self.released: set[Identity] = set()
        self.released_names: set[str] = set()  # their ids, or else their sources
        self._standing: dict[Identity, TakeDown] = {}
        self.ever_blocked: set[str] = set()  # sources
        self.seeded: dict[tuple[str, str], Seed] = {}  # by changelog and archive
        self.erasing: dict[str, Erase] = {}  # requests without an answer
        self.erasures: dict[str, list[Erased]] = {}  # by scope
        self._last_seeds: dict[str, Seed] = {}
        self._answered: set[str] = set()
        for action in records:
            self.add(action)

    @property
    def standing(self) -> tuple[TakeDown, ...]:
        return tuple(self._standing.values())

    def add(self, action: ActionRecord) -> None:
        if isinstance(action, ActionRequest) and action.id not in self._answered:
            self.pending[action.id] = action
        elif isinstance(action, ActionResult) and action.request not in self._answered:
            self._settle(action)
        elif isinstance(action, Refused) and action.id not in self._answered:
            self._answered.add(action.id)
            refusal = Decision(
                "release", action.source, "refused", action.cause, action.time, action.who
            )
            self.decisions.append(refusal)
        elif isinstance(action, BlockedEdit | Measured) and action.identity in self._standing:
            self._standing[action.identity] = action.applied_to(self._standing[action.identity])
        elif isinstance(action, Rewind):
            self.overtaken.update(self.pending)
        elif isinstance(action, Seed):
            self.seeded[action.changelog_id, action.archive] = action
            self._last_seeds[action.changelog_id] = action
        elif isinstance(action, Erase) and action.id not in self._answered:
            self.erasing[action.id] = action
        elif isinstance(action, Erased) and action.request not in self._answered:
            self._answered.add(action.request)
            self.erasing.pop(action.request, None)
            self.erasures.setdefault(action.scope, []).append(action)
            self._standing = {
                k: one for k, one in self._standing.items() if one.scope != action.scope
            }

    def is_erased(self, scope: str | None, source: str) -> bool:
        """Whether the service judged this record before it erased its scope."""
        if not (erasures := self.erasures.get(scope or "")):
            return False
        partition, offset = parse_source(source)
        return any(offset < one.offsets.get(partition, offset) for one in erasures)

    def covering(
        self,
        event: Identity,
        id: str | None,
        scope: str | None,
        lineage: Mapping[str, str] = {},
        original_digest: str = "",
    ) -> TakeDown | None:
        """The block, if any stands, for whose sake this event's text is withheld.

        It is on the event, on another version of it or, unless it was released, on its original.
        """
        in_scope = [one for one in self._standing.values() if one.scope == scope]
        found = [one for one in in_scope if one.is_of(event, id)]
        if event not in self.released:
            found += [one for one in in_scope if one.is_original_in(lineage, original_digest)]
        return next(iter(found), None)

    def is_seeded(self, source: str) -> bool:
        """Whether it names a place in a file or folder that was seeded."""
        file, number = parse_source(source)
        archives = (archive for _, archive in self.seeded if number >= 0)
        return any(map(PurePath(file).is_relative_to, archives))

    def half_seeded(self, changelog_id: str) -> Seed | None:
        """The last record of a seeding that did not come to its end."""
        last = self._last_seeds.get(changelog_id)
        return last if last and not last.finished else None

    def _settle(self, answer: ActionResult) -> None:
        self._answered.add(answer.request)
        if asked := self.pending.pop(answer.request, None):
            result = answer.source, answer.result, answer.cause
            self.decisions.append(Decision(asked.action, *result, asked.time, asked.who))
        if answer.result == "released" or answer.original is not None:
            self.released.add(answer.identity)
            self.released_names.add(answer.original or answer.source)
        elif answer.result == "lifted":
            for lifted in list(filter(answer.identity.names, self._standing)):
                del self._standing[lifted]
        elif answer.takedown:
            self._standing[answer.takedown.identity] = answer.takedown
            self.ever_blocked.add(answer.source)


def actions_path(state_dir: Path | None, duplicates: str | None) -> Path | None:
    """Where the next run will look: in the state, or else beside the duplicates."""
    if state_dir:
        return state_dir / "releases.jsonl"
    return Path(f"{duplicates}.releases") if duplicates else None


def read_actions(path: Path | None) -> list[ActionRecord]:
    with _explained(path):
        lines = path.read_bytes().splitlines() if path and path.exists() else []
    return list(decode_values(lines))


def write_actions(path: Path | None, added: Sequence[ActionRecord]) -> None:
    if path and added:
        with recording(path) as (_, record):
            record(*added)


@contextmanager
def recording(path: Path) -> Iterator[tuple[ActionLog, Callable[..., None]]]:
    """The log, and a function that adds records to it and to the file. Writers take turns."""
    with _explained(path), path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        actions = ActionLog(read_actions(path))

        def record(*added: ActionRecord) -> None:
            size = file.seek(0, os.SEEK_END)
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * torn + b"".join(encode_action(action) + b"\n" for action in added))
            file.flush()
            os.fsync(file.fileno())
            for action in added:
                actions.add(action)

        yield actions, record


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FirstcopyError(f"cannot use {printable(str(path))}: {error.strerror}.") from error
