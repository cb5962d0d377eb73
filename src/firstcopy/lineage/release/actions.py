"""Release, block and lift, for the commands and the review server, on files and on topics."""

import uuid
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import (
    Action,
    ActionRequest,
    ActionResult,
    Block,
    Lift,
    Refused,
    Request,
    Rewind,
    now,
)
from firstcopy.lineage.file_run import FileRun
from firstcopy.lineage.history import History, Trace
from firstcopy.lineage.release import (
    Outcome,
    files,
    outcome,
    releasable,
    require_one,
    topics,
    versions,
)
from firstcopy.lineage.run import Run
from firstcopy.lineage.topic_run import TopicRun
from firstcopy.terminal import excerpt

LONGEST_NAME = 200


class Target(NamedTuple):
    source: str  # perhaps with a digest: see Identity
    location: str | None = None  # in clean or the duplicates. Without it, they are read whole


def act(
    run: Run, action: Action, targets: Sequence[Target], who: str | None, wait: float
) -> list[Outcome]:
    """An outcome for each target, in order. On topics it waits so many seconds for the owner."""
    agent = Agent(run, who, wait)
    if action == "lift":
        return agent.lift([Identity.parse(target.source) for target in targets])
    with _turn(run, action):
        traces = _traces(run, targets)
        known = [trace for trace in traces if trace]
        if action == "block":
            outcomes = iter(agent.block(known))
        else:
            outcomes = iter(agent.release([releasable([trace]) for trace in known]))
    return [
        next(outcomes) if trace else Outcome("refused", target.source, None, "no output holds it")
        for target, trace in zip(targets, traces, strict=True)
    ]


def act_on(run: Run, action: Action, which: str, who: str | None, wait: float) -> list[Outcome]:
    """By id or source. Of an id, the latest version is released, and each text is blocked."""
    agent = Agent(run, who, wait)
    if action == "lift":
        return agent.lift(_to_lift(run, which))
    with _turn(run, action):
        traces = versions(run, which)
        if action == "release":
            return agent.release([releasable(traces)])
    texts: dict[tuple[str, str], Trace] = {}
    for trace in traces:
        if not trace.event.error and (trace.event.title or trace.event.text):
            texts.setdefault((trace.event.title, trace.event.text), trace)
    return agent.block(list(texts.values()) or traces[-1:])


def _turn(run: Run, action: Action) -> AbstractContextManager[None]:
    return files.turn(run) if action == "release" and isinstance(run, FileRun) else nullcontext()


def _to_lift(run: Run, which: str) -> list[Identity]:
    """From the notes if they know the name, since the event may have left every topic."""
    actions, name = run.actions(), Identity.parse(which)
    if blocks := [one for one in actions.standing if one.id == which]:
        first = blocks[0]
        others = [b for b in blocks if b.scope != first.scope or not first.is_of(b.identity, b.id)]
        require_one({str(one.identity): one.scope for one in (first, *others)})
        return [one.identity for one in blocks]
    for source in (name.source, run.spelled(name.source)):
        if source in actions.ever_blocked:
            return [Identity(source, name.digest)]
    events = [Identity.of(trace.event.record) for trace in versions(run, which)]
    asked = {request.identity for request in actions.pending.values()}
    return [event for event in events if event in asked] or events[-1:]


def _traces(run: Run, targets: Sequence[Target]) -> list[Trace | None]:
    """After a rewind, one place does not tell all that became of a record."""
    rewinds = [note.spans for _, note in run.notes() if isinstance(note, Rewind)]
    names = [Identity.parse(target.source) for target in targets]
    found: dict[str, Trace] = {}
    for name, (_, location) in zip(names, targets, strict=True):
        entry = run.entry_at(location) if location else None
        # A tagged duplicate is known by its record in the duplicates.
        if (
            entry
            and entry.record.source == name.source
            and not (entry.output == "clean" and "match" in entry.lineage)
        ):
            record = entry.record
            spans = (range(*spans.get(record.partition, (0, 0))) for spans in rewinds)
            if not any(record.offset in span for span in spans):
                found[name.source] = Trace(run.decoder.decode([record])[0], [entry])
    if others := {name.source for name in names} - found.keys():
        found |= {t.event.record.source: t for t in History(run, others, 2 * len(others)).traces}
    traces = (found.get(run.spelled(name.source)) for name in names)
    return [
        trace if trace and Identity.of(trace.event.record).digest.startswith(name.digest) else None
        for name, trace in zip(names, traces, strict=True)
    ]


