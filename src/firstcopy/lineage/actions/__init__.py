"""Release, block and lift, for the commands and the review server."""

import uuid
from collections.abc import Sequence
from itertools import chain
from typing import Any

from msgspec import Struct

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action, Block, Lift, Request, Result, now
from firstcopy.lineage.actions.log import RequestLog, Submission
from firstcopy.lineage.actions.targets import (
    Target,
    block_named,
    blocks_to_lift,
    traces_of,
    versions_of,
)
from firstcopy.lineage.actions.topic_log import TopicLog
from firstcopy.lineage.history import Trace
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.lineage.reader.topics import TopicRunReader
from firstcopy.lineage.replacements import replacements
from firstcopy.terminal import excerpt

LONGEST_NAME = 200


class Outcome(Struct):
    result: Result
    source: str
    id: str | None
    cause: str = ""


def act(
    run: RunReader, action: Action, targets: Sequence[Target], who: str | None, wait: float
) -> list[Outcome]:
    """An outcome for each target, in order. On topics it waits so many seconds for the owner."""
    requester = _Requester(run, who, wait)
    if action == "lift":
        return requester.lift([Identity.parse(target.source) for target in targets])
    with requester.log.locked(action):
        traces = traces_of(run, targets)
        known = [trace for trace in traces if trace]
        if action == "block":
            outcomes = iter(requester.block(known))
        else:
            outcomes = iter(requester.release([[trace] for trace in known]))
    return [
        next(outcomes)
        if trace
        else Outcome("refused", target.source, None, "it has not been judged yet, or is too old")
        for target, trace in zip(targets, traces, strict=True)
    ]


def act_on(
    run: RunReader, action: Action, which: str, who: str | None, wait: float
) -> list[Outcome]:
    """By id or source. Of an id, the latest version is released, and each text is blocked."""
    requester = _Requester(run, who, wait)
    if action == "lift":
        return requester.lift(blocks_to_lift(run, which))
    with requester.log.locked(action):
        traces = versions_of(run, which)
        if action == "release":
            return requester.release([traces])
        texts: dict[tuple[str, str], Trace] = {}
        for trace in traces:
            if not trace.event.error and (trace.event.title or trace.event.text):
                first = texts.setdefault(text := (trace.event.title, trace.event.text), trace)
                if trace.published and not first.published:  # that one must be retracted
                    texts[text] = trace
        return requester.block(list(texts.values()) or traces[-1:])


class _Requester:
    """Makes requests in someone's name, and gets their answers."""

    def __init__(self, run: RunReader, who: str | None, wait: float) -> None:
        self._run = run
        self._who = excerpt(who, LONGEST_NAME) if who else None
        self.log = _log_of(run, wait)

    def release(self, events: Sequence[Sequence[Trace]]) -> list[Outcome]:
        """Each event is given as its versions, oldest first."""
        chosen = self._unless_replaced(list(map(_releasable, events)), events)
        traces = [each for each in chosen if isinstance(each, Trace)]
        answered = iter(self._ask(traces, [Request(**self._about(t), checked={}) for t in traces]))
        return [each if isinstance(each, Outcome) else next(answered) for each in chosen]

    def _unless_replaced(
        self, chosen: list[Trace | Outcome], events: Sequence[Sequence[Trace]]
    ) -> list[Trace | Outcome]:
        """Such an event is in clean, and yet consumers do not show it."""
        settled = {each.source for each in chosen if isinstance(each, Outcome)}
        traces = [trace for trace in chain(*events) if trace.event.record.source in settled]
        replaced = replacements(self._run, traces)
        for each in chosen:
            if isinstance(each, Outcome) and (by := replaced.get(each.source)):
                each.result = "refused"
                each.cause = (
                    f"{excerpt(by.id, LONGEST_NAME)}, of a preferred origin, has replaced it"
                )
        return chosen

    def block(self, traces: Sequence[Trace]) -> list[Outcome]:
        together = [trace.event.record.source for trace in traces]
        requests = [
            Block(**self._about(t), story=_story(t), together=together, published=t.published)
            for t in traces
        ]
        outcomes, replaced = self._ask(traces, requests), replacements(self._run, traces)
        for each in outcomes:
            by = replaced.get(each.source)
            if by and by.source not in together and each.result == "blocked":
                name = excerpt(by.id, LONGEST_NAME)
                advice = f"{name}, of a preferred origin, has replaced it. Take that down as well"
                each.cause = ". ".join(filter(None, (advice, each.cause)))
        return outcomes

    def lift(self, names: Sequence[Identity]) -> list[Outcome]:
        run = self._run
        shards = {r.identity: shard for shard, r in run.action_records() if isinstance(r, Block)}
        ids = {takedown.identity: takedown.id for takedown in run.actions().standing}
        meant = [block_named(run, name, shards, ids) for name in names]
        lifts = [Submission(Lift(**self._signed(b)), shards[b]) for b in meant if b in shards]
        results = {one.identity: (one.result, one.cause) for one in self.log.submit(lifts)}
        found = ((one, *results.get(one, ("not_blocked", ""))) for one in meant)
        return [Outcome(result, one.source, ids.get(one), cause) for one, result, cause in found]

    def _signed(self, event: Identity) -> dict[str, Any]:
        return {"id": uuid.uuid4().hex, **event._asdict(), "time": now(), "who": self._who}

    def _about(self, trace: Trace) -> dict[str, Any]:
        location = trace.entry.location if trace.entry else ""
        return self._signed(Identity.of(trace.event.record)) | {
            "location": location,
            "scope": trace.event.scope,
        }

    def _ask(self, traces: Sequence[Trace], requests: Sequence[Request | Block]) -> list[Outcome]:
        shards = self._run.shards_of([trace.event.record for trace in traces])
        answers = self.log.submit(list(map(Submission, requests, shards, traces)))
        return [_outcome(t, a.result, a.cause) for t, a in zip(traces, answers, strict=True)]


def _log_of(run: RunReader, wait: float) -> RequestLog:
    if isinstance(run, TopicRunReader):
        return TopicLog(run, wait)
    from firstcopy.lineage.actions.file_log import FileLog  # the engine takes a while to import

    assert isinstance(run, FileRunReader)
    return FileLog(run)


def _story(trace: Trace) -> str | None:
    """With stories off, a copy is in its original's story."""
    lineage = trace.lineage
    return lineage.get("story", lineage.get("original_id") if "match" in lineage else None)


def _releasable(traces: Sequence[Trace]) -> Trace | Outcome:
    """The duplicate that is meant, or why there is none. An id means its latest version."""
    latest = traces[-1]
    if latest.event.record.value is None:
        return _outcome(latest, "refused", f"it was deleted by {latest.event.record.source}")
    published = next((trace for trace in reversed(traces) if trace.published), None)
    if published and published.event.record.value == latest.event.record.value:
        how = "it was promoted" if published.promoted else "it was kept"
        how = "it was released before" if published.released else how
        return published if published.only_tagged else _outcome(published, "already_clean", how)
    if letter := latest.last_in("dead_letter"):
        return _outcome(latest, "refused", f"it is a dead letter: {letter.lineage.get('error')}")
    if not latest.entries:
        return _outcome(latest, "refused", "it has not been judged yet, or is too old")
    return latest


def _outcome(trace: Trace, result: Result, cause: str = "") -> Outcome:
    return Outcome(result, trace.event.record.source, trace.event.id, cause)
