"""`tune` and `learn` for one scope."""

import json
import shlex
from pathlib import Path

import pytest
import yaml

from firstcopy.corpus.tune import trial
from tests.corpus.test_learn import answers, pair
from tests.corpus.tune.helpers import run, save, step, tune
from tests.lineage.helpers import copy, story

CONFIG = """
scope: site
preset: plain
scopes:
  "007": {threshold: 0.95, window: 7d, preset: plain}
"""
OWN = [make(n, site="007") for n in range(3) for make in (story, copy)]
EVENTS = [story(n, site="big") for n in range(30)] + OWN + [story(9, site="big")] * 30


@pytest.fixture(autouse=True)
def _in_a_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trial, "STEPS", [0.7])
    Path("config.yaml").write_text(CONFIG)


def as_file(events):
    return save(".", "".join(json.dumps(event) + "\n" for event in events))


def test_tune_samples_the_scope_with_its_settings_and_prints_its_section():
    given = as_file(EVENTS), "--config", "config.yaml"
    report = tune(".", *given, "--for-scope", "007", "--sample", 6)
    assert (report["events"], report["threshold"], report["window_seconds"]) == (6, 0.95, 604800)
    assert (step(report, 0.7)["removed"], step(report, 0.95)["removed"]) == (3, 0)
    section = yaml.safe_load(report["section"])["scopes"]["007"]
    assert (section["threshold"], section["window"]) == (0.95, "7d")
    assert "threshold: 0.7" in Path("report.html").read_text()
    assert tune(".", *shlex.split(report["command"])[2:])["steps"] == report["steps"]
    assert report["section"] in run("tune", *given, "--for-scope", "007").stdout
    assert any("--for-scope" in note for note in tune(".", *given)["notes"])


def test_on_a_topic_it_looks_back_until_it_has_the_scope_s_events(kafka):
    kafka.produce(topic := kafka.topic(), EVENTS)
    place = "--bootstrap-servers", kafka.bootstrap_servers, "--input", topic, "--scope", "site"
    report = tune(".", *place, "--for-scope", "007", "--sample", 4)
    assert (report["events"], step(report, 0.7)["removed"]) == (4, 2)


@pytest.mark.parametrize(
    ("more", "cause"), [((), "needs --scope"), (("--scope", "site"), "no event of the scope 7")]
)
def test_a_scope_that_is_not_there_is_named(more, cause):
    result = run("tune", as_file(EVENTS), "--for-scope", "7", *more)
    assert (result.exit_code, cause in result.output) == (2, True)


@pytest.mark.parametrize("config", [("--config", "config.yaml"), ()])
def test_the_section_that_learn_prints_takes_back_a_preset(config):
    Path("config.yaml").write_text(CONFIG.replace("0.95", "0.75"))
    Path("answers.jsonl").write_bytes(answers(("wording", "copy", 12), ("figure", "distinct", 8)))
    section = run("learn", "answers.jsonl", "--for-scope", "007", *config).stdout
    assert ("window: 7d" in section) == bool(config)
    Path("learned.yaml").write_text(f"scope: site\npreset: plain\n{section}")

    events = [
        event | {"site": site}
        for site in ("007", "big")
        for seed, kind in enumerate(("wording", "figure"), 100)
        for event in pair(seed, kind)
    ]
    run("file", as_file(events), "--config", "learned.yaml", "--duplicates", "duplicates.jsonl")
    lines = Path("duplicates.jsonl").read_text().splitlines()
    assert [json.loads(line)["lineage"]["source"][-1] for line in lines] == ["2", "6", "8"]
