"""What each event is to the earlier ones that its anchors led to. Kernels that read no store."""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, Uint32s, kernel, owning_routine, routine
from firstcopy.kernels.sets import SALT
from firstcopy.matching.rules.comparison import Text
from firstcopy.matching.rules.lexicon import Lexicon, annotated, lexicon
from firstcopy.matching.rules.marks import words
from firstcopy.matching.rules.spelling import Spelling
from firstcopy.matching.stories import rewrites, verbatim, windows
from firstcopy.matching.stories.headlines import have_one_headline, without_affix
from firstcopy.matching.stories.novelty import facts_of, has_capital_nouns, signs_of_capital_nouns
from firstcopy.matching.stories.overlap import Overlap, overlap_of, terms_of
from firstcopy.matching.stories.pair import (
    EXCERPT,
    EXTENSION,
    REWRITE,
    UNRELATED,
    changes_of,
    contradiction,
    pair_of,
)
from firstcopy.signing.signed import Shingled, Texts

# The columns of a table of findings. One that is SPARE says nothing that the original does not.
RELATION, SCORE, SPARE, SAME_HEADLINE, WIDTH = range(5)
WHOLE_SCORE = 10_000

MOSTLY = 0.75  # of the shorter one's terms are in the other, if it is nearly all inside
FEW_TERMS = 5  # tell nothing either way
TABLE = 0.5  # of its terms are figures


class Tellings(NamedTuple):
    """Event i has the items from its place in the bounds up to the next."""

    tokens: Int64s
    token_bounds: Int64s
    title_lengths: Int64s
    links: Uint32s
    link_bounds: Int64s
    operators: Uint32s
    operator_bounds: Int64s


class Telling(NamedTuple):
    tokens: Int64s
    title_length: int
    links: Uint32s
    operators: Uint32s
    start: int  # of its tokens among everyone's
    guessed: bool  # whether what was left out of its headline only looks like a site's name


def tellings_of(texts: Texts, title_lengths: Int64s) -> Tellings:
    return Tellings(texts.tokens, texts.token_bounds, title_lengths, *texts[4:])


def relate(pairs: Int64s, own: Tellings, earlier: Tellings, signed: Shingled) -> Int64s:
    """A finding for each pair of places. The `own` events are those that were `signed`.

    Pairs with one earlier event should follow each other.
    """
    known, signs = lexicon(signed.scheme.version), signs_of_capital_nouns(signed.scheme.version)
    return _relate_all(
        pairs, own, earlier, signed.folded.characters, signed.ends, known, signs, SALT
    )


@kernel
def _relate_all(
    pairs: Int64s, own: Tellings, earlier: Tellings, characters: Uint32s, ends: Uint32s,
    known: Lexicon, signs: Int64s, salt: int,
) -> Int64s:  # fmt: skip
    findings = np.zeros((len(pairs), WIDTH), np.int64)
    indexed, phrases = -1, np.empty(0, np.int32)
    for row in range(len(pairs)):
        ours = _telling(own, pairs[row, 0], known.table)
        theirs = _telling(earlier, pairs[row, 1], known.table)
        if windows.is_far_longer(len(theirs.tokens), len(ours.tokens)):
            if indexed != pairs[row, 1]:
                indexed, phrases = pairs[row, 1], windows.index_phrases(theirs.tokens)
            start, end = windows.window(ours.tokens, theirs.tokens, phrases)
            title = min(max(theirs.title_length - start, 0), end - start)
            theirs = Telling(
                theirs.tokens[start:end], title, theirs.links, theirs.operators[:0], 0, False
            )
        spelling = Spelling(characters, ends[ours.start :][: len(ours.tokens)], known.affixes)
        relation, score, spare, titled = _relate(ours, theirs, spelling, known.table, signs, salt)
        findings[row, RELATION], findings[row, SCORE] = relation, int(score * WHOLE_SCORE)
        findings[row, SPARE], findings[row, SAME_HEADLINE] = spare and not ours.guessed, titled
    return findings


@owning_routine
def _telling(tellings: Tellings, place: int, table: Int64s) -> Telling:
    first, title = tellings.token_bounds[place], tellings.title_lengths[place]
    tokens = tellings.tokens[first : tellings.token_bounds[place + 1]]
    start, end, guessed = without_affix(tokens, title, table)
    links = tellings.links[tellings.link_bounds[place] : tellings.link_bounds[place + 1]]
    bounds = tellings.operator_bounds
    # Their places count from the first token, so they are of no use once an affix is left out.
    operators = tellings.operators[bounds[place] : bounds[place + (end - start == len(tokens))]]
    title = min(title, end - start)
    return Telling(tokens[start:end], title, links, operators, first + start, guessed)


@owning_routine
def _relate(
    one: Telling, other: Telling, spelling: Spelling, table: Int64s, signs: Int64s, salt: int
) -> tuple[int, float, bool, bool]:
    """The cheapest tests come first: most pairs are only on one subject, or in one template."""
    overlap = overlap_of(terms_of(one.tokens), terms_of(other.tokens), salt)
    fewer = min(overlap.ours, overlap.theirs)
    score = overlap.shared / max(fewer, 1)
    least = verbatim.NEARLY_ALL if rewrites.has_other_figures(overlap) else MOSTLY
    contained, retold = score >= least or fewer < FEW_TERMS, rewrites.may_be_rewrite(overlap)
    if not (contained or retold) or _is_another_table(overlap):
        return UNRELATED, score, False, False

    ours = annotated(one.tokens, one.title_length, table)
    theirs = annotated(other.tokens, other.title_length, table)
    facts, their_facts = facts_of(ours, theirs, salt)
    capital_nouns = has_capital_nouns(ours, signs)
    doubt, explained = rewrites.doubt(overlap, facts, their_facts, capital_nouns)
    retold &= doubt - explained <= rewrites.MOST_DOUBT
    if not (contained or retold):
        return UNRELATED, score, False, False

    pair = pair_of(
        Text(ours, one.links, one.operators),
        Text(theirs, other.links, other.operators),
        spelling,
        salt,
    )
    longer = words(ours) >= verbatim.MUCH_MORE * words(theirs)
    part, whole = (pair.theirs, pair.ours) if longer else (pair.ours, pair.theirs)
    if verbatim.is_within(part, whole):
        inside, changes = verbatim.inside(part), changes_of(pair)
        if not verbatim.is_passage(changes, part, whole) or (longer and verbatim.is_footer(pair)):
            return UNRELATED, score, False, False
        if longer:
            return EXTENSION, inside, False, False
        return (
            EXCERPT,
            inside,
            verbatim.adds_nothing(changes) and not contradiction(changes)[0],
            False,
        )
    if retold and rewrites.retells(pair, overlap, facts, doubt, explained):
        changes, titled = changes_of(pair), have_one_headline(pair.ours, pair.theirs)
        if not rewrites.is_another_thing(pair, changes, facts, titled, capital_nouns):
            return (
                REWRITE,
                score,
                rewrites.says_no_more(pair, changes, overlap, facts, doubt),
                titled,
            )
    return UNRELATED, score, False, False


@routine
def _is_another_table(overlap: Overlap) -> bool:
    """In a list of prices, a figure is all the news there is."""
    return overlap.own_figures > 0 and overlap.figures >= max(TABLE * overlap.ours, FEW_TERMS)
