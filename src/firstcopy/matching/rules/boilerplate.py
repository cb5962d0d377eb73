"""Whether two similar events are different stories inside the same boilerplate.

They are when what sets them apart has little to do with the text that they share: either their
headlines, or a passage that each has of its own. docs/matching.md gives the rule in words.
"""

from firstcopy.kernels.compiling import Int64s, owning_routine, routine
from firstcopy.matching.rules.frames import headline_proper
from firstcopy.matching.rules.keywords import (
    add,
    has,
    keyword,
    no_keywords,
)
from firstcopy.matching.rules.limits import (
    HEADLINE_ABOUT_TEXT,
    HEADLINE_SAYS_MORE,
    LEAST_FOUND,
    LONGEST_SWAP,
    ONE_WORD_SAYS_MORE,
    OWN_WORDS_ABOUT_TEXT,
    SHORT_STORY_LETTERS,
    STORY_LETTERS,
)
from firstcopy.matching.rules.marks import (
    FRAME,
    KNOWN,
    MINOR,
    MOVED,
    PROPER,
    SHARED,
    alike,
    all_marked,
    is_unspaced,
    letters_in,
    sense,
    title_length,
    words,
)
from firstcopy.signing.traits import BLANK, DASH, LETTERS, UNKNOWN, gap, kind

NOTHING_MORE, A_LITTLE, MUCH = range(3)


@owning_routine
def is_boilerplate(ours: Int64s, theirs: Int64s, often_seen: bool) -> bool:
    """`often_seen`: the stream has had this text under several other headlines."""
    our_title, their_title = title_length(ours), title_length(theirs)
    size, start, end = _own_passage(ours, our_title)
    their_size, their_start, their_end = _own_passage(theirs, their_title)
    same_headline = _same(ours[:our_title], theirs[:their_title])
    if min(size, their_size) < SHORT_STORY_LETTERS and same_headline:
        return False  # the usual case, settled without reading a keyword

    vocabulary = no_keywords()
    for tokens in (ours[our_title:], theirs[their_title:]):
        for at in range(len(tokens)):
            if tokens[at] & SHARED:
                add(vocabulary, keyword(tokens, at))
    (i0, i1), (j0, j1) = headline_proper(ours), headline_proper(theirs)
    about_text, more = _weigh(ours[i0:i1], theirs[j0:j1], vocabulary)
    their_about_text, their_more = _weigh(theirs[j0:j1], ours[i0:i1], vocabulary)
    extended = _starts_with(ours[i0:i1], theirs[j0:j1]) or _starts_with(theirs[j0:j1], ours[i0:i1])
    about_text = (extended or about_text or their_about_text) and not often_seen
    more = max(more, their_more)
    # Events that are mostly headline have no text that could be boilerplate.
    has_text = _shared_letters(ours[our_title:]) > _shared_letters(ours[:our_title])
    if our_title and more >= (A_LITTLE if often_seen else MUCH) and not about_text and has_text:
        return True

    if min(size, their_size) >= STORY_LETTERS:
        # Further down a story that its headline tells, a passage is a quotation or a sign-off.
        if about_text and _shared_letters(ours[our_title:start]) >= STORY_LETTERS:
            return False
        return not (
            _is_about(ours, start, end, vocabulary)
            or _is_about(theirs, their_start, their_end, vocabulary)
        )
    if about_text or min(size, their_size) < SHORT_STORY_LETTERS:
        return False
    # Shorter passages count if they are whole sentences, in the same place, and have text after.
    i0, i1 = _sentences(ours, start, end)
    j0, j1 = _sentences(theirs, their_start, their_end)
    apart = _shared_letters(ours[our_title:i0]) - _shared_letters(theirs[their_title:j0])
    framed = all_marked(ours[i0:i1], FRAME) and all_marked(theirs[j0:j1], FRAME)
    if abs(apart) > SHORT_STORY_LETTERS or framed:
        return False
    return _is_story(ours, i0, i1, vocabulary) and _is_story(theirs, j0, j1, vocabulary)


@owning_routine
def has_unrelated_headline(ours: Int64s, their_title: Int64s) -> bool:
    """Whether under half of our headline's keywords are in theirs."""
    our_title, others = title_length(ours), no_keywords()
    for at in range(len(their_title)):
        add(others, keyword(their_title, at))
    balance = 0
    for at in range(our_title):
        word = keyword(ours, at)
        if word:
            balance += -1 if has(others, word) else 1
    return balance > 0 and len(their_title) > 0