class Agent:
    """Makes requests in someone's name, and gets their answers."""

    def __init__(self, run: Run, who: str | None, wait: float) -> None:
        self._run = run
        self._who = excerpt(who, LONGEST_NAME) if who else None
        self._wait = wait

    def release(self, chosen: Sequence[Trace | Outcome]) -> list[Outcome]:
        run, traces = self._run, [each for each in chosen if isinstance(each, Trace)]
        checked, causes = {}, {}
        if isinstance(run, TopicRun):
            checked = run.input_ends()  # the owner answers for whatever arrives from here on
            causes = topics.obstacles(run, [trace.event for trace in traces])
            refused = [t.event.record for t in traces if t.event.record.source in causes]
            notes = [
                Refused(**self._about(Identity.of(r)), cause=causes[r.source]) for r in refused
            ]
            topics.record(run, list(zip(run.shards_of(refused), notes, strict=True)))
        traces = [trace for trace in traces if trace.event.record.source not in causes]
        answered = iter(self._ask(traces, Request, checked=checked))

        def result(each: Trace | Outcome) -> Outcome:
            if isinstance(each, Outcome):
                return each
            cause = causes.get(each.event.record.source)
            return outcome(each, "refused", cause) if cause else next(answered)

        return list(map(result, chosen))

    def block(self, traces: Sequence[Trace]) -> list[Outcome]:
        return self._ask(traces, Block, together=[t.event.record.source for t in traces])

    def lift(self, names: Sequence[Identity]) -> list[Outcome]:
        shards = {n.identity: shard for shard, n in self._run.notes() if isinstance(n, Block)}
        ids = {takedown.identity: takedown.id for takedown in self._run.actions().standing}
        meant = [self._block_named(name, shards, ids) for name in names]
        lifts = [(shards[one], None, Lift(**self._about(one))) for one in meant if one in shards]
        results = {
            answer.identity: (answer.result, answer.cause) for answer in self._answers(lifts)
        }
        found = ((one, *results.get(one, ("not_blocked", ""))) for one in meant)
        return [Outcome(result, one.source, ids.get(one), cause) for one, result, cause in found]

    def _block_named(
        self, name: Identity, asked: Collection[Identity], standing: Collection[Identity]
    ) -> Identity:
        """Of several records that have had one source, it is the one that has it now."""
        named = list(filter(name.names, asked))
        if len(named) > 1:
            [trace] = _traces(self._run, [Target(name.source)])
            if trace and (present := Identity.of(trace.event.record)) in named:
                return present
            named = [one for one in named if one in standing]
            require_one(dict.fromkeys(map(str, named)))
        return named[0] if named else name

    def _about(self, event: Identity) -> dict[str, Any]:
        return {"id": uuid.uuid4().hex, **event._asdict(), "time": now(), "who": self._who}

    def _ask(
        self, traces: Sequence[Trace], kind: type[Request | Block], **more: Any
    ) -> list[Outcome]:
        records = [trace.event.record for trace in traces]
        requests = []
        for trace, record, shard in zip(traces, records, self._run.shards_of(records), strict=True):
            fields = self._about(Identity.of(record)) | more
            fields["location"] = trace.entry.location if trace.entry else ""
            if kind is Block:
                lineage = trace.lineage  # with stories off, a copy is in its original's
                copied = lineage.get("original_id") if "match" in lineage else None
                fields["story"] = lineage.get("story", copied)
            requests.append((shard, trace, kind(**fields)))
        answers = zip(traces, self._answers(requests), strict=True)
        return [outcome(trace, answer.result, answer.cause) for trace, answer in answers]

    def _answers(
        self, requests: Sequence[tuple[int, Trace | None, ActionRequest]]
    ) -> list[ActionResult]:
        if isinstance(self._run, TopicRun):
            return topics.ask(self._run, [(shard, each) for shard, _, each in requests], self._wait)
        from firstcopy.lineage.release import recorded  # the engine takes a while to import

        assert isinstance(self._run, FileRun)
        return recorded.decide(self._run, [(trace, each) for _, trace, each in requests])
