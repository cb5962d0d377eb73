"""The engine for use from Python."""

import logging
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, Self

from firstcopy.errors import FirstcopyError
from firstcopy.events.batches import batches
from firstcopy.events.columnar import Events
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record, Unreadable
from firstcopy.events.naming import Naming
from firstcopy.events.python import plain, rows, to_value
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.settings.base import build_settings
from firstcopy.settings.engine import EngineSettings

log = logging.getLogger(__name__)

Content = Mapping[str, object] | bytes | str


class Table(Protocol):
    """A DataFrame of pandas or Polars, or a Table or RecordBatch of Arrow."""

    @property
    def columns(self) -> object: ...


class Deduplicator:
    """Gives events the verdicts that the service would. Threads may share one.

    The keywords are the command line's settings, such as `threshold=0.8` or `window="7d"`.
    An event is a mapping, the bytes of a record's value, or a text by itself.
    """

    def __init__(self, **settings: object) -> None:
        self._settings = build_settings(EngineSettings, settings)
        self._decoder = Decoder(self._settings)
        self._lock = threading.Lock()
        self.late = 0  # events that were kept when originals within their window had expired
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

    def add_all(self, events: Iterable[Content] | Table) -> list[Verdict]:
        """As `add` on each event, or each row of a table, in turn. It is many times faster.

        Nothing expires before the last, so they need not be in time order.
        """
        # All are taken first, so that a source that fails leaves none remembered without a verdict.
        values = [to_value(event, self._settings) for event in rows(events)]
        with self._lock:
            verdicts = [
                verdict
                for batch in batches(values, _size)
                for verdict in self._judge(self._read(batch))
            ]
            self._engine.expire()
            return verdicts

    def similar(self, event: Content, k: int = 5) -> list[Original]:
        """The kept events that this one copies, the most similar first. Remembers nothing."""
        with self._lock:
            [decoded] = self._read([to_value(event, self._settings)])
            if decoded.error is not None:
                raise FirstcopyError(f"the event is unreadable: {decoded.error}")
            return self._engine.preview(decoded, k)[1]

    def forget(self, id: object, scope: object = None) -> None:
        """Forget the kept event with this id, in one scope or else in any."""
        ids, scopes = self._decoder.ids, self._decoder.scopes
        names = _named(ids, id), _named(scopes, scope) if scopes.fields else ""
        with self._lock:
            [tombstone] = self._records([None])
            self._judge([Event(tombstone, 0, *names)])

    @property
    def _engine(self) -> Engine:
        if self._opened is None:
            raise FirstcopyError("this Deduplicator is closed")
        return self._opened

    def _judge(self, events: Sequence[Event]) -> Sequence[Verdict]:
        judgement = self._engine.judge(self._engine.sign(events), HOLD_EXPIRY)
        self._engine.store.apply(judgement.delta)
        if judgement.late and not self.late:
            log.warning("Some kept events %s", self._engine.lateness())
        self.late += judgement.late
        return judgement.verdicts

    def _records(self, values: Iterable[bytes | None]) -> list[Record]:
        numbered = enumerate(values, self._engine.store.summary.end + 1)
        return [Record(value, "python", number) for number, value in numbered]

    def _read(self, values: Sequence[bytes | Unreadable]) -> Events:
        records = self._records(value if isinstance(value, bytes) else b"" for value in values)
        events = self._decoder.decode(records)
        for place, value in enumerate(values):
            if isinstance(value, Unreadable):
                events.errors[place] = str(value)
        return events


def _size(value: bytes | Unreadable) -> int:
    return len(value) if isinstance(value, bytes) else 0


def _named(naming: Naming, given: object) -> str | None:
    parts = plain(given)
    if naming.several and isinstance(parts, list) and len(parts) != len(naming.fields):
        raise FirstcopyError(f"forget needs a value for each of {', '.join(naming.fields)}")
    return naming.of_given(parts)
