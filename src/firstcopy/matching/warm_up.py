"""Compile every kernel before it is needed, so that a standby can take over at once."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import json

from firstcopy.events.decoder import Decoder
from firstcopy.events.model import Event, Record
from firstcopy.matching.changes import ChangeFinder
from firstcopy.matching.containment import Index, ShingledText
from firstcopy.matching.engine import Engine
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.delta import Delta
from firstcopy.store.merging import FAN_IN
from firstcopy.store.rows import BUCKET_CAP
from firstcopy.store.sizing import Budget

STORY = " ".join(f"word{number}" for number in range(200))
TEXTS = [STORY, f"{STORY} and more", f"Å Привет ﬁn 東京 {STORY}"]
_JSON = json.encode({"id": 1, "text": STORY})


def warm_up(settings: EngineSettings, scratch: Path) -> None:
    """Run a few events through a throwaway store in `scratch`, which is then removed.

    With stories off, the kernels that link are left out.
    """
    settings = EngineSettings(
        shingle=settings.shingle,
        ignore=max(settings.in_any_scope("ignore")),
        stories="on" if settings.has_stories else "off",
    )
    # Each batch makes a run, and reads its originals in chunks.
    budget = replace(Budget.of(settings.memory), recent_postings=1, read_bytes=1)
    shutil.rmtree(scratch, ignore_errors=True)
    with Engine(settings, scratch, budget=budget) as engine:
        for turn in range(FAN_IN + 1):
            events = [
                Event(Record(b"", "warm-up", turn), 1, title=f"Headline {position}", text=text)
                for position, text in enumerate([*TEXTS, f"turn {turn}"])
            ]
            engine.store.apply(Delta.decode(engine.judge(engine.sign(events)).delta.encode()))
        edits = [
            Event(Record(b"", "edits", edit), 1, "id", text=f"edit {edit}")
            for edit in range(BUCKET_CAP)
        ]
        engine.process(engine.sign(edits))
        engine.store.settle()
        columns = engine.sign(Decoder(settings).decode([Record(_JSON, "warm-up", 0)])).columns
        columns.ids.joined(), columns.ids.tolist(), columns.distinct
        index = Index.of([ShingledText.of(columns, 0)], [np.empty(0, np.uint32)])
        index.matches(columns, settings.threshold, engine.store.scheme)
        engine.preview(edits[0], 1)
        engine.preview(events[1], 1)
        ChangeFinder(settings).between(events[0], events[1])
        engine.preview(Event(Record(b"", "excerpts", 0), 1, text=STORY[:200]), 1)
    shutil.rmtree(scratch)
