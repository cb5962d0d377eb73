"""One batch with stories on: the judge's verdicts, and then the links of those that it keeps."""

from collections import defaultdict
from collections.abc import Callable
from typing import get_args

import numpy as np

from firstcopy.kernels.compiling import Bools, Int64s
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch
from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.candidate_loader import Offsets
from firstcopy.matching.rules.kinds import CORRECTION, DETAIL
from firstcopy.matching.stories.candidates import OUT_OF_REACH, Candidates
from firstcopy.matching.stories.families import Families, Finding
from firstcopy.matching.stories.pair import UNRELATED
from firstcopy.matching.stories.relation import RELATION, WHOLE_SCORE
from firstcopy.matching.stories.votes import EVENT, LEAST_VOTES, NUMBER, RANK, RARE, VOTES
from firstcopy.matching.verdict import REASONS, Original, Relation, Verdicts
from firstcopy.settings.engine import EngineSettings
from firstcopy.store.entry import StoryLink
from firstcopy.store.pending import PendingDelta

READ = 3  # candidates an event, if they have half the votes of the first
NEARLY_AS_MANY = 0.75
NOMINATED = 12  # the rest are read if one of those is out of reach, such as an earlier version

RELATIONS: dict[int, Relation] = dict(enumerate(get_args(Relation), UNRELATED + 1))
_UNLIKE_ANY = (codes.NEW, codes.REVISION, codes.RELEASED)
_AS_ANOTHER = (codes.EXACT, codes.NEAR, codes.REPLAY)
_NOT_COMPARED = (codes.ERROR, codes.TOMBSTONE, codes.UNCHECKED, codes.WITHHELD)


class Linking:
    def __init__(
        self,
        settings: EngineSettings,
        pending: PendingDelta,
        batch: Batch,
        floors: Int64s,
        unread: Offsets,
    ) -> None:
        self.candidates = Candidates(pending, batch, floors, unread, settings.window)
        self._batch = batch
        self._unwanted = [code for code in RELATIONS if f"{RELATIONS[code]}s" in settings.set_aside]

    def judge(
        self, new_judge: Callable[[], BatchJudge], copies: int = 0
    ) -> tuple[BatchJudge, Verdicts, dict[int, StoryLink]]:
        """Also gives, by place, the story links of those that join a story.

        No event may meet one that is set aside, and which those are is known only at the end. So
        the batch is judged again until the guess holds. Each time, a longer start of it is right.
        """
        guess, rounds = np.zeros(len(self._batch.events), bool), 0
        while True:
            judge = new_judge()
            verdicts, reasons = judge.verdicts(copies, guess), judge.rows[:, codes.REASON]
            asking, as_another = np.isin(reasons, _UNLIKE_ANY), np.isin(reasons, _AS_ANOTHER)
            # One that only has other wording, or more of it, may still be of the story.
            asking |= (reasons == codes.DIFFERS) & (judge.rows[:, codes.DIFFERENCE] >= DETAIL)
            if not rounds:
                self.candidates.look_up(asking | bool(self._unwanted or copies))
            self.candidates.entries.update(judge.stored())
            families = Families(self.candidates, judge)
            links = self._links(judge, asking, families)
            aside = np.zeros(len(guess), bool)
            for event, link in links.items():
                unwanted = link.spare and link.relation in self._unwanted
                aside[event] = unwanted and reasons[event] == codes.NEW
            if judge.apart or (aside == guess)[~as_another].all():
                self._complete(verdicts, judge, families, links, aside)
                return judge, verdicts, families.story_links
            # A copy of one that is set aside will most likely follow it.
            originals = judge.rows[:, codes.ORIGINAL]
            follows = as_another & np.isin(originals, np.flatnonzero(aside))
            guess, rounds = np.where(as_another, guess | follows, aside), rounds + 1
            del judge  # before the next is read

    def _links(self, judge: BatchJudge, asking: Bools, families: Families) -> dict[int, Finding]:
        findings, links = self._findings(judge, asking), {}
        corrections = np.flatnonzero(judge.rows[:, codes.DIFFERENCE] == CORRECTION).tolist()
        for event in sorted([*findings, *corrections]):
            if event not in findings:
                families.correct(event, int(judge.numbers[judge.rows[event, codes.ORIGINAL]]))
            elif link := families.link(event, findings[event]):
                links[event] = link
        return links

    def _findings(self, judge: BatchJudge, asking: Bools) -> dict[int, list[Finding]]:
        """Of the events that are related to any."""
        rows = self.candidates.nominated(asking, judge.indexed, LEAST_VOTES, NOMINATED)
        events, numbers = rows[:, EVENT], rows[:, NUMBER]
        most_votes = rows[np.arange(len(rows)) - rows[:, RANK], VOTES]
        read = (rows[:, RANK] < READ) & (2 * rows[:, VOTES] >= most_votes)
        # Of many that have a passage, such as variants of one text, the earliest is its source.
        close, earliest = rows[:, VOTES] >= NEARLY_AS_MANY * most_votes, np.full(len(asking), 2**62)
        np.minimum.at(earliest, events[close], numbers[close])
        read |= numbers == earliest[events]
        found = self.candidates.findings(events[read], numbers[read], judge.forgotten)
        if len(thwarted := events[read][found[:, RELATION] == OUT_OF_REACH]):
            read |= np.isin(events, thwarted)
            found = self.candidates.findings(events[read], numbers[read], judge.forgotten)
        table = np.column_stack([events[read], numbers[read], found, rows[read, RARE]])
        findings = defaultdict(list)
        related = np.isin(table[:, 0], table[found[:, RELATION] > UNRELATED, 0])
        for event, *finding in table[related].tolist():
            findings[event].append(Finding(*finding))
        return findings

    def _complete(
        self, verdicts: Verdicts, judge: BatchJudge, families: Families, links: dict[int, Finding],
        aside: Bools,
    ) -> None:  # fmt: skip
        stories, reasons = verdicts.stories, judge.rows[:, codes.REASON]
        stories[:] = self._batch.events.names
        for event in np.flatnonzero(np.isin(reasons, _NOT_COMPARED)).tolist():
            stories[event] = None
        for event, story_link in families.story_links.items():
            stories[event] = story_link.story
        copies, first = np.flatnonzero(np.isin(reasons, _AS_ANOTHER)), self.candidates.first
        numbers = judge.numbers[judge.rows[copies, codes.ORIGINAL]].tolist()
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
                verdicts.codes[event] = REASONS.index(relation)
