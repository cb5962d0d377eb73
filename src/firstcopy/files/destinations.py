"""An output that is one file, or a folder with a part for each input file."""

import os
from contextlib import closing, suppress
from functools import cache

from firstcopy.errors import SettingsError
from firstcopy.events.columnar import Records
from firstcopy.files.folders import all_files
from firstcopy.files.formats.writing import Columns, Types
from firstcopy.files.inputs import Inputs
from firstcopy.files.output import Output, explained
from firstcopy.files.parts import parts_of
from firstcopy.files.places import place_at
from firstcopy.files.places.base import STANDARD_STREAM, SUCCESS, FolderDraft
from firstcopy.files.reader import InputFile
from firstcopy.files.sinks import JsonSink, TableSink, open_sink, sink_like
from firstcopy.settings.urls import is_url
from firstcopy.terminal import printable


def open_destination(path: str, types: Types, inputs: Inputs | None, live: bool) -> "Destination":
    """For the events of `inputs`, or columns of these `types`, or both side by side.

    The path must be `claimed`.
    """
    if inputs is None or not _is_folder(path, inputs):
        return OneFile(path, types, inputs, live)
    if not any(file.is_document for file in inputs.files):
        return FolderOfTables(path, types, inputs)
    if types or not all(file.is_document for file in inputs.files):
        raise SettingsError(
            f"{printable(path)} cannot be a folder: of documents, only clean can be, and only if "
            "all inputs are documents. Name a file, such as one that ends in .jsonl."
        )
    return FolderOfDocuments(path, inputs)


def _is_folder(path: str, inputs: Inputs) -> bool:
    if path.endswith("/") or path == STANDARD_STREAM:
        return path != STANDARD_STREAM
    place = place_at(path)
    if not is_url(path) and os.path.lexists(path):
        return place.is_folder()
    if "." in place.name:
        return False
    with suppress(OSError):  # keys that may write need not be allowed to list
        if place.is_folder():
            return True
    # A saved dataset is named without an ending, and is a folder.
    return all("" in root.datasets for root in inputs.roots)


class OneFile:
    def __init__(self, path: str, types: Types, inputs: Inputs | None, live: bool) -> None:
        self._output = output = Output.at(path, live)
        layout = [cache(inputs.layout)] if inputs else []
        self._sink = open_sink(output, types, *layout)

    def sink_for(self, records: Records) -> JsonSink | TableSink:
        return self._sink

    def complete(self, durable: bool) -> None:
        self._sink.finish()
        self._output.complete(durable)

    def publish(self, durable: bool) -> None:
        self._output.publish(durable)

    def close(self) -> None:
        with closing(self._output):
            self._sink.close()


class _Folder:
    def __init__(self, path: str, inputs: Inputs) -> None:
        self._path, self._parts = path, parts_of(inputs)
        with explained(path):
            self._draft: FolderDraft = place_at(path).folder_draft(self._older_files())

    def _older_files(self) -> list[str]:
        """The folder is replaced, so it must have nothing that is not ours."""
        place, ours = place_at(self._path), {*self._parts.files, *self._parts.about, SUCCESS}
        older = []
        for name in all_files(place) if place.is_folder() else ():
            if name not in ours:
                raise SettingsError(
                    printable(
                        f"{self._path} holds {name}, which is no part of this run. "
                        "Remove it, or name a new folder."
                    )
                )
            older.append(name)
        return older

    def complete(self, durable: bool) -> None:
        with explained(self._path):
            self._older_files()  # again, since a run can take hours

    def _add(self, name: str) -> Output:
        path = f"{self._path.removesuffix('/')}/{name}"
        with explained(path):
            return Output(path, self._draft.add(name))

    def publish(self, durable: bool) -> None:
        with explained(self._path):
            self._draft.publish(durable)

    def close(self) -> None:
        with explained(self._path):
            self._draft.close()


class FolderOfTables(_Folder):
    """Each part has the name and the format of its input file, even if it is left without rows."""

    def __init__(self, path: str, types: Types, inputs: Inputs) -> None:
        super().__init__(path, inputs)
        self._types, self._coming = types, iter(self._parts.files.items())
        self._file: InputFile | None = None
        self._sink: JsonSink | TableSink
        self._output: Output

    def sink_for(self, records: Records) -> JsonSink | TableSink:
        """Batches come in the order of the input, and each is of one file."""
        assert records.partitions[0] == records.partitions[-1]
        while not self._file or self._file.name != records.partitions[0]:
            self._end_part()
            self._begin_part(*next(self._coming))
        return self._sink

    def complete(self, durable: bool) -> None:
        self._end_part()
        for name, file in self._coming:
            self._begin_part(name, file)
            self._end_part()
        for name, text in self._parts.about.items():
            output = self._add(name)
            output.write(text)
            output.complete(durable=False)
        super().complete(durable)

    def _begin_part(self, name: str, file: InputFile) -> None:
        self._file, self._output = file, self._add(name)
        self._sink = sink_like(self._output, self._types, file.without_keys().layout())

    def _end_part(self) -> None:
        if self._file:
            self._sink.finish()
            self._output.complete(durable=False)


class FolderOfDocuments(_Folder):
    """It has a copy of each file that is written to it."""

    def __init__(self, path: str, inputs: Inputs) -> None:
        super().__init__(path, inputs)
        self._by_source = {file.name: (name, file) for name, file in self._parts.files.items()}

    def sink_for(self, records: Records) -> "FolderOfDocuments":
        return self

    def write(self, records: Records | None, columns: Columns) -> None:
        for source in records.partitions if records else ():
            name, file = self._by_source[source]
            output = self._add(name)
            for block in file.content():
                output.write(block)
            output.complete(durable=False)


Destination = OneFile | FolderOfTables | FolderOfDocuments
Sink = JsonSink | TableSink | FolderOfDocuments
