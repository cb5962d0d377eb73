"""The settings that only a whole corpus can have: a reference, and which copy to keep."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.reading import parse_field
from firstcopy.settings.sections import Section
from firstcopy.settings.units import FOREVER

MAX = "max:"
Reference = Annotated[tuple[str, ...], Flag(metavar="FILE")]
# A leak counts however old it is, and whatever figure or name was changed in it.
_FOR_A_REFERENCE = {"differences": "ignore", "boilerplate": "off"}


class CleaningSettings(EngineSettings):
    against: Reference = Field(
        (),
        description="Set aside what resembles an event of this reference. "
        "Copies within the input stay, unless --keep is set.",
    )
    overlap: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Also set aside what shares a run of this many words with the reference.",
    )
    keep: Annotated[str | None, Flag(metavar="[first|longest|max:FIELD]")] = Field(
        None, description="Which copy to keep. Tables then get a cluster column."
    )

    @property
    def removes_copies(self) -> bool:
        """Whether the input is compared with itself."""
        return bool(self.keep) or not self.against

    @property
    def reorders(self) -> bool:
        """Whether events are judged in another order than the input's."""
        return self.keep not in (None, "first")

    @property
    def ranked_by(self) -> str | None:
        """The field of --keep."""
        return self.keep.removeprefix(MAX) if self.keep and self.keep.startswith(MAX) else None

    def for_reference(self) -> Self:
        """Those by which the reference is read, and events are compared with it."""
        unset = {n: one for n, one in _FOR_A_REFERENCE.items() if n not in self.model_fields_set}
        sections = {
            "scopes": _without("window", self.scopes),
            "inputs": _without("time", self.inputs),
        }
        return self.model_copy(update={**unset, **sections, "window": FOREVER, "time": None})

    def for_input(self) -> Self:
        """Those by which the input is read, and its events are compared with each other."""
        if not self.removes_copies:
            return self.for_reference()
        # Out of their order, an edit could not be told from the version that it replaces.
        labels = {"revisions": "ignore", "scopes": _without("revisions", self.scopes)}
        alone = {"against": (), "overlap": None}
        return self.model_copy(update={**alone, **labels} if self.reorders else alone)

    @field_validator("overlap", mode="before")
    @classmethod
    def _not_a_switch(cls, typed: object) -> object:
        if isinstance(typed, bool):  # as 1, it would set aside nearly everything
            raise ValueError("expected a number of words, such as 13")
        return typed

    @field_validator("keep")
    @classmethod
    def _an_order(cls, typed: str | None) -> str | None:
        if not typed or typed in ("first", "longest"):
            return typed or None
        if not typed.startswith(MAX) or not (field := parse_field(typed.removeprefix(MAX))):
            raise ValueError("expected first, longest or max:FIELD, such as max:score")
        return MAX + field

    @model_validator(mode="after")
    def _fit_for_a_reference(self) -> Self:
        if self.overlap and not self.against:
            raise ValueError("--overlap needs a reference. Name it with --against.")
        if self.against and self.state_dir:
            raise ValueError("--against remembers nothing. Leave out --state-dir.")
        has_window = "window" in self.model_fields_set and self.window != FOREVER
        if has_window and not self.removes_copies:
            raise ValueError("--against has no window. Leave out --window, or set it to forever.")
        return self

    @model_validator(mode="after")
    def _fit_for_an_order(self) -> Self:
        if self.reorders and "revisions" in self.model_fields_set and self.revisions != "ignore":
            raise ValueError(
                f"--keep {self.keep} does not judge events in their order, so ids are only labels. "
                "Leave out --revisions."
            )
        if self.ranked_by and self.format == "text":
            raise ValueError("--format text has no fields. Set --keep to first or longest.")
        return self


def _without(setting: str, sections: dict[str, Section]) -> dict[str, Section]:
    return {
        key: {name: value for name, value in section.items() if name != setting}
        for key, section in sections.items()
    }
