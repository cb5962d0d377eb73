"""The file of answers that `firstcopy learn` reads."""

from collections.abc import Sequence
from html import escape
from itertools import chain

import msgspec

from firstcopy.errors import FirstcopyError
from firstcopy.events.decoder import Decoder
from firstcopy.events.markup import without_markup
from firstcopy.events.model import Record
from firstcopy.files.inputs import Inputs
from firstcopy.files.report import counted, say
from firstcopy.matching.changes import ChangeFinder
from firstcopy.matching.learning import Answer
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import excerpt, printable

_SHAPE = '{"original": {...}, "event": {...}, "label": "copy" or "distinct"}'
_IS_COPY = {"copy": True, "distinct": False}


class _Line(msgspec.Struct):
    original: msgspec.Raw
    event: msgspec.Raw
    label: str
    scope: str | None = None


def as_fields(title: str, text: str, links: Sequence[str]) -> dict[str, str]:
    """What default settings read as this event, whichever settings it was read with.

    Only HTML can hold its links, or keep text that looks like HTML from being read as that.
    """
    fields = {"title": title, "text": text}
    if links or any(without_markup(part, forced=False) != part for part in fields.values()):
        fields = {name: part and f"<pre>{escape(part)}</pre>" for name, part in fields.items()}
        fields["text"] += "".join(f'<a href="{escape(link)}"></a>' for link in links)
    return fields


def read_answers(paths: Sequence[str], settings: EngineSettings, scope: str | None) -> list[Answer]:
    """Of several about one pair, the last counts. Raises FirstcopyError at a line that is none.

    With a scope, the lines that name another are left out.
    """
    decoder, finder = Decoder(settings), ChangeFinder(settings)
    answers: dict[object, Answer] = {}
    unlike = elsewhere = 0
    for record in chain.from_iterable(Inputs(paths, EngineSettings())):
        line = _parsed(record)
        if scope and line.scope not in (None, scope):
            elsewhere += 1
            continue
        sides = (
            Record(bytes(side), record.partition, record.offset)
            for side in (line.original, line.event)
        )
        original, event = decoder.decode(list(sides))
        for name, side in (("original", original), ("event", event)):
            if side.error or not side.text + side.title:
                cause = side.error or f"no text in {', '.join(settings.text)}. Set --text"
                raise FirstcopyError(
                    printable(f"{record.source}: cannot read the {name}: {cause}.")
                )
        found = finder.compare(original, event)
        if found.similarity < settings.threshold:
            unlike += 1
            continue
        pair = tuple((side.title, side.text, side.links) for side in (original, event))
        answers[pair] = Answer.about(found, _IS_COPY[line.label])
    if elsewhere:
        say(f"Left out: {counted(elsewhere, 'pair')} of other scopes.")
    if unlike:
        say(f"Left out: {counted(unlike, 'pair')} below the threshold, where every event is kept.")
    if not answers:
        raise FirstcopyError(f"no answer is about a similar pair. Each line should be {_SHAPE}.")
    return list(answers.values())


def _parsed(record: Record) -> _Line:
    try:
        line = msgspec.json.decode(record.value or b"", type=_Line)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FirstcopyError(printable(f"{record.source}: {error}. Expected {_SHAPE}.")) from None
    line.label = line.label.strip().lower()
    if line.label not in _IS_COPY:
        cause = f'the label is "{excerpt(line.label)}". Write copy or distinct, or remove the line'
        raise FirstcopyError(printable(f"{record.source}: {cause}."))
    return line
