"""`deduplicate` and `pairs`: what the commands do with files, for a table or a list in Python."""

import logging
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, overload

import numpy as np

from firstcopy.actions.log import actions_path
from firstcopy.cleaning.cleaner import Cleaner
from firstcopy.cleaning.columns import (
    AGAINST,
    CLUSTER,
    REFERENCE_ID,
    Leaks,
    clusters,
    passages,
    table_types,
)
from firstcopy.corpus.join import temporary_join
from firstcopy.corpus.memory import InMemory, refuse_unreadable
from firstcopy.corpus.search import Measure
from firstcopy.corpus.signer import Signer
from firstcopy.deduplicator import Content, Table
from firstcopy.events.columnar import indexes_of, picked
from firstcopy.events.frames import Labels
from firstcopy.matching.annotation import refuse_taken, replaced, verdict_columns
from firstcopy.matching.verdict import Verdicts
from firstcopy.settings.base import build_settings
from firstcopy.settings.cleaning import CleaningSettings
from firstcopy.settings.corpus import FOR_PAIRS, refuse_names_of_inputs, refuse_unused
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.database import Durability

log = logging.getLogger(__name__)

SomeTable = TypeVar("SomeTable", bound=Table)
Corpus = Table | Iterable[Content]
Dictionaries = list[dict[str, Any]]


@overload
def deduplicate(
    table: SomeTable, *, against: Corpus | None = None, overlap: int | None = None,
    keep: str | None = None, **settings: object,
) -> SomeTable: ...  # fmt: skip
@overload
def deduplicate(
    table: Iterable[Content], *, against: Corpus | None = None, overlap: int | None = None,
    keep: str | None = None, **settings: object,
) -> Dictionaries: ...  # fmt: skip
def deduplicate(
    table: Corpus, *, against: Corpus | None = None, overlap: int | None = None,
    keep: str | None = None, **settings: object,
) -> Any:  # fmt: skip
    """The table with each row's verdict in more columns, as `firstcopy file` would give it.

    It takes pandas, Polars, Arrow, a Hugging Face Dataset or a list, and gives the same kind back.
    With `against`, a row is set aside if it resembles a row of that reference, or shares a run of
    `overlap` words with one. Copies within the table then stay, unless `keep` is set: "first",
    "longest" or "max:FIELD". The other keywords are a Deduplicator's.
    """
    more = {"against": () if against is None else (AGAINST,), "overlap": overlap, "keep": keep}
    chosen = build_settings(CleaningSettings, settings | more)
    refuse_names_of_inputs(chosen, [AGAINST])
    corpus, types = InMemory(table, chosen.for_input()), table_types(chosen)
    reference = None if against is None else InMemory(against, chosen.for_reference(), AGAINST)
    refuse_taken(corpus.column_names, types)
    verdicts, leaks = _judged(chosen, corpus, reference)

    columns = verdict_columns(verdicts, chosen)
    columns |= passages(verdicts) if overlap else {}
    # With state, an original may be in an earlier table, of which only its name is known.
    labels = corpus.names() if chosen.state_dir else corpus.labels()
    own = columns["original_id"] if chosen.state_dir else _originals(verdicts, corpus, labels)
    columns["original_id"] = own
    kinds = types | dict.fromkeys(("original_id", CLUSTER, "replaces"), labels.type)
    if reference:
        # The ids of two tables in one column would merge with the wrong rows, or not at all.
        name, theirs = REFERENCE_ID if keep else "original_id", reference.labels()
        columns[name] = _originals(verdicts, reference, theirs)
        kinds[name] = corpus.type_for(reference, theirs)
    if "replaces" in types:
        columns["replaces"] = replaced(verdicts, own)
    if keep:
        columns[CLUSTER] = clusters(verdicts, leaks, labels.values, own)
    return corpus.with_columns(columns, {name: kinds[name] for name in types})


