"""Every threshold of the rules. Lengths are in words, of any script, unless they say otherwise."""

from firstcopy.signing.scheme import WORD_WIDTH

# Lining two texts up.
NEARBY = 10  # tokens passed over on both sides together, within which two words resume the match
SURE = 8 * WORD_WIDTH  # a shared run so wide is no coincidence
LONGEST_CUT = 400  # tokens that are searched for a surer match, or listed as one change
MOST_TRIED = 16  # places of one phrase in the original
LONGEST_TITLE = 600  # tokens; a longer one is read as text

# Changes.
FEW_CHANGES = 4  # in a whole event: with more, it has been reworded
LONGEST_SWAP = 3  # a change so short counts even if its words occur elsewhere
LONGEST_REPLACEMENT = 12  # any longer is a passage, or a list
LONGEST_LIST = 200  # tokens
SHORTEST_PASSAGE = 3  # any shorter is an item of a list or a code, unless it has plain words alone
SHORTEST_CLAUSE = 5  # that is cut from a sentence or added to it
SHORTEST_TRUNCATED = 100  # a text that may have been cut at a fixed length
LONGEST_ABBREVIATION = 3  # letters
NEW_WORDS = 1 / 4  # of an added passage's words, at most, if it brings nothing new
TABLE_REACH, TABLE_SHARE = 20, 1 / 3  # tokens on each side, and the share of them that are numbers
NOTE_REACH = 20  # tokens from either end, within which a mark of correction counts anywhere
LONGEST_VALUE = 4  # tokens after a label
LONGEST_NAME = 5  # a title so short names a thing, such as a job or a product
LONGEST_FIRST_LINE = 20  # that passes for the headline of an event without a title
LONGEST_CAPTION = 40  # on a picture, a recording or a document
LONGEST_CAPTION_ON_A_PAGE = 16  # any longer post may carry its own short link or channel

# Spelling. In shorter words one letter makes another word: form and farm.
SHORTEST_WITH_A_SLIP = 4  # letters, two of which have changed places
SHORTEST_WITH_A_GAP = 5  # letters, one of which is missing
SHORTEST_WITH_A_WRONG_LETTER = 6
SHORTEST_NEGATED = 3  # letters of a word that an affix can negate
LONGEST_WORD = 40  # characters
LETTERS_AROUND = 150  # characters on each side of a word, whose letters are tried in it
LOOK_AHEAD = 4  # tokens of the original, that are tried for another spelling of ours
LONGEST_FIGURE = 24  # tokens

# Frames.
LEAST_EDGE, MOST_EDGE = 20, 70  # of a text, at either end; between these, a sixth of it
SHORTEST_FRAMED = 25  # in a shorter text, a date is part of what it says
LONGEST_FRAME = 25
LONGEST_PLACE = 4  # in a dateline that has no date
MOST_NAMES = 6  # more capitals than that are a way of writing, as in a headline
# Words that are neither names nor figures.
PLAIN_BESIDE_COUNTER, PLAIN_BESIDE_STAMP, PLAIN_BESIDE_CREDIT, PLAIN_BESIDE_CONTACT = 1, 2, 4, 7

# Quoted messages.
LONGEST_HEADER = 40  # tokens of a mail header, or of "On Monday, so-and-so wrote:"
LONGEST_HEADERS = 5 * LONGEST_HEADER
QUOTED_SHARE = 3  # one in so many of the shared tokens, for the quotation to be what they share

# Boilerplate. The first four are shares of keywords.
HEADLINE_ABOUT_TEXT = 2 / 3  # of a whole headline, found in the shared text
OWN_WORDS_ABOUT_TEXT = 3 / 5  # of those that only one event has, found in the shared text
HEADLINE_SAYS_MORE = 1 / 5  # of a headline, found neither there nor in the other
ONE_WORD_SAYS_MORE = 1 / 2  # likewise, if it is a single keyword
LEAST_FOUND = 3  # keywords: a publisher's name and "statement" are in any sidebar
STORY_LETTERS = 80  # some 16 words of English: more than a byline, a dateline or a sign-off
SHORT_STORY_LETTERS = 12  # will do, for whole sentences that are none of those
SHORTEST_KEYWORD = 3  # letters; shorter words are mostly grammar
FRAGMENT = 5  # letters that stand for a word in a script without spaces
