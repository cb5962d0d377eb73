"""Verdicts as rows of the outputs."""

import base64
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any, Self

import msgspec
import numpy as np

from firstcopy.cleaning.columns import AGAINST, CLUSTER, PASSAGE_TYPES
from firstcopy.events.columnar import Events, picked
from firstcopy.events.inputs import settings_of
from firstcopy.files.destinations import Destination, FolderOfTables, Sink, open_destination
from firstcopy.files.formats.writing import Columns, Types
from firstcopy.files.inputs import Inputs
from firstcopy.files.output import claimed
from firstcopy.files.parts import refuse_splits
from firstcopy.files.sinks import PREFIX, JsonSink, TableSink, objects, refuse_taken_column
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.lineage import Lineages, in_clean, retractions_of
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.files import FileSettings, named_format

_NOT_TEXT = {"similarity": "float64", "threshold": "float64", AGAINST: "bool", **PASSAGE_TYPES}
_NOT_OF_DUPLICATES = ("error", "difference")
_LETTER = dict.fromkeys(("source", "error", "event", "event_base64"), "string")

_encode = msgspec.json.Encoder().encode


class Writer(ExitStack):
    """Leaving the block without `finish` discards the outputs, unless they are `live`."""

    def __init__(
        self,
        settings: FileSettings,
        lineages: Callable[[Events, Verdicts], Lineages],
        inputs: Inputs,
        live: bool,
    ) -> None:
        super().__init__()
        self._settings, self._lineages, self._live = settings, lineages, live
        self._inputs = inputs
        self._outputs: dict[str, Destination] = {}

    def __enter__(self) -> Self:
        if self._settings.removes_copies:
            refuse_splits(self._inputs)
        with ExitStack() as opened:
            opened.enter_context(claimed(self._settings.outputs.values()))
            for flag, path in self._settings.outputs.items():
                self._outputs[flag] = opened.enter_context(closing(self._open(flag, path)))
            if self._settings.reorders and any(map(self._is_table, ("--clean", "--duplicates"))):
                # Now, since the first row is written only after all have been judged.
                refuse_taken_column(self._inputs.files[0].layout(), [CLUSTER])
            self.enter_context(opened.pop_all())
        return self

    def _is_table(self, flag: str) -> bool:
        is_folder = isinstance(self._outputs.get(flag), FolderOfTables)
        return is_folder or named_format(self._settings.outputs.get(flag, "")).is_table

    def _open(self, flag: str, path: str) -> Destination:
        nothing = Events.of([]), Verdicts.of([])
        if flag == "--clean":
            has_columns = named_format(path).is_table or not self._inputs.files[0].is_document
            types: Types = {CLUSTER: "string"} if self._settings.keep and has_columns else {}
            return open_destination(path, types, self._inputs, self._live)
        if flag == "--duplicates":
            added = _as_columns(_types(self._evidence(*nothing)))
            return open_destination(path, added, self._inputs, self._live)
        types = _LETTER if flag == "--dead-letter" else {}
        if flag == "--lineage":
            types = _types(self._all(*nothing))
        return open_destination(path, types, None, self._live)

    def _sink(self, flag: str, events: Events) -> Sink | None:
        output = self._outputs.get(flag)
        return output.sink_for(events.records) if output and events else None

    def write(self, events: Events, verdicts: Verdicts) -> None:
        """The events are of one input file, unless they are documents."""
        if sink := self._sink("--clean", events):
            chosen = np.flatnonzero(in_clean(events, verdicts, self._settings)).tolist()
            added = {}
            if self._settings.keep and isinstance(sink, TableSink):
                added[CLUSTER] = picked(self._lineages(events, verdicts)[CLUSTER], chosen)
            sink.write(events.records.take(chosen), added)
        if sink := self._sink("--duplicates", events):
            self._write_duplicates(sink, *_chosen(events, verdicts, verdicts.have("duplicate")))
        if sink := self._sink("--lineage", events):
            sink.write(None, self._all(events, verdicts))
        if isinstance(sink := self._sink("--retractions", events), JsonSink):
            sink.write_values(map(_encode, retractions_of(events, verdicts, (), self._settings)))
        self.write_dead_letters(events)

    def write_dead_letters(self, events: Events) -> None:
        if not (sink := self._sink("--dead-letter", events)) or not any(events.errors):
            return
        unreadable = events.take(np.flatnonzero(np.array(events.errors, bool)).tolist())
        lineage = {"source": unreadable.records.sources, "error": unreadable.errors}
        letters = list(map(self._letter, unreadable.records.values, unreadable.records.partitions))
        if isinstance(sink, JsonSink):
            wrapped = zip(map(msgspec.Raw, objects(lineage)), letters, strict=True)
            sink.write_values(_encode({"lineage": one, **letter}) for one, letter in wrapped)
        else:
            parts = {name: [letter.get(name) for letter in letters] for name in _LETTER}
            sink.write(None, parts | lineage)

    def finish(self, durable: bool) -> None:
        """No output replaces an older one until all of them are whole."""
        for output in self._outputs.values():
            output.complete(durable)
        for output in self._outputs.values():
            output.publish(durable)

    def _write_duplicates(self, sink: Sink, events: Events, verdicts: Verdicts) -> None:
        if not events:
            return
        evidence = self._evidence(events, verdicts)
        if isinstance(sink, JsonSink):
            sink.write_values(map(self._duplicate, objects(evidence), events.records.values))
        else:
            sink.write(events.records, _as_columns(evidence))

    def _evidence(self, events: Events, verdicts: Verdicts) -> Columns:
        columns = self._lineages(events, verdicts)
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

    def _letter(self, value: Any, file: str) -> dict[str, str | None]:
        if len(value) > settings_of(file, self._settings).max_event_size:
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
    return {name if name == CLUSTER else PREFIX + name: one for name, one in lineage.items()}
