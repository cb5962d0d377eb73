"""Asks for releases, take-downs and lifts, one selection at a time, while the pages go on."""

import logging
import secrets
import threading
from dataclasses import dataclass, field
from http import HTTPStatus
from queue import SimpleQueue

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action, now
from firstcopy.errors import FirstcopyError
from firstcopy.lineage.actions import Outcome, act
from firstcopy.lineage.actions.targets import Target
from firstcopy.web.http.model import Refusal
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.indexer import RunOpener

log = logging.getLogger(__name__)

MOST_JOBS = 1000  # whose answers are remembered
NO_SUCH_EVENT = "one of these events is not here, so nothing was done. It may have left the window."


@dataclass
class Job:
    action: Action
    targets: list[Target]
    who: str | None
    scope: str | None  # of the token that asked
    left: list[Identity]  # by a lift, the other blocks of the same story
    time: int = field(default_factory=now)
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by source
    error: str | None = None


class Jobs:
    def __init__(self, open_run: RunOpener) -> None:
        self._open_run = open_run
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._waiting: SimpleQueue[Job | None] = SimpleQueue()
        threading.Thread(target=self._work, name="actions", daemon=True).start()

    def close(self) -> None:
        self._waiting.put(None)

    def begin(
        self,
        reader: IndexReader,
        action: Action,
        targets: list[Target],
        who: str | None,
        left: list[Identity],
    ) -> str:
        """Raises Refusal if the reader has one scope, and a target is not in it."""
        if reader.scope is not None:
            targets = [_within_scope(reader, action, target) for target in targets]
        name, job = secrets.token_hex(8), Job(action, targets, who, reader.scope, left)
        with self._lock:
            if len(self._jobs) >= MOST_JOBS:
                del self._jobs[next(iter(self._jobs))]
            self._jobs[name] = job
        self._waiting.put(job)
        return name

    def job(self, reader: IndexReader, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and reader.scope in (None, job.scope) else None

    def _work(self) -> None:
        while job := self._waiting.get():
            try:
                # The indexer brings the owner's answers, so none is waited for here.
                with self._open_run() as run:
                    outcomes = act(run, job.action, job.targets, job.who, wait=0)
                job.outcomes = {t.source: o for t, o in zip(job.targets, outcomes, strict=True)}
            except FirstcopyError as error:
                log.warning("a %s failed: %s", job.action, error)
                job.error = str(error)
            except Exception:
                log.exception("a %s failed", job.action)
                job.error = "the server's log has the cause."


def _within_scope(reader: IndexReader, action: Action, target: Target) -> Target:
    """Named with its whole digest, since another scope's record may have had the same source."""
    if not (event := reader.exactly(action, Identity.parse(target.source))):
        raise Refusal(HTTPStatus.NOT_FOUND, NO_SUCH_EVENT)
    return Target(f"{event.source}@{event.digest}", target.location)
