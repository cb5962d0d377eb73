"""`firstcopy explain`: an event's verdict, with the evidence for it."""

from collections.abc import Collection
from contextlib import suppress
from itertools import chain
from typing import Literal

from msgspec import Struct

from firstcopy.actions.identity import Identity
from firstcopy.actions.log import ActionLog, Decision
from firstcopy.events.model import Event
from firstcopy.events.origins import origin_of
from firstcopy.events.published import Published
from firstcopy.lineage.diff import Passage, word_diff
from firstcopy.lineage.distinct import KeptApart, kept_apart
from firstcopy.lineage.history import History, Trace
from firstcopy.lineage.reader.base import RunReader
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.lineage.replacements import Replacement, replacements
from firstcopy.matching.verdict import MATCHES


class ExplainedChange(Struct):
    """One that keeps an event from being a copy, in the words of both."""

    kind: str
    before: str
    after: str


class Resemblance(Struct):
    """An original, or what an event resembled and was kept all the same."""

    id: str | None
    source: str
    time: str | None
    similarity: float | None
    threshold: float | None
    scheme: str | None
    title: str | None = None  # this and the diff are None if its text is no longer to be had
    diff: list[Passage] | None = None  # from its text to the event's
    changes: list[ExplainedChange] = []  # of an event that `differs`; the deciding one is the first
    seeded: bool = False  # it is in an archive, and in no topic
    taken_down: bool = False


class Copy(Struct):
    id: str | None
    source: str
    match: str
    similarity: float | None


class StoryMember(Struct):
    """Another kept event of a story."""

    id: str | None
    source: str
    relation: str | None  # None for the one that began it, or an edit or a correction


class ExplainedEvent(Struct):
    source: str
    id: str | None
    scope: str | None
    title: str
    verdict: Literal["clean", "duplicate", "dead_letter", "seeded", "none"]
    reason: str | None  # for a dead letter, its error
    released: bool
    locations: list[str]
    original: Resemblance | None
    difference: str | None = None  # of an event that `differs`
    copy_count: int = 0
    copies: list[Copy] = []
    withheld_for: str | None = None  # the source of the take-down that hides its title and text
    story: str | None = None
    relation: str | None = None  # to its original
    member_count: int = 0
    members: list[StoryMember] = []
    actions: list[Decision] = []  # each release, block and lift that was asked for
    origin: str | None = None  # if origins are preferred, or named by a field
    replaced_by: Replacement | None = None  # unless it has been promoted since
    promoted: bool = False
    kept_apart: KeptApart | None = None
    erased: bool = False  # the service has forgotten it, with its scope


class Explanation(Struct):
    events: list[ExplainedEvent]  # oldest first
    earlier_left_out: bool


def explain(run: RunReader, which: str, limit: int) -> Explanation:
    """Accounts for up to `limit` events with this id or source, and as many copies of each."""
    history = History(run, [which], limit)
    rejudged = _add_reasons(run, history.traces)
    actions = run.actions()
    accounts = [_with_actions(_account(trace), trace, actions) for trace in history.traces]
    _add_origins(run, accounts, history.traces, rejudged)
    _add_distinct_fields(run, accounts, history.traces)
    named = [a for a in accounts if a.verdict == "clean" or a.actions or a.released]
    _add_copies(run, named, limit)
    if not accounts and actions.seeded:
        seeded = _seeded(run, which, actions)[-limit:]
        _add_copies(run, seeded, limit)
        return Explanation(seeded, False)
    _add_members(run, [account for account in accounts if account.story], limit)
    shown = [
        (original, trace.event, account.difference)
        for account, trace in zip(accounts, history.traces, strict=True)
        if (original := account.original)
        and not (account.withheld_for or original.taken_down or original.seeded)
    ]
    originals = _find(run, {run.spelled(original.source) for original, *_ in shown})
    for original, event, difference in shown:
        if found := originals.get(run.spelled(original.source)):
            _compare(original, found, event)
            if difference and original.diff is not None:
                original.changes = _deciding(run, found, event, difference)
    return Explanation(accounts, history.cut_short)


