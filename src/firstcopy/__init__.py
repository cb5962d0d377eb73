"""Removes near-duplicate content from streams, with evidence."""

from typing import TYPE_CHECKING

from firstcopy.errors import FirstcopyError

if TYPE_CHECKING:
    from firstcopy.deduplicator import Deduplicator, deduplicate
    from firstcopy.matching.verdict import Original, Verdict

__all__ = ["Deduplicator", "FirstcopyError", "Original", "Verdict", "deduplicate"]


def __getattr__(name: str) -> object:
    # The engine takes most of a second to import, which `firstcopy --help` should not pay.
    if name in __all__:
        from firstcopy import deduplicator

        return getattr(deduplicator, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
