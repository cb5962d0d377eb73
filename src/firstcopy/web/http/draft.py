"""An event given by its parts, for a client that cannot write the record as a producer would."""

from http import HTTPStatus
from itertools import chain

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from firstcopy.events.decoder import Decoder
from firstcopy.events.distinct import hash_fields
from firstcopy.events.formats import parse_json
from firstcopy.events.model import Event, Record, Unreadable
from firstcopy.events.naming import Naming
from firstcopy.events.values import as_label
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import excerpt
from firstcopy.web.http.model import Refusal

Name = str | int | float | list[str | int | float] | None  # a list has the values of several fields


class Draft(Struct, forbid_unknown_fields=True, omit_defaults=True):
    title: str = ""
    text: str = ""
    id: Name = None
    scope: Name = None
    origin: Name = None
    fields: dict[str, object] = {}  # those of --distinct-by

    @classmethod
    def parse(cls, body: bytes) -> "Draft":
        try:
            return msgspec.convert(parse_json(body), cls)
        except (Unreadable, msgspec.ValidationError) as error:
            raise Refusal(
                HTTPStatus.BAD_REQUEST,
                "send a JSON object with title, text, id, scope, origin or fields: "
                + excerpt(str(error), 200),
            ) from None


def scope_named(scopes: Naming, given: Name) -> str:
    """As the stream spells it. A scope that would keep nothing apart is refused, not ignored."""
    if not scopes.fields:
        if given in (None, ""):
            return ""
        raise Refusal(HTTPStatus.BAD_REQUEST, "a scope is given, but --scope is not set.")
    miscounted = scopes.several and isinstance(given, list) and len(given) != len(scopes.fields)
    if miscounted or (scope := scopes.of_given(given)) is None:
        raise Refusal(
            HTTPStatus.BAD_REQUEST, f"give as scope what events have in {', '.join(scopes.fields)}."
        )
    return scope


class DraftReader:
    """Reads markup and spells names as `stream` does, wherever its records have their fields."""

    def __init__(self, settings: EngineSettings, stream: Decoder) -> None:
        title_is_text = settings.title in settings.text
        fields: dict[str, object] = {
            "format": "json",
            "title": "title" if settings.title else "",
            "text": ("title", "text") if title_is_text else ("text",),
            "id": "",
            "scope": None,
            "time": None,
            "origin": None,
            "distinct_by": (),
            "scopes": {},
        }
        self._decoder, self._stream = Decoder(settings.model_copy(update=fields)), stream
        self._settings = settings
        self._distinct_by = set(chain(*settings.in_any_scope("distinct_by")))

    def event(self, body: bytes, partition: str) -> Event:
        draft = Draft.parse(body)
        value = msgspec.json.encode(Draft(draft.title, draft.text))
        [event] = self._decoder.decode([Record(value, partition, 0)])
        scope = scope_named(self._stream.scopes, draft.scope)
        if draft.origin is not None and not self._settings.origin:
            raise Refusal(
                HTTPStatus.BAD_REQUEST,
                "an origin is given, but --origin is not set. Add input=TOPIC to the query.",
            )
        return replace(
            event,
            id=self._stream.ids.of_given(draft.id),
            scope=scope,
            origin=as_label(draft.origin),
            distinct=self._distinct(draft, scope),
        )

    def _distinct(self, draft: Draft, scope: str) -> bytes:
        """A client that serves many scopes may give the fields of them all."""
        for name in draft.fields.keys() - self._distinct_by:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"{excerpt(name)} is no field of --distinct-by.")
        wanted = self._settings.of_scope(scope).distinct_by
        return hash_fields([wanted], {name: [draft.fields.get(name)] for name in wanted})[0]
