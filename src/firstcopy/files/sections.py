"""Whether the names in `inputs` and `prefer` fit the files of a run."""

from collections.abc import Iterator
from itertools import chain

from firstcopy.errors import SettingsError
from firstcopy.events.origins import input_among, names_of_input
from firstcopy.files.inputs import Inputs
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import excerpt


def refuse_other_formats(inputs: Inputs, reference: Inputs, settings: EngineSettings) -> None:
    """The inputs share their outputs, so only a reference can have a format of its own."""
    for side in (inputs, reference):
        for name in _sections_of(side, settings):
            own = settings.of_input(name).format
            if own == "registry" or (side is inputs and own != settings.format):
                raise SettingsError(
                    f"inputs: {excerpt(name or '')}: format cannot be {own} here. All input files "
                    "are read as --format says. Only a reference can differ, as json or text."
                )


def unused_names(inputs: Inputs, reference: Inputs, settings: EngineSettings) -> Iterator[str]:
    """A sentence for each that may be misspelt. It is no error, since it may be for another run."""
    used = _sections_of(inputs, settings) | _sections_of(reference, settings)
    unused = {"inputs": set(settings.inputs) - used if None in used else set()}
    origins = set(chain(*settings.in_any_scope("prefer")))
    if origins and not settings.state_dir and not any(settings.in_any_input("origin")):
        unused["--prefer"] = origins.difference(*(names_of_input(f.name) for f in inputs.files))
    for setting, names in unused.items():
        for name in sorted(names):
            yield f"{setting} names {excerpt(name)}, but no input file or folder has that name."


def _sections_of(inputs: Inputs, settings: EngineSettings) -> set[str | None]:
    files = inputs.files if settings.inputs else ()
    return {input_among(settings.inputs, file.name) for file in files}
