"""What the commands share on which only some of the settings bear."""

from collections.abc import Collection
from typing import TypeVar

import click
from click.core import ParameterSource

from firstcopy.errors import SettingsError
from firstcopy.settings.base import flag_name
from firstcopy.settings.corpus import all_but
from firstcopy.settings.files import InputSettings

Model = TypeVar("Model", bound=InputSettings)


def only(used: Collection[str], settings: Model) -> Model:
    """Other settings are refused as flags, but passed over in a file that serves every command."""
    context, unused = click.get_current_context(), all_but(used)
    for name in unused:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            command = f"`firstcopy {context.info_name}`"
            raise SettingsError(f"{flag_name(name)} has no bearing on {command}. Leave it out.")
    return type(settings)(**{name: value for name, value in settings if name not in unused})
