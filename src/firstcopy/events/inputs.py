"""Reads each record by the settings of its own input."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np

from firstcopy.events.columnar import Events, Records, indexes_of, picked
from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Record
from firstcopy.events.origins import input_among
from firstcopy.events.parsed import Parsed, concatenate
from firstcopy.settings.engine import EngineSettings

_COLUMNS = Events.__match_args__[2:]  # after the records and their times


def open_decoder(settings: EngineSettings, stopping: threading.Event | None = None) -> Decoder:
    return (InputsDecoder if settings.inputs else Decoder)(settings, stopping)


def settings_of(partition: str, settings: EngineSettings) -> EngineSettings:
    """Those by which the records of this partition or file are read."""
    return settings.of_input(input_among(settings.inputs, partition) if settings.inputs else None)


def by_input(names: Collection[str], partitions: Sequence[str]) -> dict[str | None, Sequence[int]]:
    """The indexes of each named input's records, and under None those of the others."""
    inputs = {partition: input_among(names, partition) for partition in set(partitions)}
    if len(found := set(inputs.values())) <= 1:
        return dict.fromkeys(found, range(len(partitions)))
    indexes: dict[str | None, Any] = defaultdict(list)
    for index, partition in enumerate(partitions):
        indexes[inputs[partition]].append(index)
    return indexes


class InputsDecoder(Decoder):
    """The inputs have different fields, so what it has parsed is the events' own columns."""

    def __init__(self, settings: EngineSettings, stopping: threading.Event | None = None) -> None:
        super().__init__(settings.of_input(None), stopping)
        self._names = settings.inputs.keys()
        self._decoders = {
            name: Decoder(settings.of_input(name), stopping) for name in (None, *self._names)
        }

    def of_input(self, name: str | None) -> Decoder:
        return self._decoders[name]

    def parse(self, records: Records) -> Parsed:
        def columns_of(decoder: Decoder, own: Records) -> list[Any]:
            events = decoder.decode(own)
            return [events.times, *(getattr(events, name) for name in _COLUMNS)]

        times, *columns = self._in_order(records, columns_of)
        errors = columns[_COLUMNS.index("errors")]
        return Parsed(records, times, columns, {at: errors[at] for at in indexes_of(errors)})

    def events(self, parsed: Parsed) -> Events:
        columns: list[Any] = parsed.columns
        return Events(parsed.records, parsed.times, *columns)

    def scopes_in(self, parsed: Parsed) -> list[str | None]:
        return [*parsed.columns[_COLUMNS.index("scopes")]]

    def ids_in(self, records: Records) -> Sequence[str | None]:
        [ids] = self._in_order(records, lambda one, own: [one.ids_in(own) or [None] * len(own)])
        return list(ids)

    @property
    def scope_before_decoding(self) -> bool:
        return all(decoder.scope_before_decoding for decoder in self._decoders.values())

    def scope_of(self, record: Record) -> str | None:
        return self._decoders[input_among(self._names, record.partition)].scope_of(record)

    def untimed(self, records: Sequence[Record]) -> list[Record]:
        groups = by_input(self._names, [record.partition for record in records]).items()
        return [
            one for name, at in groups for one in self._decoders[name].untimed(picked(records, at))
        ]

    def _in_order(
        self, records: Records, read: Callable[[Decoder, Records], list[Any]]
    ) -> list[Any]:
        """The columns that `read` gives for each input's records, put together again."""
        groups = by_input(self._names, records.partitions)
        if len(groups) <= 1:
            return read(self._decoders[next(iter(groups), None)], records)
        parts = [read(self._decoders[name], records.take(at)) for name, at in groups.items()]
        order = np.argsort(list(chain(*groups.values()))).tolist()
        return [picked(concatenate(columns), order) for columns in zip(*parts, strict=True)]
