"""Clean files do not say why a line was kept. Judging the input again does."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.events.columnar import Events, Records, indexes_of
from firstcopy.events.model import parse_source
from firstcopy.lineage.reader.files import FileRunReader
from firstcopy.matching.engine import HOLD_EXPIRY, Batch, Engine
from firstcopy.matching.verdict import Verdicts
from firstcopy.threads import side_by_side, signing_threads


def resemblances(run: FileRunReader, sources: Collection[str]) -> dict[str, dict[str, str]]:
    """The lineage of those of these events that are kept, and resemble another or have a story."""
    found, waiting, inputs = {}, set(map(parse_source, sources)), run.input_files
    numbers = {number for _, number in waiting}

    def sign(records: Records) -> Batch:
        return engine.sign(run.decoder.decode(records))

    def judge(batch: Batch) -> tuple[Events, Verdicts]:
        return batch.events, engine.process(batch, HOLD_EXPIRY).verdicts

    with (
        TemporaryDirectory(prefix="firstcopy-explain-") as directory,
        Engine(run.settings, Path(directory), durability="none") as engine,
        side_by_side(inputs, sign, judge, signing_threads(), inputs.is_large) as judged,
    ):
        for events, verdicts in judged:
            for at in indexes_of(map(numbers.__contains__, events.records.offsets)):
                event, verdict = events[at], verdicts[at]
                if (place := (event.record.partition, event.record.offset)) not in waiting:
                    continue
                waiting.remove(place)
                if verdict.outcome == "clean" and (verdict.original or verdict.story):
                    lineage = engine.lineage(event, verdict)
                    if not run.settings.time:
                        lineage.pop("original_time", None)  # it would be now
                    found[event.record.source] = {name: str(one) for name, one in lineage.items()}
            if not waiting:
                break
    return found
