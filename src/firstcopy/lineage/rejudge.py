"""Clean files do not say why a line was kept. Judging the input again does."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.lineage.reader.base import RunReader
from firstcopy.matching.engine import HOLD_EXPIRY, Engine


def resemblances(run: RunReader, sources: Collection[str]) -> dict[str, dict[str, str]]:
    """The lineage of those of these events that are kept, and resemble another or have a story."""
    found, waiting = {}, set(sources)
    with (
        TemporaryDirectory(prefix="firstcopy-explain-") as directory,
        Engine(run.settings, Path(directory), durability="none") as engine,
    ):
        for records in run.inputs():
            events = run.decoder.decode(records)
            judgement = engine.process(engine.sign(events), HOLD_EXPIRY)
            for event, verdict in zip(events, judgement.verdicts, strict=True):
                source = event.record.source
                if (
                    source in waiting
                    and verdict.outcome == "clean"
                    and (verdict.original or verdict.story)
                ):
                    lineage = engine.lineage(event, verdict)
                    if not run.settings.time:
                        lineage.pop("original_time", None)  # it would be now
                    found[source] = {name: str(value) for name, value in lineage.items()}
                waiting.discard(source)
            if not waiting:
                break
    return found
