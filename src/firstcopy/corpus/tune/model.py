"""What a report holds. `--json` prints exactly this."""

from msgspec import Struct


class Story(Struct):
    id: str | None
    source: str
    headline: str  # the title, or else the start of the text


class ExamplePair(Struct):
    similarity: float
    original: Story
    later: Story
    difference: str | None = None  # that kept the later one


class FamilyMember(Struct):
    similarity: float
    copy: Story
    other_headline: bool  # it has a title, and not the original's


class Family(Struct):
    original: Story
    copies: int
    exact: int
    least_similarity: float
    other_headlines: int
    members: list[FamilyMember]  # those least like the original, by headline and then by text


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
    just_removed: list[ExamplePair]
    just_kept: list[ExamplePair]
    kept_as_different: list[ExamplePair]  # the closest pair with each difference
    kept_as_boilerplate: list[ExamplePair]
    families: list[Family]
    sizing: list[Sizing]


class Choice(Struct):
    """What the engine did with one value of `--set-aside`, at the threshold that was given."""

    set_aside: str
    removed: int  # copies included
    more: int  # than without it
    share: float
    examples: list[ExamplePair]  # those with the lowest scores, for a choice of one kind


class Bin(Struct):
    start: float
    end: float
    count: int


class Report(Struct):
    command: str  # that gives these figures again
    inputs: list[str]
    scope: str | None  # of --for-scope
    section: str | None  # of `scopes`, for that scope, as YAML
    events: int
    unchecked: int
    unreadable: int
    span_seconds: float | None  # None where events have no times of their own
    events_per_day: float | None
    busiest_window: int | None  # its events; a year's, where the window is for ever
    projected: bool  # whether that follows from the rate, since the sample is too short
    window_seconds: float | None  # None for ever
    threshold: float
    notes: list[str]
    histogram: list[Bin]  # of the near duplicates at the lowest threshold
    steps: list[Step]
    links: dict[str, int]  # by relation, where nothing but copies is set aside
    set_aside: list[Choice]  # empty without --stories on
