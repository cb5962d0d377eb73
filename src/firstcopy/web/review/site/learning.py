"""Whether an event is a copy, in people's view, and the settings that their answers suggest."""

from http import HTTPStatus
from typing import get_args

import msgspec
from starlette.responses import Response
from xxhash import xxh3_128_digest

from firstcopy.actions.records import now
from firstcopy.lineage.answers import as_fields
from firstcopy.matching.changes import Comparison
from firstcopy.matching.learning import Answer, learn
from firstcopy.settings.engine import EngineSettings
from firstcopy.web.http.model import Refusal
from firstcopy.web.pages.text import headline
from firstcopy.web.review.index.reader import MOST_CHOICES
from firstcopy.web.review.index.rows import Row, StoredContent
from firstcopy.web.review.labels import Label, LabelledPair, Labels, comparable
from firstcopy.web.review.site.forms import refuse_replaced
from firstcopy.web.review.site.pages import Pages, see
from firstcopy.web.review.site.visit import PAGE, PageRequest, refused


class Learning:
    def __init__(self, pages: Pages, labels: Labels, settings: EngineSettings) -> None:
        self._pages, self._labels, self._settings = pages, labels, settings
        self._compared: dict[bytes, Comparison] = {}  # by a digest of the texts; without words

    def mark(self, visit: PageRequest) -> Response:
        """Records or withdraws an answer about an event that was kept in doubt."""
        row, given = visit.row(), visit.given.get("label")
        refuse_replaced(visit, [row])
        found = comparable(visit.reader, row)
        if row.category != "in-doubt" or not found:
            cause = "only an event that was kept in doubt can be marked, while both texts are here."
            raise Refusal(HTTPStatus.CONFLICT, cause)
        if label := next((each for each in get_args(Label) if each == given), None):
            self._labels.put((LabelledPair(label, found[0], row, visit.user, now()), found[1]))
        elif given == "none":
            self._labels.withdraw(row)
        else:
            raise refused("label must be copy, distinct or none.")
        return see("event", source=row.source)

    def suggestions(self, visit: PageRequest) -> Response:
        scope, every = _scope(visit), self._labels.pairs(visit.scope, with_texts=True)
        pairs = [pair for pair in every if scope in (None, pair.event.scope)]
        return self._pages.render(
            "suggestions",
            visit,
            scope=scope,
            scopes=sorted({pair.event.scope for pair in every if pair.event.scope})[:MOST_CHOICES],
            advice=learn(self._answers(pairs)),
            withheld=len(self._labels.pairs(scope, with_texts=False)),
            latest=[(pair, *self._named(visit, pair.event)) for pair in reversed(pairs[-PAGE:])],
        )

    def download(self, visit: PageRequest) -> Response:
        """As `firstcopy learn` reads them."""
        lines = (
            {
                "original": _record(pair.original, texts[0]),
                "event": _record(pair.event, texts[1]),
                "label": pair.label,
            }
            | ({"scope": pair.event.scope} if pair.event.scope else {})
            for pair in self._labels.pairs(_scope(visit), with_texts=True)
            if (texts := self._labels.texts(pair.event))
        )
        body = b"".join(msgspec.json.encode(line) + b"\n" for line in lines)
        headers = {"content-disposition": 'attachment; filename="answers.jsonl"'}
        return Response(body, headers=headers, media_type="application/jsonl")

    def _answers(self, pairs: list[LabelledPair]) -> list[Answer]:
        """As for `firstcopy learn`, the last answer about the same two texts counts."""
        answers = {}
        for pair in pairs:
            if texts := self._labels.texts(pair.event):
                scope = pair.event.scope
                digest = xxh3_128_digest(msgspec.json.encode((scope, texts)))
                if digest not in self._compared:
                    self._compared[digest] = self._pages.compare(scope, *texts)._replace(changes=[])
                found = self._compared[digest]
                if found.similarity >= self._settings.of_scope(scope).threshold:
                    answers[digest] = Answer.about(found, pair.label == "copy")
        return list(answers.values())

    def _named(self, visit: PageRequest, event: Row) -> tuple[str, bool]:
        """Its headline, and whether it still has a page."""
        _, content = self._labels.texts(event) or (None, StoredContent())
        row = visit.reader.at(event.source)
        is_here = row is not None and row.fingerprint == event.fingerprint
        return headline(content.title, content.text) or event.name, is_here


def _scope(visit: PageRequest) -> str | None:
    return visit.scope or visit.given.get("scope") or None


def _record(row: Row, content: StoredContent) -> dict[str, str]:
    return {"id": row.name} | as_fields(content.title, content.text, content.links.split())
