"""The kinds of change that make a similar event no copy, and the presets that allow some."""

from typing import Literal, get_args

# Where an event has several, the first of these is reported.
Difference = Literal[
    "reply", "correction", "negation", "figure", "code", "term", "name", "headline", "link",
    "caption", "detail", "addition", "wording",
]  # fmt: skip
DIFFERENCES: tuple[Difference, ...] = get_args(Difference)

Preset = Literal["news", "plain"]
ALLOWED_BY_PRESET: dict[Preset | None, tuple[Difference, ...]] = {
    "news": ("link", "detail", "addition", "wording")
}
DEFAULTS_OF_PRESET: dict[str, dict[str, object]] = {
    "plain": {"differences": "ignore", "boilerplate": "off", "revisions": "ignore"}
}
