import random

import pytest

from firstcopy.web.pages.comparison import COMPARED_CHARACTERS, SHOWN_CHARACTERS, comparison
from firstcopy.web.pages.text import direction, headline, link_address, tidy, visible

ARABIC = "طلبت هيئة الميناء ثلاث عبارات كهربائية جديدة"


def side(rows, which):
    return "".join(
        "".join(getattr(passage, which) for passage in row.passages) + row.folded for row in rows
    )


@pytest.mark.parametrize("seed", range(40))
def test_folding_loses_and_repeats_nothing(seed):
    chance = random.Random(seed)
    words = [f"w{number}" for number in range(chance.choice([5, 300, 2000]))]
    texts = []
    for _ in range(2):
        own = list(words)
        for _ in range(chance.choice([0, 1, 30])):
            at = chance.randrange(len(own) + 1)
            new = [f"n{chance.random():.5f}" for _ in range(chance.choice([0, 1, 1, 400]))]
            own[at : at + chance.choice([0, 1, 50])] = new
        texts.append("".join(word + chance.choice([" ", " ", "\r\n", "  "]) for word in own))
    compared = comparison(*texts)
    for text, which in zip(texts, ("before", "after"), strict=True):
        assert side(compared.shown + compared.rest, which).split() == text.split()
        in_view = (getattr(passage, which) for row in compared.shown for passage in row.passages)
        assert len("".join(in_view)) < 1.5 * SHOWN_CHARACTERS


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The ferry runs", "THE FERRY RUNS"),
        ("Smith & Sons can't", "Smith &amp; Sons can't"),
        ("أعلن الأمير عن عبَّارات", "اعلن الامير عن عبارات"),
        ("on the waterfront", "on the water-\nfront"),
        ("新しいフェリー", "新しいﾌｪﾘｰ"),
    ],
)
def test_what_matching_folds_is_not_marked(before, after):
    [row] = comparison(f"{before} 1", f"{after} 2").shown
    assert [(each.before, each.after) for each in row.passages if each.changed] == [("1", "2")]


def test_a_change_deep_in_a_long_text_is_in_view():
    words = [f"word{number}" for number in range(5000)]
    compared = comparison(" ".join(words), " ".join([*words[:2500], "new", *words[2500:]]))
    passages = [passage for row in compared.shown for passage in row.passages]
    assert [passage.after for passage in passages if passage.changed] == ["new "]
    assert (compared.rest, compared.whole) == ([], True)
    assert not comparison("a", "b" * (COMPARED_CHARACTERS + 1)).whole


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"CNN: {ARABIC}", "rtl"),
        (f"\u200e{ARABIC} https://example.com/a/very/long/address/of/the/story", "rtl"),
        ("המעבורת תפליג ביום שני", "rtl"),
        ("الميناء is the word for a harbour", "ltr"),
        ("\u200fThe ferry runs on Monday", "ltr"),
        ("2024", "ltr"),
    ],
)
def test_direction_is_that_of_most_words(text, expected):
    assert direction(text) == expected


def test_controls_are_spelled_out_and_overrides_dropped():
    assert visible("\u202ba\u202c\x1b\n\ud800\tb") == "a\\x1b\n\\ud800\tb"
    assert tidy(" \u202ba \u00a0b\r\n c\u2028d\n\n \n\ne ") == "a b\nc\nd\n\ne"


@pytest.mark.parametrize(
    "text",
    ["javascript:alert(1)", " JavaScript://https://a", "data:text/html,a", "//a.example", "/a",
     "http://", "https://a\n.example", "http:\\\\a.example", "", None],
)  # fmt: skip
def test_only_web_addresses_are_linked(text):
    assert link_address(text) is None
    assert link_address(" HTTPS://a.example/é b?c=1\n") == "HTTPS://a.example/é%20b?c=1"


def test_a_headline_is_one_line_and_ends_with_a_whole_word():
    assert headline(" Ferry\nruns ", "text") == "Ferry runs"
    assert headline(" ", "harbour " * 50).endswith(" harbour…")
