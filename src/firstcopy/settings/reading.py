"""The settings that say how to read a record. They may differ from one input to the next."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from firstcopy.settings.base import Flag, Settings
from firstcopy.settings.units import Names, Size, as_typed, parse_list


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
FIELDS = Flag(metavar="FIELD,...")
_FIELD = Flag(metavar="FIELD")


class ReadingSettings(Settings):
    format: Literal["json", "text", "registry"] = Field("json", description="How values are read.")
    schema_registry: Annotated[str | None, Flag(metavar="URL")] = Field(
        None, repr=False, description="URL of the Schema Registry."
    )
    schema_registry_option: dict[str, str] = Field(
        {}, repr=False, description="A setting of the registry's client, such as ssl.ca.location."
    )
    text: Annotated[Names, FIELDS] = Field(
        as_typed("text,body,content"), description="Fields that hold the text."
    )
    title: Annotated[FieldPath, _FIELD] = Field(
        "title", description="Field that holds the headline."
    )
    id: Annotated[FieldPaths, FIELDS] = Field("id", description="Fields that make the event's id.")
    scope: Annotated[FieldPaths | None, FIELDS] = Field(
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
    origin: Annotated[FieldPath | None, _FIELD] = Field(
        None, description="Field that says where an event comes from, in place of its input's name."
    )

    @field_validator("text")
    @classmethod
    def _some_fields(cls, fields: tuple[str, ...]) -> tuple[str, ...]:
        if not fields:
            raise ValueError("expected at least one field")
        return tuple(dict.fromkeys(map(parse_field, fields)))

    @field_validator("scope", "time", "origin", "schema_registry")
    @classmethod
    def _empty_is_unset(cls, typed: str | None) -> str | None:
        return typed or None

    @field_validator("schema_registry")
    @classmethod
    def _http_urls(cls, typed: str | None) -> str | None:
        if typed and not all(map(_is_http_url, typed.split(","))):
            raise ValueError("expected a URL, such as https://registry.example.com:8081")
        return typed

    def check_format(self) -> None:
        """Raises ValueError."""
        if self.format == "registry" and not self.schema_registry:
            raise ValueError("--format registry needs --schema-registry URL.")
        for name in ("scope", "time", "origin") if self.format == "text" else ():
            fields = filter(None, (getattr(self, name) or "").split(","))
            if not all(field == "@key" or field.startswith("@header.") for field in fields):
                raise ValueError(
                    f"--format text has no fields. Set --{name} to @key or @header.NAME."
                )


READING = tuple(ReadingSettings.model_fields)


def _is_http_url(typed: str) -> bool:
    try:
        url = urlsplit(typed.strip())
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:  # its message may quote a password
        return False
