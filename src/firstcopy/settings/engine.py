"""The settings that decide a verdict, wherever the events come from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.differences import DEFAULTS_OF_PRESET
from firstcopy.settings.reading import ReadingSettings
from firstcopy.settings.sections import Section, parse_sections
from firstcopy.settings.shingle import Shingle
from firstcopy.settings.units import Size, as_typed
from firstcopy.settings.verdicts import VerdictSettings
from firstcopy.terminal import excerpt

LEAST_MEMORY = 512 * 2**20


class EngineSettings(ReadingSettings, VerdictSettings):
    shingle: str = Field("word:3", description="Unit and width of a shingle: word:N or char:N.")
    inputs: Annotated[dict[str, Section], Flag(metavar="INPUT={...}")] = Field(
        {}, repr=False, description="Settings that say how to read the records of one input."
    )
    scopes: Annotated[dict[str, Section], Flag(metavar="SCOPE={...}")] = Field(
        {}, description="Settings that decide the verdicts of one scope."
    )
    state_dir: Path | None = Field(None, description="Where the index is kept.")
    memory: Size = Field(as_typed("1GiB"), description="Memory for the whole process.")

    def of_input(self, name: str | None) -> Self:
        """The settings that hold for this input. One without a section has the common ones."""
        if not self.inputs:
            return self
        return self.model_copy(update={**self.inputs.get(name or "", {}), "inputs": {}})

    def of_scope(self, name: str | None) -> Self:
        """The settings that hold for this scope. One without a section has the common ones."""
        if not self.scopes:
            return self
        return self.model_copy(update={**self.scopes.get(name or "", {}), "scopes": {}})

    def by_scope(self, setting: str, scopes: Sequence[str | None]) -> list[Any]:
        """One setting's value for each of these."""
        common, sections = getattr(self, setting), self.scopes
        if not sections:
            return [common] * len(scopes)
        return [sections[one].get(setting, common) if one in sections else common for one in scopes]

    def in_any_scope(self, setting: str) -> set[Any]:
        """All the values that a setting has."""
        own = (section[setting] for section in self.scopes.values() if setting in section)
        return {getattr(self, setting), *own}

    def in_any_input(self, setting: str) -> list[Any]:
        """All the values that a setting has, the common one first."""
        own = (section[setting] for section in self.inputs.values() if setting in section)
        return [getattr(self, setting), *own]

    @property
    def has_stories(self) -> bool:
        return "on" in self.in_any_scope("stories")

    @field_validator("inputs", mode="before")
    @classmethod
    def _sections_of_inputs(cls, typed: object) -> dict[str, Section]:
        return parse_sections(typed, ReadingSettings, cls.model_fields)

    @field_validator("scopes", mode="before")
    @classmethod
    def _sections_of_scopes(cls, typed: object) -> dict[str, Section]:
        return parse_sections(typed, VerdictSettings, cls.model_fields)

    @field_validator("shingle")
    @classmethod
    def _a_scheme(cls, typed: str) -> str:
        return str(Shingle.parse(typed))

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
    def _scopes_fit(self) -> Self:
        if self.scopes and not any(self.in_any_input("scope")):
            raise ValueError("scopes needs --scope, the field that holds an event's scope.")
        if self.set_aside and self.stories == "off":
            raise ValueError("--set-aside needs --stories on.")
        for name, section in self.scopes.items():
            if section.get("set_aside") and section.get("stories", self.stories) == "off":
                raise ValueError(f"scopes: {excerpt(name)}: set-aside needs stories: on.")
            # A scope's own preset also takes back what the common one has set.
            for setting in (
                DEFAULTS_OF_PRESET.get(str(self.preset), ()) if "preset" in section else ()
            ):
                section.setdefault(setting, VerdictSettings.model_fields[setting].default)
        return self

    @model_validator(mode="after")
    def _inputs_fit(self) -> Self:
        if self.schema_registry and "registry" not in self.in_any_input("format"):
            raise ValueError("--schema-registry is of use only with --format registry. Set that.")
        self.check_format()
        for name, section in self.inputs.items():
            try:
                if section.get("schema_registry") and self.of_input(name).format != "registry":
                    raise ValueError("schema-registry is of use only with format: registry.")
                self.of_input(name).check_format()
            except ValueError as error:
                raise ValueError(f"inputs: {excerpt(name)}: {error}") from None
        return self
