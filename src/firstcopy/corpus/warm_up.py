"""Compile the kernels of `pairs`, `sign`, `--overlap` and `--keep` before they are needed."""

import numpy as np

from firstcopy.corpus import postings
from firstcopy.corpus.search import Measure, Search
from firstcopy.corpus.signatures import minhashes, simhashes
from firstcopy.corpus.signer import Signer
from firstcopy.corpus.tables import deduplicate
from firstcopy.events.columnar import Records
from firstcopy.events.model import Record
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.rows import BUCKET_CAP


def warm_up() -> None:
    settings, events = EngineSettings(format="text"), np.arange(BUCKET_CAP + 1)
    measure = Measure.for_pairs(settings)
    copies = Records.of([Record(b"enough copies to crowd a bucket", "warm-up", 0)] * len(events))
    batch = Signer(settings, measure).sign(copies)
    for signatures in minhashes, simhashes:
        signatures(batch.columns.texts.shingles, batch.columns.texts.shingle_bounds)
    posted = postings.band_postings(batch, events, batch.has_text)
    list(Search(posted[:: measure.banding.bands], batch.entries, measure).pairs())
    deduplicate(["a passage, and then more"], against=["a passage"], overlap=2, keep="longest")
