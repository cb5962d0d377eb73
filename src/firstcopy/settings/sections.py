"""The sections of `inputs` and `scopes`: a few settings that hold for one input or one scope."""

import unicodedata
from collections.abc import Collection
from typing import Any

from firstcopy.errors import SettingsError
from firstcopy.settings.base import Settings, build_settings, nearest
from firstcopy.terminal import excerpt

Section = dict[str, Any]  # checked values, by the name of their setting


def as_key(typed: str) -> str:
    """As a scope is read from an event."""
    return unicodedata.normalize("NFC", typed.strip())


def parse_sections(
    typed: object, model: type[Settings], others: Collection[str]
) -> dict[str, Section]:
    """A section may have the settings of `model`, and not the `others`. Raises ValueError."""
    if not isinstance(typed, dict):
        raise ValueError("expected names, each with its settings, such as jobs: {threshold: 0.9}")
    sections = {}
    for key, section in typed.items():
        name = as_key(str(key))
        try:
            sections[name] = _parse(section, model, others)
        except SettingsError as error:
            raise ValueError(f"{excerpt(name)}: {error}") from None
    return sections


def _parse(typed: object, model: type[Settings], others: Collection[str]) -> Section:
    if isinstance(typed, str):  # from a flag or a variable
        from firstcopy.settings.config_file import read_value

        typed = read_value(typed)
    if not isinstance(typed, dict | None):
        raise SettingsError("expected settings, as in {setting: value}")
    given = {str(key).replace("-", "_"): value for key, value in (typed or {}).items()}
    spelled = {name: name.replace("_", "-") for name in model.model_fields}
    for name in [name for name in given if name not in spelled]:
        key = excerpt(name.replace("_", "-"))
        if name not in others and (guess := nearest(name, spelled)):
            raise SettingsError(f"unknown setting {key}. Did you mean {spelled[guess]}?")
        raise SettingsError(f"{key} cannot be set here. These can: {', '.join(spelled.values())}.")
    # A key with no value stands for the default.
    values = {name: value for name, value in given.items() if value is not None}
    checked = build_settings(model, values, spelled)
    return {name: getattr(checked, name) for name in {*given, *checked.model_fields_set}}
