"""What is remembered of an event that was taken down."""

from collections.abc import Mapping

from msgspec import Struct

from firstcopy.actions.identity import Identity
from firstcopy.signing.scheme import Scheme
from firstcopy.store.entry import decode_entry


def require_shingles(hashes: bytes) -> None:
    if len(hashes) % 4:
        raise ValueError("a shingle has four bytes")


class Spared(Struct, frozen=True, array_like=True):
    """An event that has the blocked wording, and had been released. Its edits go through."""

    source: str
    id: str | None
    content: int


class TakeDown(Struct, frozen=True, omit_defaults=True):
    """It holds hashes, and no text."""

    source: str
    digest: str
    id: str | None
    scope: str
    story: str | None
    scheme: str
    entry: bytes  # as the index has it
    common: bytes | None = None  # shingles that other stories have too. None until measured
    spared: tuple[Spared, ...] = ()
    id_is_label: bool = False  # it was blocked under --revisions ignore
    edits: tuple[bytes, ...] = ()  # the entries of other texts that have since come under its id

    def __post_init__(self) -> None:
        """So that a stray record fails as it is read, and is passed over."""
        Scheme.parse(self.scheme)
        for entry in (self.entry, *self.edits):
            decode_entry(entry)
        require_shingles(self.common or b"")

    @property
    def identity(self) -> Identity:
        return Identity(self.source, self.digest)

    @property
    def blocked_id(self) -> str | None:
        return None if self.id_is_label else self.id

    def is_of(self, event: Identity, id: str | None) -> bool:
        """Whether that is this event, or another version of it. Scopes are not compared."""
        return event.is_version_of(id, self.identity, self.blocked_id)

    def is_original_in(self, lineage: Mapping[str, str], digest: str = "") -> bool:
        """Whether that is the lineage of a duplicate of it. `digest` is the original's."""
        original = Identity(lineage.get("original_source", ""), digest)
        return "match" in lineage and self.is_of(original, lineage.get("original_id"))
