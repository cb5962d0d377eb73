"""`--keep`: the rank of each event. The lowest is judged first, and so is the copy that is kept."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from firstcopy.errors import FirstcopyError
from firstcopy.events import paths
from firstcopy.events.columnar import Events, Faults, indexes_of
from firstcopy.events.decoder import open_format
from firstcopy.events.model import Unreadable
from firstcopy.events.times import parse_time
from firstcopy.kernels.compiling import Bytes, Int64s, kernel
from firstcopy.kernels.strings import END, START, Strings
from firstcopy.matching.scopes import preference
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.terminal import excerpt, printable

# The columns of a rank. FINER tells apart whole numbers that one float stands for.
ORIGIN, VALUE, FINER, WIDTH = range(4)
LAST = np.iinfo(np.int64).max  # the VALUE of an event that lacks the field


class Ranking:
    """Safe from any thread."""

    def __init__(self, settings: CleaningSettings) -> None:
        self._settings, self._field = settings, settings.ranked_by
        self._read = paths.column_reader(open_format(settings, threading.Event()), [self._field])

    def ranks(self, events: Events) -> Int64s:
        """Raises FirstcopyError for a value that is neither a number nor a time."""
        ranks = np.zeros((len(events), WIDTH), np.int64)
        if any(self._settings.in_any_scope("prefer")):
            # Judged later, a preferred copy would be kept beside the one that it replaces.
            prefer = self._settings.by_scope("prefer", events.scopes)
            ranks[:, ORIGIN] = list(
                map(preference, prefer, events.origins, events.records.partitions)
            )
        if not self._field:
            for column in map(Strings.of, (events.titles, events.texts)):
                ranks[:, VALUE] -= _characters(column.data, column.spans)
            return ranks
        numbers = self._numbers(events)
        floats = np.array(numbers, np.float64) + 0.0  # which makes -0.0 the same as 0.0
        bits = floats.view(np.int64)
        ranks[:, VALUE] = np.where(np.isnan(floats), LAST, np.where(bits < 0, bits & LAST, -bits))
        for at in np.flatnonzero((abs(floats) >= 2**53) & (abs(floats) <= 2**64)).tolist():
            ranks[at, FINER] = int(floats[at]) - int(numbers[at])
        return ranks

    def lack(self) -> FirstcopyError:
        """For an input in which every VALUE is LAST."""
        field = printable(self._field or "")
        return FirstcopyError(f"no event has a value in {field}. Name another field in --keep.")

    def _numbers(self, events: Events) -> Sequence[float]:
        faults: Faults = dict.fromkeys(indexes_of(events.errors))
        [column] = self._read(events.records, faults)
        numbers: list[float] = []
        try:
            numbers.extend(map(self._number, column))
        except (Unreadable, OverflowError):
            value = excerpt(str(column[len(numbers)]))
            raise FirstcopyError(
                printable(
                    f'{events.records.sources[len(numbers)]}: its {self._field} is "{value}", and '
                    "--keep needs a number or a time. Mend it, or name another field."
                )
            ) from None
        return numbers

    def _number(self, value: object) -> float:
        if isinstance(value, float):
            return value
        if isinstance(value, str):
            with suppress(ValueError):
                is_whole = len(value) <= 20 and value.removeprefix("-").isdecimal()
                return int(value) if is_whole else float(value)
        if isinstance(value, int):
            return value if abs(value) <= 2**64 else float(value)
        time = parse_time(value, self._settings.date_order)
        return math.nan if time is None else time


@kernel
def _characters(data: Bytes, spans: Int64s) -> Int64s:
    """Of each text in UTF-8."""
    counts = np.zeros(len(spans), np.int64)
    for item in range(len(spans)):
        text, count = data[spans[item, START] : spans[item, END]], np.int32(0)
        for at in range(len(text)):
            count = np.int32(count + np.int32(np.int8(text[at]) >= -64))
        counts[item] = count
    return counts
