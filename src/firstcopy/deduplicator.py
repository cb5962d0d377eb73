"""The engine for use from Python."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, Self, TypeVar

from firstcopy.actions.file_engine import FileEngine
from firstcopy.actions.log import actions_path
from firstcopy.cleaning.objects import ObjectReader
from firstcopy.errors import FirstcopyError
from firstcopy.events.columnar import Events
from firstcopy.events.frames import frame_of
from firstcopy.events.model import Event, Record
from firstcopy.events.naming import Naming
from firstcopy.events.python import plain, rows, to_value
from firstcopy.matching.annotation import column_types, refuse_taken, verdict_columns
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Judgement
from firstcopy.matching.id_guard import IdGuard
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.settings.base import build_settings
from firstcopy.settings.corpus import refuse_names_of_inputs
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.database import Durability
from firstcopy.threads import side_by_side, signing_threads

log = logging.getLogger(__name__)

Content = Mapping[str, object] | bytes | str


class Table(Protocol):
    """A DataFrame of pandas or Polars, a Table or RecordBatch of Arrow, or a Dataset."""

    @property
    def shape(self) -> tuple[int, int]: ...


SomeTable = TypeVar("SomeTable", bound=Table)


class Deduplicator:
    """Gives events the verdicts that the service would. Threads may share one.

    The keywords are the command line's settings, such as `threshold=0.8` or `window="7d"`.
    An event is a mapping, the bytes of a record's value, or a text by itself.
    """

    def __init__(self, **settings: object) -> None:
        self._settings = build_settings(EngineSettings, settings)
        refuse_names_of_inputs(self._settings)
        self._reader = ObjectReader(self._settings)
        self._lock = threading.Lock()
        self.late = 0  # events that were kept when originals within their window had expired
        with ExitStack() as stack:
            directory = self._settings.state_dir or Path(
                stack.enter_context(TemporaryDirectory(prefix="firstcopy-"))
            )
            durability: Durability = "logged" if self._settings.state_dir else "none"
            engine = FileEngine(self._settings, directory, durability=durability)
            stack.enter_context(engine)
            engine.heed(actions_path(self._settings.state_dir, None))
            self._opened: FileEngine | None = engine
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
        if frame := frame_of(events):
            return self._judge_all(partial(self._reader.rows, frame))
        # All are taken first, so that a source that fails leaves none remembered without a verdict.
        values = [to_value(event, self._settings) for event in rows(events)]
        return self._judge_all(partial(self._reader.values, values))

    def annotate(self, table: SomeTable) -> SomeTable:
        """As `add_all`, but gives a table of the same kind, with the verdicts in more columns."""
        if not (frame := frame_of(table)):
            raise TypeError("expected a table of pandas, Polars or Arrow; for a list, call add_all")
        refuse_taken(frame.names, column_types(self._settings))
        verdicts = self._judge_all(partial(self._reader.checked_rows, frame), ids_on_trial=True)
        columns = verdict_columns(verdicts, self._settings)
        annotated: SomeTable = frame.with_columns(columns, column_types(self._settings))
        return annotated

    def similar(self, event: Content, k: int = 5, least: float | None = None) -> list[Original]:
        """The kept events that this one copies or retells, the closest first. Remembers nothing.

        With `least`, they are those that score so much, which with stories on may be far less
        than the threshold.
        """
        if least is not None and not 0 <= least <= 1:
            raise FirstcopyError("least must be from 0 to 1")
        with self._lock:
            [decoded] = self._reader.batch([to_value(event, self._settings)], self._next_number)
            if decoded.error is not None:
                raise FirstcopyError(f"the event is unreadable: {decoded.error}")
            own = self._settings.of_scope(decoded.scope)
            if least is not None and least < own.threshold and own.stories == "off":
                raise FirstcopyError('a least below the threshold needs stories="on"')
            return self._engine.preview(decoded, k, least)[1]

    def forget(self, id: object, scope: object = None) -> None:
        """Forget the kept event with this id, in one scope or else in any."""
        ids, scopes = self._reader.decoder.ids, self._reader.decoder.scopes
        names = _named(ids, id), _named(scopes, scope) if scopes.fields else ""
        with self._lock:
            tombstone = Event(Record(None, "python", self._next_number), 0, *names)
            self._process(self._engine.sign([tombstone]))

    def erase(self, scope: object) -> int:
        """Forget all of one scope, and end its blocks. Returns how many kept events it had."""
        scopes = self._reader.decoder.scopes
        if not (scopes.fields and (name := _named(scopes, scope))):
            raise FirstcopyError("erase needs the name of a scope, and the setting scope=")
        with self._lock:
            return self._engine.erase(name).entries

    @property
    def _engine(self) -> FileEngine:
        if self._opened is None:
            raise FirstcopyError("this Deduplicator is closed")
        return self._opened

    def _judge_all(
        self, read: Callable[[int], Iterator[Events]], ids_on_trial: bool = False
    ) -> list[Verdict]:
        """`read` is given the number of the first event."""
        verdicts: list[Verdict] = []
        ids = IdGuard(self._settings, in_python=True)
        ids.on_trial &= ids_on_trial

        def judge(batch: Batch) -> None:
            judgement = self._process(batch)
            verdicts.extend(judgement.verdicts)
            ids.examine(judgement.id_uses)

        with self._lock:
            engine, decoded = self._engine, read(self._next_number)
            first = list(islice(decoded, 2))
            if len(first) > 1:
                with side_by_side(
                    chain(first, decoded), engine.sign, judge, signing_threads()
                ) as done:
                    deque(done, maxlen=0)
            elif first:
                judge(engine.sign(first[0]))
            engine.expire()
        ids.conclude()
        return verdicts

    def _process(self, batch: Batch) -> Judgement:
        judgement = self._engine.process(batch, HOLD_EXPIRY)
        if judgement.late and not self.late:
            log.warning("Some kept events %s", self._engine.lateness())
        self.late += judgement.late
        return judgement

    @property
    def _next_number(self) -> int:
        return self._engine.store.summary.end + 1


def _named(naming: Naming, given: object) -> str | None:
    parts = plain(given)
    if naming.several and isinstance(parts, list) and len(parts) != len(naming.fields):
        raise FirstcopyError(f"expected a value for each of {', '.join(naming.fields)}")
    return naming.of_given(parts)
