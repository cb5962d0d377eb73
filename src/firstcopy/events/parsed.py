"""Records whose fields have been picked out, but not yet read as events."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from firstcopy.events.columnar import Faults, Records, picked
from firstcopy.events.formats import Column
from firstcopy.kernels.strings import ABSENT, Strings


@dataclass(frozen=True, eq=False)
class Parsed:
    """They can be put in order and routed in this form, so that none is parsed twice."""

    records: Records
    times: list[int]
    columns: list[Column]  # one for each of the decoder's other fields
    faults: Faults

    @classmethod
    def without_fields(cls, records: Records) -> Self:
        """For records that are to be parsed later. Their timestamps are their times."""
        return cls(records, [stamp or 0 for stamp in records.timestamps], [], {})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The result shares no buffer with the parts, so it keeps none of them alive."""
        faults: Faults = {}
        times: list[int] = []
        for part in parts:
            faults.update((len(times) + index, cause) for index, cause in part.faults.items())
            times += part.times
        records = Records(
            *(
                concatenate([getattr(part.records, name) for part in parts])
                for name in Records.__match_args__
            )
        )
        columns = zip(*(part.columns for part in parts), strict=True)
        return cls(records, times, list(map(concatenate, columns)), faults)

    def take(self, indexes: Sequence[int]) -> Self:
        faults = self.faults and {
            new: self.faults[old] for new, old in enumerate(indexes) if old in self.faults
        }
        columns = [picked(column, indexes) for column in self.columns]
        return type(self)(self.records.take(indexes), picked(self.times, indexes), columns, faults)


def concatenate(columns: Sequence[Any]) -> Any:
    if not columns or not all(isinstance(column, Strings) for column in columns):
        return list(chain.from_iterable(columns))
    spans = np.concatenate([column.spans for column in columns])
    sizes = np.concatenate([column.sizes for column in columns])
    ends = sizes.cumsum()
    moved = np.where(spans == ABSENT, ABSENT, np.column_stack([ends - sizes, ends]))
    return Strings(np.concatenate([column.joined() for column in columns]), moved)
