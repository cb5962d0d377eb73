"""An id or a scope, from its one field or its several."""

from collections.abc import Callable, Iterable, Sequence

from firstcopy.events import paths
from firstcopy.events.formats import Column
from firstcopy.events.model import Record
from firstcopy.events.values import as_name
from firstcopy.kernels.strings import Strings


class Naming:
    def __init__(self, setting: str | None, spell: Callable[[object], str | None]) -> None:
        self.fields = paths.split(setting)
        self.several = len(self.fields) > 1
        self.outside_value = paths.outside_value(setting or "")
        self.spell = spell

    def joined(self, parts: Iterable[object]) -> str | None:
        """Such as `wire,17`. None if a part is missing, since the rest may name another thing."""
        names = []
        for part in parts:
            if (name := self.spell(part)) is None:
                return None
            names.append(name.replace("\\", "\\\\").replace(",", "\\,"))
        return ",".join(names)

    def of_columns(self, columns: list[Column]) -> Sequence[str | None]:
        """From a column for each field."""
        if self.several:
            return list(map(self.joined, zip(*columns, strict=True)))
        if self.spell is as_name and isinstance(columns[0], Strings):
            return columns[0].without_empty()
        return list(map(self.spell, columns[0]))

    def of_record(self, record: Record) -> str | None:
        """None unless the key and the headers hold all of it."""
        if not self.outside_value:
            return None
        if self.several:
            return self.joined(paths.from_record(record, field) for field in self.fields)
        return self.spell(paths.from_record(record, self.fields[0]))

    def of_given(self, given: object) -> str | None:
        """From a caller, who has the fields' values, or the name as lineage spells it."""
        if not isinstance(given, list | tuple):
            return self.spell(given)
        return self.joined(given) if self.several else self.spell(list(given))
