"""What is asked of every place. A method that fails raises OSError."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO, Protocol

STANDARD_STREAM = "-"
SUCCESS = "_SUCCESS"  # an empty file that says that its folder is whole


class PlaceError(OSError):
    """The place is at fault, not the content of the file."""

    def __init__(self, cause: str) -> None:
        super().__init__(None, cause)


class Draft(Protocol):
    """A file that is being written. Readers do not see it before `publish`."""

    def write(self, data: bytes | memoryview) -> None: ...

    def complete(self, durable: bool) -> None:
        """Does all that can take long, or fail for lack of room."""

    def publish(self, durable: bool) -> None: ...

    def close(self) -> None:
        """Discards it, unless it was published."""


class FolderDraft(Protocol):
    """A folder that is being written. On `publish`, it replaces an older one."""

    def add(self, name: str) -> Draft:
        """A file, at a relative path. Write and `complete` it; the folder does the rest."""

    def publish(self, durable: bool) -> None: ...

    def close(self) -> None: ...


class Place(Protocol):
    """A file, a stream or a folder. It need not exist."""

    path: str

    @property
    def name(self) -> str:
        """The last part of the path."""

    def size(self) -> int | None:
        """None for a stream."""

    def is_folder(self) -> bool: ...

    def children(self) -> Sequence["Place"]: ...

    def resolved(self) -> "Place":
        """By the one path that all its spellings share."""

    def parent(self) -> "Place": ...

    def blocks(self, most: int, stopping: threading.Event) -> Iterator[bytes]:
        """Its content from the start, up to `most` bytes at a time."""

    def open(self) -> BinaryIO:
        """For a few reads at any position."""

    def on_disk(self, stopping: threading.Event) -> AbstractContextManager[str]:
        """A local path to its content, for many reads at any position."""

    def draft(self, live: bool) -> Draft:
        """If `live`, readers may see it while it grows."""

    def folder_draft(self, older: Collection[str]) -> FolderDraft:
        """`older` are the relative paths of the files that the folder has now."""
