"""The script's endpoints, before real replicas. test_browser.py has the review server as well."""

import base64
import json
import re
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from firstcopy.errors import SettingsError
from firstcopy.kafka.shards import shard_of_scope
from firstcopy.settings.base import build_settings
from firstcopy.settings.review import ReviewSettings
from firstcopy.web.http import server as http_server
from firstcopy.web.http.model import Refusal
from firstcopy.web.http.server import listen, running
from firstcopy.web.review.tokens import ReviewTokens
from firstcopy.web.review.widget import tokens
from firstcopy.web.review.widget.endpoints import application
from firstcopy.web.review.widget.notices import KnownArticle
from firstcopy.web.review.widget.tokens import LIFETIME_SECONDS, TokenClaims, TokenSigner
from tests.support.processes import free_port
from tests.web.http.replica import STORIES, TOKEN
from tests.web.http.retold import EXCERPT, REWRITE
from tests.web.review.widget.client import MAIN_TOKEN, ORIGIN, post

RELEASE = STORIES["ferry-release"]
DRAFT = {name: STORIES["ferry-wire"][name] for name in ("title", "text")}


def settings_for(ports, **values):
    urls = [f"http://127.0.0.1:{port}" for port in ports]
    usual = {"review_token": MAIN_TOKEN, "check_token": TOKEN, "allow_origin": ORIGIN}
    return build_settings(ReviewSettings, usual | {"check_url": urls} | values)


class Widget:
    def __init__(self, stack, ports, find, values):
        listener = stack.enter_context(listen("127.0.0.1:0", "--listen"))
        self.port = listener.getsockname()[1]
        app = application(settings_for(ports, **values), MAIN_TOKEN, find, listener)
        stack.enter_context(running(app, listener, keep_alive=True))

    def mint(self, scope=None, token=MAIN_TOKEN, **headers):
        return post(self.port, "/tokens", {"scope": scope}, token, **headers)

    def check(self, draft, scope=None, token=None, origin=ORIGIN):
        token = token or self.mint(scope).json["token"]
        return post(self.port, "/check", draft, token, Origin=origin)

    def told(self, draft, scope=None):
        notices = self.check(draft, scope).json["notices"]
        return [each["before"] + each["headline"] + each["after"] for each in notices]


@pytest.fixture
def widget():
    """Starts one that asks these ports. Unless told otherwise, a headline is its source."""
    with ExitStack() as stack:
        yield lambda *ports, find=lambda source, *_: KnownArticle(source, None), **values: Widget(
            stack, ports, find, values
        )


def test_warns_of_a_copy_but_not_of_the_article_itself(start, widget):
    replica = start(id="feed,id")
    replica.publish(RELEASE | {"feed": "wire", "id": 17})
    told = widget(replica.port, id="feed,id").told
    dearer = {"title": RELEASE["title"], "text": RELEASE["text"].replace("48", "84")}

    assert told(DRAFT) == told(DRAFT | {"id": "wire,18"}) == ["This looks like news:0:0."]
    assert told(dearer) == [
        "This looks like news:0:0, but it has another figure or date: “84 million”."
    ]
    for own in ("wire,17", ["wire", 17]):
        assert told(DRAFT | {"id": own}) == told(dearer | {"id": own}) == []
    assert told({"text": "Something else."}) == told({"text": " "}) == []


def test_with_stories_it_warns_of_excerpts_and_rewrites_but_not_of_an_articles_own(start, widget):
    replica = start(stories="on")
    replica.publish(RELEASE)
    told = widget(replica.port).told

    assert told({"text": EXCERPT}) == ["This looks like an excerpt of news:0:0."]
    assert told({"text": REWRITE}) == ["This looks like a rewrite of news:0:0."]
    assert told({"title": "Why commuters cheer", "text": EXCERPT}) == [
        "Most of this is also in news:0:0."
    ]
    assert told({name: STORIES["buses"][name] for name in DRAFT}) == []
    assert len(told({"title": RELEASE["title"], "text": RELEASE["text"].replace("48", "84")})) == 1
    assert replica.publish({"id": "teaser", "text": EXCERPT})["relation"] == "excerpt"
    assert "This looks like a longer version of news:0:1." in told({"text": RELEASE["text"]})
    assert told({"text": RELEASE["text"], "id": RELEASE["id"]}) == []


