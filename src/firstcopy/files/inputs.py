"""Files of any format, folders and streams, as one sequence of batches of records."""

import os
import stat
import threading
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

from firstcopy.events.batches import batches
from firstcopy.events.columnar import Records
from firstcopy.files.folders import PAGE, list_folder
from firstcopy.files.formats.reading import Layout, Reading
from firstcopy.files.reader import STANDARD_STREAM, InputFile, explained, name_of
from firstcopy.files.report import counted
from firstcopy.settings.engine import EngineSettings
from firstcopy.terminal import printable

LARGE_SHARE = 256  # signing takes up to thirty times a batch's bytes, and six threads may be at it


class Inputs:
    """Iterate for batches that the decoder reads. Raises InputError, at once if one is missing."""

    def __init__(
        self,
        paths: Sequence[str],
        settings: EngineSettings,
        stopping: threading.Event | None = None,
    ) -> None:
        self._reading = Reading.of(settings, stopping)
        self.left_out: list[str] = []  # a sentence for each folder with files that are not read
        self.files = [file for path in paths for file in self._files_at(path)]
        self.paths = [file.path for file in self.files]
        sizes = list(map(_size, self.paths))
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

    def _files_at(self, path: str) -> list[InputFile]:
        reading = self._reading
        if path == STANDARD_STREAM or not path or not Path(path).is_dir():
            return [InputFile(path, reading, None, bool(PAGE.search(path)) and not reading.as_text)]
        with explained(path):
            kind, files, left_out = list_folder(path)
        if left_out:
            self.left_out.append(
                printable(
                    f"{name_of(path)} is read as {counted(len(files), kind)}, without "
                    f"{counted(len(left_out), 'other file')}, such as {name_of(left_out[0])}."
                )
            )
        are_documents = kind == "document" and not reading.as_text
        return [InputFile(file, reading, keys, are_documents) for file, keys in files.items()]


def _size(path: str) -> int | None:
    with explained(path):
        status = os.stat(0 if path == STANDARD_STREAM else path)  # noqa: PTH116
    return status.st_size if stat.S_ISREG(status.st_mode) else None
