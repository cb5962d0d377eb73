import tracemalloc

import pytest

from firstcopy.events.page import MAX_DEPTH
from tests.events.helpers import STORY, decode

TEMPLATES = [
    """<!DOCTYPE html><html><head><title>The Estuary Post</title><meta charset="latin-1">
    <style>p > b {{ color: red }}</style><script>if (a < b) track("</div>")</script></head>
    <body class="sidebar" style="display: none"><header><a href="/">The Estuary Post</a></header>
    <nav><ul><li>News<li>Sport</ul></nav><p>{}</p><aside>Most read</aside><!-- a <b>note</b> -->
    <footer>All rights reserved</footer><noscript>Turn on scripts</noscript></body></html>""",
    '<div id="nav">News</div><div class="wide story">{}</div><div class="Footer x">Contact</div>',
    '<div role="navigation">News</div><p hidden>Sign in</p><p style="display:none">x</p><p>{}',
    "<div>Subscribe today</div><nav>Never closed<main><p>{}</p></main>",
    '<div>Subscribe today</div><div role="main">{}</div>',
    "<main></main><P>{}</P>",
]


def seen(text, **settings):
    event = decode({"text": text}, **settings)
    assert event.error is None
    return event.text


@pytest.mark.parametrize("template", TEMPLATES)
def test_only_the_story_is_left_of_a_page(template):
    assert seen(template.format(STORY)) == STORY


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>one</p><p>two<br>three</p>", "one\ntwo\nthree"),
        ("<p>un<b>believ</b>able\n   <i>word</i></p>", "unbelievable word"),
        ("<jats:p>one</jats:p><jats:p><jats:italic>two</jats:italic></jats:p>", "one\ntwo"),
        ("<table><tr><td>1</td><td>2</td></tr></table>", "1\n2"),
        ("<p>caf&eacute;&nbsp;&#8212; AT&amp;T &lt;b&gt; a < b</p>", "café — AT&T <b> a < b"),
        ('one<br/>two <img alt="a > b">', "one\ntwo"),
        ("No tags: caf&eacute; &amp; bar&#8217;s &nosuch;", "No tags: café & bar’s &nosuch;"),
        ("&gt; Is it so?\n&gt; Q&amp;A\nIt is.", "> Is it so?\n> Q&A\nIt is."),
        ("It is.\n&gt; Is it so?", "It is.\n> Is it so?"),
        ("Starts plain, <em>then</em> not.", "Starts plain, then not."),
        ("<header><h1>Head</h1>Log in</header><p>Body</p>", "Head\nBody"),
        (
            "<article><header>By-line</header>Body<footer>End</footer></article>",
            "By-line\nBody\nEnd",
        ),
        ("<p>Inside</p></body></html>After", "Inside\nAfter"),
        ("<p>漢<ruby>字<rt>じ</rt></ruby></p>", "漢字"),
    ],
)
def test_what_a_reader_sees(markup, text):
    assert seen(markup) == text


@pytest.mark.parametrize(
    "text",
    [
        "Electro Rent <ELRC> said that <P>, <B> and <BR> rose.",
        "If a < b and b > c, or a<b and c>d, write to <desk@news.example>.",
        "A List<String> of R&D costs: https://a.example/?x=1&copy=2&reg=3",
        "The Ways &amp; Means committee&#39;s &#039;&lt;draft&gt;&#x27;",
        "Close it with `</div>`, like so:\n```\n<div>a</div>\n```",
        "Why? <script>for (const row of rows) { total += row.price * row.count }</script>",
    ],
)
def test_plain_text_loses_nothing(text):
    assert seen(text) == text


def test_the_title_of_an_html_story_is_html():
    event = decode({"title": "R&amp;D&#8217;s <em>year</em>", "text": "<p>x</p>"})
    assert event.title == "R&D’s year"
    assert decode({"title": "R&amp;D", "text": "<p>x</p>"}).title == "R&D"


def test_each_field_is_read_in_its_own_way():
    assert decode({"text": "Buy <ELRC>", "body": "<p>now</p>"}).text == "Buy <ELRC>\n\nnow"


def test_either_reading_can_be_forced():
    assert seen("<p>a &amp; b</p>", markup="none") == "<p>a &amp; b</p>"
    assert seen("<story-lead>a</story-lead> &amp; b", markup="html") == "a & b"
    assert seen("a &amp; b", markup="html") == "a & b"


@pytest.mark.parametrize(
    "before",
    ["<p><script>", "<p><!--", '<p a="', "<p><main>x<nav>", "<p><plaintext>", "<p>" + "<b>" * 999],
)
def test_what_one_event_leaves_open_does_not_reach_the_next(before):
    decode({"text": before})
    assert seen("<p>é <b>x</b></p>") == "é x"


