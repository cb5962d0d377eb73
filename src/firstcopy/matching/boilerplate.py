"""Whether two similar events are different stories inside the same boilerplate.

They are when what sets them apart has little to do with the text that they share: either their
headlines, or a passage that each has of its own. docs/matching.md gives the rule in words.
"""

from typing import NamedTuple

import numpy as np

from firstcopy.kernels.compiling import Bools, Bytes, Uint16s, Uint32s, brief_kernel
from firstcopy.kernels.sets import SALT, find_slot, table_size
from firstcopy.signing.alphabet import JOINS, WIDTH
from firstcopy.signing.keywords import MAX_KEYWORDS, keyword_ending, letters_in
from firstcopy.signing.shingler import Shingled, Wording

# Shares of keywords.
HEADLINE_ABOUT_TEXT = 2 / 3  # of a whole headline, found in the shared text
OWN_WORDS_ABOUT_TEXT = 3 / 5  # of those that only one event has, found in the shared text
HEADLINE_SAYS_MORE = 1 / 5  # of a headline, found neither there nor in the other headline

STORY_LETTERS = 80  # some 16 words of English: more than a byline, a dateline or a sign-off
SHORTEST_SHARED = {"word": 4, "char": 20}  # any two texts have shorter stretches in common


class _Event(NamedTuple):
    """The arriving event. Tokens are numbered from the start of its title."""

    characters: Uint32s
    ends: Uint32s
    shared: Bools  # whether each token is in a stretch that the original has too
    text_start: int


class Rule(NamedTuple):
    """A batch, as the rule reads it."""

    wording: Wording
    shingle_width: int
    least_run: int  # of shared shingles
    salt: int


def rule_for(shingled: Shingled) -> Rule:
    scheme = shingled.scheme
    return Rule(
        shingled.wording, scheme.width, SHORTEST_SHARED[scheme.unit] - scheme.size + 1, SALT
    )


def only_boilerplate(
    shingled: Shingled, number: int, original_shingles: bytes, original_outline: bytes
) -> bool:
    """Compare event `number` of a batch with what is stored of a kept event that it resembles."""
    # A read-only array would be another type, for which the kernels would be compiled again.
    return is_boilerplate(
        rule_for(shingled),
        number,
        np.frombuffer(bytearray(shingled.outlines[number]), np.uint16),
        np.frombuffer(bytearray(original_shingles), np.uint32),
        np.frombuffer(bytearray(original_outline), np.uint16),
    )


@brief_kernel
def is_boilerplate(
    rule: Rule, number: int, outline: Uint16s, original: Uint32s, original_title: Uint16s
) -> bool:
    (characters, ends, widths, shingles, bounds), shingle_width, least_run, salt = rule
    own = slice(bounds[2 * number], bounds[2 * number + 2])
    found = _long_runs(_found_in(original, shingles[own], salt), least_run)
    shared = _spread(found, widths[own], shingle_width)
    event = _Event(characters, ends[own], shared, bounds[2 * number + 1] - own.start)
    headline = outline[1:]

    size, start, end = _own_passage(event)
    if size < STORY_LETTERS and _same(headline, original_title[1:]):
        return False  # the usual case, settled without reading a keyword

    vocabulary = _shared_vocabulary(event)
    about_text, says_more = _weigh_headlines(headline, original_title[1:], vocabulary)
    if says_more and not about_text and _shares_more_text_than_title(event):
        return True

    if size < STORY_LETTERS or _is_about(event, start, end, vocabulary):
        return False
    # Further down a story that its headline tells, a passage is a quotation or a sign-off.
    if about_text and _shared_letters(event, event.text_start, start) >= STORY_LETTERS:
        return False
    original_text = original[original_title[0] if len(original_title) else 0 :]
    found = _long_runs(_found_in(shingles[own], original_text, salt), least_run)
    return _original_passage(found, event, widths[own], shingle_width) >= STORY_LETTERS


@brief_kernel
def _found_in(members: Uint32s, shingles: Uint32s, salt: int) -> Bools:
    table = np.zeros(table_size(len(members)), np.uint32)
    for member in members:
        table[find_slot(table, member, salt)] = member
    found = np.empty(len(shingles), np.bool_)
    for at in range(len(shingles)):
        found[at] = table[find_slot(table, shingles[at], salt)] != 0
    return found


@brief_kernel
def _long_runs(found: Bools, least: int) -> Bools:
    """Clear, in place, each run of fewer than `least` shared shingles."""
    run = 0
    for at in range(len(found) + 1):
        if at < len(found) and found[at]:
            run += 1
            continue
        if run < least:
            for earlier in range(at - run, at):
                found[earlier] = False
        run = 0
    return found


@brief_kernel
def _spread(found: Bools, widths: Bytes, shingle_width: int) -> Bools:
    """Turn, in place, which tokens start a shared shingle into which are part of one."""
    reach = 0
    for token in range(len(found)):
        reach = shingle_width if found[token] else reach
        found[token] = reach > 0
        reach -= widths[token]
    return found


