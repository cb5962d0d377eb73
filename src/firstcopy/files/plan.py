"""Checks of the paths, made before anything is written."""

import os
import stat
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from firstcopy.errors import SettingsError
from firstcopy.files.folders import list_folder
from firstcopy.files.output import beside, is_stream
from firstcopy.files.reader import STANDARD_STREAM, explained
from firstcopy.terminal import printable

STDIN, STDOUT = 0, 1


def refuse_overlaps(inputs: Sequence[str], outputs: Mapping[str, str]) -> None:
    """No file may have two roles, by whatever name, link or redirection it is reached."""
    uses = [use for path in inputs for use in _uses_of_input(path, outputs)]
    for flag, path in outputs.items():
        uses.append((f"{flag} {printable(path)}", _identity(path, STDOUT)))
        if not is_stream(path):
            uses.append((f"the unfinished {flag}", _identity(str(beside(path, "partial")), STDOUT)))
            uses.append((f"the lock on {flag}", _identity(str(beside(path, "lock")), STDOUT)))
    first_uses: dict[Hashable, str] = {}
    for use, identity in uses:
        if identity in first_uses:
            raise SettingsError(
                f"{use} is the same file as {first_uses[identity]}. Give each a file of its own."
            )
        if identity is not None:
            first_uses[identity] = use


def _uses_of_input(path: str, outputs: Mapping[str, str]) -> list[tuple[str, Hashable | None]]:
    files = [path]
    if path and path != STANDARD_STREAM and Path(path).is_dir():
        for flag, output in outputs.items():
            if output != STANDARD_STREAM and _is_inside(output, path):
                raise SettingsError(
                    printable(f"{flag} {output} is in the input folder {path}. Put it elsewhere.")
                )
        with explained(path):
            files = list(list_folder(path).files)
    # Two files of a folder may be links to one.
    names = {_identity(file, STDIN): f"the input {printable(file)}" for file in files}
    return [(name, identity) for identity, name in names.items()]


def _is_inside(path: str, folder: str) -> bool:
    """Whether a later run would take it for part of that input."""
    real, around = Path(os.path.realpath(path)), Path(os.path.realpath(folder))
    return around in real.parents and not any(
        part.startswith(".") for part in real.relative_to(around).parts
    )


def _identity(path: str, standard: int) -> Hashable | None:
    """None for a terminal or /dev/null, which may be shared."""
    try:
        status = os.stat(standard if path == STANDARD_STREAM else path)  # noqa: PTH116
    except OSError:
        return Path(os.path.realpath(path))
    if stat.S_ISCHR(status.st_mode):
        return None
    # One socket can be both stdin and stdout.
    return status.st_dev, status.st_ino, standard if stat.S_ISSOCK(status.st_mode) else None
