"""The pages that only show."""

import secrets
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

from starlette.responses import HTMLResponse, RedirectResponse, Response

from firstcopy.events.model import Event, Record
from firstcopy.matching.changes import Change, ChangeFinder, Comparison
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.pages.templates import environment
from firstcopy.web.review.index.reader import MOST_CHOICES
from firstcopy.web.review.index.rows import CATEGORIES, LONGEST_TEXT, Category, StoredContent
from firstcopy.web.review.index.search import SearchQuery
from firstcopy.web.review.indexer import Indexer
from firstcopy.web.review.labels import Labels, comparable
from firstcopy.web.review.site import wording
from firstcopy.web.review.site.cards import Card, cards_at
from firstcopy.web.review.site.visit import PAGE, PageRequest

ASSETS = Path(__file__).with_name("assets")
FILTERS = ("q", "scope", "origin", "kind", "similarity", "from", "to")


def address(page: str, **query: object) -> str:
    """Relative, so that the pages work under any prefix."""
    given = {name: value for name, value in query.items() if value}
    return f"./{page}" + (f"?{urlencode(given, doseq=True)}" if given else "")


def see(page: str, **query: object) -> Response:
    return RedirectResponse(address(page, **query), HTTPStatus.SEE_OTHER)


class Pages:
    def __init__(self, settings: ReviewSettings, indexer: Indexer, labels: Labels) -> None:
        self._finder = ChangeFinder(settings)
        self._templates = environment(ASSETS)
        self._templates.globals.update(
            say=wording,
            address=address,
            answer_about=labels.of,
            form_id=lambda: secrets.token_hex(8),
            indexer=indexer,
            settings=settings,
            longest_text=LONGEST_TEXT,
            most_choices=MOST_CHOICES,
        )
        for name in self._templates.list_templates(["html"]):
            self._templates.get_template(name)  # compiled now, and not on the first visit

    def render(
        self,
        template: str,
        visit: PageRequest | None,
        status: int = HTTPStatus.OK,
        **values: object,
    ) -> Response:
        """Without a visit, the page tells nothing of the stream."""
        counts = visit.reader.counts() if visit else {}
        page = self._templates.get_template(f"{template}.html")
        return HTMLResponse(page.render(values, visit=visit, counts=counts), status)

    def compare(
        self, scope: str | None, original: StoredContent, event: StoredContent
    ) -> Comparison:
        return self._finder.compare(_as_event(scope, original), _as_event(scope, event))

    def category(self, category: Category, visit: PageRequest) -> Response:
        reader, search = visit.reader, visit.search(category)
        if row := reader.at(search.words.strip()):
            return see("event", source=row.source)
        page = reader.find(search, visit.after(), PAGE)
        others = [
            replace(search, category=s, kind=None, similarity=None)
            for s in CATEGORIES
            if s != category
        ]
        scopes, ranges = reader.choices(category, "scope"), reader.choices(category, "similarity")
        return self.render(
            "category",
            visit,
            category=category,
            asked={name: visit.given.get(name, "") for name in FILTERS},
            cards=[Card(reader, row) for row in page.rows],
            after=page.next,
            kinds={kind: wording.label(kind) for kind in reader.choices(category, "kind")},
            ranges={name: label for name, label in wording.RANGES.items() if name in ranges},
            scopes=scopes,
            origins=reader.choices(category, "origin"),
            elsewhere=[s.category for s in others if s.words and reader.find(s, None, 1).rows],
        )

    def event(self, visit: PageRequest) -> Response:
        reader, row = visit.reader, visit.row()
        own = reader.blocks_on(row)
        blocks = own or reader.blocks_on_original(row)
        compared = comparable(reader, row) if row.category == "in-doubt" else None
        changes = self.compare(row.scope, *compared[1]).changes if compared else []
        return self.render(
            "event",
            visit,
            card=Card(reader, row),
            changes=_to_quote(changes, row.difference),
            may_be_marked=bool(compared),
            next_in_doubt=reader.find(SearchQuery("in-doubt"), row.key, 1).rows if compared else [],
            story_size=reader.story_size(row.story, row.scope)[0],
            versions=[Card(reader, each) for each in reader.versions(row)],
            actions=reader.actions_on(row.identity),
            is_blocked=bool(own),
            blocks=list(map(reader.name_for, blocks)),
            story_blocks=list(map(reader.name_for, reader.blocks_of_story(blocks))),
        )

    def story(self, visit: PageRequest) -> Response:
        reader, row = visit.reader, visit.row()
        if row.story is None:
            return see("event", source=row.source)
        page = reader.story(row.story, row.scope, visit.after(), PAGE)
        size, in_clean = reader.story_size(row.story, row.scope)
        first = reader.story(row.story, row.scope, None, 1, in_clean=True).rows or [row]
        return self.render(
            "story",
            visit,
            first=Card(reader, first[0]),
            cards=[Card(reader, each) for each in page.rows],
            after=page.next,
            size=size,
            in_clean=in_clean,
            blocks=list(map(reader.name_for, reader.blocks_of_story([], row))),
        )

    def origins(self, visit: PageRequest) -> Response:
        origins, after = visit.origins()
        scope, scopes = visit.given.get("scope"), visit.reader.all_choices("scope")
        return self.render(
            "origins", visit, origins=origins, after=after, scope=scope, scopes=scopes, ranking=True
        )

    def actions(self, visit: PageRequest) -> Response:
        reader = visit.reader
        blocks_only = bool(visit.given.get("blocks"))
        actions, after = reader.actions(visit.given.get("after"), PAGE, blocks_only)
        names = {action.request: reader.name_for(action.identity) for action in actions}
        return self.render(
            "actions",
            visit,
            actions=actions,
            after=after,
            blocks_only=blocks_only,
            in_force={action.request for action in actions if reader.is_in_force(action)},
            names=names,
            cards=cards_at(reader, names.values()),
        )


def _to_quote(changes: list[Change], deciding: str | None) -> list[Change]:
    """The same words once. The kind in the lineage goes first, as the rules may have changed."""
    first: dict[tuple[str, str], Change] = {}
    for change in sorted(changes, key=lambda change: change.kind != deciding):
        first.setdefault((change.before, change.after), change)
    return list(first.values())


def _as_event(scope: str | None, content: StoredContent) -> Event:
    links = tuple(content.links.split())
    return Event(Record(None, "", 0), 0, None, scope or "", content.title, content.text, links)
