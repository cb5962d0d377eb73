"""Which files of a folder are the input: its tables, or its documents."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple
from urllib.parse import unquote

from firstcopy.files.formats.reading import Broken, Keys, Reading
from firstcopy.files.places.base import SUCCESS, Place
from firstcopy.files.reader import InputFile
from firstcopy.files.saved_datasets import Saved, saved_in

Kind = Literal["table", "document"]

_COMPRESSED = r"(\.(gz|gzip|zstd?|xz|bz2))?$"
_TABLE = re.compile(
    rf"\.(jsonl?|ndjson|[ct]sv|parquet|parq|pq|arrows?|feather|ipc){_COMPRESSED}", re.IGNORECASE
)
_OF_HUGGING_FACE = re.compile(r"dataset_infos?\.json|cache-[0-9a-f]{16}.*\.arrow")  # and no data
PAGE = re.compile(rf"\.x?html?{_COMPRESSED}", re.IGNORECASE)
_TEXT = re.compile(rf"\.(txt|text|md|markdown|rst){_COMPRESSED}", re.IGNORECASE)
_UNTYPED = re.compile(rf"[^.]+(\.\d+)*{_COMPRESSED}", re.IGNORECASE)
_ABOUT = re.compile(r"(README|LICEN[CS]E|NOTICE|COPYING|CHANGELOG)\b", re.IGNORECASE)
_PART = re.compile(r"part-|\d{6}_\d")  # of Spark or Hive
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
# Their logs say which files count, and the others hold rows that were deleted.
_LOGGED_TABLES = {
    "_delta_log": "a Delta Lake table",
    ".hoodie": "a Hudi table",
    "metadata/v[0-9]*.metadata.json*": "an Iceberg table",
    "metadata/[0-9]*-*.metadata.json*": "an Iceberg table",
    "snapshot/snapshot-[0-9]*": "a Paimon table",
    "_spark_metadata": "the output of a Spark stream",
}
_INSIDE_A_TABLE = re.compile(r"data|metadata|.+=.*|(bucket-)?[0-9]+")  # the names of its subfolders
_DIGITS = re.compile(r"[0-9]+")
_LONGEST_NAME = 255


class Member(NamedTuple):
    place: Place
    keys: Keys


class Listing(NamedTuple):
    """Paths in it are relative to the folder, and that of a subfolder ends in a slash."""

    kind: Kind
    files: dict[str, Member]  # in order
    left_out: list[Place]
    datasets: dict[str, Saved]


def list_folder(folder: Place, all_tables: bool = False) -> Listing:
    """The kind that it has more files of is the input. Raises Broken or OSError."""
    around = folder.resolved()
    while _INSIDE_A_TABLE.fullmatch(around.name):
        around = around.parent()
        with suppress(OSError):  # a folder may be readable where the one around it is not
            _refuse_logged_table(around, _children(around))
    datasets: dict[str, Saved] = {}
    places = dict(_walk(folder, "", datasets))
    kinds = {path: "table" if all_tables else _kind(place) for path, place in places.items()}
    tables = [path for path, kind in kinds.items() if kind == "table"]
    documents = [path for path, kind in kinds.items() if kind == "document"]
    # Beside one table, a README and a LICENSE are not the majority.
    telling = [path for path in documents if not _ABOUT.match(places[path].name)]
    kind: Kind = "table" if tables and len(tables) >= len(telling) else "document"
    if kind == "document":
        keys: dict[str, Keys] = {path: {} for path in documents}
    else:
        kinds = {path: kinds[path] for path in kinds if not _is_bookkeeping(path)}
        keys = _keys([path for path in tables if path in kinds])
    if not keys:
        raise Broken("the folder has no JSON, CSV, Parquet, Arrow, text or HTML file.")
    files = {path: Member(places[path], its_keys) for path, its_keys in keys.items()}
    left_out = [places[path] for path in kinds if path not in files]
    return Listing(kind, files, left_out, datasets if kind == "table" else {})


def all_files(folder: Place, at: str = "") -> Iterator[str]:
    """Their relative paths, with those of hidden ones."""
    for name, child in _children(folder).items():
        yield from all_files(child, f"{at}{name}/") if child.is_folder() else [at + name]


def _walk(folder: Place, at: str, datasets: dict[str, Saved]) -> Iterator[tuple[str, Place]]:
    """In the order of the names. Hidden ones, such as Spark's checksums, are passed over."""
    children = _children(folder)
    _refuse_logged_table(folder, children)
    if saved := saved_in(folder, children):
        datasets[at] = saved
    for child in saved.members if saved else children.values():
        if (name := child.name).startswith(".") or name in (SUCCESS, "_temporary"):
            continue
        if child.is_folder():
            yield from _walk(child, f"{at}{name}/", datasets)
        else:
            yield at + name, child


def _children(folder: Place) -> dict[str, Place]:
    children = {child.name: child for child in folder.children()}
    return {name: children[name] for name in sorted(children, key=lambda n: (_padded(n), n))}


def _padded(name: str) -> str:
    """So that month=2 sorts before month=10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(_LONGEST_NAME), name)


def _refuse_logged_table(folder: Place, children: Mapping[str, Place]) -> None:
    for log, kind in _LOGGED_TABLES.items():
        name, _, pattern = log.partition("/")
        if (found := children.get(name)) and (not pattern or _has_file(found, pattern)):
            raise Broken(
                f"{folder.path} is {kind}, and only its log says which rows count. "
                "Export it as plain Parquet, or read it with Spark and use firstcopy.spark."
            )


def _has_file(folder: Place, pattern: str) -> bool:
    return folder.is_folder() and any(fnmatchcase(one.name, pattern) for one in folder.children())


def _is_bookkeeping(path: str) -> bool:
    return any(part[0] == "_" and "=" not in part for part in path.split("/"))


def _kind(place: Place) -> Kind | None:
    name = place.name
    if _OF_HUGGING_FACE.fullmatch(name):
        return None
    if PAGE.search(name) or _TEXT.search(name):
        return "table" if name.startswith("part-") and "-c000" in name else "document"
    if _TABLE.search(name) or _PART.match(name):
        return "table"
    if name[0] == "_" or not _UNTYPED.match(name) or not _is_file(place):
        return None
    return "table" if InputFile(place, Reading()).starts_as_table() else "document"


def _is_file(place: Place) -> bool:
    try:
        return place.size() is not None
    except OSError:  # a link that leads nowhere
        return False


def _keys(paths: list[str]) -> dict[str, Keys]:
    """As in Spark, a key whose values are all whole numbers is a number."""
    found = {path: dict(_keys_in(path)) for path in paths}
    pairs = {pair for keys in found.values() for pair in keys.items()}
    texts = {name for name, key in pairs if key is not None and not _WHOLE_NUMBER.fullmatch(key)}
    return {
        path: {
            name: key if key is None or name in texts else int(key) for name, key in keys.items()
        }
        for path, keys in found.items()
    }


def _keys_in(path: str) -> Iterator[tuple[str, str | None]]:
    for part in path.split("/")[:-1]:
        name, is_key, key = os.fsencode(part).decode(errors="replace").partition("=")
        if name and is_key:
            yield unquote(name), None if key == _NULL_KEY else unquote(key)
