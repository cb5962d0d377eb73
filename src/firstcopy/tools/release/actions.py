"""Release, block and lift, for the commands and the review server, on files and on topics."""

import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from firstcopy.actions.notes import (
    Action,
    Answer,
    Asking,
    Block,
    Lift,
    Request,
    Rewind,
    digest_of,
    now,
)
from firstcopy.terminal import excerpt
from firstcopy.tools.file_run import FileRun
from firstcopy.tools.history import History, Trace
from firstcopy.tools.release import (
    Outcome,
    choose,
    outcome,
    releasable,
    require_one_scope,
    topics,
    versions,
)
from firstcopy.tools.run import Run
from firstcopy.tools.topic_run import TopicRun

LONGEST_NAME = 200


class Target(NamedTuple):
    source: str
    location: str | None = None  # in clean or the duplicates. Without it, they are read whole


def act(
    run: Run, action: Action, targets: Sequence[Target], who: str | None, wait: float
) -> list[Outcome]:
    """An outcome for each target, in order. On topics it waits so many seconds for the owner."""
    agent = Agent(run, who, wait)
    if action == "lift":
        return agent.lift([target.source for target in targets])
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
    if action == "release":
        return agent.release([choose(run, which)])
    if action == "lift":
        return agent.lift(_blocked_sources(run, which))
    traces = versions(run, which)
    texts: dict[tuple[str, str], Trace] = {}
    for trace in traces:
        if not trace.event.error and (trace.event.title or trace.event.text):
            texts.setdefault((trace.event.title, trace.event.text), trace)
    return agent.block(list(texts.values()) or traces[-1:])


def _blocked_sources(run: Run, which: str) -> list[str]:
    """From the notes if they know the name, since the event may have left every topic."""
    names = which, run.spelled(which)
    named = [one for one in run.actions().standing if one.id == which or one.source in names]
    require_one_scope({one.scope: one.source for one in named})
    if named:
        return list(dict.fromkeys(one.source for one in named))
    sources = [trace.event.record.source for trace in versions(run, which)]
    asked = {request.source for request in run.actions().pending.values()}
    return [source for source in sources if source in asked] or sources[-1:]


def _traces(run: Run, targets: Sequence[Target]) -> list[Trace | None]:
    """After a rewind, one place does not tell all that became of a record."""
    rewinds = [note.spans for _, note in run.notes() if isinstance(note, Rewind)]
    found: dict[str, Trace] = {}
    for target in targets:
        entry = run.entry_at(target.location) if target.location else None
        if entry and (record := entry.record).source == target.source:
            spans = (range(*spans.get(record.partition, (0, 0))) for spans in rewinds)
            if not any(record.offset in span for span in spans):
                found[target.source] = Trace(run.decoder.decode([record])[0], [entry])
    if others := {target.source for target in targets} - found.keys():
        found |= {t.event.record.source: t for t in History(run, others, 2 * len(others)).traces}
    return [found.get(run.spelled(target.source)) for target in targets]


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
        traces = [trace for trace in traces if trace.event.record.source not in causes]
        answered = iter(self._ask(traces, Request, checked=checked))

        def result(each: Trace | Outcome) -> Outcome:
            if isinstance(each, Outcome):
                return each
            cause = causes.get(each.event.record.source)
            return outcome(each, "refused", cause) if cause else next(answered)

        return list(map(result, chosen))

    def block(self, traces: Sequence[Trace]) -> list[Outcome]:
        return self._ask(traces, Block)

    def lift(self, sources: Sequence[str]) -> list[Outcome]:
        blocks = {n.source: shard for shard, n in self._run.notes() if isinstance(n, Block)}
        ids = {takedown.source: takedown.id for takedown in self._run.actions().standing}
        lifts = [(blocks[s], None, Lift(**self._about(s))) for s in sources if s in blocks]
        answers = {answer.source: answer for answer in self._answers(lifts)}
        return [
            Outcome(answers[source].result, source, ids.get(source), answers[source].cause)
            if source in answers
            else Outcome("not_blocked", source, None)
            for source in sources
        ]

    def _about(self, source: str) -> dict[str, Any]:
        return {"id": uuid.uuid4().hex, "source": source, "time": now(), "who": self._who}

    def _ask(
        self, traces: Sequence[Trace], kind: type[Request | Block], **more: Any
    ) -> list[Outcome]:
        records = [trace.event.record for trace in traces]
        requests = []
        for trace, record, shard in zip(traces, records, self._run.shards_of(records), strict=True):
            entry = trace.last_in("duplicates") or trace.last_in("clean")
            fields = self._about(record.source) | more
            fields |= {"digest": digest_of(record), "location": entry.location if entry else ""}
            if kind is Block:
                fields["story"] = trace.lineage.get("story")
            requests.append((shard, trace, kind(**fields)))
        answers = zip(traces, self._answers(requests), strict=True)
        return [outcome(trace, answer.result, answer.cause) for trace, answer in answers]

    def _answers(self, requests: Sequence[tuple[int, Trace | None, Asking]]) -> list[Answer]:
        if isinstance(self._run, TopicRun):
            return topics.ask(self._run, [(shard, each) for shard, _, each in requests], self._wait)
        from firstcopy.tools.release import recorded  # the engine takes a while to import

        assert isinstance(self._run, FileRun)
        return recorded.decide(self._run, [(trace, each) for _, trace, each in requests])
