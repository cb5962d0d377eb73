import pytest

from tests.signing.twins import digests, hashes, sign

STORY = "The night tram will run every twenty minutes from May."
FOOTER = "Don't miss a story: sign up for Exampleton's café newsletter."


def same_as(text, rest, **settings):
    ignoring = sign(text, **settings)
    plain = sign(rest, shingle=settings.get("shingle", "word:3"))
    return (hashes(ignoring, 0), digests(ignoring)) == (hashes(plain, 0), digests(plain))


@pytest.mark.parametrize(
    "pasted",
    [
        FOOTER,
        FOOTER.upper(),
        "<p>Don&#39;t miss a story: <a href='/join'>sign up</a> for Exampleton's caf&eacute; "
        "newsletter.</p>",
        r"Don\u2019t miss a story:\nsign up for Exampleton's caf\u00e9 newsletter.",
        f"\ufeff  “{FOOTER}”\r\n",
        FOOTER.replace("'", "’").replace(" ", "\u00a0"),
        FOOTER.replace(" sign", "\n    sign").replace("é", "e\u0301").rstrip("."),
    ],
)
@pytest.mark.parametrize("scheme", ["word:3", "char:5"])
def test_a_passage_is_ignored_however_it_was_pasted(pasted, scheme):
    assert same_as(f"{STORY}\n\n{FOOTER}", STORY, ignore=[pasted], shingle=scheme)


def test_every_occurrence_of_every_passage_goes_from_title_and_text():
    event = "Night tram | Example Post", f"Advertisement {STORY} Advertisement {FOOTER}"
    passages = ["Example Post", "advertisement", FOOTER, "sign up"]
    assert same_as(event, ("Night tram", STORY), ignore=passages)


def test_passages_match_whole_words_only():
    assert same_as("the trampoline, the tram", "the trampoline", ignore=["the tram"])


def test_a_passage_in_a_script_without_spaces():
    assert same_as(
        "夜间电车五月开通。版权所有，不得转载。", "夜间电车五月开通", ignore=["版权所有,不得转载"]
    )


def test_a_passage_is_not_a_pattern():
    assert same_as(STORY, STORY, ignore=[".*", "(", "night|tram|May"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pattern_can_anchor_to_lines(newline):
    text = newline.join(["Updated 10:45", STORY, "Updated 11:00", ""])
    assert same_as(text, STORY, ignore_pattern=[r"^Updated [\d:]+$"])


def test_a_pattern_does_not_glue_or_split_words():
    assert same_as("night[1]tram", "night tram", ignore_pattern=[r"\[\d\]", r"\d*"])


@pytest.mark.parametrize("settings", [{"ignore": [FOOTER]}, {"ignore_pattern": ["Don.*letter"]}])
def test_an_event_left_with_only_punctuation_has_no_text(settings):
    shingled = sign(f"-- {FOOTER} --", "!!!", **settings)
    assert hashes(shingled, 0) == []
    assert hashes(shingled, 1) == hashes(sign("!!!"), 0)
