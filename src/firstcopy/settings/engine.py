"""The settings that decide a verdict, wherever the events come from."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from firstcopy.settings.units import Names, Size, Window


class EngineSettings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_default=True, hide_input_in_errors=True
    )

    threshold: float = Field(
        0.7, ge=0.5, le=1, description="Least Jaccard similarity of a duplicate, from 0.5 to 1."
    )
    window: Window = Field(
        "30d",
        gt=0,
        description="Greatest gap between a copy's time and its original's, or forever.",
    )
    shingle: str = Field("word:3", description="Unit and width of a shingle: word:N or char:N.")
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
    revisions: Literal["keep", "compare"] = Field(
        "keep", description="With compare, an edit is judged like any other event."
    )
    mode: Literal["split", "tag"] = Field(
        "split", description="With tag, duplicates go to clean as well, with their lineage."
    )

    format: Literal["json", "text", "registry"] = Field("json", description="How values are read.")
    schema_registry: str | None = Field(None, description="URL of the Schema Registry.")
    text: Names = Field("text,body,content", description="Fields that hold the text.")
    title: str = Field("title", description="Field that holds the headline.")
    id: str = Field("id", description="Field that holds the event's id.")
    scope: str | None = Field(None, description="Field within which events are compared.")
    time: str | None = Field(None, description="Field that holds the event's time.")
    markup: Literal["auto", "html", "none"] = Field("auto", description="Whether text is HTML.")
    max_event_size: Size = Field("8MiB", gt=0, description="A larger event is a dead letter.")

    state_dir: Path | None = Field(None, description="Where the index is kept.")
    memory: Size = Field("1GiB", description="Memory for the whole process.")
