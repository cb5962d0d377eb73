"""Rewrites: the same things in the same order, and no new figures or names.

No one sign tells a rewrite from a follow-up, so each adds to a doubt. docs/stories.md has the rule
in words.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules import kinds
from firstcopy.matching.rules.content import has_own_identifier
from firstcopy.matching.rules.limits import FEW_CHANGES, SURE
from firstcopy.matching.rules.marks import (
    CALENDAR,
    SHARED,
    TITLE,
    is_unspaced,
    sense,
    title_length,
    words,
)
from firstcopy.matching.rules.terms import contrasts
from firstcopy.matching.stories.headlines import has_own_subject, new_keyword_share
from firstcopy.matching.stories.novelty import Facts, facts_of, has_capital_nouns
from firstcopy.matching.stories.overlap import Overlap, has_other_figures, overlap_of
from firstcopy.matching.stories.pair import Changes, Pair, contradiction, count_of
from firstcopy.matching.stories.verbatim import SHORT_NOTICE
from firstcopy.signing.scheme import WORD_WIDTH
from firstcopy.signing.traits import LETTERS, WORD, kind, width

LEAST_SHARED = 6  # terms
LEAST_IN_ORDER = 0.15

MOST_DOUBT = 0.62
DISORDER, NEW_FACTS, LOST_FACTS, UNEVEN = 3.0, 1.5, 1.3, 2.0  # what each weighs
FEW_FACTS = 4  # added to their count, so that one of one is not taken for all of many
NAME_OR_NOUN = 1 / 3  # what a new name weighs, where it may be any noun
MOST_NEW = 0.35  # of the facts
SHORTENED = 0.3  # of a text may go, at no cost
REWORDED_HEADLINE = 0.15  # of its keywords may be new, likewise
KEPT_FOR_A_SWAP = 8  # figures that must be the same, for each that is replaced

# With so many terms in one order, a text may be far shorter, and have a headline all of its own.
LONG_SEQUENCE = 25
FREE_HEADLINE = 0.2  # the most doubt that it then adds

# Any two short notices on one company share its names, and those are much of what they have.
LONGEST_NOTICE, NAMES_A_WORD, NOTICE_DOUBT = 120, 1 / 8, 0.3

# A follow-up or a template repeats old wording as it was, and so what is new in it stands out.
MOST_PATCHED = 4.0  # a passage of its own, in terms, times the share that is word for word
SOME_VERBATIM, MUCH_VERBATIM, MOSTLY_VERBATIM = 0.3, 0.45, 0.6
UNSPACED_PHRASE = 6 * WORD_WIDTH  # any rewrite keeps shorter ones, in a script without spaces
OWN_PASSAGE = 5  # terms, from which on the text between copied passages must be a rewrite by itself
LONGEST_SHORT_FORM = 85  # words, of the longer of two notices that share some wording
LONGEST_FORM = 150  # words, up to which any difference in mostly the same wording makes it another

# Of one that is set aside.
SHORTEST = 40  # words; in a flash or a line of prices, any one may be the news
MOST_OWN_PASSAGE = 12  # terms
LITTLE_DOUBT = 0.35
MOST_NEW_KEYWORDS = 0.45  # of its headline's keywords; in a notice, REWORDED_HEADLINE


class Doubt(NamedTuple):
    total: float
    explained: float  # the part that condensing would explain
    facts: Facts  # ours
    capital_nouns: bool  # whether our language has them


@routine
def may_be_rewrite(overlap: Overlap) -> bool:
    """From the terms alone, which is enough to dismiss most pairs."""
    in_order = overlap.in_order >= LEAST_IN_ORDER and overlap.shared >= LEAST_SHARED
    return in_order and not has_other_figures(overlap.figures, overlap.own_figures)


@owning_routine
def doubt_of(overlap: Overlap, ours: Int64s, theirs: Int64s, signs: Int64s, salt: int) -> Doubt:
    """The more is told in the same order, the less a fact more or less counts."""
    facts, their_facts = facts_of(ours, theirs, salt)
    capital_nouns = has_capital_nouns(ours, signs)
    name = NAME_OR_NOUN if capital_nouns else 1.0
    new, figures = _own_share(facts, name), facts.own_figures / (facts.figures + FEW_FACTS)
    if new > MOST_NEW:
        return Doubt(1.0, 0.0, facts, capital_nouns)
    fewer, more = min(overlap.ours, overlap.theirs), max(overlap.ours, overlap.theirs, 1)
    lost, cut, loose = _own_share(their_facts, name), 1 - fewer / more, 1 - overlap.in_order
    # A far shorter text is a summary only if it has little that the longer one lacks.
    uneven = UNEVEN * max(cut - SHORTENED, 0) * (1 - overlap.shared / max(fewer, 1))
    changed = (NEW_FACTS * (new + figures) + LOST_FACTS * lost) * loose
    condensed = overlap.ours < overlap.theirs and overlap.sequence >= LONG_SEQUENCE
    explained = (uneven + LOST_FACTS * min(lost, cut) * loose) * condensed
    return Doubt(DISORDER * overlap.disorder + uneven + changed, explained, facts, capital_nouns)


@routine
def _own_share(facts: Facts, name: float) -> float:
    return (facts.own_figures + facts.own_names * name) / (facts.figures + facts.names + FEW_FACTS)


@owning_routine
def retells(pair: Pair, overlap: Overlap, doubt: Doubt) -> bool:
    ours, theirs, facts = pair.ours, pair.theirs, doubt.facts
    verbatim, titled = _verbatim(ours), ours[0] & theirs[0] & TITLE != 0
    if overlap.own_passage * verbatim > MOST_PATCHED:
        return False
    reworded = verbatim < MUCH_VERBATIM
    doubted = doubt.total + (NOTICE_DOUBT * _is_notice(ours, facts) - doubt.explained * reworded)
    if doubted > MOST_DOUBT or contrasts(_dates(ours), _dates(theirs)):
        return False
    if overlap.own_passage >= OWN_PASSAGE and _only_quotes(pair):
        return False
    long = overlap.sequence >= LONG_SEQUENCE and not facts.own_figures
    return not titled or doubted + _doubt_of_headlines(ours, theirs, reworded, long) <= MOST_DOUBT


@owning_routine
def is_another_thing(pair: Pair, changes: Changes, doubt: Doubt, one_headline: bool) -> bool:
    """Whether it replaces a name, a figure or an identifier, or fills in the same form."""
    verbatim, length = _verbatim(pair.ours), min(words(pair.ours), words(pair.theirs))
    longer = max(words(pair.ours), words(pair.theirs))
    facts, swaps = doubt.facts, count_of(changes, kinds.FIGURE)
    # One figure may be rounded or respelt, in a text that was reworded throughout.
    kept = facts.figures - facts.own_figures + count_of(changes, kinds.WORDING) * (swaps == 1)
    if swaps * KEPT_FOR_A_SWAP > kept and facts.own_figures:
        return True
    if count_of(changes, kinds.NAME) and facts.own_names and not doubt.capital_nouns:
        return True
    # In a long text or under one headline, one more proves little unless another has gone.
    conclusive = (length < LONGEST_FORM and not one_headline) or has_own_identifier(changes.theirs)
    if conclusive and has_own_identifier(changes.ours):
        return True
    if not one_headline:
        if count_of(changes, kinds.LINK) and verbatim >= SOME_VERBATIM:
            return True
        if length < SHORT_NOTICE and longer < LONGEST_SHORT_FORM and verbatim >= SOME_VERBATIM:
            return True
    if verbatim < MOSTLY_VERBATIM:
        return False
    found = contradiction(changes)[0]
    is_form = length < LONGEST_FORM and count_of(changes, kinds.WORDING) <= FEW_CHANGES
    if found == kinds.REPLY or (found and found != kinds.CORRECTION and is_form):
        return True
    return pair.ours[0] & pair.theirs[0] & TITLE != 0 and count_of(changes, kinds.BOILERPLATE) > 0


@owning_routine
def _doubt_of_headlines(ours: Int64s, theirs: Int64s, reworded: bool, long: bool) -> float:
    if contrasts(ours[: title_length(ours)], theirs[: title_length(theirs)]):
        return 1.0
    other_news = (new_keyword_share(ours, theirs) + new_keyword_share(theirs, ours)) / 2
    doubted = max(other_news - REWORDED_HEADLINE, 0.0)
    if reworded and long:
        return min(doubted, FREE_HEADLINE)
    # In a reworded text, one such word may be a synonym.
    swapped = has_own_subject(ours, theirs) and (not reworded or has_own_subject(theirs, ours))
    return 1.0 if swapped else doubted


@routine
def _is_notice(tokens: Int64s, facts: Facts) -> bool:
    length = words(tokens)
    return length < LONGEST_NOTICE and facts.names >= NAMES_A_WORD * length


@owning_routine
def _dates(tokens: Int64s) -> Int64s:
    """Months and weekdays. In lower case, "may" and "sat" are none."""
    dates, count = np.empty(len(tokens), np.int64), 0
    for token in tokens:
        dates[count] = token
        count += sense(token) == CALENDAR and (kind(token) != WORD or token & LETTERS > 3)
    return dates[:count]


@owning_routine
def _uncopied(tokens: Int64s, least: int) -> Int64s:
    """Without the runs that the other has word for word, of this width or more."""
    rest, count, run, covered = np.empty(len(tokens), np.int64), 0, 0, 0
    for token in tokens:
        if not token & SHARED:
            count, run, covered = count - run * (covered >= least), 0, 0
        else:
            run, covered = run + 1, covered + width(token)
        rest[count], count = token, count + 1
    return rest[: count - run * (covered >= least)]


@owning_routine
def _verbatim(tokens: Int64s) -> float:
    unspaced = 0
    for token in tokens:
        unspaced += is_unspaced(token)
    least = UNSPACED_PHRASE * (2 * unspaced > len(tokens))
    return 1 - words(_uncopied(tokens, least)) / words(tokens)


@owning_routine
def _only_quotes(pair: Pair) -> bool:
    """Whether they share a header, a footer or some background, and tell other things beside it."""
    ours, theirs = _uncopied(pair.ours, SURE), _uncopied(pair.theirs, SURE)
    if len(ours) == len(pair.ours):
        return False
    return overlap_of(ours, theirs, True, pair.salt).in_order < LEAST_IN_ORDER


@owning_routine
def adds_nothing(pair: Pair, changes: Changes, overlap: Overlap, doubt: Doubt) -> bool:
    """Whether a rewrite may be set aside. Its headline may differ as its text does."""
    facts = doubt.facts
    own = facts.own_figures + facts.own_names + facts.own_openers
    if own or overlap.own_passage > MOST_OWN_PASSAGE or doubt.total > LITTLE_DOUBT:
        return False
    most = REWORDED_HEADLINE if _is_notice(pair.ours, facts) else MOST_NEW_KEYWORDS
    if words(pair.ours) < SHORTEST or new_keyword_share(pair.ours, pair.theirs) > most:
        return False
    found = contradiction(changes)[0]
    if found and (found != kinds.HEADLINE or _verbatim(pair.ours) >= MOSTLY_VERBATIM):
        return False
    return not contrasts(pair.ours, pair.theirs)
