"""What is an excerpt, an extension or a rewrite, and what only looks like one."""

import random

import pytest

from tests.matching.helpers import event, feed, open_engine, story
from tests.matching.rules.stories import CHINESE, ENGLISH, RUSSIAN, THAI
from tests.matching.stories import texts
from tests.matching.stories.texts import END, HEADLINE, LEAD, MIDDLE, RELEASE, REWRITE

BOTH = "excerpts,rewrites"
PRICES = "Grain at noon: wheat 286 271 272 277 278 corn 160 163 169 175 183 barley 88 79"
SITES = {"english": ENGLISH, "russian": RUSSIAN, "chinese": CHINESE, "thai": THAI}


def outcome(linked, first, second, titles=("", "")):
    """The second's relation to the first, and whether it may be set aside."""
    pair = event(first, id="first", title=titles[0]), event(second, id="second", title=titles[1])
    verdict = linked(*pair, set_aside=BOTH)[1]
    assert verdict.story == ("first" if verdict.relation else "second")
    return verdict.relation, verdict.outcome == "duplicate"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (RELEASE, LEAD, ("excerpt", True)),
        (RELEASE, f"{LEAD} Read more", ("excerpt", True)),
        (RELEASE, f"{LEAD} {MIDDLE}"[:-25], ("excerpt", True)),
        (RELEASE, END, ("excerpt", True)),
        (RELEASE, f"{END} The trust is now bankrupt, however, and denies it.", ("excerpt", False)),
        (RELEASE, f"{END} Kingsport paid 9 million.", ("excerpt", False)),
        (RELEASE, f"CORRECTED: {LEAD} {MIDDLE}", ("excerpt", False)),
        (LEAD, RELEASE, ("extension", False)),
        (MIDDLE, RELEASE, ("extension", False)),
        (RELEASE, REWRITE, ("rewrite", True)),
        (RELEASE, REWRITE.replace("84 million", "84m"), ("rewrite", True)),
        (f"{RELEASE}\n{texts.BACKGROUND}", texts.CONDENSED, ("rewrite", False)),
        (RELEASE, REWRITE.replace("350", "530"), ("rewrite", False)),
        (RELEASE, REWRITE.replace("Ingrid Halloran", "Maria Halloran"), ("rewrite", False)),
        (RELEASE, REWRITE.replace("should shrink", "should rise"), ("rewrite", False)),
        (RELEASE, LEAD.replace("84", "48"), (None, False)),
        (RELEASE, LEAD.replace("Eastmere", "Westfold"), (None, False)),
        (RELEASE, LEAD.replace("has ordered", "has not ordered"), (None, False)),
        (RELEASE, texts.FOLLOW_UP, (None, False)),
        (RELEASE, REWRITE.replace("Tuesday", "Friday"), (None, False)),
        (f"{PRICES} 71 unch", f"{PRICES} 73 up 2 oats 12 14 15 unch rye 44 45 47", (None, False)),
        (RELEASE, texts.SAME_TEMPLATE, (None, False)),
        (RELEASE, "electricity is cheaper than marine fuel", (None, False)),
        (
            LEAD,
            f"Too dear. Stop it at once.\n{MIDDLE}\n> " + LEAD.replace("\n", "\n> "),
            (None, False),
        ),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else None,
)
def test_a_relation_and_whether_it_is_set_aside(linked, first, second, expected):
    assert outcome(linked, first, second) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (RELEASE, texts.SIMPLE_REWRITE),
        (texts.GERMAN, texts.GERMAN_REWRITE),
        (RUSSIAN.story, texts.RUSSIAN_REWRITE),
        (CHINESE.story, texts.CHINESE_REWRITE),
        (THAI.story, texts.THAI_REWRITE),
    ],
    ids=["simple english", "german", "russian", "chinese", "thai"],
)
def test_a_rewrite_is_known_in_other_languages(linked, first, second):
    assert outcome(linked, first, second)[0] == "rewrite"


def test_a_rewrite_may_have_a_new_headline(linked):
    titles = HEADLINE, "Island crossings go electric as Northwick buys six ferries"
    assert outcome(linked, RELEASE, REWRITE, titles)[0] == "rewrite"
    headline, text = texts.CONDENSED.split("\n", 1)
    assert outcome(linked, RELEASE, text, (HEADLINE, headline)) == ("rewrite", False)


def test_headlines_that_contradict_each_other_link_nothing(linked):
    titles = [f"Northwick ferry costs {verb} with battery order" for verb in ("fall", "rise")]
    assert outcome(linked, RELEASE, REWRITE, titles[:1] * 2)[0] == "rewrite"
    assert outcome(linked, RELEASE, REWRITE, titles)[0] is None


def test_two_firms_that_do_the_same_are_two_stories(linked):
    first = """Alderbank said it is raising its prime lending rate to 7.75 per cent, effective
    immediately. The increase is the first since last summer, and matches those which several larger
    lenders announced earlier."""
    second = """{} is raising its prime rate for lending to 7.75 per cent, and immediately so. That
    increase, a first since the summer, matches what larger lenders had announced."""
    for firm, relation in ("Alderbank", "rewrite"), ("Birchtrust", None):
        titles = [f"{name} raises prime lending rate" for name in ("Alderbank", firm)]
        assert outcome(linked, first, second.format(firm), titles)[0] == relation


