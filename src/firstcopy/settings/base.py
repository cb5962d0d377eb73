"""What every settings model shares, and the one way to build one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from firstcopy.errors import SettingsError
from firstcopy.terminal import excerpt

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_default=True,
        hide_input_in_errors=True,
        defer_build=True,  # `--help` needs the fields but no validator
    )


@dataclass(frozen=True)
class Flag:
    """How a field looks on the command line: `Annotated[dict[str, str], Flag(short="-X")]`."""

    short: str | None = None
    metavar: str | None = None


def flag_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def is_list(field: FieldInfo) -> bool:
    return get_origin(field.annotation) in (tuple, list)


def is_mapping(field: FieldInfo) -> bool:
    return get_origin(field.annotation) is dict


def nearest(name: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(get_close_matches(name, list(names), n=1, cutoff=cutoff)), None)


def build_settings(
    model: type[Model], values: Mapping[str, object], origins: Mapping[str, str] | None = None
) -> Model:
    """Validate `values`, or raise a SettingsError that names each fault but repeats no value.

    `origins` says what to call a field in a message, such as the variable that it came from.
    """
    fields = model.model_fields
    for name in values:
        if name not in fields:
            guess = nearest(name, fields)
            advice = f" Did you mean {guess}?" if guess else ""
            raise SettingsError(f"unknown setting {excerpt(name)}.{advice}")
    listed = {
        name: [value] if is_list(fields[name]) and isinstance(value, str) else value
        for name, value in values.items()
    }
    try:
        return model.model_validate(listed)
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault, origins or {}) for fault in error.errors())
    # Raised out here so that the cause, which holds the values, is not attached.
    raise SettingsError("\n".join(faults))


def _describe(fault: ErrorDetails, origins: Mapping[str, str]) -> str:
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    if not fault["loc"]:
        return problem
    name = str(fault["loc"][0])
    origin = origins.get(name, name)
    return f"{origin} is required" if fault["type"] == "missing" else f"{origin}: {problem}"
