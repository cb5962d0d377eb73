"""Which event an action means."""

import re
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from firstcopy.events.ids import id_space, share_ids
from firstcopy.events.model import Record

_WITH_DIGEST = re.compile(r"(.*:\d+)@([0-9a-f]{8,32})", re.DOTALL)


class Identity(NamedTuple):
    """A source is not enough: tomorrow's file, or a topic that is made again, has the same ones."""

    source: str
    digest: str = ""  # of the value. In a name for an event, its start or none will do

    @classmethod
    def of(cls, record: Record) -> "Identity":
        return cls(record.source, xxh3_128_hexdigest(record.value or b""))

    @classmethod
    def parse(cls, name: str) -> "Identity":
        """From a source, or from what `str` gives."""
        return cls(*found.groups()) if (found := _WITH_DIGEST.fullmatch(name)) else cls(name)

    def names(self, event: "Identity") -> bool:
        return self.source == event.source and event.digest.startswith(self.digest)

    def is_version_of(self, id: str | None, event: "Identity", its_id: str | None) -> bool:
        """Of an event in the same scope. One that has no id is its own only version."""
        if its_id is None:
            return self.names(event)
        return id == its_id and share_ids(id_space(self.source, id), id_space(event.source, id))

    def __str__(self) -> str:
        return f"{self.source}@{self.digest[:8]}" if self.digest else self.source
