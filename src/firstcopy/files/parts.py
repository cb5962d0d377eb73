"""What an output folder holds: a part for each input file, and the JSON of saved datasets."""

from collections.abc import Iterator
from typing import NamedTuple

from firstcopy.errors import SettingsError
from firstcopy.files.inputs import Inputs, Root
from firstcopy.files.reader import InputFile, name_of
from firstcopy.files.saved_datasets import about_splits
from firstcopy.terminal import printable


class Parts(NamedTuple):
    """By relative path."""

    files: dict[str, InputFile]  # in the order of the input
    about: dict[str, bytes]


def parts_of(inputs: Inputs) -> Parts:
    """One folder gives its content. Of several inputs, each keeps its own name, as with `cp -r`."""
    parts = Parts({}, {})
    for at, root in _located(inputs.roots):
        for path, file in root.files.items():
            if file.is_stream:
                raise SettingsError("a stream has no parts. Name a file for each output.")
            if (other := parts.files.setdefault(at + path, file)) is not file:
                raise SettingsError(
                    printable(
                        f"{other.name} and {file.name} would both be {name_of(at + path)} in the "
                        "output folder. Name the folder that holds them both as the input."
                    )
                )
        for path, saved in root.datasets.items():
            parts.about.update({at + path + n: text for n, text in saved.for_a_copy().items()})
    saved_roots = [root.datasets.get("") for root in inputs.roots]
    if len(saved_roots) > 1 and all(saved and not saved.is_dict for saved in saved_roots):
        parts.about.update(about_splits([_name(root) for root in inputs.roots]))
    return parts


def _located(roots: list[Root]) -> Iterator[tuple[str, Root]]:
    for root in roots:
        if "" in root.files:
            yield root.place.name, root
        else:
            yield f"{_name(root)}/" if len(roots) > 1 else "", root


def _name(folder: Root) -> str:
    place = folder.place
    return place.resolved().name if place.name in (".", "..") else place.name


def refuse_splits(inputs: Inputs) -> None:
    """Which split should lose a copy that two have is for the user to say."""
    for root in inputs.roots:
        for saved in root.datasets.values():
            if saved.is_dict and len(saved.members) > 1:
                splits = [name_of(split.path).rstrip("/") for split in saved.members]
                train, *others = sorted(splits, key=lambda split: not split.endswith("/train"))
                raise SettingsError(
                    printable(
                        f"{name_of(root.place.path)} has several splits, and a copy stays in the "
                        "one that is read first. Name one split, or name them in the order you "
                        f"want, such as: {' '.join(others)} {train}"
                    )
                )
