"""One task's events before an engine of its own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from firstcopy.events.decoder import Decoder
from firstcopy.matching.annotation import column_types, replaced, verdict_columns
from firstcopy.matching.engine import HOLD_EXPIRY, Engine
from firstcopy.settings.engine import EngineSettings
from firstcopy.spark.rows import RowReader, id_or_label

PASSED_ON = {"event": "int64", "component": "int64", "slices": "int64", "leads": "bool"}


def judged_schema(settings: EngineSettings) -> pa.Schema:
    return pa.schema((PASSED_ON | column_types(settings) | {"id_use": "int64"}).items())


def judge(
    reader: RowReader, scratch: str, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The batches are in order of event. Gives each event's verdict in its home slice."""
    decoder = Decoder(reader.settings)
    with (
        TemporaryDirectory(prefix="firstcopy-", dir=scratch) as directory,
        Engine(reader.settings, Path(directory), durability="none") as engine,
    ):
        for piece, records in reader.read(batches):
            events, slices = decoder.decode(records), piece["slice"].to_numpy()
            # Slices of one component may come to one task. In scopes of their own, they never meet.
            events.scopes[:] = [
                f"{scope}\0{slice}" if slice and scope is not None else scope
                for scope, slice in zip(events.scopes, slices.tolist(), strict=True)
            ]
            judgement = engine.process(engine.sign(events), HOLD_EXPIRY)
            columns = verdict_columns(judgement.verdicts, reader.settings)
            originals = judgement.verdicts.originals
            columns["original_id"] = [one and id_or_label(one.id, one.source) for one in originals]
            if reader.settings.prefer:
                columns["replaces"] = replaced(judgement.verdicts, columns["original_id"])
            columns |= {name: piece[name] for name in PASSED_ON}
            columns["id_use"] = judgement.id_uses.tolist()
            judged = pa.record_batch(columns, judged_schema(reader.settings))
            yield judged.filter(slices == piece["home"].to_numpy())
