"""Reads the files of `firstcopy file`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import get_args

from xxhash import xxh3_128_digest

from firstcopy.actions.log import actions_path
from firstcopy.cleaning.columns import AGAINST, CLUSTER, KEEP
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.events.columnar import Records, indexes_of
from firstcopy.events.model import Event, Record, parse_source
from firstcopy.events.published import Output, Published
from firstcopy.events.retraction import Retraction
from firstcopy.files.inputs import Inputs
from firstcopy.files.places.base import STANDARD_STREAM
from firstcopy.files.plan import refuse_overlaps
from firstcopy.files.reader import InputFile
from firstcopy.files.written import Unwrapped, as_any_table_keeps, is_table, output_files, unwrapped
from firstcopy.lineage.reader.base import (
    AuditBounds,
    FollowedBatch,
    OutputState,
    Positions,
    RunReader,
    Selection,
    retractions_in,
)
from firstcopy.lineage.reader.clean_lines import (
    CleanLineMatcher,
    InputLine,
    KeptLineage,
    is_released,
)
from firstcopy.lineage.reader.file_following import follow_files
from firstcopy.lineage.reader.input_names import InputNames
from firstcopy.settings.base import flag_name
from firstcopy.settings.tools import ToolSettings
from firstcopy.settings.urls import is_url


class FileRunReader(RunReader):
    def __init__(self, settings: ToolSettings, files: Sequence[str]) -> None:
        super().__init__(settings)
        if not settings.clean or not settings.duplicates:
            raise SettingsError("set --clean and --duplicates to the files that the run wrote.")
        self.paths: dict[Output, str] = {"clean": settings.clean, "duplicates": settings.duplicates}
        if settings.dead_letter:
            self.paths["dead_letter"] = settings.dead_letter
        outputs = {flag_name(name): path for name, path in self.paths.items()}
        outputs |= {"--lineage": settings.lineage} if settings.lineage else {}
        self.input_paths = files
        self.input_files, written = Inputs(files, settings), Inputs([*outputs.values()], settings)
        piped = STANDARD_STREAM in (*files, *outputs.values())
        if piped or self.input_files.size is None or written.size is None:
            raise SettingsError("a stream cannot be read twice. Save it to a file, and name that.")
        refuse_overlaps(files, outputs)
        self._files = {file.name: file for file in self.input_files.files}
        clean = written.roots[0]
        if "" not in clean.files and any(file.is_document for file in self.input_files.files):
            raise SettingsError(
                "a folder of documents has no ids to check. Run firstcopy file again, "
                "with a --clean that ends in .jsonl."
            )
        self._has_tables = any(map(is_table, [*self.output("clean"), *self.output("duplicates")]))
        self._order = {name: index for index, name in enumerate(self._files)}
        self.names = InputNames(self._files)
        self._released: set[str] = set()
        self._matchers = ExitStack()
        actions = actions_path(settings.state_dir, settings.duplicates)
        followed = filter(None, (*self.paths.values(), settings.lineage, actions))
        self._followed = [Path(path).absolute() for path in followed]
        self.identity = [str(path) for path in self._followed]

    def close(self) -> None:
        self._matchers.close()

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]:
        return map(list, self.input_files)

    def fetch(self, source: str) -> Record | None:
        return next(chain.from_iterable(self.rows_at([source])), None)

    def rows_at(self, sources: Iterable[str]) -> Iterator[Records]:
        """Batches of just those records, in their formats' own form and in the input's order."""
        wanted = defaultdict(set)
        for name, number in map(parse_source, sources):
            wanted[name].add(number)
        for name in filter(wanted.__contains__, self._files):
            last = max(wanted[name])
            for batch in self.input_files.read(self._files[name]):
                if found := indexes_of(map(wanted[name].__contains__, batch.offsets)):
                    yield batch.take(found)
                if batch.offsets[-1] >= last:
                    break

    def output(self, output: Output) -> list[InputFile]:
        """Its file, or the parts of its folder."""
        as_text = output == "clean" and self.settings.format == "text"
        return output_files(self.paths[output], self.settings, as_text)

    def entries(self, output: Output) -> Iterator[list[Published]]:
        if output == "clean":
            return self._clean(self._all_lines)
        return self._with_lineage(output, None)

    def select(self, sources: Collection[str], ids: Collection[str] = ()) -> Selection:
        return _FileSelection(self, sources, ids)

    def entries_naming(self, output: Output, names: Collection[str]) -> Iterator[list[Published]]:
        endings = _endings(names, names)
        if output != "clean":
            return self._with_lineage(output, endings)
        sources = [f"{file}:{number}" for file, number, _ in self.kept_lineage(endings)]
        return self.select(sources).entries("clean")

    def kept_lineage(self, containing: Collection[str] | None) -> Iterator[KeptLineage]:
        path = self.settings.lineage
        for rows in unwrapped("lineage", path, self.settings, containing) if path else ():
            for _, lineage, _ in rows:
                if lineage.pop("outcome", None) == "clean":
                    name, number = parse_source(lineage.get("source", ""))
                    yield self.names.alias(name), number, lineage

    def retractions(self) -> Iterator[tuple[str, Retraction]]:
        path = self.settings.retractions
        for file in output_files(path, self.settings) if path else ():
            yield from retractions_in(chain.from_iterable(file.without_keys()))

    def retractions_state(self) -> OutputState:
        return OutputState(recorded=bool(self.settings.retractions))

    def digests(self, values: Iterable[bytes | None]) -> list[bytes]:
        """By which a line of clean is known in the input."""
        kept = [value or b"" for value in values]
        return list(map(xxh3_128_digest, map(self.comparable, kept) if self._has_tables else kept))

    @property
    def keep(self) -> str | None:
        """The run's --keep, as its duplicates tell."""
        return self._first_lineage.get(KEEP) if self._first_lineage else None

    @cached_property
    def _first_lineage(self) -> dict[str, str] | None:
        rows = unwrapped("duplicates", self.paths["duplicates"], self.settings, containing=())
        return next((row.lineage for row in chain.from_iterable(rows)), None)

    @cached_property
    def _added_columns(self) -> list[str]:
        """A run without duplicates may have had --keep too."""
        return [CLUSTER] if self.keep or self._first_lineage is None else []

    def entries_at(self, locations: Collection[str]) -> Iterator[list[Published]]:
        for output in get_args(Output):
            for entries in self.entries(output):
                yield [entry for entry in entries if entry.location in locations]

    def follow(self, positions: Positions) -> Iterator[FollowedBatch]:
        """It ends when a file changes. The next reader passes over what was read before."""
        if any(map(is_url, [*self.paths.values(), self.settings.lineage or ""])):
            raise SettingsError("outputs at a URL cannot be watched. Copy them to this machine.")
        return follow_files(self, self._followed, positions)

    def _with_lineage(
        self, output: Output, containing: Collection[str] | None
    ) -> Iterator[list[Published]]:
        if output in self.paths:
            for rows in unwrapped(output, self.paths[output], self.settings, containing):
                yield [self._published(output, row) for row in rows]

    def _clean(
        self, matcher: CleanLineMatcher, among: Callable[[Records], Records] = lambda lines: lines
    ) -> Iterator[list[Published]]:
        matcher.restart()
        for lines in map(among, chain.from_iterable(self.output("clean"))):
            yield list(map(matcher.match, lines, self.digests(lines.values)))

    @cached_property
    def _all_lines(self) -> CleanLineMatcher:
        lines = chain.from_iterable(map(self._input_lines, self.input_files))
        return self._matcher(lines, self.kept_lineage(None), self)

    def _matcher(
        self, lines: Iterable[InputLine], kept: Iterable[KeptLineage], outputs: Selection
    ) -> CleanLineMatcher:
        others = chain(outputs.entries("duplicates"), outputs.entries("dead_letter"))
        matcher = CleanLineMatcher(lines, kept, chain.from_iterable(others))
        return self._matchers.enter_context(closing(matcher))

    def _input_lines(self, records: Records) -> Iterator[InputLine]:
        return zip(self.digests(records.values), records.partitions, records.offsets, strict=True)

    def _published(self, output: Output, found: Unwrapped) -> Published:
        row, lineage, value = found
        if AGAINST in lineage:
            raise FirstcopyError(
                "these files are of a run with --against, whose originals are in another input. "
                "Each duplicate's lineage names its original; no other command reads such a run."
            )
        name, number = parse_source(lineage.get("source", ""))
        record = Record(value or b"", self.names.alias(name), number)
        entry = Published(output, row.partition, row.offset, record, lineage, value is not None)
        if is_released(entry):
            self._released.add(record.source)
        return entry

    def spelled(self, source: str) -> str:
        name, number = parse_source(source)
        if name not in self.names.aliases and self.settings.state_dir:
            return source  # an earlier run's input may have been a namesake of this one's
        return f"{self.names.alias(name)}:{number}" if name else source

    def comparable(self, value: bytes) -> bytes:
        # JSON cannot tell the space around a value from its own.
        return as_any_table_keeps(value, self._added_columns) if self._has_tables else value.strip()

    def is_later(self, other: Event, event: Event) -> bool:
        theirs, ours = (
            (self._order.get(e.record.partition, -1), e.record.offset) for e in (other, event)
        )
        return theirs > ours

    def stamp(self, record: Record) -> int:
        return self._order.get(record.partition, 0)

    def extent(self) -> AuditBounds:
        return AuditBounds(
            outputs={
                "clean": OutputState(),
                "duplicates": OutputState(),
                "dead_letter": OutputState(recorded="dead_letter" in self.paths),
            },
            released=self._released,
            releases_due=self._released,
            earlier_runs=self.settings.state_dir is not None,
        )


