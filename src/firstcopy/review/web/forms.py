"""Release, take down and lift: the forms, and the page that waits for the answer."""

from http import HTTPStatus
from typing import get_args

from starlette.responses import Response

from firstcopy.actions.notes import Action
from firstcopy.http.model import Refusal
from firstcopy.review.index.rows import ActionRow, Row
from firstcopy.review.jobs import Job, Jobs
from firstcopy.review.web.cards import Card, cards_at
from firstcopy.review.web.pages import Pages, see
from firstcopy.review.web.visit import LONGEST_PAGE, Visit, refused
from firstcopy.tools.release import Outcome
from firstcopy.tools.release.actions import Target


class Forms:
    def __init__(self, pages: Pages, jobs: Jobs) -> None:
        self._pages, self._jobs = pages, jobs

    def confirmation(self, visit: Visit) -> Response:
        """Offers each published event of the story. Their copies go with them."""
        reader, row = visit.reader, visit.row()
        meant = row if row.shelf != "set-aside" or row.in_clean else reader.original_of(row) or row
        published = reader.story(row.story or "", row.scope, None, LONGEST_PAGE - 1, True).rows
        others = [each for each in published if each.shelf != "set-aside" or each.released]
        offered: dict[str, Row] = {each.source: each for each in (meant, *others)}
        cards = [Card(reader, each) for each in offered.values() if each.story]
        chosen = (
            set(offered)
            if visit.given.get("story")
            else {each.source for each in offered.values() if each.name == meant.name}
        )
        return self._pages.render("take-down", visit, row=row, cards=cards, chosen=chosen)

    def act(self, visit: Visit) -> Response:
        action = next(
            (each for each in get_args(Action) if each == visit.given.get("action")), None
        )
        sources = list(dict.fromkeys(visit.given.getlist("source")))
        if action is None:
            raise refused(f"action must be one of {', '.join(get_args(Action))}.")
        if not sources:
            raise refused("nothing was selected. Go back, and tick at least one event.")
        if len(sources) > LONGEST_PAGE:
            raise refused(f"up to {LONGEST_PAGE} events can be selected at once.")
        rows = {source: visit.reader.at(source) for source in sources}
        targets = [Target(source, row.location if row else None) for source, row in rows.items()]
        return see("answer", job=self._jobs.begin(action, targets, visit.user))

    def answer(self, visit: Visit) -> Response:
        if not (job := self._jobs.job(visit.given.get("job", ""))):
            raise Refusal(HTTPStatus.NOT_FOUND, "this answer is no longer here. See Actions.")
        answers = {target.source: _answer(visit, job, target.source) for target in job.targets}
        waiting = not job.error and any(each.result == "pending" for each in answers.values())
        cards = cards_at(visit.reader, answers)
        return self._pages.render(
            "answer", visit, job=job, answers=answers, waiting=waiting, cards=cards
        )


def _answer(visit: Visit, job: Job, source: str) -> Outcome | ActionRow:
    """What was not settled at once is the owner's to answer."""
    outcome = job.outcomes.get(source, Outcome("pending", source, None))
    if outcome.result != "pending":
        return outcome
    on_record = visit.reader.actions_on(source)
    ours = (each for each in on_record if each.kind == job.action and each.time >= job.time)
    return next(ours, Outcome("pending", source, None))
