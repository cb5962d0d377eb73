"""The folders that Hugging Face's `save_to_disk` writes: Arrow streams, and JSON about them."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from firstcopy.files.formats.reading import Broken
from firstcopy.files.places.base import Place

STATE, INFO, SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"
# Without `features`, the library takes them from the Arrow files, with any column that was added.
_STILL_TRUE = ("citation", "description", "homepage", "license", "dataset_name", "config_name")


class Saved(NamedTuple):
    """A Dataset, or a DatasetDict."""

    members: list[Place]  # its Arrow files or its splits, in order
    is_dict: bool
    documents: dict[str, Any]  # its JSON files, by name

    def for_a_copy(self) -> dict[str, bytes]:
        """The JSON files of a copy with fewer rows."""
        if self.is_dict:
            return about_splits([split.name for split in self.members])
        # The library finds the cached results of `map` by the fingerprint.
        state = self.documents[STATE] | {"_fingerprint": secrets.token_hex(8)}
        info = {name: one for name, one in self.documents[INFO].items() if name in _STILL_TRUE}
        return {INFO: _encoded(info), STATE: _encoded(state)}


def about_splits(names: Sequence[str]) -> dict[str, bytes]:
    return {SPLITS: _encoded({"splits": names})}


def saved_in(folder: Place, children: Mapping[str, Place]) -> Saved | None:
    """Raises Broken if it lacks a file. Files that it does not list are caches, not data."""
    is_dict = not {STATE, INFO} <= children.keys()
    if is_dict and SPLITS not in children:
        return None
    try:
        if is_dict:
            documents = {SPLITS: _read(children[SPLITS])}
            names = [*map(str, documents[SPLITS]["splits"])]
        else:
            documents = {name: _read(children[name]) for name in (STATE, INFO)}
            names = [str(one["filename"]) for one in documents[STATE]["_data_files"]]
    except (ValueError, LookupError, TypeError) as error:
        damaged = SPLITS if is_dict else f"{STATE} or {INFO}"
        raise Broken(f"{damaged} in {folder.path} is damaged. Save the dataset again.") from error
    if missing := next((name for name in names if name not in children), None):
        raise Broken(f"the dataset in {folder.path} lacks {missing}. Copy or save it again.")
    return Saved([children[name] for name in names], is_dict, documents)


def _read(place: Place) -> dict[str, Any]:
    with place.open() as file:
        return dict(json.loads(file.read()))


def _encoded(document: object) -> bytes:
    return json.dumps(document, indent=2).encode()