@pytest.mark.parametrize("as_title", [True, False])
@pytest.mark.parametrize(
    ("affixed", "set_aside"),
    [("%s | Example Echo", True), ("Example Post: %s", True), ("%s - Marine Ledger", False)],
)
@pytest.mark.parametrize("headline", [HEADLINE, "Fed cuts key rate to a new low"])
def test_a_headline_with_a_sites_name_is_an_excerpt(linked, headline, affixed, set_aside, as_title):
    title, text = (affixed % headline, "")[:: 1 if as_title else -1]
    assert outcome(linked, RELEASE, text, (headline, title)) == ("excerpt", set_aside)


def test_one_notice_under_two_headlines_is_not_an_excerpt(linked):
    notice = "Lamb prices opened two crowns higher, local dealers said. The top was 51 a head."
    titles = "NORTHWICK LAMBS DEARER - DEALERS", "ST ALDER LAMBS OPEN DEARER - LOCAL"
    assert outcome(linked, notice, notice, titles) == (None, False)


def test_headlines_that_differ_in_a_fact_are_not_linked(linked):
    issued = "Flood warning issued for the river valley: "
    assert outcome(linked, issued + "Northwick", issued + "Eastmere Vale") == (None, False)


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_boilerplate_links_nothing(linked, site):
    bodies = [site.articles[0], site.story, site.articles[1]]
    titles = [site.headlines[0], site.story_headlines[0], site.headlines[1]]
    for layout in ("{body}\n{footer}", "{footer}\n{body}"):
        for titled in (True, False):
            events = [
                event(layout.format(body=body, footer=site.footer), title=title * titled)
                for title, body in zip(titles, bodies, strict=True)
            ]
            assert [verdict.relation for verdict in linked(*events)] == [None] * 3


def test_a_footer_that_came_alone_has_no_extensions(linked):
    footer = ENGLISH.footer[:500]
    events = [event(footer), event(f"{RELEASE}\n{footer}"), event(f"{story(1, 90)}.\n{footer}")]
    assert [verdict.relation for verdict in linked(*events)] == [None] * 3


def test_a_header_that_came_alone_does_not_gather_what_follows_it(linked):
    header = ENGLISH.footer[:300]
    events = [event(f"{header}\n{body}") for body in ("", RELEASE, ENGLISH.story)]
    assert linked(*events)[2].relation is None


@pytest.mark.parametrize("language", SITES)
def test_fifty_words_from_anywhere_in_five_thousand_are_found(tmp_path, language):
    rng, site = random.Random(language), SITES[language]
    prose = " ".join([site.story, site.footer, *site.articles])
    letters = {"chinese": 2, "thai": 5}.get(language)
    vocabulary = (
        [prose[at : at + letters] for at in range(len(prose))] if letters else prose.split()
    )
    words, space = rng.choices(vocabulary, k=5000), "" if letters else " "
    passages = [event(space.join(words[at : at + 50])) for at in range(0, 4951, 50)]
    with open_engine(tmp_path, stories="on") as engine:
        verdicts = feed(engine, [event(space.join(words), id="whole"), *passages])[1:]
    found = [(one.relation, one.story) for one in verdicts].count(("excerpt", "whole"))
    assert found >= 0.97 * len(passages)


GRANT = """The Harbour Fund has awarded {0} a grant to repair its sea walls. Officials in {0} expect
the {1} to begin before winter storms arrive, and local firms may bid for contracts through the
usual portal. The fund supports coastal towns that face rising water, and reviews every project
after completion. Residents of {0} can inspect the drawings at the library."""
FLAW = """A flaw was found in {} of the Acme library. It lets a remote user {} by sending a crafted
document. Users should upgrade as soon as they can, and until then refuse unknown documents."""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (GRANT.format("Saltby", "work"), GRANT.format("Westfold", "labour").replace("may", "can")),
        (
            FLAW.format("acme.reader", "read private files"),
            FLAW.format("acme.writer", "halt servers"),
        ),
        (
            FLAW.format("the reader", "read private files"),
            FLAW.format("one parser", "halt servers"),
        ),
    ],
)
def test_another_thing_in_the_same_form_is_no_rewrite(linked, first, second):
    pair = event(first, id="first"), event(second, id="second")
    assert [one.story for one in linked(*pair, threshold=0.95)] == ["first", "second"]


def test_wording_that_many_stories_share_is_no_evidence_of_a_rewrite(linked):
    form = story(0, 120)
    others = [event(f"{story(seed, 150)} {form}") for seed in range(1, 14)]
    pair = [event(texts.reworded(form, range(seed, 120, 10), seed + 20)) for seed in (0, 5)]
    assert linked(*pair, threshold=0.9)[-1].relation == "rewrite"
    assert linked(*others, *pair, threshold=0.9)[-1].relation is None


def test_a_copy_that_is_kept_for_its_wording_stays_in_the_story(linked):
    reworded, renamed = RELEASE.replace("expect", "believe"), RELEASE.replace("Eastmere", "Saltby")
    verdicts = linked(event(RELEASE, id="first"), event(reworded), event(renamed, id="other"))
    assert [(one.difference, one.story, one.relation) for one in verdicts[1:]] == [
        ("wording", "first", None),
        ("name", "other", None),
    ]


def test_a_passage_is_found_in_a_very_long_text(linked):
    words = story(5, 40_000).split()
    verdicts = linked(event(" ".join(words), id="book"), event(" ".join(words[30_000:30_080])))
    assert (verdicts[1].relation, verdicts[1].story) == ("excerpt", "book")