class _FileSelection:
    """It has every input line with the same bytes too: only their order tells those apart."""

    def __init__(self, run: FileRunReader, sources: Collection[str], ids: Collection[str]) -> None:
        self._run, self._ids = run, set(ids)
        named = [(name, number) for name, number in map(parse_source, sources) if name]
        files = {name: run.names.input_for(name) for name, _ in named}
        self._sources = {f"{files[name]}:{number}" for name, number in named}
        self._wanted: dict[bytes, int] = {}  # the sizes of the lines, by their digests
        for rows in self._named():
            self._wanted.update(zip(run.digests(rows.values), _sizes(rows), strict=True))
        self._lines: list[InputLine] = []
        for records in run.input_files if self._wanted else ():
            self._lines += run._input_lines(self._wanted_among(records))
        self._sources.update(f"{name}:{number}" for _, name, number in self._lines)
        self._endings = _endings(self._sources, ids)

    def entries(self, output: Output) -> Iterator[list[Published]]:
        if output != "clean":
            for entries in self._run._with_lineage(output, self._endings):
                yield list(filter(self._is_selected, entries))
        elif self._lines:
            kept = self._run.kept_lineage(self._endings)
            ours = (one for one in kept if f"{one[0]}:{one[1]}" in self._sources)
            matcher = self._run._matcher(self._lines, ours, self)
            yield from self._run._clean(matcher, self._wanted_among)

    def inputs(self, *, judged_only: bool = False) -> Iterator[list[Record]]:
        return map(list, self._run.rows_at(self._sources))

    def _wanted_among(self, records: Records) -> Records:
        # In JSON the same line has the same size, which is quicker to see.
        if not self._run._has_tables:
            sizes = {*self._wanted.values()}
            records = records.take(indexes_of(map(sizes.__contains__, _sizes(records))))
        digests = self._run.digests(records.values)
        return records.take(indexes_of(map(self._wanted.__contains__, digests)))

    def _named(self) -> Iterator[Records]:
        yield from self._run.rows_at(self._sources)
        for records in self._run.input_files if self._ids else ():
            yield records.take(
                indexes_of(map(self._ids.__contains__, self._run.decoder.ids_in(records)))
            )

    def _is_selected(self, entry: Published) -> bool:
        return entry.record.source in self._sources or entry.lineage.get("id") in self._ids


def _sizes(records: Records) -> list[int]:
    """Of the values in JSON. For the rows of a table, `Records.sizes` are those of their cells."""
    sizes: list[int] = records.buffer.sizes.tolist()
    return sizes


def _endings(sources: Iterable[str], names: Iterable[str]) -> set[str]:
    """What lineage must contain to name one of these. It may spell a source's file otherwise."""
    return {*names, *(f":{number}" for name, number in map(parse_source, sources) if name)}
