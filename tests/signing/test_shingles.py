import random
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numba
import numpy as np
import pytest

from firstcopy.kernels.scanning import SPARE
from firstcopy.kernels.strings import Strings
from firstcopy.signing import traits
from firstcopy.signing.alphabet import CODE_POINT, Alphabet, token_start
from firstcopy.signing.folding import fold
from firstcopy.signing.scheme import VERSION, Scheme
from firstcopy.signing.tokens import tokenise
from firstcopy.signing.traits import CODE, IDENTITY, NUMBER, kind
from tests.signing import twins
from tests.signing.twins import awkward_text, digests, hashes, sign


def one_to_one(pairs):
    pairs = set(pairs)
    return len(pairs) == len({left for left, _ in pairs}) == len({right for _, right in pairs})


def folded_texts(texts, alphabet):
    characters, bounds = fold(Strings.of([""] * len(texts)), Strings.of(texts), alphabet)
    whole = "".join(map(chr, (characters & CODE_POINT).tolist()))
    return [whole[start + 1 : end - 1] for start, end in pairwise(bounds[::2])]


@pytest.mark.parametrize("text", ["", "!", "-1 -2-3 --4", "港港港", "ไฟฟ้า", "$5%#+", "a" * 99])
def test_there_is_room_for_every_token_and_the_slots_after_it(text):
    rng = random.Random(text)
    for texts in ([text] * 40, [text + awkward_text(rng, 3) for _ in range(400)]):
        folded = fold(Strings.of(texts[::2]), Strings.of(texts[1::2]), Alphabet(VERSION))
        tokens, _ = tokenise(folded, np.zeros(len(texts) // 2, bool))
        assert tokens.bounds[-1] + SPARE <= len(tokens.hashes)


@pytest.mark.parametrize("digits", ["0123456789", "٠١٢٣٤٥٦٧٨٩"])
def test_a_number_has_its_value_at_any_length_and_place(digits):
    rng, spell = random.Random(1), str.maketrans("0123456789", digits)
    for length in range(1, 12):
        written = f"{rng.randrange(10**length):0{length}}"
        tokens = sign(
            (written.translate(spell), f"a{written} {written.translate(spell)}")
        ).texts.tokens
        assert [kind(token) for token in tokens] == [NUMBER, CODE, NUMBER]
        assert traits.number(tokens[0]) == int(written) % traits.MODULUS
        assert tokens[0] & IDENTITY == tokens[2] & IDENTITY


@pytest.mark.parametrize("scheme", ["word:3", "word:1", "word:32", "char:1", "char:5"])
def test_shingles_and_digests_stand_for_what_the_twin_spells_out(scheme):
    rng = random.Random(scheme)
    events = [(awkward_text(rng, 4), awkward_text(rng)) for _ in range(700)]
    shingled = sign(*events, shingle=scheme)

    texts = ["\n".join(event) for event in events]
    assert one_to_one(
        pair
        for number, text in enumerate(texts)
        for pair in zip(twins.shingles(text, scheme), hashes(shingled, number), strict=True)
    )
    spelled = [tuple(twins.tokens(text)) for text in texts]
    assert one_to_one(zip(spelled, digests(shingled), strict=True))


def test_folding_agrees_with_unicode_on_awkward_neighbours():
    rng = random.Random(1)
    texts = [awkward_text(rng) for _ in range(10_000)]
    assert folded_texts(texts, Alphabet(VERSION)) == [twins.fold(text) for text in texts]


def test_folding_agrees_with_unicode_on_every_character_composed_or_not():
    letters = [
        letter
        for letter in map(chr, range(sys.maxunicode + 1))
        if unicodedata.category(letter) not in ("Cn", "Co")
    ]
    texts = letters + [apart for c in letters if (apart := unicodedata.normalize("NFD", c)) != c]
    assert folded_texts(texts, Alphabet(VERSION)) == [twins.fold(text) for text in texts]


def test_threads_may_meet_new_characters_at_the_same_time():
    alphabet = Alphabet(VERSION)
    texts = ["a".join(map(chr, range(start, start + 900))) for start in range(0x100, 0x3400, 300)]
    with ThreadPoolExecutor(4) as pool:
        folded = list(pool.map(lambda text: folded_texts([text], alphabet)[0], texts))
    assert folded == [twins.fold(text) for text in texts]


def test_an_event_signs_alike_in_any_batch():
    rng = random.Random(2)
    events = [(awkward_text(rng, 8), awkward_text(rng)) for _ in range(300)]
    together = sign(*events)
    for number, event in enumerate(events):
        alone = sign(event)
        assert hashes(alone, 0) == hashes(together, number)
        assert digests(alone)[0] == digests(together)[number]
        assert alone.figures[0] == together.figures[number]
        start, end = together.texts.token_bounds[number : number + 2]
        assert alone.texts.tokens.tolist() == together.texts.tokens[start:end].tolist()


@pytest.mark.parametrize(
    ("version", "first_shingles"),
    [(1, [226816941, 2923377740, 41130566]), (2, [527023042, 367498067, 3537686694])],
)
def test_stored_hashes_change_only_with_the_scheme_version(version, first_shingles):
    shingled = sign(("Tram fares", "Fall by 1.5% in 東京"), version=version)
    assert shingled.scheme.fingerprint == f"word:3/v{version}"
    assert hashes(shingled, 0)[:3] == first_shingles
    assert digests(shingled)[0].hex() == "55748cd1e1ff8fe2d6f2650c51f39aab"
    assert shingled.figures[0] == 5500393609864657696
    assert b"".join(token.tobytes()[:5] for token in shingled.texts.tokens).hex() == (
        "043cd6f676f58da97d04b44261cc76a2fa784f041100000009"
        "5100000029410e1eb610622f2c2f0483691e9403436a65ea13"
    )


def test_each_token_is_what_its_characters_spell():
    """The lanes against the plain routine that the rules use."""
    rng = random.Random(3)
    shingled = sign(*(f"x {awkward_text(rng, 200)}" for _ in range(60)))
    characters, tokens = shingled.folded.characters, shingled.texts.tokens.tolist()
    spell = numba.njit(lambda spelling: traits.identity(spelling))
    for token, end in zip(tokens, shingled.ends.tolist(), strict=False):
        assert token & IDENTITY == spell(characters[token_start(characters, end) : end + 1])


def test_the_first_version_reads_addresses_hyphens_and_vowel_marks_as_they_are_written():
    texts = ["see https://a.example/b", "see https a example b", "north-\nern", "north ern"]
    shingled = sign(*texts, "كَتَبَ", "كتب", version=1)
    assert [digests(shingled).index(one) for one in digests(shingled)] == [0, 0, 2, 2, 4, 5]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café opens today", "CAFE\u0301 opens\n\ttoday!"),
        ("Straße closed", "STRASSE clo\u00adsed\u200b"),
        ("the ﬁrst ＴＲＡＭ", "the first tram"),
        ("it’s “done”…", "it's done"),
        ("pages 3-4", "pages 3 4"),
        ("the north-\r\n  ern channel, NORTH-\nERN", "the northern channel, northern"),
        ("pages 3-\n4, Anglo-\nSaxon, one-\n\ntwo", "pages 3 4 anglo saxon one two"),
        ("أَعْلَنَ إلى الآن جـــديد", "اعلن الي الان جديد"),
        ("کتابخانه مرکزی", "كتابخانه مركزي"),
        ("שָׁלוֹם", "שלום"),
        ("see https://a.example/x_(y)?z=1#w, or WWW.B.EXAMPLE.", "see, or"),
        ("[the board](http://a.example/b) met", "the board met"),
        ("详见https://a.example/b请查看", "详见请查看"),
        ("https://a.example/b?utm_source=x", "http://www.a.example/b/"),
        ("  !!! ", "!!!"),
        (("Tram opens", "on Monday"), "Tram opens on Monday"),
    ],
)
def test_texts_with_the_same_tokens(one, other):
    shingled = sign(one, other)
    assert digests(shingled)[0] == digests(shingled)[1]
    assert hashes(shingled, 0) == hashes(shingled, 1) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("cat", "dog"),
        ("https://a.example/b", "https://a.example/c"),
        ("cat", "cat cat"),
        ("the rapist", "therapist"),
        ("!!!", "???"),
        ("😀", "😢"),
        ("C++", "C#"),
        ("-5", "5"),
        ("$5", "€5"),
        ("resume", "résumé"),
        ("कि", "की"),
        ("\ud800", "\ud801"),
    ],
)
def test_short_texts_that_differ_share_nothing(one, other):
    shingled = sign(one, other)
    assert digests(shingled)[0] != digests(shingled)[1]
    assert len({*hashes(shingled, 0), *hashes(shingled, 1)}) == 2


