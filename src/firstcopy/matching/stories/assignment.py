"""Which story each event joins, so that a story cannot drift away from its first event."""

from typing import NamedTuple

import numpy as np

from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.stories.candidates import UNAVAILABLE, Candidates
from firstcopy.matching.stories.pair import EXCERPT, EXTENSION, REWRITE, UNRELATED
from firstcopy.matching.stories.relation import WHOLE_SCORE
from firstcopy.store.entry import FIRST, FULLER, RETOLD, StoryLink

STILL_THE_STORY = WHOLE_SCORE * 0.35  # what a rewrite of a rewrite must score against their root
ONE_SUBJECT = WHOLE_SCORE * 0.5  # what two extensions of one event must score against each other


class Candidate(NamedTuple):
    number: int
    relation: int
    score: int
    redundant: int
    same_headline: int
    rare: int = 1  # see votes.py


def shares_only_a_template(candidate: Candidate, story: str, stories: list[str]) -> bool:
    """Wording that many originals share is no evidence of a rewrite, unless they are one story.

    `stories` are those of all the event's candidates.
    """
    common = candidate.rare <= 0 and not candidate.same_headline and stories.count(story) < 2
    return common and candidate.relation == REWRITE


class StoryAssigner:
    """Of one batch, whose events must be given in order."""

    def __init__(self, candidates: Candidates, judge: BatchJudge) -> None:
        self.story_links: dict[int, StoryLink] = {}  # by index, of the events that join a story
        self._candidates, self._forgotten = candidates, judge.forgotten
        self._ids_count = not judge.apart

    def story(self, number: int) -> str:
        story = self._story_link(number).story
        return self._candidates.entry(number).story if story is None else story

    def correct(self, event: int, number: int) -> None:
        """A correction takes its original's place in the story."""
        self._join(event, number, FULLER)

    def replace(self, event: int, number: int) -> None:
        """A preferred copy stands to the story as its original did."""
        link = self._story_link(number)
        self.story_links[event] = StoryLink(self.story(number), link.standing, link.root)

    def link(self, event: int, compared: list[Candidate]) -> Candidate | None:
        """The best by which the event may join a story; on a tie, the earliest."""
        own = self._candidates.entry(self._candidates.first + event).story
        stories = [self.story(one.number) for one in compared if one.relation != UNAVAILABLE]
        related = [
            one
            for one in compared
            if one.relation > UNRELATED
            and not shares_only_a_template(one, self.story(one.number), stories)
        ]
        for candidate in sorted(related, key=lambda one: (-one.score, one.number)):
            link = self._checked_with_root(event, candidate)
            if link and not (link.relation == EXTENSION and self._is_header(link, compared)):
                if self._ids_count and self.story(link.number) == own:
                    return None  # an edit of the first event
                self._join(event, link.number, FULLER if link.relation == EXTENSION else RETOLD)
                return link
        return None

    def _story_link(self, number: int) -> StoryLink:
        first = self._candidates.first
        story_link = (
            self.story_links.get(number - first)
            if number >= first
            else self._candidates.entry(number).story_link
        )
        return story_link or StoryLink()

    def _join(self, event: int, number: int, standing: int) -> None:
        story_link = self._story_link(number)
        root = number if story_link.standing < standing else story_link.root
        self.story_links[event] = StoryLink(
            self.story(number), max(standing, story_link.standing), root
        )

    def _checked_with_root(self, event: int, candidate: Candidate) -> Candidate | None:
        """An excerpt cannot lead away. Any other step from a member is checked with its root."""
        story_link = self._story_link(candidate.number)
        limit = {EXCERPT: RETOLD, REWRITE: FULLER, EXTENSION: FIRST}[candidate.relation]
        if story_link.standing <= limit:
            return candidate
        pair = np.array([event]), np.array([story_link.root])
        root = Candidate(
            story_link.root, *self._candidates.results(*pair, self._forgotten)[0].tolist()
        )
        if root.relation == UNAVAILABLE:
            return None
        if candidate.relation == REWRITE and root.score >= STILL_THE_STORY:
            return root if root.relation == REWRITE else candidate
        if candidate.relation == root.relation == EXTENSION and story_link.standing == FULLER:
            return candidate
        return self._checked_with_root(event, root) if root.relation > UNRELATED else None

    def _is_header(self, link: Candidate, compared: list[Candidate]) -> bool:
        """A text that has been continued with quite another is a header, and no teaser."""
        others = (one for one in compared if one.relation == UNRELATED and one.score < ONE_SUBJECT)
        story_links = (self._story_link(one.number) for one in others)
        return any(one.standing == FULLER and one.root == link.number for one in story_links)
