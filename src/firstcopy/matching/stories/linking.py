"""One batch with stories on: the judge's verdicts, and then the links of those that it keeps."""

from collections import defaultdict
from collections.abc import Callable
from typing import get_args

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch
from firstcopy.matching.hearing import Hearing
from firstcopy.matching.pooling import Offsets
from firstcopy.matching.rules.kinds import CORRECTION, DETAIL
from firstcopy.matching.stories.candidates import OUT_OF_REACH, Candidates
from firstcopy.matching.stories.families import Families, Finding
from firstcopy.matching.stories.pair import UNRELATED
from firstcopy.matching.stories.relation import RELATION, WHOLE_SCORE
from firstcopy.matching.stories.votes import EVENT, LEAST_VOTES, NUMBER, RANK, RARE, VOTES
from firstcopy.matching.verdict import Original, Relation, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.draft import Draft
from firstcopy.store.entry import Kin

READ = 3  # candidates an event, if they have half the votes of the first
NEARLY_AS_MANY = 0.75
NOMINATED = 12  # the rest are read if one of those is out of reach, such as an earlier version

RELATIONS: dict[int, Relation] = dict(enumerate(get_args(Relation), UNRELATED + 1))
_UNLIKE_ANY = (codes.NEW, codes.REVISION, codes.RELEASED)
_AS_ANOTHER = (codes.EXACT, codes.NEAR, codes.REPLAY)
_NOT_COMPARED = (codes.ERROR, codes.TOMBSTONE, codes.UNCHECKED, codes.WITHHELD)


class Linking:
    def __init__(
        self, settings: EngineSettings, draft: Draft, batch: Batch, floors: Int64s, unread: Offsets
    ) -> None:
        self.candidates = Candidates(draft, batch, floors, unread, settings.window)
        self._batch = batch
        self._unwanted = [code for code in RELATIONS if f"{RELATIONS[code]}s" in settings.set_aside]

    def judge(
        self, hear: Callable[[], Hearing], copies: int = 0
    ) -> tuple[Hearing, Verdicts, dict[int, Kin]]:
        """Also gives, by place, the kin of those that join a story.

        No event may meet one that is set aside, and which those are is known only at the end. So
        the batch is heard again until the guess holds. Each time, a longer start of it is right.
        """
        guess, heard = np.zeros(len(self._batch.events), bool), 0
        while True:
            hearing = hear()
            verdicts, reasons = hearing.verdicts(copies, guess), hearing.rows[:, codes.REASON]
            asking, as_another = np.isin(reasons, _UNLIKE_ANY), np.isin(reasons, _AS_ANOTHER)
            # One that only has other wording, or more of it, may still be of the story.
            asking |= (reasons == codes.DIFFERS) & (hearing.rows[:, codes.DIFFERENCE] >= DETAIL)
            if not heard:
                self.candidates.look_up(asking | bool(self._unwanted or copies))
            self.candidates.entries.update(hearing.stored())
            families = Families(self.candidates, hearing)
            links = self._links(hearing, asking, families)
            aside = np.zeros(len(guess), bool)
            for event, link in links.items():
                unwanted = link.spare and link.relation in self._unwanted
                aside[event] = unwanted and reasons[event] == codes.NEW
            if hearing.apart or (aside == guess)[~as_another].all():
                self._complete(verdicts, hearing, families, links, aside)
                return hearing, verdicts, families.kins
            # A copy of one that is set aside will most likely follow it.
            originals = hearing.rows[:, codes.ORIGINAL]
            follows = as_another & np.isin(originals, np.flatnonzero(aside))
            guess, heard = np.where(as_another, guess | follows, aside), heard + 1
            del hearing  # before the next is read

    def _links(self, hearing: Hearing, asking: Bools, families: Families) -> dict[int, Finding]:
        findings, links = self._findings(hearing, asking), {}
        corrections = np.flatnonzero(hearing.rows[:, codes.DIFFERENCE] == CORRECTION).tolist()
        for event in sorted([*findings, *corrections]):
            if event not in findings:
                families.correct(event, int(hearing.numbers[hearing.rows[event, codes.ORIGINAL]]))
            elif link := families.link(event, findings[event]):
                links[event] = link
        return links

    def _findings(self, hearing: Hearing, asking: Bools) -> dict[int, list[Finding]]:
        """Of the events that are related to any."""
        rows = self.candidates.nominated(asking, hearing.indexed, LEAST_VOTES, NOMINATED)
        events, numbers = rows[:, EVENT], rows[:, NUMBER]
        most_votes = rows[np.arange(len(rows)) - rows[:, RANK], VOTES]
        read = (rows[:, RANK] < READ) & (2 * rows[:, VOTES] >= most_votes)
        # Of many that have a passage, such as variants of one text, the earliest is its source.
        close, earliest = rows[:, VOTES] >= NEARLY_AS_MANY * most_votes, np.full(len(asking), 2**62)
        np.minimum.at(earliest, events[close], numbers[close])
        read |= numbers == earliest[events]
        found = self.candidates.findings(events[read], numbers[read], hearing.forgotten)
        if len(thwarted := events[read][found[:, RELATION] == OUT_OF_REACH]):
            read |= np.isin(events, thwarted)
            found = self.candidates.findings(events[read], numbers[read], hearing.forgotten)
        table = np.column_stack([events[read], numbers[read], found, rows[read, RARE]])
        findings = defaultdict(list)
        related = np.isin(table[:, 0], table[found[:, RELATION] > UNRELATED, 0])
        for event, *finding in table[related].tolist():
            findings[event].append(Finding(*finding))
        return findings

    def _complete(
        self, verdicts: Verdicts, hearing: Hearing, families: Families, links: dict[int, Finding],
        aside: Bools,
    ) -> None:  # fmt: skip
        stories, reasons = verdicts.stories, hearing.rows[:, codes.REASON]
        stories[:] = self._batch.events.names
        for event in np.flatnonzero(np.isin(reasons, _NOT_COMPARED)).tolist():
            stories[event] = None
        for event, kin in families.kins.items():
            stories[event] = kin.story
        copies, first = np.flatnonzero(np.isin(reasons, _AS_ANOTHER)), self.candidates.first
        numbers = hearing.numbers[hearing.rows[copies, codes.ORIGINAL]].tolist()
        for event, number in zip(copies.tolist(), numbers, strict=True):
            stored = number < first
            stories[event] = (
                self.candidates.entry(number).story if stored else stories[number - first]
            )
        for event, link in links.items():
            if reasons[event] == codes.DIFFERS:
                continue  # its lineage names what it differs from
            entry, score = self.candidates.entry(link.number), link.score / WHOLE_SCORE
            verdicts.originals[event] = Original(entry.id, entry.source, entry.time, score)
            verdicts.relations[event] = relation = RELATIONS[link.relation]
            if aside[event] and relation != "extension":
                verdicts.outcomes[event], verdicts.reasons[event] = "duplicate", relation
