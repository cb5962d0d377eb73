"""Checks of the paths, made before anything is written."""

import os
import stat
from collections.abc import Hashable, Mapping, Sequence

from firstcopy.errors import SettingsError
from firstcopy.files.folders import list_folder
from firstcopy.files.places import place_at
from firstcopy.files.places.base import STANDARD_STREAM, Place
from firstcopy.files.places.local import LocalPlace, beside, is_stream
from firstcopy.files.reader import explained
from firstcopy.settings.urls import is_url
from firstcopy.terminal import printable

STDIN, STDOUT = 0, 1
STATE = "--state-dir"  # unlike an output, it is not replaced, so other files may be in it


def refuse_overlaps(inputs: Sequence[str], outputs: Mapping[str, str]) -> None:
    """No file may have two roles, by whatever name, link or redirection it is reached."""
    uses = [use for path in inputs for use in _uses_of_input(path, outputs)]
    for flag, path in outputs.items():
        uses.append((f"{flag} {printable(path)}", _identity(place_at(path), STDOUT)))
        _refuse_nesting(flag, path, outputs)
        if not (is_url(path) or is_stream(path)):
            partial, lock = (LocalPlace(str(beside(path, role))) for role in ("partial", "lock"))
            uses.append((f"the unfinished {flag}", _identity(partial, STDOUT)))
            uses.append((f"the lock on {flag}", _identity(lock, STDOUT)))
    first_uses: dict[Hashable, str] = {}
    for use, identity in uses:
        if identity in first_uses:
            raise SettingsError(
                f"{use} is the same file as {first_uses[identity]}. Give each a file of its own."
            )
        if identity is not None:
            first_uses[identity] = use


def _uses_of_input(path: str, outputs: Mapping[str, str]) -> list[tuple[str, Hashable | None]]:
    place = place_at(path)
    with explained(path):
        is_folder = place.is_folder()
        listed = list_folder(place).files.values() if is_folder else ()
    files = [place, *(one.place for one in listed)]
    for flag, output in outputs.items():
        # A later run would take it for part of that input, unless it is hidden.
        if is_folder and (inner := _path_within(output, path)) and "/." not in inner:
            raise SettingsError(
                printable(f"{flag} {output} is in the input folder {path}. Put it elsewhere.")
            )
        # Any file of a local folder may be a link into an output folder.
        may_link = not (is_url(path) or is_url(output)) and place_at(output).is_folder()
        linked = [file.path for file in files] if may_link else [path]
        if flag != STATE and any(_path_within(file, output) for file in linked):
            raise SettingsError(
                printable(f"{flag} {output} would replace the input {path}. Name another folder.")
            )
    # Two files of a folder may be links to one.
    names = {_identity(file, STDIN): f"the input {printable(file.path)}" for file in files}
    return [(name, identity) for identity, name in names.items()]


def _refuse_nesting(flag: str, path: str, outputs: Mapping[str, str]) -> None:
    for other, folder in outputs.items():
        if other != STATE and _path_within(path, folder):
            raise SettingsError(
                printable(f"{flag} {path} is in {other} {folder}. Put it elsewhere.")
            )


def _path_within(path: str, folder: str) -> str:
    """The rest of `path`, from the slash after `folder`. Empty if it is not in there."""
    if STANDARD_STREAM in (path, folder):
        return ""
    inner, around = (place_at(one).resolved().path.rstrip("/") for one in (path, folder))
    return inner.removeprefix(around) if inner.startswith(f"{around}/") else ""


def _identity(place: Place, standard: int) -> Hashable | None:
    """None for a terminal or /dev/null, which may be shared."""
    if is_url(path := place.path):
        return place.resolved().path
    try:
        status = os.stat(standard if path == STANDARD_STREAM else path)  # noqa: PTH116
    except OSError:
        return os.path.realpath(path)
    if stat.S_ISCHR(status.st_mode):
        return None
    # One socket can be both stdin and stdout.
    return status.st_dev, status.st_ino, standard if stat.S_ISSOCK(status.st_mode) else None
