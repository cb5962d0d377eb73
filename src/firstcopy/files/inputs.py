"""Files of any format, folders and streams, as one sequence of batches of records."""

import threading
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from firstcopy.events.batches import batches
from firstcopy.events.columnar import Records
from firstcopy.events.inputs import settings_of
from firstcopy.files.folders import PAGE, list_folder
from firstcopy.files.formats.reading import Keys, Layout, Reading
from firstcopy.files.places import place_at
from firstcopy.files.places.base import Place
from firstcopy.files.reader import InputFile, explained, name_of
from firstcopy.files.report import counted
from firstcopy.files.saved_datasets import Saved
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import printable

LARGE_SHARE = 256  # signing takes up to thirty times a batch's bytes, and six threads may be at it


class Root(NamedTuple):
    """An input as it was named: a file, or a folder."""

    place: Place
    files: dict[str, InputFile]  # by relative path. That of a file to itself is empty
    datasets: dict[str, Saved]  # likewise


class Inputs:
    """Iterate for batches that the decoder reads. Raises InputError, at once if one is missing."""

    def __init__(
        self,
        paths: Sequence[str],
        settings: EngineSettings,
        stopping: threading.Event | None = None,
    ) -> None:
        self._settings, self._reading = settings, Reading.of(settings, stopping)
        self.left_out: list[str] = []  # a sentence for each folder with files that are not read
        self.roots = list(map(self._root, list(map(place_at, paths))))
        self.files = [file for root in self.roots for file in root.files.values()]
        self.paths = [file.path for file in self.files]
        sizes = [_size(file.place) for file in self.files]
        self.size = None if None in sizes else sum(filter(None, sizes))  # None with a stream
        self._finished_bytes = 0
        self._current: InputFile | None = None

    @property
    def bytes_read(self) -> int:
        return self._finished_bytes + (file.bytes_read if (file := self._current) else 0)

    def __iter__(self) -> Iterator[Records]:
        self._finished_bytes = 0
        for are_documents, files in groupby(self.files, lambda file: file.is_document):
            yield from self._batches(self._counted(files), are_documents)

    def read(self, file: InputFile) -> Iterator[Records]:
        """Just one of `files`."""
        return self._batches(iter([file]), file.is_document)

    def is_large(self, records: Records) -> bool:
        """Whether it has so long an event that there is no room to sign another beside it."""
        return sum(records.sizes) * LARGE_SHARE > self._reading.memory

    def layout(self) -> Layout:
        return Layout.common([file.layout() for file in self.files])

    def _batches(self, files: Iterator[InputFile], are_documents: bool) -> Iterator[Records]:
        if not are_documents:
            return chain.from_iterable(files)
        documents, most = map(InputFile.document, files), self._reading.block_bytes
        return map(Records.of, batches(documents, lambda one: len(one.value or b""), most))

    def _counted(self, files: Iterator[InputFile]) -> Iterator[InputFile]:
        for file in files:
            self._current = file
            yield file
            self._current = None
            self._finished_bytes += file.bytes_read

    def _root(self, place: Place) -> Root:
        path = place.path
        with explained(path):
            if not place.is_folder():
                return Root(place, {"": self._file(place, None, bool(PAGE.search(path)))}, {})
            kind, files, left_out, datasets = list_folder(place)
        if left_out:
            self.left_out.append(
                printable(
                    f"{name_of(path)} is read as {counted(len(files), kind)}, without "
                    f"{counted(len(left_out), 'other file')}, such as {name_of(left_out[0].path)}."
                )
            )
        are_documents = kind == "document"
        opened = {at: self._file(one.place, one.keys, are_documents) for at, one in files.items()}
        return Root(place, opened, datasets)

    def _file(self, place: Place, keys: Keys | None, is_document: bool) -> InputFile:
        reading = self._reading
        if self._settings.inputs:
            reading = Reading.of(settings_of(name_of(place.path), self._settings), reading.stopping)
        return InputFile(place, reading, keys, is_document and not reading.as_text)


def _size(place: Place) -> int | None:
    with explained(place.path):
        return place.size()