def _judged(
    settings: CleaningSettings, corpus: InMemory, reference: InMemory | None
) -> tuple[Verdicts, Leaks]:
    with ExitStack() as stack:
        directory = settings.state_dir or Path(
            stack.enter_context(TemporaryDirectory(prefix="firstcopy-"))
        )
        durability: Durability = "logged" if settings.state_dir else "none"
        actions = actions_path(settings.state_dir, None)
        cleaner = Cleaner(settings, directory, durability, actions, in_python=True)
        stack.enter_context(cleaner)
        corpus.first = cleaner.engine.store.summary.end + 1
        if cleaner.reference and reference:
            with cleaner.reference.reading(reference) as batches:
                deque(map(refuse_unreadable, batches), maxlen=0)
        with cleaner.judging(corpus) as judged:
            verdicts = Verdicts.of(list(chain.from_iterable(part for _, part in judged)))
        if cleaner.late:
            log.warning("Some kept events %s", cleaner.engine.lateness())
        if cleaner.reference and cleaner.reference.capped:
            log.warning(
                "Some rows met a cap: so many rows of the reference are alike that only some were "
                "compared as a whole. pairs() has no caps."
            )
        if cleaner.reference and (count := cleaner.reference.counts().too_short):
            log.warning(
                "Of the reference's rows, %s had fewer than %s words, and could be found only as a "
                "whole row.", f"{count:,}", settings.overlap,
            )  # fmt: skip
        if settings.state_dir:
            cleaner.engine.expire()
        return verdicts, cleaner.leaks(verdicts)


def _originals(verdicts: Verdicts, side: InMemory, labels: Labels) -> list[Any]:
    """For each verdict, the label of its original if that is on this side, or else None."""
    found = [None] * len(verdicts)
    for at in indexes_of(verdicts.originals):
        if (one := verdicts.originals[at]) and one.source.startswith(side.name):
            found[at] = labels.values[side.row_of(one.source)]
    return found


@overload
def pairs(table: SomeTable, *, against: Corpus | None = None, **settings: object) -> SomeTable: ...
@overload
def pairs(
    table: Iterable[Content], *, against: Corpus | None = None, **settings: object
) -> Dictionaries: ...
def pairs(table: Corpus, *, against: Corpus | None = None, **settings: object) -> Any:
    """Every pair of rows whose Jaccard similarity reaches the threshold, as `firstcopy pairs`.

    Gives a table of the same kind, with `id`, `other_id` and `similarity`. The other row is one of
    `against`, or else the earlier of the two.
    """
    refuse_unused("pairs", FOR_PAIRS, settings)
    chosen = build_settings(EngineSettings, settings)
    refuse_names_of_inputs(chosen, [AGAINST])
    measure, corpus = Measure.for_pairs(chosen), InMemory(table, chosen)
    other = corpus if against is None else InMemory(against, chosen, AGAINST)
    signer, found = Signer(chosen, measure), [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    with temporary_join(measure, chosen.memory, across=other is not corpus) as join:
        for side in dict.fromkeys([corpus, other]):
            add = partial(join.add, reference=side is not corpus)
            with side.through(signer.sign_events, add) as added:
                for events, _ in added:
                    refuse_unreadable(events)
        for search in join.searches():
            rows = np.array(list(map(corpus.row_of, search.sources)))
            found += [(rows[one], rows[two], similar) for one, two, similar in search.pairs()]
    later, earlier, similarities = map(np.concatenate, zip(*found, strict=True))
    order, ours, theirs = np.lexsort((earlier, later)), corpus.labels(), other.labels()
    columns = {
        "id": picked(ours.values, later[order].tolist()),
        "other_id": picked(theirs.values, earlier[order].tolist()),
        "similarity": similarities[order].tolist(),
    }
    types = {"id": ours.type, "other_id": corpus.type_for(other, theirs), "similarity": "float64"}
    return corpus.of_columns(columns, types)
