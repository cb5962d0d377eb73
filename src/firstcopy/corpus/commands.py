"""`firstcopy pairs` and `firstcopy sign`, from the inputs to the output."""

from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np
from datasketches import hll_sketch

from firstcopy.corpus.join import temporary_join
from firstcopy.corpus.reading import CorpusReader
from firstcopy.corpus.search import Measure
from firstcopy.corpus.signatures import minhashes, simhashes
from firstcopy.events.columnar import picked
from firstcopy.events.model import name_of
from firstcopy.files.formats.writing import Columns
from firstcopy.files.plan import refuse_overlaps
from firstcopy.files.report import counted
from firstcopy.files.sinks import table_file
from firstcopy.matching.batch import Batch
from firstcopy.settings.corpus import PairsSettings, SignSettings

PAIR_COLUMNS = {"id": "string", "other_id": "string", "similarity": "float64"}
SIGNATURE_COLUMNS = {"id": "string", "minhash": "list<uint32>", "simhash": "string"}
SKETCH_BITS = 18  # for a standard error under 0.2%


def write_pairs(inputs: Sequence[str], settings: PairsSettings) -> None:
    measure, found = Measure.for_pairs(settings), 0
    reading = CorpusReader(settings, measure)
    sides = [(reading.open(inputs), False), (reading.open(settings.against), True)]
    refuse_overlaps([*inputs, *settings.against], {"--output": settings.output})
    with (
        table_file(settings.output, PAIR_COLUMNS) as write,
        temporary_join(measure, settings.memory, across=bool(settings.against)) as join,
    ):
        for side, reference in sides:
            with reading.through(side, partial(join.add, reference=reference)) as added:
                deque(added, maxlen=0)
        for search in join.searches():
            names = np.array(list(map(name_of, search.ids, search.sources)), object)
            for later, earlier, similarities in search.pairs():
                columns = names[later].tolist(), names[earlier].tolist(), similarities
                write(dict(zip(PAIR_COLUMNS, columns, strict=True)))
                found += len(later)
            del search  # before the next is read
    reading.conclude(f"{counted(found, 'pair')} with a similarity of at least {settings.threshold}")


def write_signatures(inputs: Sequence[str], settings: SignSettings) -> None:
    measure, texts = Measure.of_engine(settings), hll_sketch(SKETCH_BITS)
    reading = CorpusReader(settings, measure)
    opened = reading.open(inputs)
    refuse_overlaps(inputs, {"--output": settings.output})
    with (
        table_file(settings.output, SIGNATURE_COLUMNS) as write,
        reading.through(opened, _signatures) as batches,
    ):
        for columns, digests in batches:
            write(columns)
            for digest in digests:
                texts.update(digest)
    distinct = counted(round(texts.get_estimate()), "distinct text")
    reading.conclude(f"about {distinct}, under the scheme {measure.scheme.fingerprint}")


def _signatures(batch: Batch) -> tuple[Columns, list[int]]:
    """The rows of the events that have text, and a hash of each one's tokens."""
    shingled, signed = batch.shingled, np.flatnonzero(batch.has_text)
    shingles, bounds = shingled.texts.shingles, shingled.texts.shingle_bounds
    columns = (
        picked(batch.events.names, signed.tolist()),
        minhashes(shingles, bounds)[signed],
        # As a number, it would be rounded by any reader that has only doubles.
        [f"{one:016x}" for one in simhashes(shingles, bounds)[signed]],
    )
    digests = shingled.digests[signed, 0].view(np.int64).tolist()
    return dict(zip(SIGNATURE_COLUMNS, columns, strict=True)), digests
