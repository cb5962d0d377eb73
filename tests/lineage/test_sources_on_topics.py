"""The commands on runs with several inputs, scopes, preferred origins and promotions."""

import json
from copy import copy as clone
from dataclasses import replace

import pytest

from tests.lineage.helpers import Topics, copy, firstcopy, story
from tests.lineage.test_audit_topics import OUTPUTS, Forgery
from tests.support.cluster import Message, unique
from tests.support.service import Service

FOOTER = " ".join(story(99)["text"].split()[:30])
SCOPES = {
    "jobs": {"distinct-by": "city"},
    "loose": {"threshold": 0.6, "ignore": [FOOTER]},
    "trial": {"mode": "tag"},
}
COMPACTED = {"cleanup.policy": "compact", "min.compaction.lag.ms": 86_400_000}


class Platform(Topics):
    """Has a topic of retractions, and perhaps a crawler's topic with other fields."""

    def __init__(self, kafka, input, *settings):
        super().__init__(kafka, input, settings)
        self.retractions = f"{input}.retractions"

    @property
    def service_arguments(self):
        own = ["--retractions", self.retractions, "--group", self.group]
        return [*super().service_arguments, *own]

    def keep_records(self):
        names = (*OUTPUTS, "retractions")
        self.records = {name: self.kafka.read(getattr(self, name)) for name in names}

    def explained(self, which):
        [account] = self.json("explain", which)["events"]
        return account


def crawled(event):
    return {{"id": "guid", "text": "summary"}.get(name, name): one for name, one in event.items()}


@pytest.fixture(scope="module")
def stream(kafka, tmp_path_factory):
    cms, rss = kafka.topic(), kafka.topic()
    settings = ["--input", rss, "--inputs", f"{rss}={{id: guid, text: summary}}"]
    settings += ["--scope", "tenant", "--prefer", f"{cms},{rss}", "--threshold", "0.95"]
    settings += [f"--scopes={name}={json.dumps(section)}" for name, section in SCOPES.items()]
    run = Platform(kafka, cms, *settings)
    with_footer = copy(3)["text"] + " " + FOOTER
    early = [
        story(1, "scraped", tenant="daily"),
        story(2, "north", tenant="jobs", city="Northport"),
        story(2, "south", tenant="jobs", city="Southport"),
        story(3, tenant="loose"),
        {"id": "with-footer", "text": with_footer, "tenant": "loose"},
        story(4, "on-trial", tenant="trial"),
        story(5, "first", tenant="leaving"),
        story(5, "second", tenant="leaving"),
    ]
    kafka.produce(rss, list(map(crawled, early)))
    service = Service(tmp_path_factory.mktemp("service"), *run.arguments).start()
    try:
        service.wait_for(lambda: service.metric("firstcopy_events_total") == 8, "the crawler")
        run.produce(
            story(1, "own", tenant="daily"),
            story(4, "own-trial", tenant="trial"),
            story(4, "tagged", tenant="trial"),
        )
        run.drained_by(service)
        place = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", cms]
        assert firstcopy("erase", "--scope", "leaving", *place).exit_code == 0
        run.rss = rss
        run.keep_records()
        yield run
    finally:
        service.kill()


def test_a_run_passes_by_the_settings_of_each_input_and_scope(stream):
    report = stream.json("audit")
    counted = ("records", "duplicates", "similarities", "preferred", "unchecked", "erased")
    assert [report[name] for name in counted] == [11, 3, 3, 2, {}, ["leaving"]]
    assert "(2 preferred)" in stream.run("audit").stdout


def test_a_trial_that_has_ended_lacks_no_retraction(stream):
    ended = clone(stream)
    ended.settings = [one for one in stream.settings if not one.startswith("--scopes=trial")]
    assert ended.json("audit")["unchecked"] == {"tag": 1}


def retract(forgery, **fields):
    first = forgery.records["retractions"][0]
    forgery.records["retractions"].append(replace(first, value=first.json | fields))


def test_a_retraction_is_there_exactly_once(stream):
    def breaches(tamper):
        forgery = Forgery(stream)
        tamper(forgery)
        return forgery.publish().breaches()

    scraped, own, north = f"{stream.rss}:0:0", f"{stream.input}:0:0", f"{stream.rss}:0:1"
    assert breaches(lambda f: f.records["retractions"].clear()) == {("retraction", own)}
    assert breaches(retract) == {("retraction", scraped)}
    assert breaches(lambda f: retract(f, source=north)) == {("retraction", north)}
    assert breaches(lambda f: f.remove("0:0")) == {("missing", own), ("retraction", scraped)}
    assert breaches(lambda f: f.change("0:0", lineage={"similarity": "0.97"})) == {
        ("similarity", own)
    }


def test_retractions_that_are_gone_are_not_a_breach(stream):
    absent = clone(stream)
    absent.retractions = unique()
    assert absent.json("audit")["unchecked"] == {"no_retractions": 1}
    trimmed = Forgery(stream).publish(also=["retractions"])
    trimmed.trim(trimmed.retractions, {0: 1})
    assert trimmed.json("audit")["unchecked"] == {"retention": 1}