@routine
def _same(headline: Int64s, other: Int64s) -> bool:
    same = len(headline) == len(other)
    for at in range(min(len(headline), len(other))):
        same &= alike(headline[at], other[at])
    return same


@routine
def _starts_with(headline: Int64s, other: Int64s) -> bool:
    return words(other) > LONGEST_SWAP and _same(headline[: len(other)], other)


@routine
def _shared_letters(tokens: Int64s) -> int:
    total = 0
    for token in tokens:
        total += token & LETTERS if token & SHARED else 0
    return total


@owning_routine
def _weigh(headline: Int64s, other: Int64s, vocabulary: Int64s) -> tuple[bool, int]:
    """Whether it is about the shared text, and how much more it says than that and the other."""
    others, seen = no_keywords(), no_keywords()
    for at in range(len(other)):
        add(others, keyword(other, at))
    count = found = own = own_found = 0
    for at in range(len(headline)):
        word = keyword(headline, at)
        # A name of several words counts once.
        goes_on = at > 0 and headline[at - 1] & headline[at] & PROPER and gap(headline[at]) == BLANK
        if word and not has(seen, word) and sense(headline[at]) != MINOR and not goes_on:
            add(seen, word)
            is_found = has(vocabulary, word) and kind(headline[at]) != UNKNOWN
            is_own = not has(others, word)
            count, found = count + 1, found + is_found
            own, own_found = own + is_own, own_found + (is_own and is_found)
    unknown = own - own_found
    least = HEADLINE_SAYS_MORE if unknown > 1 else ONE_WORD_SAYS_MORE
    much = unknown > 0 and unknown / count >= least
    more = MUCH if much else A_LITTLE if own else NOTHING_MORE
    if own_found >= min(max(own, 2), LEAST_FOUND) and own_found / own >= OWN_WORDS_ABOUT_TEXT:
        return True, more
    # A publisher's long name is in each of its headlines and in its footer, and proves nothing.
    only_the_name = own >= 2 and own_found == 0
    enough = found >= LEAST_FOUND or (found == count and (own > 0 or count > 1))
    return enough and found / count >= HEADLINE_ABOUT_TEXT and not only_the_name, more


@routine
def _own_passage(tokens: Int64s, text_start: int) -> tuple[int, int, int]:
    """The run of the text in which own letters most outnumber shared: by how many, and where."""
    best, lead, start = (0, 0, 0), 0, 0
    for at in range(text_start, len(tokens)):
        if lead <= 0:
            lead, start = 0, at
        letters = tokens[at] & LETTERS
        lead += -letters if tokens[at] & SHARED else letters
        if lead > best[0]:
            best = (lead, start, at + 1)
    return best


@owning_routine
def _is_about(tokens: Int64s, start: int, end: int, vocabulary: Int64s) -> bool:
    """Whether a passage mostly repeats the shared text's keywords, as a rewritten lead does."""
    seen = no_keywords()
    count = found = 0
    for at in range(start, end):
        word = keyword(tokens, at)
        if word and not tokens[at] & SHARED and not has(seen, word) and sense(tokens[at]) != MINOR:
            add(seen, word)
            known = tokens[at] & KNOWN and not is_unspaced(tokens[at])
            count, found = count + 1, found + (known != 0 or has(vocabulary, word))
    return found > 1 and found / count >= OWN_WORDS_ABOUT_TEXT


@routine
def _sentences(tokens: Int64s, start: int, end: int) -> tuple[int, int]:
    while start and gap(tokens[start]) < DASH:
        start -= 1
    while end < len(tokens) and gap(tokens[end]) < DASH:
        end += 1
    return start, end


@routine
def _is_story(tokens: Int64s, start: int, end: int, vocabulary: Int64s) -> bool:
    """Whether it is mostly new words, and no rewording of what the other has there."""
    new = 0
    for token in tokens[start:end]:
        moved = token & MOVED and not is_unspaced(token)
        new += 0 if token & SHARED or moved else token & LETTERS
    mostly_new = 3 * new >= 2 * letters_in(tokens[start:end])
    return end < len(tokens) and mostly_new and not _is_about(tokens, start, end, vocabulary)
