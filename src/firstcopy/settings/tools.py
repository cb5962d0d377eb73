"""The settings of the commands that work on files or on topics."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from firstcopy.errors import SettingsError
from firstcopy.settings.base import Flag
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.units import Names

# Accepted, so that the flags of `run` can be pasted, but of no effect here.
SERVICE_ONLY = (
    "listen", "log_format", "log_level", "check_listen", "check_token", "check_max_size", "shard",
)  # fmt: skip

FileOrTopic = Annotated[str | None, Flag(metavar="NAME")]


class ToolSettings(ServiceSettings):
    """Those of `run`, except that the input and the outputs may be files."""

    input: Annotated[Names, Flag(metavar="TOPIC")] = Field(
        (), description="Topics to read, when no files are named."
    )
    clean: FileOrTopic = Field(None, description="File or topic of kept events.")
    duplicates: FileOrTopic = Field(None, description="File or topic of duplicates.")
    dead_letter: FileOrTopic = Field(None, description="File or topic of unreadable records.")
    retractions: FileOrTopic = Field(None, description="File or topic of retractions.")
    lineage: Annotated[str | None, Flag(metavar="FILE")] = Field(
        None, description="The file that `firstcopy file --lineage` wrote, if any."
    )
    state_dir: Path | None = Field(  # type: ignore[assignment]
        None, description="The state directory that `firstcopy file` was given, if any."
    )

    @model_validator(mode="after")
    def _usable_names(self) -> Self:
        """Put off until `on_topics`, since files have other names."""
        return self

    def on_topics(self) -> Self:
        """These settings, checked as `run` would. For when no files are named."""
        if not self.input:
            raise SettingsError("no input is named. Name its files, or set --input TOPIC.")
        try:
            super()._usable_names()  # type: ignore[operator]
        except ValueError as error:
            raise SettingsError(str(error)) from None
        return self