def test_explain_says_what_was_replaced_kept_apart_or_erased(stream):
    own = {"id": "own", "source": f"{stream.input}:0:0"}
    scraped = stream.explained("scraped")
    assert (scraped["origin"], scraped["replaced_by"]) == (stream.rss, own)
    assert stream.explained("on-trial")["replaced_by"]["id"] == "own-trial"
    assert "replaces   scraped" in stream.run("explain", "own").stdout
    assert stream.explained("north")["kept_apart"] is None
    assert 'city is "Southport" here, and "Northport"' in stream.run("explain", "south").stdout
    assert (stream.explained("second")["erased"], scraped["erased"]) == (True, False)


@pytest.mark.parametrize(("id", "cause"), [("scraped", "own, of a"), ("second", "was erased")])
def test_a_replaced_or_erased_event_is_not_released(stream, id, cause):
    assert cause in stream.json("release", id, status=1)["cause"]


TABLE = [
    story(1, "scraped", site="rss"),  # 0: replaced by 1, and promoted by 3
    story(1, "own", site="cms"),
    story(1, "late", site="rss"),
    Message(None, "own"),
    story(2, "first", site="cms"),  # 4
    story(2, "second", site="cms"),  # 5: promoted by 6
    Message(None, "first"),
    story(2, "third", site="rss"),  # 7: a copy of 5
    story(3, "stays", site="cms"),
    story(3, "waits", site="cms"),  # 9
    story(4, "resent", site="rss"),
    story(4, "resent", site="rss"),  # 11: promoted by 13
    story(4, "better", site="cms"),
    Message(None, "better"),
]


@pytest.fixture(scope="module")
def table(kafka, tmp_path_factory):
    run = Platform(kafka, kafka.topic(1, COMPACTED), "--origin", "site", "--prefer", "cms,rss")
    run.produce(*TABLE)
    service = Service(tmp_path_factory.mktemp("service"), *run.arguments).start()
    try:
        run.drained_by(service).stop()
    finally:
        service.kill()
    run.keep_records()
    return run


def test_a_promotion_is_no_double(table):
    report = table.json("audit")
    counted = ("records", "clean", "duplicates", "promoted", "unchecked")
    assert [report[name] for name in counted] == [14, 9, 5, 3, {}]
    assert report["orphans"]["count"] == 0


def promotion(forgery, name):
    clean = forgery.records["clean"]
    wanted = forgery.source(name), "promoted"
    return next(one for one in clean if (one.lineage["source"], one.lineage["reason"]) == wanted)


def promote_again(name):
    return lambda forgery: forgery.records["clean"].append(promotion(forgery, name))


TAMPERING = {
    "a duplicate promoted twice": (promote_again("0:5"), {"doubled": "0:5"}),
    "a replaced event promoted twice": (promote_again("0:0"), {"doubled": "0:0"}),
    "a kept event promoted": (
        lambda f: f.repeat("0:8", lineage={"reason": "promoted"}),
        {"doubled": "0:8"},
    ),
    "promoted without a delete": (
        lambda f: f.repeat("0:9", "clean", lineage={"reason": "promoted", "match": None}),
        {"doubled": "0:9"},
    ),
    "its duplicate lost": (lambda f: f.records["duplicates"].pop(1), {"missing": "0:5"}),
    "a promotion lost": (
        lambda f: f.records["clean"].remove(promotion(f, "0:5")),
        {"original": "0:7"},
    ),
    "a return lost": (
        lambda f: f.records["clean"].remove(promotion(f, "0:0")),
        {"retraction": "0:0"},
    ),
    "a lift lost": (lambda f: f.records["retractions"].pop(1), {"retraction": "0:0"}),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_a_wrong_promotion_is_a_breach(table, name):
    forgery, (tamper, expected) = Forgery(table), TAMPERING[name]
    tamper(forgery)
    forged = forgery.publish(COMPACTED)
    assert forged.breaches() == {(kind, forgery.source(at)) for kind, at in expected.items()}


def test_promotions_pass_once_clean_is_compacted(table):
    forgery = Forgery(table)
    latest = {one.key: one for one in forgery.records["clean"]}
    forgery.records["clean"] = [one for one in forgery.records["clean"] if latest[one.key] is one]
    assert forgery.publish(COMPACTED).json("audit")["unchecked"].keys() == {"compaction"}


def test_a_preferred_copy_may_be_compacted_away_by_its_own_promotion(topics, serve):
    run = topics("--origin", "site", "--prefer", "cms,wire,rss", config=COMPACTED)
    run.produce(
        *(story(1, site, site=site) for site in ("rss", "wire", "cms")), Message(None, "cms")
    )
    run = Platform(run.kafka, run.input, *run.settings)
    run.drained_by(serve(run))
    run.keep_records()
    forgery = Forgery(run)
    assert forgery.remove("0:1").lineage["reason"] == "preferred"
    assert forgery.publish(COMPACTED).json("audit")["unchecked"] == {"compaction": 1}


def test_explain_and_release_know_a_promotion(table):
    second, scraped = table.explained("second"), table.explained("scraped")
    assert (second["reason"], second["original"]["id"]) == ("promoted", "first")
    assert [each["id"] for each in second["copies"]] == ["third"]
    assert (scraped["reason"], scraped["promoted"], scraped["replaced_by"]) == ("new", True, None)
    assert table.json("release", "second")["cause"] == "it was promoted"
