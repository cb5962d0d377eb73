"""The settings that decide a verdict, wherever the events come from."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from firstcopy.settings.base import Flag, Settings, nearest
from firstcopy.settings.differences import (
    ALLOWED_BY_PRESET,
    DEFAULTS_OF_PRESET,
    DIFFERENCES,
    Difference,
    Preset,
)
from firstcopy.settings.shingle import Shingle
from firstcopy.settings.units import Names, Size, Window, as_typed, parse_list

LEAST_MEMORY = 512 * 2**20
# The settings that say how a record is read.
READING = (
    "format", "schema_registry", "schema_registry_option", "text", "title", "id", "scope", "time",
    "date_order", "markup", "max_event_size",
)  # fmt: skip


def parse_field(typed: str) -> str:
    field = typed.strip()
    if field.startswith("@header."):
        well_formed = field != "@header."
    elif field.lower().startswith(("@key", "@header")):
        well_formed = field == "@key"
    else:
        # Other names may start with @, as JSON-LD's @id and Logstash's @timestamp do.
        well_formed = not field or all(field.split("."))
    if not well_formed or field.startswith("$.") or "[" in field or "," in field:
        raise ValueError(
            "expected one field: a dotted path such as article.body or items.0.text, "
            "@key or @header.NAME"
        )
    return field


def parse_fields(typed: object) -> object:
    """Several fields that make one name. They stay one string, as changelogs record a scope."""
    fields = parse_list(typed)
    if not isinstance(fields, tuple):
        return typed
    if not fields and "," in str(typed):
        raise ValueError("expected at least one field")
    return ",".join(dict.fromkeys(map(parse_field, fields)))


FieldPath = Annotated[str, AfterValidator(parse_field)]
FieldPaths = Annotated[str, BeforeValidator(parse_fields)]
_FIELDS = Flag(metavar="FIELD,...")
_FIELD = Flag(metavar="FIELD")


class EngineSettings(Settings):
    threshold: float = Field(
        0.7, ge=0.5, le=1, description="Least Jaccard similarity of a duplicate, from 0.5 to 1."
    )
    window: Window = Field(
        as_typed("30d"),
        gt=0,
        description="Greatest gap between a copy's time and its original's, or forever.",
    )
    shingle: str = Field("word:3", description="Unit and width of a shingle: word:N or char:N.")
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

    format: Literal["json", "text", "registry"] = Field("json", description="How values are read.")
    schema_registry: Annotated[str | None, Flag(metavar="URL")] = Field(
        None, repr=False, description="URL of the Schema Registry."
    )
    schema_registry_option: dict[str, str] = Field(
        {}, repr=False, description="A setting of the registry's client, such as ssl.ca.location."
    )
    text: Annotated[Names, _FIELDS] = Field(
        as_typed("text,body,content"), description="Fields that hold the text."
    )
    title: Annotated[FieldPath, _FIELD] = Field(
        "title", description="Field that holds the headline."
    )
    id: Annotated[FieldPaths, _FIELDS] = Field("id", description="Fields that make the event's id.")
    scope: Annotated[FieldPaths | None, _FIELDS] = Field(
        None, description="Fields within which events are compared."
    )
    time: Annotated[FieldPath | None, _FIELD] = Field(
        None, description="Field that holds the event's time."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="Whether day or month comes first in a date such as 01/02/2024."
    )
    markup: Literal["auto", "html", "none"] = Field("auto", description="Whether text is HTML.")
    max_event_size: Size = Field(
        as_typed("8MiB"), gt=0, description="A larger event is a dead letter."
    )

    state_dir: Path | None = Field(None, description="Where the index is kept.")
    memory: Size = Field(as_typed("1GiB"), description="Memory for the whole process.")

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

    @field_validator("shingle")
    @classmethod
    def _a_scheme(cls, typed: str) -> str:
        return str(Shingle.parse(typed))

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

    @field_validator("text")
    @classmethod
    def _some_fields(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        if not fields:
            raise ValueError("expected at least one field")
        return tuple(dict.fromkeys(map(parse_field, fields)))

    @field_validator("scope", "time", "schema_registry")
    @classmethod
    def _empty_is_unset(cls, typed: str | None) -> str | None:
        return typed or None

    @field_validator("schema_registry")
    @classmethod
    def _http_urls(cls, typed: str | None) -> str | None:
        if typed and not all(map(_is_http_url, typed.split(","))):
            raise ValueError("expected a URL, such as https://registry.example.com:8081")
        return typed

    @field_validator("state_dir", mode="before")
    @classmethod
    def _a_named_directory(cls, typed: object) -> object:
        # An unset shell variable would otherwise mean the current directory.
        if typed == "":
            raise ValueError("expected the name of a directory")
        return Path(typed).expanduser() if isinstance(typed, str) and typed[:2] == "~/" else typed

    @field_validator("memory")
    @classmethod
    def _enough_memory(cls, size: int) -> int:
        if size < LEAST_MEMORY:
            raise ValueError("must be at least 512MiB")
        return size

    @model_validator(mode="after")
    def _stories_are_on(self) -> Self:
        if self.set_aside and self.stories == "off":
            raise ValueError("--set-aside needs --stories on.")
        return self

    @model_validator(mode="after")
    def _format_fits(self) -> Self:
        if self.format == "registry" and not self.schema_registry:
            raise ValueError("--format registry needs --schema-registry URL.")
        if self.format != "registry" and self.schema_registry:
            raise ValueError("--schema-registry is of use only with --format registry. Set that.")
        for name in ("scope", "time") if self.format == "text" else ():
            fields = filter(None, (getattr(self, name) or "").split(","))
            if not all(field == "@key" or field.startswith("@header.") for field in fields):
                raise ValueError(
                    f"--format text has no fields. Set --{name} to @key or @header.NAME."
                )
        return self


def _is_http_url(typed: str) -> bool:
    try:
        url = urlsplit(typed.strip())
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:  # its message may quote a password
        return False
