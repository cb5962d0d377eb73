"""Where requests go, and where their answers come from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from firstcopy.actions.records import Action, ActionRequest, ActionResult
from firstcopy.lineage.history import Trace


class Submission(NamedTuple):
    request: ActionRequest
    shard: int
    trace: Trace | None = None  # a lift needs no event


class RequestLog(Protocol):
    def locked(self, action: Action) -> AbstractContextManager[None]:
        """Hold it from finding the events until the answers are recorded."""

    def submit(self, submissions: Sequence[Submission]) -> list[ActionResult]:
        """Records the requests, and gives an answer to each, in order."""
