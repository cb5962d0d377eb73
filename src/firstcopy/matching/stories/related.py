"""The kept events that are most related to one event, and where its text is theirs."""

from bisect import bisect_left
from functools import cache

import numpy as np
from msgspec.structs import replace

from firstcopy.kernels.compiling import Int64s, kernel
from firstcopy.matching import codes
from firstcopy.matching.batch import Batch
from firstcopy.matching.batch_judge import BatchJudge
from firstcopy.matching.rules.alignment import align
from firstcopy.matching.rules.kinds import DETAIL
from firstcopy.matching.rules.limits import SURE
from firstcopy.matching.rules.marks import SHARED
from firstcopy.matching.stories.assignment import Candidate, shares_only_a_template
from firstcopy.matching.stories.candidates import UNAVAILABLE, Candidates
from firstcopy.matching.stories.linking import MOST_RANKED, RELATIONS
from firstcopy.matching.stories.pair import UNRELATED
from firstcopy.matching.stories.relation import WHOLE_SCORE, relate, tokenised
from firstcopy.matching.stories.votes import EVENT, NUMBER, RARE
from firstcopy.matching.verdict import Original, Relation
from firstcopy.signing.shingler import Shingler
from firstcopy.signing.traits import IDENTITY, width

MOST_READ = 500  # candidates, however many are asked for


def most_related(
    candidates: Candidates, judge: BatchJudge, k: int, least: float | None
) -> list[tuple[Original, Int64s | None]]:
    """After a batch of one was judged. Those that may share a passage come with their tokens."""
    if not k:
        return []
    found = {number: replace(one, relation="copy") for number, one in judge.copied().items()}
    verdict = judge.rows[0]
    differs = verdict[codes.REASON] in (codes.DIFFERS, codes.BOILERPLATE)
    differs &= verdict[codes.DIFFERENCE] < DETAIL  # other wording may be a retelling
    told_apart = judge.numbers[verdict[codes.ORIGINAL]] if differs else None
    alone = np.ones(1, bool)
    rows = candidates.ranked(alone, alone, 1, min(2 * k, MOST_READ) + MOST_RANKED)
    table = candidates.results(rows[:, EVENT], rows[:, NUMBER], {})
    compared = [
        Candidate(*row) for row in np.column_stack([rows[:, NUMBER], table, rows[:, RARE]]).tolist()
    ]
    compared = [one for one in compared if one.relation != UNAVAILABLE]
    compared = [one for one in compared if not candidates.are_distinct(0, one.number)]
    stories = [candidates.entry(one.number).story for one in compared]
    for candidate, story in zip(compared, stories, strict=True):
        number, relation, score = candidate[:3]
        related = relation > UNRELATED and number != told_apart
        related &= not shares_only_a_template(candidate, story, stories)
        if number not in found and (related or least is not None):
            entry = candidates.entry(number)
            name = RELATIONS[relation] if related else "similar"
            found[number] = replace(Original.of(entry, score / WHOLE_SCORE), relation=name)
    numbers = [number for number in found if found[number].similarity >= (least or 0)]
    numbers.sort(key=lambda n: (-found[n].similarity, found[n].relation != "copy", n))
    return [
        (
            replace(found[number], story=candidates.entry(number).story),
            None if found[number].relation in ("copy", "rewrite") else candidates.tokens(number),
        )
        for number in numbers[:k]
    ]


def score_of(
    shingler: Shingler, event: tuple[str, str], original: tuple[str, str]
) -> tuple[Relation | None, float]:
    """What one title and text are to another, without the index and whatever their stories."""
    signed = shingler.shingle([event[0], original[0]], [event[1], original[1]])
    if not np.diff(signed.texts.token_bounds).all():
        return None, 0.0
    both = tokenised(signed.texts, signed.title_lengths)
    [[relation, score, *_]] = relate(np.array([[0, 1]]), both, both, signed).tolist()
    return RELATIONS.get(relation), score / WHOLE_SCORE


def with_spans(
    related: list[tuple[Original, Int64s | None]], batch: Batch, shingler: Shingler
) -> list[Original]:
    """Folding keeps no map to the text, so a token is sought by signing starts of the text."""
    text, ours = (
        batch.events.texts[0],
        batch.columns.texts.tokens[batch.shingled.title_lengths[0] :],
    )

    @cache
    def progress(length: int) -> int:
        """Twice the tokens that are whole within so many characters, and one for a part of one."""
        tokens = shingler.shingle([""], [text[:length]], (), batch.events.scopes).texts.tokens
        last = len(tokens) - 1
        return 2 * len(tokens) - bool(
            0 <= last < len(ours) and (tokens[last] ^ ours[last]) & IDENTITY
        )

    originals = []
    for original, theirs in related:
        if theirs is not None:
            start, end, lead = _shared_passage(ours.copy(), theirs)
            if lead > 0 and (lead >= SURE or original.relation != "similar"):
                first = bisect_left(range(len(text)), 2 * start + 1, key=progress) - 1
                last = bisect_left(range(len(text)), 2 * end, lo=first, key=progress)
                original = replace(original, span=(first, last))
        originals.append(original)
    return originals


@kernel
def _shared_passage(ours: Int64s, theirs: Int64s) -> tuple[int, int, int]:
    """The run of our tokens in which shared ones most outweigh the rest, and by what width."""
    align(ours, theirs)
    best, lead, start = (0, 0, 0), 0, 0
    for at in range(len(ours)):
        if lead <= 0:
            lead, start = 0, at
        lead += width(ours[at]) if ours[at] & SHARED else -width(ours[at])
        if lead > best[2]:
            best = (start, at + 1, lead)
    return best