def _seeded(run: RunReader, which: str, actions: ActionLog) -> list[ExplainedEvent]:
    """An archive's event is in no topic. Only its duplicates tell of it."""
    ids = {}
    for entry in chain.from_iterable(run.entries("duplicates")):
        source, id = entry.lineage.get("original_source", ""), entry.lineage.get("original_id")
        if which in (source, id) and actions.is_seeded(source):
            ids[source] = id
    return [
        ExplainedEvent(at, id, None, "", "seeded", None, False, [], None) for at, id in ids.items()
    ]


def _with_actions(account: ExplainedEvent, trace: Trace, actions: ActionLog) -> ExplainedEvent:
    source, scope = account.source, trace.event.scope
    account.actions = [each for each in actions.decisions if each.source == source]
    account.erased = actions.is_erased(scope, source)
    if takedown := actions.covering(
        Identity.of(trace.event.record), account.id, scope, trace.lineage
    ):
        account.title, account.withheld_for = "", takedown.source
    if original := account.original:
        original.seeded = actions.is_seeded(original.source)
        original.taken_down = bool(actions.covering(Identity(original.source), original.id, scope))
    return account


def _add_reasons(run: RunReader, traces: list[Trace]) -> list[dict[str, str]]:
    """Gives the lineages that had to be worked out again."""
    entries = (entry for trace in traces for entry in trace.entries)
    silent = {e.record.source: e for e in entries if e.output == "clean" and not e.reason}
    if not (silent and isinstance(run, FileRunReader)):
        return []
    from firstcopy.lineage.rejudge import resemblances  # the engine takes a while to import

    found = resemblances(run, silent)
    for source in found.keys() & silent.keys():
        silent[source].lineage = found[source]
    return list(found.values())


def _add_origins(
    run: RunReader,
    accounts: list[ExplainedEvent],
    traces: list[Trace],
    lineages: list[dict[str, str]],
) -> None:
    replaced = replacements(run, traces, lineages)
    for account, trace in zip(accounts, traces, strict=True):
        account.replaced_by = replaced.get(account.source)
        if trace.event.origin or run.settings.of_scope(trace.event.scope).prefer:
            account.origin = origin_of(trace.event.origin, account.source)


def _add_distinct_fields(
    run: RunReader, accounts: list[ExplainedEvent], traces: list[Trace]
) -> None:
    compared = [
        (account, trace.event)
        for account, trace in zip(accounts, traces, strict=True)
        if account.verdict == "clean" and account.reason != "revision" and not account.withheld_for
    ]
    found = kept_apart(run, [event for _, event in compared])
    for account, _ in compared:
        account.kept_apart = found.get(account.source)


def _account(trace: Trace) -> ExplainedEvent:
    event = trace.event
    account = ExplainedEvent(
        source=event.record.source,
        id=event.id,
        scope=event.scope or None,
        title=event.title,
        verdict="none",
        reason=None,
        released=trace.released,
        locations=[entry.location for entry in trace.entries],
        original=None,
        promoted=trace.promoted,
    )
    # Of several verdicts, which a rewind can leave, the one that kept it says the most.
    kept = [e for e in trace.entries if e.output == "clean"]
    kept = [e for e in kept if e.reason not in (*MATCHES, "released", "replay")] or kept
    duplicate, letter = trace.last_in("duplicates"), trace.last_in("dead_letter")
    if kept and not (duplicate and (trace.released or kept[0].reason in MATCHES)):
        account.verdict, account.reason = "clean", kept[0].reason or None
        account.original = _resemblance(kept[0])
        if duplicate and account.reason == "promoted":
            account.original = _resemblance(duplicate)
        account.difference = kept[0].lineage.get("difference")
        account.story, account.relation = map(kept[0].lineage.get, ("story", "relation"))
    elif duplicate:
        account.verdict, account.reason = "duplicate", duplicate.reason
        account.original = _resemblance(duplicate)
        account.story, account.relation = map(duplicate.lineage.get, ("story", "relation"))
    elif letter:
        account.verdict, account.reason = "dead_letter", letter.lineage.get("error")
    return account


