"""Rewrites: the same things in the same order, and no new figures or names.

No one sign tells a rewrite from a follow-up, so each adds to a doubt. docs/stories.md has the rule
in words.
"""

from firstcopy.kernels.routines import owning_routine, routine
from firstcopy.matching.rules.alignment import change_at
from firstcopy.matching.rules.facts import contrast, is_swapped_figure
from firstcopy.matching.rules.kinds import CORRECTED, HEADLINE, REPLY
from firstcopy.matching.rules.marks import TITLE, words
from firstcopy.matching.stories.headlines import has_own_subject, unannounced
from firstcopy.matching.stories.novelty import Facts
from firstcopy.matching.stories.overlap import Overlap
from firstcopy.matching.stories.pair import Pair, difference, shared_share, shares_only_boilerplate

LEAST_SHARED = 6  # terms
LEAST_SIMILAR = 0.13  # their Jaccard similarity
LEAST_IN_ORDER = 0.15

MOST_DOUBT = 0.6
DISORDER, NEW_FACTS, LOST_FACTS = 3.0, 1.5, 1.3  # what each weighs
FEW_FACTS = 4  # added to their count, so that one of one is not taken for all of many
MOST_NEW = 0.35  # of the facts
REWORDED_HEADLINE = 0.15  # of its keywords may be new, at no cost
KEPT_FOR_A_SWAP = 8  # figures that must be the same, for each that is replaced

# A follow-up or a template repeats old wording as it was, and so what is new in it stands out.
MOST_PATCHED = 4.0  # a passage of its own, in terms, times the share that is word for word
MUCH_VERBATIM, MOSTLY_VERBATIM = 0.45, 0.6
LONGEST_FORM = 150  # words, up to which any difference in much the same wording makes it another
MOST_OWN_PASSAGE = 12  # terms, in one that is set aside


@routine
def may_be_rewrite(overlap: Overlap) -> bool:
    """From the terms alone, which is enough to dismiss most pairs."""
    similar = overlap.shared >= LEAST_SIMILAR * (overlap.ours + overlap.theirs - overlap.shared)
    in_order = overlap.in_order >= LEAST_IN_ORDER and DISORDER * overlap.disorder <= MOST_DOUBT
    return overlap.shared >= LEAST_SHARED and similar and in_order


@routine
def doubt(overlap: Overlap, ours: Facts, theirs: Facts) -> float:
    """The more is told in the same order, the less a fact more or less counts."""
    new, figures = _own_share(ours), ours.own_figures / (ours.figures + FEW_FACTS)
    if new > MOST_NEW:
        return 1.0
    facts = NEW_FACTS * (new + figures) + LOST_FACTS * _own_share(theirs)
    return DISORDER * overlap.disorder + facts * (1 - overlap.in_order)


@routine
def _own_share(facts: Facts) -> float:
    return (facts.own_figures + facts.own_names) / (facts.figures + facts.names + FEW_FACTS)


@owning_routine
def is_rewrite(pair: Pair, overlap: Overlap, facts: Facts, doubted: float) -> bool:
    ours, theirs = pair.ours, pair.theirs
    verbatim, titled = shared_share(ours), ours[0] & theirs[0] & TITLE != 0
    if overlap.own_passage * verbatim > MOST_PATCHED or _is_template(pair, facts):
        return False
    if titled:
        other_news = (unannounced(ours, theirs) + unannounced(theirs, ours)) / 2
        if doubted + max(other_news - REWORDED_HEADLINE, 0) > MOST_DOUBT:
            return False
        if verbatim >= MUCH_VERBATIM and has_own_subject(ours, theirs):
            return False
    if verbatim < MUCH_VERBATIM:
        return True
    found = difference(pair)[0]
    if found == REPLY or (found and found != CORRECTED and words(ours) < LONGEST_FORM):
        return found == HEADLINE and verbatim < MOSTLY_VERBATIM
    return not (titled and verbatim >= MOSTLY_VERBATIM and shares_only_boilerplate(pair))


@routine
def _is_template(pair: Pair, facts: Facts) -> bool:
    swaps = 0
    for row in range(len(pair.changes)):
        swaps += is_swapped_figure(pair.ours, pair.theirs, change_at(pair.changes, row))
    return swaps * KEPT_FOR_A_SWAP > facts.figures - facts.own_figures


@owning_routine
def says_no_more(pair: Pair, overlap: Overlap, facts: Facts) -> bool:
    """Whether a rewrite may be set aside. Its headline may differ as its text does."""
    if facts.own_figures or facts.own_names or overlap.own_passage > MOST_OWN_PASSAGE:
        return False
    found = difference(pair)[0]
    if found and (found != HEADLINE or shared_share(pair.ours) >= MOSTLY_VERBATIM):
        return False
    return not contrast(pair.ours, pair.theirs, True)
