"""The settings that decide a verdict, and may differ from one scope to the next."""

from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from firstcopy.settings.base import Flag, Settings, nearest
from firstcopy.settings.differences import (
    ALLOWED_BY_PRESET,
    DEFAULTS_OF_PRESET,
    DIFFERENCES,
    Difference,
    Preset,
)
from firstcopy.settings.reading import FIELDS, parse_field
from firstcopy.settings.units import Names, Window, as_typed


class VerdictSettings(Settings):
    threshold: float = Field(
        0.7, ge=0.5, le=1, description="Least Jaccard similarity of a duplicate, from 0.5 to 1."
    )
    window: Window = Field(
        as_typed("30d"),
        gt=0,
        description="Greatest gap between a copy's time and its original's, or forever.",
    )
    preset: Preset | None = Field(
        None,
        description="With news, allow what wire copy needs. With plain, similarity alone decides.",
    )
    allow: Annotated[Names, Flag(metavar="KIND,...")] = Field(
        (), description="Kinds of difference that a copy may have, such as wording or addition."
    )
    differences: Literal["keep", "ignore"] = Field(
        "keep", description="Keep a similar event that says something else, such as another figure."
    )
    boilerplate: Literal["on", "off"] = Field(
        "on", description="Keep an event that resembles another only through boilerplate."
    )
    ignore: tuple[str, ...] = Field((), description="A passage to leave out of the comparison.")
    ignore_pattern: tuple[str, ...] = Field(
        (), description="A regular expression whose matches are left out of the comparison."
    )
    numbers: Literal["loose", "strict"] = Field(
        "loose", description="With strict, keep an event whose figures differ from the original's."
    )
    revisions: Literal["keep", "compare", "ignore"] = Field(
        "keep",
        description="With compare, an edit is judged like any other event. With ignore, ids are "
        "only labels, and no event is an edit.",
    )
    stories: Literal["on", "off"] = Field(
        "off", description="Link excerpts, extensions and rewrites to the story that they retell."
    )
    set_aside: Annotated[Names, Flag(metavar="KIND,...")] = Field(
        (), description="With stories on, send excerpts or rewrites, or both, to duplicates."
    )
    mode: Literal["split", "tag"] = Field(
        "split", description="With tag, duplicates go to clean as well, with their lineage."
    )
    distinct_by: Annotated[Names, FIELDS] = Field(
        (), description="Events are no copies if they have different values in one of these fields."
    )
    prefer: Annotated[Names, Flag(metavar="ORIGIN,...")] = Field(
        (), description="Origins, the best first. A copy from a better one replaces its original."
    )

    @property
    def allowed(self) -> frozenset[Difference]:
        """The kinds of difference that a copy may have: those of the preset, and of --allow."""
        named = (*ALLOWED_BY_PRESET.get(self.preset, ()), *self.allow)
        return frozenset(kind for kind in DIFFERENCES if kind in named)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_preset(cls, given: dict[str, object]) -> dict[str, object]:
        return DEFAULTS_OF_PRESET.get(str(given.get("preset")), {}) | given

    @field_validator("allow")
    @classmethod
    def _kinds_of_difference(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        kinds = {kind.lower().removesuffix("s") for kind in typed}
        for unknown in sorted(kinds - {*DIFFERENCES}):
            advice = f". Did you mean {guess}?" if (guess := nearest(unknown, DIFFERENCES)) else ""
            raise ValueError(f"expected some of {', '.join(DIFFERENCES)}{advice}")
        return tuple(kind for kind in DIFFERENCES if kind in kinds)

    @field_validator("boilerplate", "stories", mode="before")
    @classmethod
    def _on_or_off(cls, typed: object) -> object:
        # Tools that write YAML, Helm among them, turn a bare `off` into `false`.
        return {"true": "on", "false": "off"}.get(str(typed).lower(), typed)

    @field_validator("set_aside")
    @classmethod
    def _kinds_of_link(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        plurals = {kind.lower().removesuffix("s") + "s" for kind in kinds}
        if not plurals <= {"excerpts", "rewrites"}:
            raise ValueError("expected excerpts, rewrites or both; an extension is never set aside")
        return tuple(sorted(plurals))

    @field_validator("ignore_pattern")
    @classmethod
    def _patterns_compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for number, pattern in enumerate(patterns, 1):
            import regex

            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"pattern {number} is not a regular expression: {error}") from None
        return patterns

    @field_validator("distinct_by")
    @classmethod
    def _well_formed_fields(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(parse_field, fields)))
