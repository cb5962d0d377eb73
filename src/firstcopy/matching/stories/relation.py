"""What each event is to the earlier ones that its anchors led to. Kernels that read no store."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, kernel, owning_routine, routine
from firstcopy.kernels.intrinsics import borrowed
from firstcopy.kernels.sets import SALT
from firstcopy.matching.rules.comparison import Text
from firstcopy.matching.rules.lexicon import Lexicon, annotated, lexicon
from firstcopy.matching.rules.marks import words
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.stories import rewrites, verbatim
from firstcopy.matching.stories.headlines import have_one_headline, without_affix
from firstcopy.matching.stories.novelty import signs_of_capital_nouns
from firstcopy.matching.stories.overlap import Overlap, has_other_figures, overlap_of
from firstcopy.matching.stories.pair import (
    EXCERPT,
    EXTENSION,
    REWRITE,
    UNRELATED,
    Pair,
    changes_of,
    contradiction,
    index_phrases,
    is_far_longer,
    pair_of,
    window,
)
from firstcopy.signing.signed import Shingled, Texts

# The columns of a table of results. A REDUNDANT event says nothing that the original does not.
RELATION, SCORE, REDUNDANT, SAME_HEADLINE, WIDTH = range(5)
WHOLE_SCORE = 10_000

MOSTLY = 0.75  # of the shorter one's terms are in the other, if it is nearly all inside
FEW_TERMS = 5  # tell nothing either way
TABLE = 0.5  # of its terms are figures


class TokenisedEvents(NamedTuple):
    """Event i has the items from `bounds[i]` up to `bounds[i + 1]`."""

    tokens: Int64s
    token_bounds: Int64s
    title_lengths: Int64s
    links: Uint32s
    link_bounds: Int64s
    operators: Uint32s
    operator_bounds: Int64s


class TokenisedEvent(NamedTuple):
    tokens: Int64s
    title_length: int
    links: Uint32s
    operators: Uint32s
    start: int  # of its tokens among everyone's
    guessed: bool  # whether what was left out of its headline only looks like a site's name


def tokenised(texts: Texts, title_lengths: Int64s) -> TokenisedEvents:
    return TokenisedEvents(texts.tokens, texts.token_bounds, title_lengths, *texts[4:])


def relate(
    pairs: Int64s, own: TokenisedEvents, earlier: TokenisedEvents, signed: Shingled
) -> Int64s:
    """A row of results for each pair of indexes. The `own` events are those that were `signed`.

    Pairs with one earlier event should follow each other.
    """
    known, signs = lexicon(signed.scheme.version), signs_of_capital_nouns(signed.scheme.version)
    return _relate_all(
        pairs, own, earlier, signed.folded.characters, signed.ends, known, signs, SALT
    )


@kernel
def _relate_all(
    pairs: Int64s, own: TokenisedEvents, earlier: TokenisedEvents, characters: Uint32s,
    ends: Uint32s, known: Lexicon, signs: Int64s, salt: int,
) -> Int64s:  # fmt: skip
    own, earlier, characters, ends, known = borrowed((own, earlier, characters, ends, known))
    results = np.zeros((len(pairs), WIDTH), np.int64)
    indexed, phrases = -1, np.empty(0, np.int32)
    for row in range(len(pairs)):
        ours = _event_at(own, pairs[row, 0], known.table)
        theirs = _event_at(earlier, pairs[row, 1], known.table)
        if is_far_longer(len(theirs.tokens), len(ours.tokens)):
            if indexed != pairs[row, 1]:
                indexed, phrases = pairs[row, 1], index_phrases(theirs.tokens)
            start, end = window(ours.tokens, theirs.tokens, phrases)
            title = min(max(theirs.title_length - start, 0), end - start)
            theirs = TokenisedEvent(
                theirs.tokens[start:end], title, theirs.links, theirs.operators[:0], 0, False
            )
        spelling = Spelling(characters, ends[ours.start :][: len(ours.tokens)], known.affixes)
        relation, score, redundant, titled = _relate(
            ours, theirs, spelling, known.table, signs, salt
        )
        results[row, RELATION], results[row, SCORE] = relation, int(score * WHOLE_SCORE)
        results[row, REDUNDANT] = redundant and not ours.guessed
        results[row, SAME_HEADLINE] = titled
    return results


@owning_routine
def _event_at(events: TokenisedEvents, index: int, table: Int64s) -> TokenisedEvent:
    first, title = events.token_bounds[index], events.title_lengths[index]
    tokens = events.tokens[first : events.token_bounds[index + 1]]
    start, end, guessed = without_affix(tokens, title, table)
    links = events.links[events.link_bounds[index] : events.link_bounds[index + 1]]
    bounds = events.operator_bounds
    # Their positions count from the first token, so they are of no use once an affix is left out.
    operators = events.operators[bounds[index] : bounds[index + (end - start == len(tokens))]]
    title = min(title, end - start)
    return TokenisedEvent(tokens[start:end], title, links, operators, first + start, guessed)


@owning_routine
def _relate(
    one: TokenisedEvent,
    other: TokenisedEvent,
    spelling: Spelling,
    table: Int64s,
    signs: Int64s,
    salt: int,
) -> tuple[int, float, bool, bool]:
    """The cheapest tests come first: most pairs are only on one subject, or in one template."""
    overlap = overlap_of(one.tokens, other.tokens, False, salt)
    fewer = min(overlap.ours, overlap.theirs)
    score = overlap.shared / max(fewer, 1)
    other_figures = has_other_figures(overlap.figures, overlap.own_figures)
    contained = score >= (verbatim.NEARLY_ALL if other_figures else MOSTLY) or fewer < FEW_TERMS
    retold, unrelated = rewrites.may_be_rewrite(overlap), (UNRELATED, score, False, False)
    if not (contained or retold) or _is_another_table(overlap):
        return unrelated

    new = Text(annotated(one.tokens, one.title_length, table), one.links, one.operators)
    old = Text(annotated(other.tokens, other.title_length, table), other.links, other.operators)
    if contained:
        pair = pair_of(new, old, spelling, salt)
        if _is_verbatim(pair):
            return _relate_verbatim(pair, score)
    if not retold:
        return unrelated
    doubt = rewrites.doubt_of(overlap, new.tokens, old.tokens, signs, salt)
    if doubt.total - doubt.explained > rewrites.MOST_DOUBT:
        return unrelated
    if not contained:
        pair = pair_of(new, old, spelling, salt)
        if _is_verbatim(pair):
            return _relate_verbatim(pair, score)
    return _relate_reworded(pair, overlap, doubt, score)


@routine
def _is_longer(pair: Pair) -> bool:
    return words(pair.ours) >= verbatim.MUCH_MORE * words(pair.theirs)


@routine
def _is_verbatim(pair: Pair) -> bool:
    if _is_longer(pair):
        return verbatim.is_within(pair.theirs, pair.ours)
    return verbatim.is_within(pair.ours, pair.theirs)


@owning_routine
def _relate_verbatim(pair: Pair, score: float) -> tuple[int, float, bool, bool]:
    pair, longer = borrowed(pair), _is_longer(pair)
    part, whole = (pair.theirs, pair.ours) if longer else (pair.ours, pair.theirs)
    inside, changes = verbatim.inside(part), changes_of(pair)
    if not verbatim.is_passage(changes, part, whole) or (longer and verbatim.is_footer(pair)):
        return UNRELATED, score, False, False
    if longer:
        return EXTENSION, inside, False, False
    return EXCERPT, inside, verbatim.adds_nothing(changes) and not contradiction(changes)[0], False


@owning_routine
def _relate_reworded(
    pair: Pair, overlap: Overlap, doubt: rewrites.Doubt, score: float
) -> tuple[int, float, bool, bool]:
    pair = borrowed(pair)
    if rewrites.retells(pair, overlap, doubt):
        changes, titled = changes_of(pair), have_one_headline(pair.ours, pair.theirs)
        if not rewrites.is_another_thing(pair, changes, doubt, titled):
            return REWRITE, score, rewrites.adds_nothing(pair, changes, overlap, doubt), titled
    return UNRELATED, score, False, False


@routine
def _is_another_table(overlap: Overlap) -> bool:
    """In a list of prices, a figure is all the news there is."""
    return overlap.own_figures > 0 and overlap.figures >= max(TABLE * overlap.ours, FEW_TERMS)