def test_the_first_words_of_a_new_article_bring_no_warning(start, widget):
    replica = start(stories="on")
    replica.publish(RELEASE)
    told, words = widget(replica.port).told, RELEASE["text"].split()

    for count in (4, 8, 14):
        assert told({"text": " ".join(words[:count])}) == []
        assert told({"title": "Bridge reopens", "text": " ".join(words[:count])}) == []
    assert told({"text": " ".join(words[:40])}) == ["This looks like an excerpt of news:0:0."]


@pytest.mark.parametrize(
    ("published", "layout"),
    [
        (["courier-choir"], "{story} {frame}"),
        (["ferry-release"], "{story} {frame}"),
        (["ferry-release", "comet", "buses"], "{frame} {story}"),
    ],
)
def test_a_short_story_in_the_sites_frame_brings_no_warning(start, widget, published, layout):
    replica = start(stories="on")
    story, frame = STORIES["courier-flood"]["text"].split(". ", 1)
    for name in published:
        text = layout.format(story=STORIES[name]["text"].removesuffix(frame), frame=frame)
        replica.publish(STORIES[name] | {"text": text})
    told = widget(replica.port).told

    text = layout.format(story=f"{story}.", frame=frame)
    assert told({"title": STORIES["courier-flood"]["title"], "text": text}) == []
    assert told({"text": text}) == []
    dated = layout.format(story="Bus fares go up by 20 cents on Monday.", frame=frame)
    assert told({"title": "Fares rise", "text": dated}) == []


def test_copies_come_first_once_each_and_namesakes_are_told_apart(start, widget):
    replica = start(stories="on")
    shorter = " ".join(RELEASE["text"].split()[:-12])
    texts = [EXCERPT, RELEASE["text"].replace("48", "84"), shorter]
    for number, text in enumerate(texts):
        replica.publish({"id": number, "text": text})
    told = widget(replica.port, find=lambda *_: KnownArticle("Ferries", None)).told(
        {"text": RELEASE["text"]}
    )

    assert told[0].startswith("This looks like Ferries (id 2, of 20")
    named = [re.search(r"id (\d)", each)[1] for each in told]
    assert sorted(named) == ["0", "1", "2"]


@pytest.mark.parametrize("path", ["/check", "/tokens"])
def test_a_connection_that_has_shown_a_token_outlasts_a_strangers(start, widget, monkeypatch, path):
    monkeypatch.setattr(http_server, "MOST_CONNECTIONS", 1)  # ends one as its deadline does
    served = widget(start().port)
    if path == "/check":
        body, token, headers = DRAFT, served.mint().json["token"], {"Origin": ORIGIN}
    else:
        body, token, headers = {}, MAIN_TOKEN, {}
    with closing(HTTPConnection("127.0.0.1", served.port, timeout=120)) as proxy:
        for _ in range(2):
            proxy.request(
                "POST", path, json.dumps(body), headers | {"Authorization": f"Bearer {token}"}
            )
            with proxy.getresponse() as response:
                assert (response.status, bool(response.read())) == (200, True)
            assert served.mint(token="wrong").status == 401


def test_the_token_of_a_scope_gets_tokens_for_its_own_authors_only(start, widget):
    served = widget(start(scope="site").port, scope="site")
    north = ReviewTokens(MAIN_TOKEN, {}).of_scope("north")
    for named in (None, "north"):
        assert (
            TokenSigner(MAIN_TOKEN).read(served.mint(named, north).json["token"]).scope == "north"
        )
    assert served.mint("south", north).status == 403
    assert served.check(DRAFT, token=north).status == 401
    assert ReviewTokens(MAIN_TOKEN, {}).read(served.mint("north").json["token"]) is None


def test_a_match_that_the_review_server_lacks_is_still_a_warning(start, widget):
    replica = start()
    replica.publish(RELEASE)
    told = widget(replica.port, find=lambda *_: None).told
    assert told(DRAFT) == ["This looks like an earlier article."]


@pytest.mark.parametrize("by_partition", [False, True])
def test_a_token_sees_its_own_scope_on_whichever_shard(start, widget, by_partition):
    sharded = {"scope": "site,@header.language", "shards": 2, "partitioned_by_scope": by_partition}
    replicas = [start(**sharded, shard=shard) for shard in range(2)]
    sites = {shard_of_scope(f"{site},en", 2): site for site in "abcdefgh"}
    for shard, site in sites.items():
        home = replicas[1 - shard if by_partition else shard]
        home.publish(RELEASE | {"site": site}, headers=[("language", b"en")])
    served = widget(
        *(r.port for r in replicas), find=lambda _, scope, __: KnownArticle(scope, None), **sharded
    )

    for site in sites.values():
        assert served.told(DRAFT, [site, "en"]) == [f"This looks like {site},en."]
        assert served.told(DRAFT, [site, "fr"]) == []
    assert served.check(DRAFT | {"scope": [sites[0], "en"]}, [sites[0], "fr"]).status == 403
    assert [served.mint(scope).status for scope in (None, "", ["a"], ["a", ""])] == [400] * 4


