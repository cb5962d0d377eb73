"""Settings as a person would type them."""

from collections.abc import Mapping

import yaml

from firstcopy.settings.units import FOREVER, MILLISECONDS, format_size
from firstcopy.settings.verdicts import VerdictSettings

SIZES = ("memory", "max_event_size")


def as_typed(name: str, value: object) -> str:
    if name == "window" and isinstance(value, int):
        unit = next(unit for unit in ("d", "h", "m", "s", "ms") if value % MILLISECONDS[unit] == 0)
        return "forever" if value == FOREVER else f"{value // MILLISECONDS[unit]}{unit}"
    if name in SIZES and isinstance(value, int):
        return format_size(value).replace(" ", "") if value % 1024 == 0 else str(value)
    return str(value)


def section_as_yaml(scope: str, section: Mapping[str, object]) -> str:
    """For a configuration file. None stands for a setting's default."""
    typed = {
        name.replace("_", "-"): as_typed(name, section[name]) if name == "window" else section[name]
        for name in VerdictSettings.model_fields
        if name in section
    }
    # Other characters than printable ones would not come back from a terminal or a page.
    text = yaml.safe_dump(
        {"scopes": {scope: typed}},
        default_flow_style=None,
        sort_keys=False,
        allow_unicode=f"{scope}{typed}".isprintable(),
        width=100,
    )
    return str(text)
