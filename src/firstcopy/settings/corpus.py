"""The settings of `firstcopy pairs`, `firstcopy sign`, `firstcopy learn` and Spark."""

from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import Field

from firstcopy.errors import SettingsError
from firstcopy.settings.base import Flag
from firstcopy.settings.cleaning import CleaningSettings, Reference
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.files import InputSettings, OutputName
from firstcopy.terminal import excerpt

# Which of the engine's settings bear on each question. They are listed, so that a new one is
# refused until it is known to work.
FOR_SIGNATURES = (
    "shingle", "ignore", "ignore_pattern", "format", "text", "title", "id", "markup",
    "max_event_size", "memory", "inputs",
)  # fmt: skip
FOR_PAIRS = (*FOR_SIGNATURES, "threshold", "scope")
FOR_LEARNING = tuple(
    name for name in (*FOR_SIGNATURES, "threshold") if name not in ("id", "format", "inputs")
)
FOR_VERDICTS = (
    *FOR_PAIRS, "window", "time", "date_order", "differences", "boilerplate", "numbers",
    "revisions", "preset", "allow", "against", "overlap", "keep", "distinct_by", "origin",
    "prefer",
)  # fmt: skip


def all_but(used: Collection[str]) -> list[str]:
    return [name for name in EngineSettings.model_fields if name not in used]


def refuse_unused(function: str, used: Collection[str], given: Mapping[str, object]) -> None:
    """For a function in Python. A keyword that has its default does no harm."""
    defaults = CleaningSettings()
    for name in CleaningSettings.model_fields:
        if name in given and name not in used and given[name] != getattr(defaults, name):
            raise SettingsError(f"{function} cannot honour {name}. Leave it out.")


def refuse_names_of_inputs(settings: EngineSettings, sections: Collection[str] = ()) -> None:
    """In Python and on Spark, events come from no topic or file. Only `sections` have a name."""
    for name in sorted(settings.inputs.keys() - sections):
        only = "".join(f" Only {one} can have a section." for one in sections)
        raise SettingsError(f"inputs: in Python, no input is named {excerpt(name)}.{only}")
    if any(settings.in_any_scope("prefer")) and not settings.origin:
        raise SettingsError("prefer needs origin, the field that says where an event comes from.")


class SignSettings(InputSettings):
    output: Annotated[OutputName, Flag(metavar="FILE")] = Field(
        description="File for the result, in the format that its name gives; - is stdout."
    )


class PairsSettings(SignSettings):
    against: Reference = Field(
        (), description="List only pairs that have one event in this reference."
    )