def test_only_a_server_with_the_main_token_mints_and_only_listed_pages_check(widget):
    served = widget(free_port())
    token = served.mint().json["token"]

    assert served.mint(token=token).status == served.mint(token=TOKEN).status == 401
    assert served.mint(Origin=ORIGIN).status == 403
    assert "--scope is not set" in served.mint("north").json["error"]
    assert served.check(DRAFT, token=MAIN_TOKEN).status == 401
    for origin in ("https://cms.example.org", "http://cms.example", "null", ""):
        refused = served.check(DRAFT, origin=origin)
        assert (refused.status, refused.getheader("access-control-allow-origin")) == (403, None)


def test_requests_are_bounded_and_an_absent_service_is_logged_once(widget, caplog, monkeypatch):
    monkeypatch.setattr("firstcopy.web.review.widget.tokens.PERIOD_SECONDS", 3600)
    port = free_port()
    served = widget(port, check_max_size="2KiB")
    token = served.mint().json["token"]

    answers = [served.check(DRAFT, token=token) for _ in range(tokens.MOST_FOR_A_TOKEN + 1)]
    assert [answer.status for answer in answers] == [503] * tokens.MOST_FOR_A_TOKEN + [429]
    assert answers[-1].getheader("access-control-allow-origin") == ORIGIN
    assert str(port) not in answers[0].json["error"]
    assert caplog.text.count(f"cannot check drafts at http://127.0.0.1:{port}") == 1
    assert served.check({"text": "a" * 2048}).status == 413
    assert served.check(b"[]").status == 400


def test_a_token_ends_with_its_time_or_the_main_token_and_cannot_be_altered():
    now = [1000.0]
    passes = TokenSigner(MAIN_TOKEN, lambda: now[0])
    token = passes.mint("north")
    claims, signature = token.split(".")
    south = base64.urlsafe_b64encode(base64.urlsafe_b64decode(claims).replace(b"nor", b"sou"))

    now[0] += LIFETIME_SECONDS - 1
    assert TokenSigner(MAIN_TOKEN, lambda: now[0]).read(token).scope == "north"
    other = TokenSigner(f"{MAIN_TOKEN}2", lambda: now[0]).mint("north")
    for wrong in (f"{south.decode()}.{signature}", claims, f"{claims}.é", "", other):
        with pytest.raises(Refusal):
            passes.read(wrong)
    now[0] += 1
    with pytest.raises(Refusal):
        passes.read(token)


def test_new_tokens_do_not_lift_a_scopes_limit_which_spares_other_scopes():
    now = [0.0]
    counted = tokens.RateLimits(lambda: now[0])
    for serial in range(tokens.MOST_FOR_A_SCOPE):
        counted.count(TokenClaims("north", 0, str(serial)))
    with pytest.raises(Refusal):
        counted.count(TokenClaims("north", 0, "new"))
    counted.count(TokenClaims("south", 0, "new"))
    now[0] += tokens.PERIOD_SECONDS
    counted.count(TokenClaims("north", 0, "new"))


def test_origins_are_spelled_as_a_browser_spells_them():
    typed = "HTTPS://CMS.Example:443/admin/, http://[::1]:8000,https://bücher.example"
    spelled = "https://cms.example", "http://[::1]:8000", "https://xn--bcher-kva.example"
    assert settings_for([1], allow_origin=typed).allow_origin == spelled


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"allow_origin": "*"}, "a scheme and a host"),
        ({"allow_origin": "https://*.example"}, "without \\*"),
        ({"allow_origin": "cms.example"}, "a scheme and a host"),
        ({"check_token": None}, "Set FIRSTCOPY_CHECK_TOKEN"),
        ({"check_url": []}, "needs --check-url"),
        ({"shards": 2, "scope": "site"}, "2 in all"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_the_start(values, words):
    with pytest.raises(SettingsError, match=words):
        application(settings_for([1], **values), MAIN_TOKEN, lambda *_: None, None)
