"""The settings of `firstcopy file`."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from firstcopy.settings.base import Flag
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import printable

_FILE = Flag(metavar="FILE")
_GZIP = r"\.(gz|gzip)"
_OTHER_FORMAT = re.compile(
    r"\.(parquet|parq|pq|csv|tsv|avro|orc|arrow|feather|xlsx?|sqlite3?|duckdb"
    rf"|zstd?|xz|lzma|bz2|lz4|lzo|br|snappy|sz|zip|7z|rar|tar|tgz)({_GZIP})?$",
    re.IGNORECASE,
)


def is_gzip(output: str) -> bool:
    return re.search(f"{_GZIP}$", output, re.IGNORECASE) is not None


class FileSettings(EngineSettings):
    clean: Annotated[str, _FILE] = Field(
        min_length=1, description="File for kept events; - is stdout."
    )
    duplicates: Annotated[str, _FILE] = Field(
        min_length=1, description="File for duplicates, each with its lineage."
    )
    dead_letter: Annotated[str | None, _FILE] = Field(
        None, description="File for unreadable lines. Without it, such a line fails the run."
    )

    @property
    def outputs(self) -> dict[str, str]:
        """Each output's path, by its flag."""
        named = {"--clean": self.clean, "--duplicates": self.duplicates}
        return named | ({"--dead-letter": self.dead_letter} if self.dead_letter else {})

    @model_validator(mode="after")
    def _readable_from_lines(self) -> Self:
        if self.format == "registry":
            raise ValueError("--format registry is for topics. A file is json or text.")
        for name in ("scope", "time"):
            fields = (getattr(self, name) or "").split(",")
            if any(field == "@key" or field.startswith("@header.") for field in fields):
                raise ValueError(f"a line has no key or headers. Set --{name} to a field.")
        return self

    @model_validator(mode="after")
    def _named_for_what_they_hold(self) -> Self:
        for flag, path in self.outputs.items():
            if promised := _OTHER_FORMAT.search(path):
                raise ValueError(
                    f"{flag} {printable(path)}: firstcopy does not write {promised[0]} files. "
                    "An output is JSON Lines, plain or gzip: end its name in .jsonl or .jsonl.gz."
                )
        return self
