"""Removes near-duplicate content from streams, with evidence."""

from typing import TYPE_CHECKING

from firstcopy.errors import FirstcopyError
from firstcopy.matching.verdict import Original, Verdict

if TYPE_CHECKING:
    from firstcopy.deduplicator import Deduplicator, deduplicate

__all__ = ["Deduplicator", "FirstcopyError", "Original", "Verdict", "deduplicate"]


def __getattr__(name: str) -> object:
    # The engine takes most of a second to import, which `firstcopy --help` should not pay.
    if name in ("Deduplicator", "deduplicate"):
        from firstcopy import deduplicator

        return getattr(deduplicator, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
