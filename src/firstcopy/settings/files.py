"""The settings of `firstcopy file`, and what the name of a file says."""

import re
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from firstcopy.settings.base import Flag, flag_name
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.urls import fault_of_url, is_url, lack_of
from firstcopy.terminal import printable

_FILE = Flag(metavar="FILE")
_FORMATS = (
    {"json": "json", "csv": "csv", "tsv": "tsv", "arrows": "arrows"}
    | dict.fromkeys(("parquet", "parq", "pq"), "parquet")
    | dict.fromkeys(("arrow", "feather", "ipc"), "arrow")
)
TYPED = ("parquet", "arrow", "arrows")  # the formats whose columns have types
_COMPRESSIONS = {
    "gz": "gzip",
    "gzip": "gzip",
    "zst": "zstd",
    "zstd": "zstd",
    "xz": "xz",
    "bz2": "bzip2",
}
_COMPRESSED = rf"\.({'|'.join(_COMPRESSIONS)})"
_ENDING = re.compile(rf"(?:\.({'|'.join(_FORMATS)}))?(?:{_COMPRESSED})?$")
_NOT_WRITTEN = re.compile(
    r"\.(avro|orc|xlsx?|ods|sqlite3?|duckdb"
    rf"|lzma|lz4|lzo|br|snappy|sz|zip|7z|rar|tar|tgz)({_COMPRESSED})?$"
    rf"|\.(parquet|parq|pq|arrow|feather|ipc){_COMPRESSED}$",
    re.IGNORECASE,
)


class Named(NamedTuple):
    format: str  # json, csv, tsv, parquet, arrow or arrows (a stream); empty for any other name
    compression: str  # gzip, zstd, xz or bzip2, or empty

    @property
    def is_table(self) -> bool:
        return self.format in ("csv", "tsv", *TYPED)


def named_format(path: str) -> Named:
    ending = _ENDING.search(path.lower())
    assert ending is not None
    return Named(_FORMATS.get(ending[1], ""), _COMPRESSIONS.get(ending[2], ""))


def lack_of_pyarrow(feature: str) -> str | None:
    return lack_of("pyarrow", "parquet", feature)


def _can_be_written(path: str) -> str:
    if not path:  # as from an unset shell variable
        raise ValueError("expected the name of a file")
    if is_url(path) and (fault := fault_of_url(path)):
        raise ValueError(fault)
    if path.rstrip("/").rpartition("/")[2] in ("", ".", ".."):
        raise ValueError(
            f"{printable(path)} names a folder that cannot be replaced. Add a name to it."
        )
    if promised := _NOT_WRITTEN.search(path):
        raise ValueError(
            f"firstcopy does not write {promised[0]} files, such as {printable(path)}. End it in "
            ".parquet or .arrow, or in .jsonl, .csv or .tsv, with or without .gz, .zst, .xz "
            "or .bz2."
        )
    if named_format(path).format in TYPED and (lack := lack_of_pyarrow(printable(path))):
        raise ValueError(lack)
    return path + "/" if is_url(path) and path.count("/") == 2 else path  # a bucket is a folder


def _is_one_file(path: str) -> str:
    if path.endswith("/"):
        raise ValueError(
            f"{printable(path)} names a folder, but this output is one file. "
            "Add a name with the ending of its format, such as .parquet or .jsonl."
        )
    return path


FileOrFolder = Annotated[str, AfterValidator(_can_be_written)]
OutputName = Annotated[FileOrFolder, AfterValidator(_is_one_file)]


class InputSettings(EngineSettings):
    """For events that are not on a topic."""

    @field_validator("state_dir", mode="before")
    @classmethod
    def _is_local(cls, typed: object) -> object:
        if isinstance(typed, str) and is_url(typed):
            raise ValueError("state cannot be kept at a URL. Name a local folder.")
        return typed

    @model_validator(mode="after")
    def _readable_from_files(self) -> Self:
        if self.format == "registry":
            raise ValueError("--format registry is for topics. A file is json or text.")
        for name in ("scope", "time"):
            fields = (getattr(self, name) or "").split(",")
            if any(field == "@key" or field.startswith("@header.") for field in fields):
                raise ValueError(f"a line has no key or headers. Set --{name} to a field.")
        return self


class CorpusSettings(InputSettings, CleaningSettings):
    """For files, and for Spark."""


class FileSettings(CorpusSettings):
    clean: Annotated[FileOrFolder | None, _FILE] = Field(
        None, description="File or FOLDER/ for kept events; - is stdout."
    )
    duplicates: Annotated[FileOrFolder | None, _FILE] = Field(
        None, description="File or FOLDER/ for duplicates, each with its lineage."
    )
    dead_letter: Annotated[OutputName | None, _FILE] = Field(
        None, description="File for unreadable events. Without it, one fails the run."
    )
    lineage: Annotated[OutputName | None, _FILE] = Field(
        None, description="File for the outcome and lineage of every event."
    )
    retractions: Annotated[OutputName | None, _FILE] = Field(
        None, description="JSON Lines file that names the kept events which --prefer replaced."
    )

    @property
    def outputs(self) -> dict[str, str]:
        """Each output's path, by its flag."""
        names = ("clean", "duplicates", "dead_letter", "lineage", "retractions")
        return {flag_name(name): path for name in names if (path := getattr(self, name))}

    @field_validator("dead_letter", "lineage", "retractions", mode="before")
    @classmethod
    def _empty_is_none(cls, typed: object) -> object:
        return typed or None

    @model_validator(mode="after")
    def _outputs_fit(self) -> Self:
        for name in ("clean", "duplicates") if self.format == "text" else ():
            if named_format(getattr(self, name) or "").is_table:
                raise ValueError(f"--format text has no columns. Give --{name} another ending.")
        if named_format(self.retractions or "").is_table:
            raise ValueError("--retractions is written as JSON Lines. End its name in .jsonl.")
        return self
