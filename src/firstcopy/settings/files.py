"""The settings of `firstcopy file`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.engine import EngineSettings

_FILE = Flag(metavar="FILE")


class FileSettings(EngineSettings):
    clean: Annotated[str, _FILE] = Field(
        min_length=1, description="File for kept events; - is stdout."
    )
    duplicates: Annotated[str, _FILE] = Field(
        min_length=1, description="File for duplicates, each with its lineage."
    )
    dead_letter: Annotated[str | None, _FILE] = Field(
        None, description="File for unreadable lines. Without it, such a line fails the run."
    )

    @property
    def outputs(self) -> dict[str, str]:
        """Each output's path, by its flag."""
        named = {"--clean": self.clean, "--duplicates": self.duplicates}
        return named | ({"--dead-letter": self.dead_letter} if self.dead_letter else {})

    @model_validator(mode="after")
    def _readable_from_lines(self) -> Self:
        if self.format == "registry":
            raise ValueError("--format registry is for topics. A file is json or text.")
        for name in ("scope", "time"):
            field = getattr(self, name) or ""
            if field == "@key" or field.startswith("@header."):
                raise ValueError(f"a line has no key or headers. Set --{name} to a field.")
        return self
