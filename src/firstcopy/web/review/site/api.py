"""The same data as JSON. `openapi.yaml` describes it."""

from http import HTTPStatus
from typing import Literal

from firstcopy.web.http.model import Refusal
from firstcopy.web.review.index.origins import Origin
from firstcopy.web.review.index.reader import Page
from firstcopy.web.review.index.rows import CATEGORIES, ActionRow, Row
from firstcopy.web.review.site.cards import Card
from firstcopy.web.review.site.visit import LONGEST_PAGE, PageRequest, refused
from firstcopy.web.review.site.wording import timestamp

Json = dict[str, object]

OUTCOMES = {"set-aside": "duplicate", "dead-letters": "dead_letter"}


def events(visit: PageRequest) -> Json:
    named = visit.given.get("list") or None
    category = next((each for each in CATEGORIES if each == named), None)
    if category != named:
        raise refused(f"list must be one of {', '.join(CATEGORIES)}.")
    return _listed(visit, visit.reader.find(visit.search(category), visit.after(), visit.limit()))


def event(visit: PageRequest) -> Json:
    """The latest version of an id, with a page of all of them. A source names just one."""
    reader = visit.reader
    if scopes := _scopes(visit, "id"):
        page = reader.with_id(visit.name, scopes[0], visit.after(), visit.limit())
        row = _latest(visit, scopes[0])
    elif (found := reader.at(visit.name)) and visit.given.get("scope", "") in ("", found.scope):
        page, row = Page([found], None), found
    else:
        raise _unknown("event")
    card, versions = Card(reader, row), _listed(visit, page)
    return _described(card) | {
        "text": None if card.row.erased else card.content.text,
        "actions": [_action(visit, each) for each in reader.actions_on(card.row.identity)],
        "versions": versions["events"],
        "next": versions["next"],
    }


def story(visit: PageRequest) -> Json:
    name, scope = _story_meant(visit)
    live = visit.given.get("live", "false").lower()
    if live not in ("true", "false"):
        raise refused("live must be true or false.")
    reader = visit.reader
    page = reader.story(name, scope, visit.after(), visit.limit(), in_clean=live == "true")
    if live == "true":
        shown = (row for row in page.rows if not row.is_held_back)
        page = Page([row for row in shown if reader.standing(row) == "current"], page.next)
    size, in_clean = reader.story_size(name, scope)
    head: Json = {"id": name, "scope": scope or None, "size": size, "in_clean": in_clean}
    return head | _listed(visit, page)


def actions(visit: PageRequest) -> Json:
    found, after = visit.reader.actions(visit.given.get("after"), visit.limit())
    return {"actions": [_action(visit, each) for each in found], "next": after}


def origins(visit: PageRequest) -> Json:
    found, after = visit.origins()
    return {"origins": list(map(_origin, found)), "next": after and str(after)}


def _origin(origin: Origin) -> Json:
    copied = origin.copies_of.most_common(LONGEST_PAGE)
    return {
        "origin": origin.name,
        "events": origin.events,
        "set_aside": origin.set_aside,
        "replaced": origin.replaced,
        "copies_of": [{"origin": name, "copies": count} for name, count in copied],
    }


def _story_meant(visit: PageRequest) -> tuple[str, str | None]:
    """A site knows the id of the event that it shows, so that will do for its story's."""
    reader = visit.reader
    if (scopes := _scopes(visit, "id")) and (story := _latest(visit, scopes[0]).story):
        return story, scopes[0]
    if scopes := _scopes(visit, "story"):
        return visit.name, scopes[0]
    row = reader.at(visit.name)
    if row and row.story and visit.given.get("scope", "") in ("", row.scope):
        return row.story, row.scope
    raise _unknown("story")


def _latest(visit: PageRequest, scope: str | None) -> Row:
    """A delete tells nothing of the event, so it is the answer only if it is all there is."""
    [newest] = visit.reader.with_id(visit.name, scope, None, 1).rows
    versions = (row for row in reversed(visit.reader.versions(newest)) if row.scope == scope)
    return next((row for row in versions if row.kind != "tombstone"), newest)


def _scopes(visit: PageRequest, column: Literal["id", "story"]) -> list[str | None]:
    """The one scope in which to look, or none if the name is not there."""
    asked = visit.given.get("scope") or None
    scopes = visit.reader.scopes_with(column, visit.name, asked)
    scopes = [scope for scope in scopes if scope is not None] or scopes  # a delete has none
    if len(scopes) > 1:
        raise Refusal(HTTPStatus.CONFLICT, "several scopes have that id. Add ?scope=.")
    return scopes


def _unknown(what: str) -> Refusal:
    return Refusal(HTTPStatus.NOT_FOUND, f"no {what} within the window has that id.")


def _listed(visit: PageRequest, page: Page) -> Json:
    found = [_described(Card(visit.reader, row)) for row in page.rows]
    return {"events": found, "next": page.next and str(page.next)}


def _described(card: Card) -> Json:
    row = card.row
    is_duplicate = row.category == "set-aside"
    return {
        "id": row.id,
        "source": row.source,
        "scope": row.scope or None,
        "origin": row.origin,
        "time": timestamp(row.time),
        "headline": card.headline or None,
        "link": card.link,
        "outcome": OUTCOMES.get(row.category, "clean"),
        "reason": None if is_duplicate or row.kind in ("kept", "error") else row.kind,
        "match": row.kind if is_duplicate else None,
        "difference": row.difference,
        "relation": row.relation,
        "error": row.error,
        "story": row.story,
        "original_id": row.original_id,
        "original_source": row.original_source,
        "similarity": row.similarity,
        "in_clean": bool(row.in_clean),
        "released": bool(row.released),
        "standing": card.standing,
        "replaced_by": card.replacement.row.name if card.replacement else None,
    }


def _action(visit: PageRequest, action: ActionRow) -> Json:
    row = visit.reader.at(action.source)
    named = row if row and action.identity.names(row.identity) else action
    return {
        "action": action.kind,
        "id": named.id,
        "source": action.source,
        "scope": named.scope or None,
        "time": timestamp(action.time or None),
        "who": action.who,
        "result": action.result,
        "answered": timestamp(action.answered),
        "cause": action.cause or None,
    }
