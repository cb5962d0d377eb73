"""What a report holds. `--json` prints exactly this."""

from msgspec import Struct


class Story(Struct):
    id: str | None
    source: str
    headline: str  # the title, or else the start of the text


class Pair(Struct):
    similarity: float
    original: Story
    later: Story
    difference: str | None = None  # that kept the later one


class Family(Struct):
    original: Story
    copies: int
    exact: int
    least_similarity: float


class Sizing(Struct):
    events: int  # in the window, duplicates included
    this_stream: bool
    disk_bytes: int
    changelog_bytes: int
    memory_bytes: int


class Step(Struct):
    """What the engine did to the sample at one threshold."""

    threshold: float
    removed: int
    share: float
    share_of_bytes: float
    exact: int
    near: int
    boilerplate: int
    differs: dict[str, int]  # by difference
    just_removed: list[Pair]
    just_kept: list[Pair]
    kept_as_different: list[Pair]  # the closest pair with each difference
    families: list[Family]
    sizing: list[Sizing]


class Bin(Struct):
    start: float
    end: float
    count: int


class Report(Struct):
    inputs: list[str]
    events: int
    unchecked: int
    unreadable: int
    span_seconds: float | None  # None where events have no times of their own
    events_per_day: float | None
    window_seconds: float | None  # None for ever
    threshold: float
    notes: list[str]
    histogram: list[Bin]  # of the near duplicates at the lowest threshold
    steps: list[Step]
