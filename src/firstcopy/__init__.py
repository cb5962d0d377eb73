"""Removes near-duplicate content from streams, with evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

from firstcopy.errors import FirstcopyError

if TYPE_CHECKING:
    from firstcopy.corpus.tables import deduplicate, pairs
    from firstcopy.deduplicator import Deduplicator
    from firstcopy.matching.verdict import Original, Verdict

__all__ = ["Deduplicator", "FirstcopyError", "Original", "Verdict", "deduplicate", "pairs"]


def __getattr__(name: str) -> object:
    # The engine takes most of a second to import, which `firstcopy --help` should not pay.
    if name in __all__:
        module = "corpus.tables" if name in ("deduplicate", "pairs") else "deduplicator"
        return getattr(import_module(f"firstcopy.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