@pytest.mark.parametrize("text", ["a b c d", "東京都庁", "あいうえおか", "กขคงจฉชซญด"])
def test_a_shingle_is_as_wide_as_three_words(text):
    assert len(hashes(sign(text), 0)) == 2


def test_blank_texts_have_no_shingles():
    assert (
        sign("", " \r\n", "\u200b\ufeff", (" ", "\u00a0")).texts.shingle_bounds.tolist() == [0] * 5
    )
    assert digests(sign()) == []


@pytest.mark.parametrize(
    ("piece", "distinct"), [("a", 1), ("a ", 1), ("1", 1), ("!", 1), (" ", 0), ("ก", 1)]
)
def test_eight_mebibytes_of_one_thing(piece, distinct):
    text = piece * (2**23 // len(piece.encode()))
    assert len(hashes(sign((text[:100_000], text)), 0)) == distinct


def test_eight_mebibytes_of_different_words():
    words = 1_100_000
    distinct = len(hashes(sign(" ".join(f"w{number}" for number in range(words))), 0))
    assert words - 300 < distinct < words  # 32-bit hashes collide about 140 times


def test_a_text_may_grow_eighteenfold_in_folding():
    shingled = sign("ﷺ " * 5000, twins.fold("ﷺ ") * 5000)
    assert digests(shingled)[0] == digests(shingled)[1]


def test_a_million_misordered_marks_on_one_letter():
    marks = "\u0301\u0323" * 500_000
    shingled = sign(f"a{marks} b c", f"a{marks} b d")
    assert digests(shingled)[0] != digests(shingled)[1]


@pytest.mark.parametrize("spelling", ["word:3", " Word : 3 ", "words:03"])
def test_scheme_spellings(spelling):
    assert Scheme.parse(spelling) == Scheme("word", 3)


@pytest.mark.parametrize("spelling", ["", "3", "word", "word:0", "char:33", "line:2", "word:-1"])
def test_a_bad_scheme_says_what_to_write(spelling):
    with pytest.raises(ValueError, match="word:N or char:N"):
        Scheme.parse(spelling)
