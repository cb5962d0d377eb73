"""Each alert fires when it should and no other does, as judged by `promtool test rules`."""

import json
import re

import pytest
import yaml

from tests.deploy.chart import ALERTS, ROOT, output, render

RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
NAMES = {rule["alert"] for rule in RULES if "alert" in rule}

# Series have one sample a minute, for three hours. Troubles start after two.
NEW = 'events_total{outcome="clean",reason="new"}'
NEAR = 'events_total{outcome="duplicate",reason="near"}'
UNCHECKED = 'events_total{outcome="clean",reason="unchecked"}'
DEAD = 'events_total{outcome="dead_letter",reason="error"}'
OWNER, STANDBY = 'role{role="owner"}', 'role{role="standby"}'
COMMITTED, FAILED = 'transactions_total{result="committed"}', 'transactions_total{result="failed"}'
STALLS = 'stalls_total{step="commit"}'
CHECKED = "input_checked_timestamp_seconds"


def level(before, after=None):
    return f"{before}+0x119 {before if after is None else after}+0x60"


def rising(before, after=None):
    return f"0+{before}x119 {before * 120}+{before if after is None else after}x60"


REPLICA = {
    **dict.fromkeys(("info", "shards"), level(1)),
    **dict.fromkeys((NEW, NEAR, UNCHECKED, DEAD, OWNER, STANDBY, CHECKED), level(0)),
    **dict.fromkeys(("input_lag_records", "input_lag_seconds", "changelog_lag_records"), level(0)),
    **dict.fromkeys(("input_lost_records_total", "input_skipped_records_total"), level(0)),
    "disk_size_bytes": level(100_000),
    "disk_free_bytes": level(80_000),
}
HEALTHY = {
    "a": REPLICA | {OWNER: level(1), NEW: rising(90), NEAR: rising(10), CHECKED: rising(60)},
    "b": REPLICA | {STANDBY: level(1)},
}
STOPPED = {NEW: rising(90, 0), NEAR: rising(10, 0)}
IDLE = {NEW: level(0), NEAR: level(0)}


def until_trouble(series):
    return {name: values.split()[0] + " stale" for name, values in series.items()}


def case(firing="", minute=150, a=None, b=None):
    """Replicas `a` and `b` as changes to a healthy pair, and the alert that fires at `minute`."""
    pods = {"a": HEALTHY["a"] | (a or {}), "b": HEALTHY["b"] | (b or {})}
    return pods, minute, firing and f"Firstcopy{firing}"


