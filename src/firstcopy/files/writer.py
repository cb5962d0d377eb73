"""Verdicts as lines of the three outputs."""

import base64
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache
from itertools import chain, compress
from typing import Any, Self

import msgspec
import numpy as np

from firstcopy.events.columnar import Events
from firstcopy.files.output import Output, claimed
from firstcopy.kernels.compiling import Bools
from firstcopy.matching.lineage import Lineages
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.files import FileSettings

_encode = msgspec.json.Encoder().encode


class Writer(ExitStack):
    """Leaving the block without `finish` discards the outputs, unless they are `live`."""

    def __init__(
        self, settings: FileSettings, lineages: Callable[[Events, Verdicts], Lineages], live: bool
    ) -> None:
        super().__init__()
        self._settings, self._lineages, self._live = settings, lineages, live
        self._outputs: list[Output] = []

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            opened.enter_context(claimed(self._settings.outputs.values()))
            for path in self._settings.outputs.values():
                self._outputs.append(Output(path, self._live))
                opened.callback(self._outputs[-1].close)
            self.enter_context(opened.pop_all())
        return self

    def write(self, events: Events, verdicts: Verdicts) -> None:
        lines: Any = events.records
        outcomes = np.array(verdicts.outcomes, object)
        unreadable = outcomes == "dead_letter"
        in_clean = (~unreadable if self._settings.mode == "tag" else outcomes == "clean").tolist()
        clean = compress(zip(lines.values, lines.endings, strict=True), in_clean)
        duplicates = self._wrapped(events, verdicts, outcomes == "duplicate", self._duplicate)
        dead_letters = self._wrapped(events, verdicts, unreadable, self._dead_letter)
        parts = chain.from_iterable(clean), duplicates, dead_letters
        for output, part in zip(self._outputs, parts, strict=False):  # there may be no third
            output.write(b"".join(part))

    def finish(self, durable: bool) -> None:
        """No output replaces an older one until all of them are whole."""
        for output in self._outputs:
            output.complete(durable)
        for output in self._outputs:
            output.publish(durable)

    def _wrapped(
        self, events: Events, verdicts: Verdicts, chosen: Bools, wrap: Callable[[Any, Any], bytes]
    ) -> Iterable[bytes]:
        if not (at := np.flatnonzero(chosen).tolist()):
            return ()
        events = events.take(at)
        columns = self._lineages(events, verdicts.take(at))
        lineages = map(_lineage_type(*columns), *columns.values())
        return map(wrap, map(_encode, lineages), events.records.values)

    def _duplicate(self, lineage: bytes, value: bytes) -> bytes:
        quoted = value if self._settings.format == "json" else _encode(value.decode())
        return b'{"lineage":%b,"event":%b}\n' % (lineage, quoted)

    def _dead_letter(self, lineage: bytes, value: bytes) -> bytes:
        letter: dict[str, object] = {"lineage": msgspec.Raw(lineage), "event": None}
        if len(value) <= self._settings.max_event_size:
            try:
                letter["event"] = value.decode()
            except UnicodeDecodeError:
                letter["event_base64"] = base64.b64encode(value).decode()
        return _encode(letter) + b"\n"


@cache
def _lineage_type(*names: str) -> type[msgspec.Struct]:
    slots = [(name, object, None) for name in names]
    return msgspec.defstruct("Lineage", slots, omit_defaults=True, gc=False)