def test_the_nesting_limit():
    assert seen("<div>" * (MAX_DEPTH - 2) + "x</div>") == "x"
    refused = decode({"text": "<div>" * 800_000 + "</i>" * 800_000})
    assert refused.error == "HTML nested more than 512 levels deep"


def test_markup_that_makes_a_tree_builder_quadratic_takes_little_memory():
    """The standard's parser would copy all 400 open tags into each of 20,000 paragraphs."""
    markup = "<p>" + "".join(f"<b id={n}>" for n in range(400)) + "<p>x</p>" * 20_000
    tracemalloc.start()
    try:
        assert seen(markup) == "\n".join("x" * 20_000)
        assert tracemalloc.get_traced_memory()[1] < 40 * len(markup)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "<p>No.</p><blockquote>one<br>two<p>three</p></blockquote>Yes",
            "No.\n> one\n> two\n> three\nYes",
        ),
        ("<blockquote>a<blockquote><b>b</b> c</blockquote>d</blockquote>", "> a\n> b c\n> d"),
        ("<blockquote> <p></p> </blockquote><p>a</p>", "a"),
        ("<p>Menu</p><main>a<blockquote>never closed</main>", "a\n> never closed"),
        ("<pre>No.\n&gt; one\n&gt;  two</pre><p>a\nb</p>", "No.\n> one\n> two\na b"),
    ],
)
def test_a_quotation_is_marked_as_in_a_plain_mail(markup, text):
    assert seen(markup) == text


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ('<a href=" /a?x=1&amp;y=2 ">b</a><img src="C.png"><a href="/a">', "/a?x=1&y=2 C.png /a"),
        ('<iframe src="a"><a href="b"></a></iframe><embed src="c"><object data="d">', "a c d"),
        ('<video src="a"><source src="b"><track src="c"></video><audio src="d">', "a b d"),
        ('<picture><source srcset="a"><img data-src="b" src="spinner.gif"></picture>', "a b"),
        ('<a href="#top">a</a><a href=" JavaScript:go()">b</a><a href="">c</a><a name="d">', ""),
        ('<img src="a" width="1" height="1"><img src="b" style="width:1px; height: 0">', ""),
        ('<img src="a" width="100" height="1"><img src="b" width="1">', "a b"),
        ('<nav><a href="a">b</a></nav><img hidden src="c"><iframe hidden src="d"></iframe>', ""),
        ('<footer><iframe src="a"></iframe></footer><script src="b"></script>', ""),
        ('<a href="a">b</a><main><a href="c">d</a></main>', "c"),
    ],
)
def test_links_are_those_of_the_story(markup, links):
    assert decode({"text": f"<p>Caption</p>{markup}"}).links == tuple(links.split())


def test_links_come_from_each_html_field_and_are_not_text():
    html = '<a href="https://{0}.example">{0}</a>'.format
    event = decode({"title": html("a"), "text": html("b"), "body": "See https://c.example"})
    assert event.links == ("https://a.example", "https://b.example")
    assert (event.title, event.text) == ("a", "b\n\nSee https://c.example")


def test_an_inline_picture_is_known_by_a_hash():
    pictures = (f'<img src="data:image/png;base64,{"A" * 9000}{end}">' for end in "ABA")
    one, other, again = decode({"text": "<p>Caption</p>" + "".join(pictures)}).links
    assert one == again != other
    assert len(one) < 40


@pytest.mark.parametrize(
    "markup",
    [
        "<![CDATA[{}<br/>End]]>",
        "<![CDATA[<p>{}</p>]]><p>End</p>",
        "<div><![CDATA[{}]]></div><![CDATA[End",
        "<div><!--[CDATA[{}]]--></div>End",
        "<![CDATA[{}]]>\nEnd",
        "<script>//<![CDATA[\nrun()\n//]]></script><p>{}</p>End",
    ],
)
def test_cdata_hides_no_story(markup):
    assert seen(markup.format(STORY)) == f"{STORY}\nEnd"


def test_plain_text_in_cdata_stays_plain():
    event = decode({"title": "<![CDATA[Rent <ELRC>]]>", "text": "<![CDATA[a <b and c> d]]>"})
    assert (event.title, event.text) == ("Rent <ELRC>", "a <b and c> d")


VOID = "area base bgsound br col EMBED hr img input keygen link meta param source track wbr"


@pytest.mark.parametrize("tag", VOID.split())
def test_a_void_element_holds_nothing(tag):
    assert seen(f"<div><{tag} hidden><p>{STORY}</p></div>End") == f"{STORY}\nEnd"
    assert seen(f"<ul><li hidden>Sign in<{tag}><li>{STORY}</ul>") == STORY
    assert seen("<p>" + f"a <{tag}>" * 600).split() == ["a"] * 600
