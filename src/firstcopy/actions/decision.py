"""The answer to a release, a block or a lift. It is the same on topics and on files."""

from collections.abc import Mapping

from msgspec.structs import replace

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.common_wording import LATEST, Measurement, measured
from firstcopy.actions.log import ActionLog
from firstcopy.actions.records import (
    ActionRecord,
    ActionResult,
    Block,
    Lift,
    Measured,
    Request,
    TakeDown,
)
from firstcopy.events.model import Event, name_of
from firstcopy.events.retraction import Retraction
from firstcopy.terminal import excerpt

WORTH_TELLING = 0.1  # the share of a blocked text that does not count


def to_release(
    request: Request,
    event: Event,
    lineage: Mapping[str, str],
    actions: ActionLog,
    engine: BlockingEngine,
) -> ActionResult:
    """For a duplicate with that lineage. The caller must still look for a later version of it."""
    was_tagged = "reason" in lineage
    if was_tagged and request.identity in actions.released:
        return request.answer("already_clean", "it was released before")
    if event.error:
        return request.answer("refused", event.error)
    if actions.is_erased(event.scope, request.source):
        return request.answer("refused", "its scope was erased")
    engine.hold(actions.standing)
    if name := _block_against(request, event, lineage, actions, engine):
        return request.answer("refused", f"{name} is taken down. Lift that block first")
    name = name_of(event.id, request.source)
    if was_tagged:
        return request.answer("already_clean", "--mode tag put it there", original=name)
    return request.answer("released", original=name)


def to_block(
    request: Block, event: Event, actions: ActionLog, engine: BlockingEngine
) -> ActionResult:
    if any(one.identity == request.identity for one in actions.standing):
        return request.answer("already_blocked")
    if event.error:
        return request.answer("refused", f"it cannot be read: {event.error}")
    if not (takedown := engine.takedown_of(event, request.story)):
        return request.answer("refused", "it has no text, or lacks the scope")
    found = _measured(takedown, request.together, actions, engine)
    published = request.published or request.identity in actions.released
    takedown = replace(found.takedown, published=published or engine.has_kept(event))
    return request.answer("blocked", _what_does_not_count(found), takedown=takedown)


def to_lift(request: Lift, actions: ActionLog) -> ActionResult:
    standing = any(request.identity.names(one.identity) for one in actions.standing)
    return request.answer("lifted" if standing else "not_blocked")


def retractions_for(answer: ActionRecord, actions: ActionLog) -> list[Retraction]:
    """What consumers of clean must be told of an answer. Ask before it is added to the log."""
    if not isinstance(answer, ActionResult):
        return []
    if answer.result == "lifted":
        lifted = (one for one in actions.standing if answer.identity.names(one.identity))
        return [one.retraction(lifted=True) for one in lifted if one.published]
    return [answer.takedown.retraction()] if answer.takedown and answer.takedown.published else []


def next_measured(actions: ActionLog, engine: BlockingEngine) -> Measured | None:
    """For a block that an earlier release recorded, what this one would have recorded with it."""
    for takedown in actions.standing if engine.store.originals else ():
        if takedown.common is None and takedown.scheme == engine.store.scheme.fingerprint:
            found = _measured(takedown, [], actions, engine).takedown
            return Measured(*found.identity, found.common or b"", found.spared)
    return None


def _measured(
    takedown: TakeDown, together: list[str], actions: ActionLog, engine: BlockingEngine
) -> Measurement:
    taken_down = {*together, *(one.source for one in actions.standing)}
    originals = engine.originals_beside(takedown.entry, LATEST)
    return measured(takedown, originals, taken_down, actions.released_names)


def _what_does_not_count(found: Measurement) -> str:
    if found.common_share < WORTH_TELLING:
        return ""
    names = ", ".join(excerpt(name, 60) for name in found.shared_with[:3])
    return (
        f"{found.common_share:.0%} of its wording is not blocked, because other kept events have "
        f"it too, such as {names}. If they are the same story, take them down as well"
    )


def _block_against(
    request: Request,
    event: Event,
    lineage: Mapping[str, str],
    actions: ActionLog,
    engine: BlockingEngine,
) -> str | None:
    if (verdict := engine.blocked(event)) and verdict.original:
        return name_of(verdict.original.id, verdict.original.source)
    # A copy has been judged by its wording just now. That is surer than an original's source,
    # which another day's file has too.
    if lineage.get("original_id") == lineage.get("original_source") and "relation" not in lineage:
        return None
    takedown = actions.covering(request.identity, event.id, event.scope, lineage)
    return name_of(takedown.id, takedown.source) if takedown else None
