"""Verdicts as rows of the outputs."""

import base64
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from typing import Any, Self

import msgspec
import numpy as np

from firstcopy.events.columnar import Events
from firstcopy.files.formats.reading import Layout
from firstcopy.files.formats.writing import Columns, Types
from firstcopy.files.output import Output, claimed
from firstcopy.files.sinks import AGAINST, PREFIX, JsonSink, TableSink, objects, open_sink
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.lineage import Lineages, in_clean
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.files import FileSettings

_NOT_TEXT = {"similarity": "float64", "threshold": "float64", AGAINST: "bool"}
_NOT_OF_DUPLICATES = ("error", "difference")
_LETTER = dict.fromkeys(("source", "error", "event", "event_base64"), "string")

_encode = msgspec.json.Encoder().encode


class Writer(ExitStack):
    """Leaving the block without `finish` discards the outputs, unless they are `live`."""

    def __init__(
        self,
        settings: FileSettings,
        lineages: Callable[[Events, Verdicts], Lineages],
        layout: Callable[[], Layout],
        live: bool,
    ) -> None:
        super().__init__()
        self._settings, self._lineages, self._live = settings, lineages, live
        self._layout = cache(layout)
        self._outputs: list[Output] = []
        self._sinks: dict[str, JsonSink | TableSink] = {}

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            opened.enter_context(claimed(self._settings.outputs.values()))
            for flag, path in self._settings.outputs.items():
                self._outputs.append(opened.enter_context(closing(Output(path, self._live))))
                self._sinks[flag] = opened.enter_context(closing(self._open(flag)))
            self.enter_context(opened.pop_all())
        return self

    def _open(self, flag: str) -> JsonSink | TableSink:
        output, nothing = self._outputs[-1], (Events.of([]), Verdicts.of([]))
        if flag == "--clean":
            return open_sink(output, {}, self._layout)
        if flag == "--duplicates":
            types = _as_columns(_types(self._evidence(*nothing)))
            return open_sink(output, types, self._layout)
        return open_sink(output, _types(self._all(*nothing)) if flag == "--lineage" else _LETTER)

    def write(self, events: Events, verdicts: Verdicts) -> None:
        if sink := self._sinks.get("--clean"):
            chosen = np.flatnonzero(in_clean(verdicts, self._settings)).tolist()
            sink.write(events.records.take(chosen), {})
        if sink := self._sinks.get("--duplicates"):
            self._write_duplicates(sink, *_chosen(events, verdicts, verdicts.have("duplicate")))
        if sink := self._sinks.get("--lineage"):
            sink.write(None, self._all(events, verdicts))
        self.write_dead_letters(events)

    def write_dead_letters(self, events: Events) -> None:
        if not (sink := self._sinks.get("--dead-letter")) or not any(events.errors):
            return
        unreadable = events.take(np.flatnonzero(np.array(events.errors, bool)).tolist())
        lineage = {"source": unreadable.records.sources, "error": unreadable.errors}
        letters = list(map(self._letter, unreadable.records.values))
        if isinstance(sink, JsonSink):
            wrapped = zip(map(msgspec.Raw, objects(lineage)), letters, strict=True)
            sink.write_values(_encode({"lineage": one, **letter}) for one, letter in wrapped)
        else:
            parts = {name: [letter.get(name) for letter in letters] for name in _LETTER}
            sink.write(None, parts | lineage)

    def finish(self, durable: bool) -> None:
        """No output replaces an older one until all of them are whole."""
        for sink, output in zip(self._sinks.values(), self._outputs, strict=True):
            sink.finish()
            output.complete(durable)
        for output in self._outputs:
            output.publish(durable)

    def _write_duplicates(
        self, sink: JsonSink | TableSink, events: Events, verdicts: Verdicts
    ) -> None:
        if not events:
            return
        evidence = self._evidence(events, verdicts)
        if isinstance(sink, JsonSink):
            sink.write_values(map(self._duplicate, objects(evidence), events.records.values))
        else:
            sink.write(events.records, _as_columns(evidence))

    def _evidence(self, events: Events, verdicts: Verdicts) -> Columns:
        columns = self._lineages(events, verdicts)
        if self._settings.against:
            columns[AGAINST] = [True] * len(events)
        return {name: column for name, column in columns.items() if name not in _NOT_OF_DUPLICATES}

    def _all(self, events: Events, verdicts: Verdicts) -> Columns:
        """The lineage of every event, whatever became of it."""
        own: Lineages = {"source": events.records.sources, "id": events.names}
        own |= {"outcome": verdicts.outcomes, "reason": verdicts.reasons}
        rest = self._lineages(events, verdicts).items()
        return own | {name: column for name, column in rest if name not in own}

    def _duplicate(self, lineage: bytes, value: Any) -> bytes:
        quoted = value if self._settings.format == "json" else _encode(value.decode())
        return b'{"lineage":%b,"event":%b}' % (lineage, quoted)

    def _letter(self, value: Any) -> dict[str, str | None]:
        if len(value) > self._settings.max_event_size:
            return {"event": None}
        try:
            return {"event": value.decode()}
        except UnicodeDecodeError:
            return {"event": None, "event_base64": base64.b64encode(value).decode()}


def _chosen(events: Events, verdicts: Verdicts, chosen: Bools) -> tuple[Events, Verdicts]:
    at = np.flatnonzero(chosen).tolist()
    return events.take(at), verdicts.take(at)


def _types(columns: Columns) -> Types:
    return {name: _NOT_TEXT.get(name, "string") for name in columns}


def _as_columns(lineage: Columns) -> dict[str, Any]:
    return {PREFIX + name: column for name, column in lineage.items()}
