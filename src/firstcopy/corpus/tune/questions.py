"""The pairs of a sample that its reader is asked about, and their lines for `firstcopy learn`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from random import Random
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from firstcopy.corpus.tune.sample import Sample
from firstcopy.corpus.tune.trial import Trial
from firstcopy.events.model import Event
from firstcopy.lineage.answers import as_fields
from firstcopy.matching.changes import ChangeFinder
from firstcopy.settings.differences import DIFFERENCES
from firstcopy.web.pages.comparison import COMPARED_CHARACTERS

QUESTIONS = 20
MOST_READ = 2000  # pairs, which tell well enough how frequent each kind is


class Question(NamedTuple):
    original: Event
    event: Event

    @property
    def line(self) -> str:
        """An answer in JSON, but for its label."""
        original, event = (as_fields(one.title, one.text, one.links) for one in self)
        return json.dumps({"original": original, "event": event})

    @property
    def key(self) -> str:
        """Under which a browser keeps the answer. It is the same in every report with this pair."""
        return xxh3_64_hexdigest(self.line.encode())


def questions(sample: Sample, trial: Trial, finder: ChangeFinder) -> list[Question]:
    """One of each kind of difference, and then more of each by its share of the similar pairs.

    Within a kind they are drawn at random. A template that fills the feed must get its share of the
    questions, since the settings that follow will mostly be applied to it.
    """
    by_kind = _by_kind(sample, trial, finder)
    # As seats are given to parties by Sainte-Laguë's method, once each party has one.
    ranked = [
        ((earlier == 0, len(pairs) / (2 * earlier + 1)), question)
        for pairs in by_kind.values()
        for earlier, question in enumerate(pairs)
    ]
    ranked.sort(key=itemgetter(0), reverse=True)
    return [question for _, question in ranked[:QUESTIONS]]


def _by_kind(sample: Sample, trial: Trial, finder: ChangeFinder) -> dict[str, list[Question]]:
    """In random order, and each under the kind that would keep it if none were allowed."""
    pairs = list(_similar(sample, trial))
    Random(0).shuffle(pairs)
    # However rare a kind is, one pair with it is read. A pair that was sent again is read once.
    read = [*(question for _, question in pairs[:MOST_READ]), *dict(pairs).values()]
    found: dict[str, list[Question]] = defaultdict(list)
    for question in {each.key: each for each in read}.values():
        compared = finder.compare(*question)
        if compared.boilerplate:
            found["boilerplate"].append(question)
        elif compared.kinds:  # an answer about harmless changes alone would change no setting
            found[min(compared.kinds, key=DIFFERENCES.index)].append(question)
    return found


def _similar(sample: Sample, trial: Trial) -> Iterator[tuple[str, Question]]:
    """Those that the page can show whole, each with its verdict in a word."""
    events = {event.record.source: event for event in sample.events}
    for event, verdict in zip(sample.events, trial.verdicts, strict=True):
        if verdict.reason in ("differs", "boilerplate", "near") and verdict.original:
            question = Question(events[verdict.original.source], event)
            if all(len(each.text) <= COMPARED_CHARACTERS for each in question):
                yield verdict.difference or verdict.reason, question