def _resemblance(entry: Published) -> Resemblance | None:
    lineage = entry.lineage
    if "original_source" not in lineage:
        return None
    return Resemblance(
        lineage.get("original_id"),
        lineage["original_source"],
        lineage.get("original_time"),
        _number(entry, "similarity"),
        _number(entry, "threshold"),
        lineage.get("scheme"),
    )


def _number(entry: Published, name: str) -> float | None:
    with suppress(KeyError, ValueError):
        if 0 <= (number := float(entry.lineage[name])) <= 1:
            return number
    return None


def _add_copies(run: RunReader, originals: list[ExplainedEvent], limit: int) -> None:
    by_source = {account.source: account for account in originals}
    counted: set[str] = set()  # a rewind repeats them
    for entries in run.entries_naming("duplicates", by_source) if originals else ():
        for entry in entries:
            account = by_source.get(run.spelled(entry.lineage.get("original_source", "")))
            named = account and _is_named(account.id, entry.lineage.get("original_id"))
            if account and named and entry.record.source not in counted:
                counted.add(entry.record.source)
                _add_copy(account, entry, limit)


def _add_copy(account: ExplainedEvent, entry: Published, limit: int) -> None:
    account.copy_count += 1
    if len(account.copies) < limit:
        name, similarity = entry.lineage.get("id"), _number(entry, "similarity")
        account.copies.append(Copy(name, entry.record.source, entry.reason, similarity))


def _add_members(run: RunReader, accounts: list[ExplainedEvent], limit: int) -> None:
    stories = {account.story for account in accounts if account.story}
    counted: set[str] = set()  # a rewind repeats them
    for entries in run.entries_naming("clean", stories) if accounts else ():
        kept = [e for e in entries if e.lineage.get("story") in stories and e.reason not in MATCHES]
        for entry, event in run.decoded(kept):
            source, lineage = entry.record.source, entry.lineage
            for account in accounts if source not in counted else ():
                same = (account.story, account.scope or "") == (lineage["story"], event.scope)
                if same and source != account.source:
                    account.member_count += 1
                    if len(account.members) < limit:
                        account.members.append(
                            StoryMember(event.id, source, lineage.get("relation"))
                        )
            counted.add(source)


def _is_named(id: str | None, named: str | None) -> bool:
    """A source alone may mislead: an earlier run's file can have had the same name."""
    return id is None or id == named


def _find(run: RunReader, sources: Collection[str]) -> dict[str, Event]:
    """From the input, where it takes one fetch, or else from clean."""
    records = {source: record for source in sources if (record := run.fetch(source))}
    missing = set(sources) - records.keys()
    for entries in run.select(missing).entries("clean") if missing else ():
        records |= {e.record.source: e.record for e in entries if e.record.source in sources}
    return dict(zip(records, run.decoder.decode(list(records.values())), strict=True))


def _compare(named: Resemblance, original: Event, event: Event) -> None:
    if _is_named(original.id, named.id):
        named.title = original.title
        named.diff = word_diff(_whole_text(original), _whole_text(event))


def _deciding(
    run: RunReader, original: Event, event: Event, difference: str
) -> list[ExplainedChange]:
    """The recorded kind comes first, even if the run had other settings than this command."""
    from firstcopy.matching.changes import ChangeFinder  # the engine takes a while to import

    allowed = run.settings.of_scope(event.scope).allowed - {difference}
    found = ChangeFinder(run.settings).between(original, event)
    changes = (
        ExplainedChange(one.kind, one.before, one.after) for one in found if one.kind not in allowed
    )
    return sorted(changes, key=lambda change: change.kind != difference)


def _whole_text(event: Event) -> str:
    return "\n\n".join(filter(None, (event.title, event.text)))
