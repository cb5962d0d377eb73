"""What is remembered of an event that was taken down."""

from collections.abc import Mapping

from msgspec import Struct

from firstcopy.signing.scheme import Scheme
from firstcopy.store.entry import decode_entry


class TakeDown(Struct, frozen=True):
    source: str
    digest: str
    id: str | None
    scope: str
    story: str | None
    scheme: str
    entry: bytes  # as the index has it: hashes, and no text

    def __post_init__(self) -> None:
        """So that a stray note fails as it is read, and is passed over."""
        Scheme.parse(self.scheme)
        decode_entry(self.entry)

    def covers(
        self, source: str, id: str | None, scope: str | None, lineage: Mapping[str, str] = {}
    ) -> bool:
        """Whether that is this event, another version of its id, or a duplicate of either."""
        if scope != self.scope:
            return False
        if self.id is None:
            original = lineage.get("original_source")
            return self.source == source or ("match" in lineage and self.source == original)
        return self.id == id or ("match" in lineage and self.id == lineage.get("original_id"))
