"""How blocks are granted, lifted and upheld, by a shard's owner and on files alike."""

from collections.abc import Mapping

from firstcopy.actions.blocking import BlockingEngine
from firstcopy.actions.log import ActionLog
from firstcopy.actions.notes import Answer, Block, Lift
from firstcopy.events.model import Event


def to_block(request: Block, event: Event, actions: ActionLog, engine: BlockingEngine) -> Answer:
    if any(
        (one.source, one.digest) == (request.source, request.digest) for one in actions.standing
    ):
        return request.answer("already_blocked")
    if event.error:
        return request.answer("refused", f"it cannot be read: {event.error}")
    if takedown := engine.takedown_of(event, request.story):
        return request.answer("blocked", takedown=takedown)
    return request.answer("refused", "it has no text, or lacks the scope")


def to_lift(request: Lift, actions: ActionLog) -> Answer:
    standing = any(one.source == request.source for one in actions.standing)
    return request.answer("lifted" if standing else "not_blocked")


def against_release(
    event: Event, lineage: Mapping[str, str], actions: ActionLog, engine: BlockingEngine
) -> str | None:
    """Names the block that keeps this duplicate out of clean. The engine must hold the log's."""
    verdict = engine.blocked(engine.sign([event])).get(0)
    covering = actions.covering(event.record.source, event.id, event.scope, lineage)
    if block := covering or (verdict.original if verdict else None):
        return f"{block.id or block.source} is taken down. Lift that block first"
    return None