GONE = {pod: until_trouble(series) for pod, series in HEALTHY.items()}
CASES = {
    "healthy": case(),
    "no events at all": case(a=IDLE),
    "the input goes quiet": case(a=STOPPED, minute=180),
    "all replicas vanish": case("NoOwner", 125, **GONE),
    "all replicas vanished a moment ago": case(minute=122, **GONE),
    "replicas take over only to crash": case(
        "NoOwner", 132, a=GONE["a"] | {OWNER: "1x119" + " stale _ 1" * 9}, b=GONE["b"]
    ),
    "no replica was ever seen": ({}, 15, "FirstcopyShardMissing"),
    "a second shard never starts": case("ShardMissing", a={"shards": level(2)}),
    "nobody takes over": case("NoOwner", a=STOPPED | {OWNER: level(1, 0)}),
    "a handover": case(
        minute=122,
        a=STOPPED | {OWNER: level(1, 0), STANDBY: level(0, 1)},
        b={OWNER: "0x120 1x60", STANDBY: "1x120 0x60", CHECKED: rising(60)},
    ),
    "lag and no progress": case("Stalled", 129, a=STOPPED | {"input_lag_records": level(0, 5)}),
    "the owner cannot measure its lag": case("Stalled", 129, a=STOPPED | {CHECKED: rising(60, 0)}),
    "every commit fails": case("Stalled", 132, a=STOPPED | {FAILED: rising(0, 1)}),
    "some commits fail": case(a={FAILED: rising(0, 1), COMMITTED: rising(50)}),
    "a broker restarts under an idle stream": case(minute=124, a=IDLE | {FAILED: level(0, 4)}),
    "owners keep yielding": case("OwnersYielding", 126, a={STALLS: rising(0, 1)}),
    "replicas yield in turn": case(
        "OwnersYielding", 125, a={STALLS: level(0, 2)}, b={STALLS: level(0, 1)}
    ),
    "an owner yields twice": case(minute=125, a={STALLS: level(0, 2)}),
    "owners yielded a while ago": case(a={STALLS: level(0, 5)}),
    "lag that is all another shard's": case(
        a=IDLE | {"input_lag_records": level(5), "input_skipped_records_total": rising(100)}
    ),
    "an old backlog grows": case(
        "FallingBehind", a={"input_lag_records": rising(0, 50), "input_lag_seconds": rising(0, 30)}
    ),
    "a backfill shrinks": case(
        a={"input_lag_records": "90000-100x180", "input_lag_seconds": rising(60)}
    ),
    "the standby vanishes": case("NoWarmStandby", b=GONE["b"]),
    "the standby trails": case("NoWarmStandby", b={"changelog_lag_records": level(0, 5000)}),
    "the standby restores for a while": case(minute=130, b={STANDBY: level(1, 0)}),
    "input is lost": case("InputLost", a={"input_lost_records_total": level(0, 40)}),
    "input is lost before the first scrape": case(
        "InputLost", a={"input_lost_records_total": "_x119 40x60"}
    ),
    "input was lost long ago": case(a={"input_lost_records_total": level(40)}),
    "one dead letter": case("DeadLetters", 125, a={DEAD: level(0, 1)}),
    "a dead letter before the first scrape": case("DeadLetters", 125, a={DEAD: "_x119 1x60"}),
    "a dead letter an hour ago": case(minute=180, a={DEAD: level(0, 1)}),
    "a field is renamed": case(
        "EventsWithoutText", a={NEW: rising(90, 40), UNCHECKED: rising(0, 50)}
    ),
    "a few events lack text": case(a={UNCHECKED: rising(5)}),
    "a trickle lacks text": case(minute=135, a=IDLE | {UNCHECKED: level(0, 3)}),
    "duplicates surge": case("DuplicateShareChanged", 180, a={NEAR: rising(10, 60)}),
    "duplicates cease": case("DuplicateShareChanged", 180, a={NEAR: rising(10, 0)}),
    "a large share moves far": case("DuplicateShareChanged", 180, a={NEAR: rising(90, 900)}),
    "duplicates drift": case(minute=180, a={NEAR: rising(10, 15)}),
    "a tiny share triples": case(minute=180, a={NEAR: rising(1, 3)}),
    "a trickle is all duplicates": case(minute=180, a={NEW: rising(1, 0), NEAR: rising(0, 1)}),
    "the disk is nearly full": case("DiskFilling", b={"disk_free_bytes": level(5000)}),
    "the disk fills within a day": case("DiskFilling", b={"disk_free_bytes": "60000-100x180"}),
    "the disk fills within a month": case(b={"disk_free_bytes": "45000-1x180"}),
}  # fmt: skip


def input_series(pods, namespace):
    for pod, series in pods.items():
        for selector, values in series.items():
            name, _, own = selector.removesuffix("}").partition("{")
            labels = f'namespace="{namespace}",group="firstcopy-news",shard="0",pod="{pod}",{own}'
            yield {"series": f"firstcopy_{name}{{{labels}}}", "values": values}


def expect(tmp_path, rules, series, minute, firing):
    question = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{minute}m",
        "exp_samples": [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else [],
    }
    test = {"interval": "1m", "input_series": list(series), "promql_expr_test": [question]}
    path = tmp_path / "test.yaml"
    path.write_text(json.dumps({"rule_files": [str(rules)], "tests": [test]}))
    assert "SUCCESS" in output("promtool", "test", "rules", path)


@pytest.mark.parametrize("name", CASES)
def test_alert(tmp_path, name):
    pods, minute, firing = CASES[name]
    expect(tmp_path, ALERTS, input_series(pods, "media"), minute, firing)


def test_every_alert_fires_in_some_case():
    assert {firing for _, _, firing in CASES.values() if firing} == NAMES


def test_a_releases_rules_see_that_release_alone(tmp_path):
    (rule,) = render("--set=monitoring.prometheusRule.enabled=true")["PrometheusRule"]
    rules = tmp_path / "rules.yaml"
    rules.write_text(yaml.safe_dump(rule["spec"]))
    ownerless, minute, firing = CASES["nobody takes over"]

    for ours, theirs, expected in [(ownerless, HEALTHY, firing), (HEALTHY, ownerless, "")]:
        series = [*input_series(ours, "media"), *input_series(theirs, "staging")]
        expect(tmp_path, rules, series, minute, expected)


def test_every_alert_links_to_its_entry_in_the_runbook():
    headings = re.findall(r"^## (Firstcopy\w+)$", (ROOT / "docs/runbook.md").read_text(), re.M)
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in RULES if "alert" in rule}
    assert links == {name: f"docs/runbook.md#{name.lower()}" for name in headings}
