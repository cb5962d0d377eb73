"""Clean files do not say why a line was kept. Judging the input again does."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.cleaning.cleaner import Cleaner
from firstcopy.events.columnar import indexes_of
from firstcopy.events.model import parse_source
from firstcopy.files.feed import FileFeed
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.settings.engine import EngineSettings


def resemblances(run: FileRunReader, sources: Collection[str]) -> dict[str, dict[str, str]]:
    """The lineage of those of these events that are kept, and resemble another or have a story."""
    found, waiting = {}, set(map(parse_source, sources))
    numbers = {number for _, number in waiting}
    own = {name: getattr(run.settings, name) for name in EngineSettings.model_fields}
    settings = CleaningSettings.model_construct(**own, keep=run.keep)
    feed = FileFeed(run.input_paths, settings.for_input())
    with (
        TemporaryDirectory(prefix="firstcopy-explain-") as directory,
        Cleaner(settings, Path(directory), "none", actions=None) as cleaner,
        cleaner.judging(feed) as judged,
    ):
        for events, verdicts in judged:
            for at in indexes_of(map(numbers.__contains__, events.records.offsets)):
                event, verdict = events[at], verdicts[at]
                if (place := (event.record.partition, event.record.offset)) not in waiting:
                    continue
                waiting.remove(place)
                if verdict.outcome == "clean" and (verdict.original or verdict.story):
                    lineage = cleaner.engine.lineage(event, verdict)
                    if not run.settings.time:
                        lineage.pop("original_time", None)  # it would be now
                    found[event.record.source] = {name: str(one) for name, one in lineage.items()}
            if not waiting:
                break
    return found
