"""Metrics by origin and by scope, and the dashboard's panels for them."""

import pytest

from firstcopy.events.model import Event, Record
from firstcopy.matching.verdict import Original, Verdict
from firstcopy.observe.breakdown import MOST_ORIGINS, MOST_SCOPES, OTHERS
from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings
from firstcopy.web.http.health import serving
from tests.deploy.prometheus import scraping
from tests.deploy.test_pod import dashboard_queries
from tests.observe.test_metrics import NEW, samples, value
from tests.support.processes import wait_for

NAMES = {"clean": "a", "duplicates": "b", "dead_letter": "c", "group": "news"}


@pytest.fixture
def metrics_with(tmp_path):
    return lambda **settings: Metrics(
        ServiceSettings(**NAMES, **settings), group="news", shard=0, state_dir=tmp_path
    )


def event(topic, scope="", **more):
    return Event(Record(b"x", f"{topic}:0", 0), 0, scope=scope, **more)


def like(topic, outcome="duplicate", reason="near", origin=None):
    return Verdict(outcome, reason, Original("a", f"{topic}:3:7", 0, 0.9, origin=origin))


def commit_a_batch(metrics):
    batch = [
        (event("wire", "north"), NEW),
        (event("rss", "north"), like("wire")),
        (event("rss", "north"), like("wire")),
        (event("rss", 'so"uth\n'), NEW),
        (event("cms", 'so"uth\n'), like("rss", "clean", "preferred")),
        (event("cms", None), Verdict("dead_letter", "error", error="not JSON")),
        (event("cms", None, foreign=True), Verdict("clean", "tombstone")),
    ]
    metrics.committed(*zip(*batch, strict=True))


def counted(metrics, name):
    found = (each for each in samples(metrics) if each.name == f"firstcopy_{name}_total")
    return {tuple(each.labels.values())[2:]: each.value for each in found if each.value}


def test_a_batch_is_counted_by_origin_and_by_scope(metrics_with):
    metrics = metrics_with(input="rss,wire,cms", scope="site")
    commit_a_batch(metrics)

    assert counted(metrics, "copies") == {("rss", "wire"): 2, ("rss", "cms"): 1}
    assert counted(metrics, "origin_events") == {
        **{(origin, "clean"): 1 for origin in ("rss", "wire", "cms")},
        ("rss", "duplicate"): 2,
        ("cms", "dead_letter"): 1,
    }
    assert counted(metrics, "scope_events") == {
        ("north", "clean"): 1,
        ("north", "duplicate"): 2,
        ('so"uth\\n', "clean"): 2,
        ("", "dead_letter"): 1,
    }


def test_names_are_bounded_and_a_preferred_origin_keeps_its_own(metrics_with):
    metrics = metrics_with(input="news", scope="site", origin="feed", prefer="cms")
    events = [event("news", f"scope-{n}", origin=f"feed-{n}" * 50) for n in range(1000)]
    metrics.committed(events, [like("news", origin=f"other-{n}") for n in range(1000)])
    metrics.committed([event("news", "scope-0", origin="cms")], [NEW])

    for name, most in (("scope_events", MOST_SCOPES), ("origin_events", MOST_ORIGINS)):
        counts = counted(metrics, name)
        assert (len({label for label, _ in counts}), sum(counts.values())) == (most + 1, 1001)
        assert max(len(label) for label, _ in counts) <= 101
    assert value(metrics, "origin_events_total", origin="cms", outcome="clean") == 1
    assert counted(metrics, "copies")[OTHERS, OTHERS] == 1000 - (MOST_ORIGINS - 1)


def test_prometheus_fills_the_panels(metrics_with, tmp_path):
    metrics = metrics_with(input="rss,wire,cms", scope="site")
    queries = dict(dashboard_queries("news"))

    def ranked(title, *labels):
        found = prometheus.get("query", query=queries[title])["result"]
        found.sort(key=lambda series: -float(series["value"][1]))
        return [tuple(series["metric"].get(label) for label in labels) for series in found]

    with (
        serving(metrics, "127.0.0.1:0") as port,
        scraping(tmp_path, [f"127.0.0.1:{port}"]) as prometheus,
    ):
        for total in (3, 6):
            commit_a_batch(metrics)
            metrics.overruled("near")
            wait_for(lambda t=total: prometheus.numbers("sum(firstcopy_copies_total)") == [t], "it")

        assert ranked("Copies by origin", "origin") == [("rss",)]
        assert ranked("Whom they copy", "origin", "original_origin") == [
            ("rss", "wire"),
            ("rss", "cms"),
        ]
        assert ranked("Share set aside, by origin", "origin")[0] == ("rss",)
        assert ranked("Events by scope", "scope")[0] == ("north",)
        assert max(prometheus.numbers(queries["Share set aside, by scope"])) == pytest.approx(2 / 3)
        assert ranked("Verdicts that people overruled", "match")[0] == ("near",)
