"""Verdicts as lines of the three outputs."""

import base64
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Self

import msgspec

from firstcopy.events.model import Event
from firstcopy.files.output import Output, claimed
from firstcopy.files.reader import Line
from firstcopy.matching.verdict import Lineage, Verdict
from firstcopy.settings.files import FileSettings

_encode = msgspec.json.Encoder().encode


class Writer(ExitStack):
    """Leaving the block without `finish` discards the outputs, unless they are `live`."""

    def __init__(
        self, settings: FileSettings, lineage: Callable[[Event, Verdict], Lineage], live: bool
    ) -> None:
        super().__init__()
        self._settings, self._lineage, self._live = settings, lineage, live
        self._outputs: list[Output] = []

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            opened.enter_context(claimed(self._settings.outputs.values()))
            for path in self._settings.outputs.values():
                self._outputs.append(Output(path, self._live))
                opened.callback(self._outputs[-1].close)
            self.enter_context(opened.pop_all())
        return self

    def write(self, events: Sequence[Event], verdicts: Sequence[Verdict]) -> None:
        tagging, is_json = self._settings.mode == "tag", self._settings.format == "json"
        clean: list[bytes] = []
        duplicates: list[bytes] = []
        dead_letters: list[bytes] = []
        for event, verdict in zip(events, verdicts, strict=True):
            line: Line = event.record  # type: ignore[assignment]
            value, outcome = line.value or b"", verdict.outcome
            if outcome == "dead_letter":
                dead_letters.append(self._dead_letter(event, verdict))
                continue
            if outcome == "duplicate":
                lineage = _encode(self._lineage(event, verdict))
                quoted = value if is_json else _encode(value.decode())
                duplicates.append(b'{"lineage":%b,"event":%b}\n' % (lineage, quoted))
            if outcome == "clean" or tagging:
                clean += (value, line.ending)
        # There may be no third output.
        for output, parts in zip(self._outputs, (clean, duplicates, dead_letters), strict=False):
            output.write(b"".join(parts))

    def finish(self, durable: bool) -> None:
        """No output replaces an older one until all of them are whole."""
        for output in self._outputs:
            output.complete(durable)
        for output in self._outputs:
            output.publish(durable)

    def _dead_letter(self, event: Event, verdict: Verdict) -> bytes:
        letter: dict[str, object] = {"lineage": self._lineage(event, verdict), "event": None}
        value = event.record.value or b""
        if len(value) <= self._settings.max_event_size:
            try:
                letter["event"] = value.decode()
            except UnicodeDecodeError:
                letter["event_base64"] = base64.b64encode(value).decode()
        return _encode(letter) + b"\n"
