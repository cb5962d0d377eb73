"""Which files of a folder are the input: its tables, or its documents."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from firstcopy.files.formats.reading import Broken, Keys, Reading
from firstcopy.files.reader import InputFile

Kind = Literal["table", "document"]

_COMPRESSED = r"(\.(gz|gzip|zstd?|xz|bz2))?$"
_TABLE = re.compile(rf"\.(jsonl?|ndjson|[ct]sv|parquet|parq|pq){_COMPRESSED}", re.IGNORECASE)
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


class Listing(NamedTuple):
    kind: Kind
    files: dict[str, Keys]  # by path, in order
    left_out: list[str]


def list_folder(folder: str) -> Listing:
    """The kind that it has more files of is the input. Raises Broken or OSError."""
    around = Path(folder).resolve()
    while _INSIDE_A_TABLE.fullmatch(around.name):
        _refuse_logged_table(around := around.parent)
    kinds = {path: _kind(path) for path in _walk(folder)}
    tables = [path for path, kind in kinds.items() if kind == "table"]
    documents = [path for path, kind in kinds.items() if kind == "document"]
    # Beside one table, a README and a LICENSE are not the majority.
    telling = [path for path in documents if not _ABOUT.match(Path(path).name)]
    kind: Kind = "table" if tables and len(tables) >= len(telling) else "document"
    if not tables and not documents:
        raise Broken("the folder has no JSON, CSV, Parquet, text or HTML file.")
    if kind == "document":
        files: dict[str, Keys] = {path: {} for path in documents}
    else:
        kinds = {path: kinds[path] for path in kinds if not _is_bookkeeping(path, folder)}
        files = _keys(folder, [path for path in tables if path in kinds])
    return Listing(kind, files, [path for path in kinds if path not in files])


def _walk(folder: str) -> Iterator[str]:
    """In the order of the names. Hidden ones, such as Spark's checksums, are passed over."""
    _refuse_logged_table(Path(folder))
    with os.scandir(folder) as found:
        entries = sorted(found, key=lambda entry: (_padded(entry.name), entry.name))
    for entry in entries:
        if entry.name.startswith(".") or entry.name in ("_SUCCESS", "_temporary"):
            continue
        yield from _walk(entry.path) if entry.is_dir() else [entry.path]


def _padded(name: str) -> str:
    """So that month=2 sorts before month=10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(_LONGEST_NAME), name)


def _refuse_logged_table(folder: Path) -> None:
    for log, kind in _LOGGED_TABLES.items():
        if any(folder.glob(log)):
            raise Broken(
                f"{folder} is {kind}, and only its log says which rows count. "
                "Export it as plain Parquet, or read it with Spark and use firstcopy.spark."
            )


def _is_bookkeeping(path: str, folder: str) -> bool:
    return any(part[0] == "_" and "=" not in part for part in Path(path).relative_to(folder).parts)


def _kind(path: str) -> Kind | None:
    name = Path(path).name
    if PAGE.search(name) or _TEXT.search(name):
        return "table" if name.startswith("part-") and "-c000" in name else "document"
    if _TABLE.search(name) or _PART.match(name):
        return "table"
    if name[0] == "_" or not _UNTYPED.match(name) or not Path(path).is_file():
        return None
    return "table" if InputFile(path, Reading()).starts_as_table() else "document"


def _keys(folder: str, paths: list[str]) -> dict[str, Keys]:
    """As in Spark, a key whose values are all whole numbers is a number."""
    found = {path: dict(_keys_in(Path(path).relative_to(folder).parent)) for path in paths}
    pairs = {pair for keys in found.values() for pair in keys.items()}
    texts = {name for name, key in pairs if key is not None and not _WHOLE_NUMBER.fullmatch(key)}
    return {
        path: {
            name: key if key is None or name in texts else int(key) for name, key in keys.items()
        }
        for path, keys in found.items()
    }


def _keys_in(folders: Path) -> Iterator[tuple[str, str | None]]:
    for part in folders.parts:
        name, is_key, key = os.fsencode(part).decode(errors="replace").partition("=")
        if name and is_key:
            yield unquote(name), None if key == _NULL_KEY else unquote(key)
