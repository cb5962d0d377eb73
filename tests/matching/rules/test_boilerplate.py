import random

import pytest

from tests.matching.rules.helpers import found, verdicts
from tests.matching.rules.stories import ENGLISH, SITES
from tests.support.words import word


def is_kept(original, event, **settings):
    """Whether this rule alone keeps an event that similarity would set aside."""
    reason = found(original, event, differences="ignore", **settings)
    assert reason in ("boilerplate", "near")
    return reason == "boilerplate"


@pytest.fixture(params=SITES)
def site(request):
    return SITES[request.param]


@pytest.fixture(params=["word:3", "word:2", "char:5"])
def both_ways(request):
    def verdicts(one, other):
        return {is_kept(*pair, shingle=request.param) for pair in [(one, other), (other, one)]}

    return verdicts


def test_different_headlines_over_nothing_but_a_footer_are_kept(site, both_ways):
    assert both_ways(*((headline, site.footer) for headline in site.headlines)) == {True}


def test_also_when_the_text_repeats_the_headline(site, both_ways):
    assert both_ways(*((line, f"{line}\n{site.footer}") for line in site.headlines)) == {True}


@pytest.mark.parametrize("titles", ["own", "none", "same"])
@pytest.mark.parametrize("layout", ["{article}\n{long}", "{long}\n{article}", "{a}{article}{b}"])
def test_different_short_articles_in_one_template_are_kept(site, titles, layout, both_ways):
    headlines = {"own": site.headlines, "none": ("", ""), "same": ("Newsletter",) * 2}[titles]
    parts = {"long": site.footer, "a": f"{site.footer[:100]}\n", "b": f"\n{site.footer[100:]}"}
    texts = [layout.format(article=article, **parts) for article in site.articles]
    assert both_ways(*zip(headlines, texts, strict=True)) == {True}


def test_a_copy_with_a_new_headline_is_set_aside(site, both_ways):
    assert both_ways(*((headline, site.story) for headline in site.story_headlines)) == {False}


def test_a_copy_that_gains_or_loses_its_headline_is_set_aside(site, both_ways):
    assert both_ways((site.story_headlines[0], site.story), site.story) == {False}


@pytest.mark.parametrize("titled", [True, False])
def test_a_copy_with_a_new_byline_dateline_and_sign_off_is_set_aside(site, titled, both_ways):
    headlines = site.story_headlines if titled else ("", "")
    texts = [f"{site.bylines[n]} {site.story}\n{site.sign_offs[n]}" for n in range(2)]
    assert both_ways(*zip(headlines, texts, strict=True)) == {False}


def test_a_copy_with_a_paragraph_more_is_set_aside(site, both_ways):
    assert both_ways(site.story, f"{site.story}\n{site.articles[0]}") == {False}


def test_a_story_that_its_headline_tells_is_a_copy_whatever_follows_it(site, both_ways):
    events = [(site.story_headlines[0], f"{site.story}\n{tail}") for tail in site.articles]
    assert both_ways(*events) == {False}


def test_the_publishers_name_does_not_tie_headlines_to_its_footer(both_ways):
    name = "Exampleton Regional Transit Authority"
    events = [(f"{name} {news}", ENGLISH.footer) for news in ("opens depot", "raises fares")]
    assert both_ways(*events) == {True}
    assert both_ways(*((name, f"{text} {ENGLISH.footer}") for text in ENGLISH.articles)) == {True}


def test_a_page_with_no_headline_does_not_swallow_the_stories_after_it():
    assert is_kept(ENGLISH.footer, (ENGLISH.headlines[0], ENGLISH.footer))


def test_numbered_notices_over_a_footer_are_kept(both_ways):
    assert both_ways(("Notice 7", ENGLISH.footer), ("Notice 8", ENGLISH.footer)) == {True}


def test_a_headline_that_barely_changed_is_the_same_story(both_ways):
    headline = "Harbour bridge closes on Friday for repairs to rusted cables"
    assert both_ways((headline, ENGLISH.footer), (f"Update: {headline}", ENGLISH.footer)) == {False}


def test_events_that_are_all_headline_have_no_boilerplate(both_ways):
    headline = "Harbour bridge closes on Friday for repairs to rusted cables"
    assert both_ways((headline, ""), (f"{headline}, engineers say today", "")) == {False}


def test_scattered_edits_are_not_a_story_of_their_own():
    rng = random.Random(1)

    def edited():
        words = f"{ENGLISH.story} {ENGLISH.footer}".split()
        for place in rng.sample(range(len(words)), len(words) // 15):
            words[place] = word(place)
        return " ".join(words)

    assert not any(is_kept(f"{ENGLISH.story} {ENGLISH.footer}", edited()) for _ in range(300))


def test_a_title_as_long_as_a_story_is_still_weighed(both_ways):
    story, footer = ENGLISH.story, ENGLISH.footer
    assert both_ways((story, story + footer), (f"Breaking: {story}", story + footer)) == {False}


@pytest.mark.parametrize("layout", ["{story}\n{footer}", "{header}\n{story}\n{footer}"])
def test_a_headline_on_the_first_line_or_a_story_of_a_few_words_is_kept(site, layout, both_ways):
    parts = {"footer": site.footer, "header": site.story}
    assert both_ways(*(layout.format(story=line, **parts) for line in site.headlines)) == {True}


def test_a_copy_whose_first_line_is_a_new_headline_is_set_aside(site, both_ways):
    assert both_ways(*(f"{line}\n{site.story}" for line in site.story_headlines)) == {False}


def test_a_name_and_a_word_that_the_sidebar_has_do_not_make_a_headline_its_own(both_ways):
    lines = "Exampleton statement on flooding", "Exampleton statement on ferries"
    sidebar = f"Exampleton has made a statement. {ENGLISH.footer}"
    assert {found(*((line, sidebar) for line in lines[::way])) for way in (1, -1)} == {"headline"}
    assert both_ways((lines[0], sidebar), ("Mayor welcomes library funds", sidebar)) == {True}


def test_text_seen_under_several_unrelated_headlines_is_boilerplate_whatever_its_words():
    in_its_words = "Passengers may contact customer services about lost property"
    events = [(line, ENGLISH.footer) for line in (*ENGLISH.headlines, in_its_words)]
    assert found(*events[1:], preset="news") == "near"
    assert [verdict.reason for verdict in verdicts(*events)] == ["new", *["boilerplate"] * 2]
    assert found(*events, (f"Update: {in_its_words}", ENGLISH.footer)) == "near"
