"""The engine for use from Python."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from msgspec import json

from firstcopy.errors import FirstcopyError
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record
from firstcopy.matching.engine import Engine
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.settings.base import build_settings
from firstcopy.settings.engine import EngineSettings

Content = Mapping[str, object] | bytes | str
BATCH_EVENTS, BATCH_BYTES = 4096, 4 * 2**20


class Deduplicator:
    """Gives events the verdicts that the service would. Threads may share one.

    The keywords are the command line's settings, such as `threshold=0.8` or `window="7d"`.
    An event is a mapping, the bytes of a record's value, or a text by itself.
    """

    def __init__(self, **settings: object) -> None:
        self._settings = build_settings(EngineSettings, settings)
        self._decoder = Decoder(self._settings)
        self._lock = threading.Lock()
        with ExitStack() as stack:
            directory = self._settings.state_dir or Path(
                stack.enter_context(TemporaryDirectory(prefix="firstcopy-"))
            )
            self._opened: Engine | None = stack.enter_context(Engine(self._settings, directory))
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._opened = None
            self._closing.close()

    def add(self, event: Content) -> Verdict:
        """Judge an event, and remember it if it is kept."""
        return self.add_all([event])[0]

    def add_all(self, events: Iterable[Content]) -> list[Verdict]:
        """As `add` on each in turn, and many times faster."""
        if isinstance(events, Mapping | bytes | str):
            raise TypeError("add_all takes a list of events; for one, call add")
        # All are encoded first, so that a bad one leaves none remembered without its verdict.
        values = [self._value(event) for event in events]
        with self._lock:
            return [
                verdict
                for batch in _batches(values)
                for verdict in self._judge(self._decoder.decode(self._records(batch)))
            ]

    def similar(self, event: Content, k: int = 5) -> list[Original]:
        """The kept events that this one copies, the most similar first. Remembers nothing."""
        with self._lock:
            [decoded] = self._decoder.decode(self._records([self._value(event)]))
            if decoded.error is not None:
                raise FirstcopyError(f"the event is unreadable: {decoded.error}")
            return self._engine.preview(decoded, k)[1]

    def forget(self, id: str | int, scope: str | None = None) -> None:
        """Forget the kept event with this id, in one scope or else in any."""
        with self._lock:
            [tombstone] = self._records([None])
            self._judge([Event(tombstone, 0, str(id), scope)])

    @property
    def _engine(self) -> Engine:
        if self._opened is None:
            raise FirstcopyError("this Deduplicator is closed")
        return self._opened

    def _judge(self, events: list[Event]) -> list[Verdict]:
        judgement = self._engine.judge(self._engine.sign(events))
        self._engine.store.apply(judgement.delta)
        return judgement.verdicts

    def _records(self, values: Iterable[bytes | None]) -> list[Record]:
        numbered = enumerate(values, self._engine.store.summary.end + 1)
        return [Record(value, "python", number) for number, value in numbered]

    def _value(self, event: Content) -> bytes:
        if isinstance(event, bytes):
            return event
        if isinstance(event, str):
            if self._settings.format == "text":
                return event.encode()
            for name in reversed(self._settings.text[0].split(".")):
                event = {name: event}
        return json.encode(dict(event) if isinstance(event, Mapping) else event)


def _batches(values: list[bytes]) -> Iterator[list[bytes]]:
    start = size = 0
    for end, value in enumerate(values, 1):
        size += len(value)
        if size >= BATCH_BYTES or end - start == BATCH_EVENTS or end == len(values):
            yield values[start:end]
            start, size = end, 0
