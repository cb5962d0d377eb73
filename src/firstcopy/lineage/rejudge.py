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
    """By source, the lineage of those that are kept, and resemble another or have a story.

    It has that of the preferred copies which replace them, too.
    """
    found, waiting = {}, set(map(parse_source, sources))
    numbers, prefers = {number for _, number in waiting}, any(run.settings.in_any_scope("prefer"))
    own = {name: getattr(run.settings, name) for name in EngineSettings.model_fields}
    settings = CleaningSettings.model_construct(**own, keep=run.keep)
    feed = FileFeed(run.input_paths, settings.for_input())
    with (
        TemporaryDirectory(prefix="firstcopy-explain-") as directory,
        Cleaner(settings, Path(directory), "none", actions=None) as cleaner,
        cleaner.judging(feed) as judged,
    ):
        for events, verdicts in judged:
            preferred = (
                indexes_of(one == "preferred" for one in verdicts.reasons) if prefers else []
            )
            for at in {*indexes_of(map(numbers.__contains__, events.records.offsets)), *preferred}:
                event, verdict = events[at], verdicts[at]
                record, original = event.record, verdict.original
                waiting.discard((record.partition, record.offset))
                replaces = verdict.reason == "preferred" and original and original.source in sources
                has_lineage = verdict.outcome == "clean" and (original or verdict.story)
                if replaces or (has_lineage and record.source in sources):
                    lineage = cleaner.engine.lineage(event, verdict)
                    if not any(run.settings.in_any_input("time")):
                        lineage.pop("original_time", None)  # it would be now
                    found[record.source] = {name: str(one) for name, one in lineage.items()}
            if not (waiting or prefers):
                break
    return found
