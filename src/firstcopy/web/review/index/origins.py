"""Who copies whom, from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

ORIGIN_FACETS = ("origin", "copy", "replaced")


@dataclass
class Origin:
    name: str = ""
    events: int = 0
    set_aside: int = 0
    replaced: int = 0  # kept at first, until the same came from a preferred origin
    copies_of: Counter[str] = field(default_factory=Counter)  # both kinds, by the original's origin

    @property
    def copies(self) -> int:
        return self.set_aside + self.replaced


def pair(copier: str, copied: str) -> str:
    """The value of the facets `copy` and `replaced`."""
    return msgspec.json.encode((copier, copied)).decode()


def ranked(tallies: Iterable[tuple[str, str, int]]) -> list[Origin]:
    """From facets, values and counts. The origin with the most copies comes first."""
    origins: dict[str, Origin] = defaultdict(Origin)
    for facet, value, count in tallies:
        if facet == "origin":
            origins[value].events += count
            continue
        copier, copied = msgspec.json.decode(value)
        origins[copier].copies_of[copied] += count
        if facet == "copy":
            origins[copier].set_aside += count
        else:
            origins[copier].replaced += count
    for name, origin in origins.items():
        origin.name = name
        origin.events = max(origin.events, origin.copies)  # a replaced event may have left first
    return sorted(origins.values(), key=lambda each: (-each.copies, -each.events, each.name))