@brief_kernel
def _letters(characters: Uint32s, ends: Uint32s, token: int) -> int:
    """A token's length, in a unit that means about the same in every script."""
    start = end = int(np.int64(ends[token]))
    previous_end = np.int64(ends[token - 1]) if token else -1
    while start - 1 > previous_end and characters[start] & characters[start - 1] & JOINS:
        start -= 1
    return (end - start + 1) * letters_in(characters[end]) if characters[end] & WIDTH else 0


@brief_kernel
def _shared_letters(event: _Event, start: int, end: int) -> int:
    characters, ends, shared, _ = event
    total = 0
    for token in range(start, end):
        if shared[token]:
            total += _letters(characters, ends, token)
    return total


@brief_kernel
def _shares_more_text_than_title(event: _Event) -> bool:
    """Events that are mostly headline have no text that could be boilerplate."""
    in_title = _shared_letters(event, 0, event.text_start)
    return _shared_letters(event, event.text_start, len(event.ends)) > in_title


@brief_kernel
def _shared_vocabulary(event: _Event) -> Bools:
    """For each possible keyword, whether the shared text has it."""
    characters, ends, shared, text_start = event
    vocabulary = np.zeros(1 << 16, np.bool_)
    for token in range(text_start, len(ends)):
        if shared[token]:
            vocabulary[keyword_ending(characters, ends[token])] = True
    return vocabulary


@brief_kernel
def _same(headline: Uint16s, other: Uint16s) -> bool:
    same = len(headline) == len(other)
    for at in range(min(len(headline), len(other))):
        same &= headline[at] == other[at]
    return same


@brief_kernel
def _weigh_headlines(headline: Uint16s, original: Uint16s, vocabulary: Bools) -> tuple[bool, bool]:
    """Whether either is about the shared text, and whether either says more than the rest."""
    about_text, says_more = _weigh(headline, original, vocabulary)
    original_about_text, original_says_more = _weigh(original, headline, vocabulary)
    return about_text or original_about_text, len(headline) > 0 and (
        says_more or original_says_more
    )


@brief_kernel
def _weigh(headline: Uint16s, other: Uint16s, vocabulary: Bools) -> tuple[bool, bool]:
    words = found = own = own_found = 0
    for keyword in headline:
        if len(other) == MAX_KEYWORDS and keyword > other[-1]:
            break  # the other is a sample that does not reach this far
        is_own = True
        for other_keyword in other:
            is_own &= other_keyword != keyword
        words, found = words + 1, found + vocabulary[keyword]
        own, own_found = own + is_own, own_found + (is_own and vocabulary[keyword])
    says_more = own > own_found and (own - own_found) / words >= HEADLINE_SAYS_MORE
    if own_found >= 2 and own_found / own >= OWN_WORDS_ABOUT_TEXT:
        return True, says_more
    # A publisher's long name is in each of its headlines and in its footer, and proves nothing.
    only_the_name = own >= 2 and own_found == 0
    return found > 0 and found / words >= HEADLINE_ABOUT_TEXT and not only_the_name, says_more


@brief_kernel
def _own_passage(event: _Event) -> tuple[int, int, int]:
    """The run of the text in which own letters most outnumber shared: by how many, and where."""
    characters, ends, shared, text_start = event
    best, lead, start = (0, 0, 0), 0, 0
    for token in range(text_start, len(ends)):
        if lead <= 0:
            if shared[token]:
                continue
            lead, start = 0, token
        letters = _letters(characters, ends, token)
        lead += -letters if shared[token] else letters
        if lead > best[0]:
            best = (lead, start, token + 1)
    return best


@brief_kernel
def _is_about(event: _Event, start: int, end: int, vocabulary: Bools) -> bool:
    """Whether a passage mostly repeats the shared text's keywords, as a rewritten lead does."""
    characters, ends, shared, _ = event
    seen = np.zeros(len(vocabulary), np.bool_)
    words = found = 0
    for token in range(start, end):
        keyword = keyword_ending(characters, ends[token])
        if keyword and not shared[token] and not seen[keyword]:
            seen[keyword] = True
            words, found = words + 1, found + vocabulary[keyword]
    return found > 0 and found / words >= OWN_WORDS_ABOUT_TEXT


@brief_kernel
def _original_passage(found: Bools, event: _Event, widths: Bytes, shingle_width: int) -> float:
    """Estimate what `_own_passage` would say of the original, from which shingles it shares.

    Its tokens are not stored, so they are taken to be like the event's shared ones.
    """
    tokens = width = 0
    for token in range(len(widths)):
        tokens, width = tokens + event.shared[token], width + event.shared[token] * widths[token]
    if not tokens:
        return 0.0
    shingle_tokens = shingle_width * tokens / width
    best = lead = reach = 0.0
    for is_shared in found:
        reach = shingle_tokens if is_shared else reach
        lead = max(lead + (-1 if reach > 0.5 else 1), 0.0)
        best, reach = max(best, lead), reach - 1
    if len(found) and not found[-1]:
        best = max(best, lead + shingle_tokens - 1)  # its last tokens start no shingle
    return best * _shared_letters(event, 0, len(widths)) / tokens
