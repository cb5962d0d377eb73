"""Settings from flags, variables and a configuration file, in that order of precedence."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pydantic.fields import FieldInfo

from firstcopy.errors import SettingsError
from firstcopy.settings.base import Model, build_settings, flag_name, is_list, is_mapping, nearest
from firstcopy.terminal import excerpt, printable

PREFIX = "FIRSTCOPY_"
CONFIG_VARIABLE = "FIRSTCOPY_CONFIG"
KAFKA_PREFIX = "FIRSTCOPY_X_"  # these are librdkafka's settings, which the Kafka clients read

# Kubernetes sets these in every pod, for each Service whose name starts with `firstcopy`.
_SERVICE_LINK = re.compile(
    r"\w+_(SERVICE_HOST|SERVICE_PORT\w*|PORT_\d+_(TCP|UDP|SCTP)\w*)=|\w+_PORT=(tcp|udp|sctp)://"
)

# Called only for a name that the command in hand does not know, since it loads the others.
AllNames = Callable[[], Collection[str]]


class Given(NamedTuple):
    name: str
    value: object
    origin: str  # what to call it in a message


def resolve(model: type[Model], *sources: Iterable[Given]) -> Model:
    """Later sources win. Mappings are merged key by key; lists are replaced."""
    fields = model.model_fields
    values: dict[str, object] = {}
    origins = {name: flag_name(name) for name in fields}
    for name, value, origin in chain(*sources):
        if is_mapping(fields[name]):
            value = _pairs(values.get(name, {}), origin) | _pairs(value, origin)
        values[name], origins[name] = value, origin
    return build_settings(model, values, origins)


def _pairs(value: object, origin: str) -> dict[str, object]:
    if isinstance(value, dict):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    parts = [str(item).partition("=") for item in items]
    if not all(key.strip() and equals for key, equals, _ in parts):
        raise SettingsError(f"{origin}: expected KEY=VALUE")
    return {key.strip(): text for key, _, text in parts}


def from_environment(
    fields: Mapping[str, FieldInfo],
    environment: Mapping[str, str],
    all_names: AllNames,
    warn: Callable[[str], None],
) -> Iterator[Given]:
    for variable, text in environment.items():
        if not variable.startswith(PREFIX) or variable == CONFIG_VARIABLE or not text:
            continue
        if variable.startswith(KAFKA_PREFIX) or _SERVICE_LINK.match(f"{variable}={text}"):
            continue
        name = variable.removeprefix(PREFIX).lower().replace("-", "_")
        if name in fields:
            yield Given(name, _variable_value(fields[name], text), variable)
        elif name not in all_names():
            # The environment is shared with other tools, so only a likely typo is fatal.
            if guess := nearest(name, [*all_names(), "config"], cutoff=0.8):
                raise SettingsError(
                    f"unknown variable {excerpt(variable)}. Did you mean {PREFIX}{guess.upper()}?"
                )
            warn(f"{excerpt(variable)} is not a setting, and is ignored.")


def _variable_value(field: FieldInfo, text: str) -> object:
    """Several values are JSON, or one to a line."""
    if not is_list(field) and not is_mapping(field):
        return text.strip()
    try:
        parsed = json.loads(text)
    except ValueError:
        parsed = None
    if isinstance(parsed, dict):
        return {key: _as_typed(value) for key, value in parsed.items()}
    if isinstance(parsed, list) and all(isinstance(item, str) for item in parsed):
        return parsed
    return [line for line in text.splitlines() if line.strip()]


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def from_file(fields: Mapping[str, FieldInfo], path: Path, all_names: AllNames) -> Iterator[Given]:
    from firstcopy.settings.config_file import read_entries

    seen = set()
    empty_above = None  # the last setting, if it has no value: the next key may be meant for it
    for key, value, line in read_entries(path):
        name, place = key.replace("-", "_"), f"{printable(str(path))}:{line}"
        if name in seen:
            raise SettingsError(f"{place}: {key} is set twice. Remove one.")
        seen.add(name)
        if name not in fields and name not in all_names():
            guess = nearest(name.lower(), all_names())
            advice = f" Did you mean {guess.replace('_', '-')}?" if guess else ""
            if empty_above:
                advice += f" If it belongs to {empty_above}, indent it."
            raise SettingsError(f"{place}: unknown setting {excerpt(key.split('=')[0])}.{advice}")
        empty_above = key if value is None else None
        if name in fields and value is not None:
            yield Given(name, value, f"{place}: {key}")
