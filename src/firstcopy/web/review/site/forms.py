"""Release, take down and lift: the forms, and the page that waits for the answer."""

import threading
from collections.abc import Iterable
from functools import partial
from http import HTTPStatus
from typing import get_args

from starlette.responses import Response

from firstcopy.actions.identity import Identity
from firstcopy.actions.records import Action, now
from firstcopy.lineage.actions import Outcome
from firstcopy.lineage.actions.targets import Target
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.http.model import Refusal
from firstcopy.web.review.index.reader import IndexReader
from firstcopy.web.review.index.rows import ActionRow, Row
from firstcopy.web.review.jobs import MOST_JOBS, Job, Jobs
from firstcopy.web.review.site.cards import Card, cards_at
from firstcopy.web.review.site.pages import Pages, see
from firstcopy.web.review.site.preview import preview
from firstcopy.web.review.site.visit import LONGEST_PAGE, PAGE, PageRequest, refused

SLOW_MILLISECONDS = 15_000
SHARING_SHOWN = 10
REPLACED = "that page is out of date, so nothing was done. Reload it, and try again."


class Forms:
    def __init__(self, pages: Pages, jobs: Jobs, settings: ReviewSettings) -> None:
        self._pages, self._jobs, self._settings = pages, jobs, settings
        self._sent: dict[tuple[str, ...], str] = {}  # the job of each form, the oldest first
        self._lock = threading.Lock()

    def selection(self, visit: PageRequest) -> Response:
        """Shows by headline what was ticked in a list, before any of it is released."""
        sources = _selected(visit)
        cards = cards_at(visit.reader, sources).values()
        return self._pages.render(
            "release",
            visit,
            cards=[card for card in cards if card.may_be_released],
            others=[card for card in cards if not card.may_be_released],
            gone=len(sources) - len(cards),
        )

    def confirmation(self, visit: PageRequest) -> Response:
        """Offers the event and its story, and shows which kept events the take-down would match."""
        reader = visit.reader
        compared_again = reader.at(visit.given.get("of"))
        row = compared_again or visit.row()
        offered, chosen = _to_offer(reader, row, whole_story=bool(visit.given.get("story")))
        if compared_again:
            ticked = cards_at(reader, visit.given.getlist("source")[:LONGEST_PAGE]).values()
            chosen = [card.row for card in ticked if card.row.scope == row.scope]
        found = preview(reader, self._settings, chosen, offered)
        groups = {"chosen": chosen, "matched": found.matched[:PAGE]}
        groups["sharing"] = found.sharing[:SHARING_SHOWN]
        shown = {each.source for group in groups.values() for each in group}
        groups["others"] = [each for each in offered if each.source not in shown]
        cards = {name: [Card(reader, each) for each in group] for name, group in groups.items()}
        return self._pages.render("take-down", visit, row=row, preview=found, cards=cards)

    def act(self, visit: PageRequest) -> Response:
        action = next(
            (each for each in get_args(Action) if each == visit.given.get("action")), None
        )
        if action is None:
            raise refused(f"action must be one of {', '.join(get_args(Action))}.")
        sources = _selected(visit)
        rows = {source: visit.reader.at(source) for source in sources}
        refuse_replaced(visit, filter(None, rows.values()))
        targets = [Target(source, row.location if row else None) for source, row in rows.items()]
        return see("answer", job=self._begin_once(visit, action, targets))

    def _begin_once(self, visit: PageRequest, action: Action, targets: list[Target]) -> str:
        """A double click sends a form twice, and both must lead to the same answer."""
        left = _left_blocked(visit.reader, targets) if action == "lift" else []
        begin = partial(self._jobs.begin, visit.reader, action, targets, visit.user, left)
        if not (form := visit.given.get("form")):
            return begin()
        sent = (visit.scope or "", form, action, *(target.source for target in targets))
        with self._lock:
            if sent not in self._sent:
                self._sent[sent] = begin()
            if len(self._sent) > MOST_JOBS:
                del self._sent[next(iter(self._sent))]
            return self._sent[sent]

    def answer(self, visit: PageRequest) -> Response:
        if not (job := self._jobs.job(visit.reader, visit.given.get("job", ""))):
            raise Refusal(HTTPStatus.NOT_FOUND, "this answer is no longer here. See Actions.")
        answers = {target.source: _answer(visit, job, target.source) for target in job.targets}
        waiting = not job.error and any(each.result == "pending" for each in answers.values())
        in_force = visit.reader.blocks_of_story(job.left)
        remaining = [visit.reader.name_for(block) for block in job.left if block in in_force]
        cards = cards_at(visit.reader, [*answers, *remaining])
        slow = now() > job.time + SLOW_MILLISECONDS
        return self._pages.render(
            "answer",
            visit,
            job=job,
            answers=answers,
            waiting=waiting,
            slow=slow,
            cards=cards,
            remaining=remaining,
        )


def _to_offer(reader: IndexReader, row: Row, whole_story: bool) -> tuple[list[Row], list[Row]]:
    """The event, its published story and what was kept in doubt of that; and which are ticked."""
    original = (reader.original_of(row) if row.is_held_back else None) or row
    published = reader.story(row.story or "", row.scope, None, 2 * PAGE, in_clean=True).rows
    story = [original, *(each for each in published if not each.is_held_back)]
    # A copy that is not exact may add the very words that must go.
    meant = original if whole_story or row.kind == "exact" else row
    rows = (meant, *story, row, *reader.in_doubt_of(original, PAGE))
    offered = list({each.source: each for each in rows if each.story}.values())
    ticked = {each.source for each in story} if whole_story else {meant.source}
    versions = (
        each for each in story if each.identity.is_version_of(each.id, meant.identity, meant.id)
    )
    ticked.update(each.source for each in versions)
    return offered, [each for each in offered if each.source in ticked]


def _left_blocked(reader: IndexReader, lifted: list[Target]) -> list[Identity]:
    names = [Identity.parse(target.source) for target in lifted]
    story = reader.blocks_of_story(names)
    return [block for block in story if not any(name.names(block) for name in names)]


def refuse_replaced(visit: PageRequest, rows: Iterable[Row]) -> None:
    """A form says which events its page showed. After another run, a source may mean another."""
    shown = set(visit.given.getlist("shown"))
    if shown and any(row.fingerprint not in shown for row in rows):
        raise Refusal(HTTPStatus.CONFLICT, REPLACED)


def _selected(visit: PageRequest) -> list[str]:
    sources = list(dict.fromkeys(visit.given.getlist("source")))
    if not sources:
        raise refused("nothing was selected. Go back, and tick at least one event.")
    if len(sources) > LONGEST_PAGE:
        raise refused(f"up to {LONGEST_PAGE} events can be selected at once.")
    return sources


def _answer(visit: PageRequest, job: Job, source: str) -> Outcome | ActionRow:
    """What was not settled at once is the owner's to answer."""
    outcome = job.outcomes.get(source, Outcome("pending", source, None))
    if outcome.result != "pending":
        return outcome
    on_record = visit.reader.actions_on(Identity.parse(source))
    ours = (each for each in on_record if each.kind == job.action and each.time >= job.time)
    return next(ours, Outcome("pending", source, None))
