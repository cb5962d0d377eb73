"""Several inputs, retractions, promotions and erasure, on a broker."""

import json
import shutil

import pytest
from click.testing import CliRunner

from firstcopy.cli import main
from tests.kafka.stories import story
from tests.support.cluster import Message, unique

COMPACTED = {"cleanup.policy": "compact"}


@pytest.fixture
def command(kafka):
    def run(topic, *arguments, status=0):
        place = ["--bootstrap-servers", kafka.bootstrap_servers, "--input", topic]
        result = CliRunner().invoke(main, [*arguments, *place])
        assert result.exit_code == status, result.output
        return result.output

    return run


def outputs(group):
    names = {name: f"{group}.{name}" for name in ("clean", "duplicates", "dead_letter")}
    return names | {"group": group}


def kept(kafka, topic):
    return [(m.key and m.key.decode(), m.lineage["reason"]) for m in kafka.read(f"{topic}.clean")]


def test_each_input_is_checked_against_its_own_records_when_they_come(kafka, start):
    cms, rss, names = kafka.topic(), kafka.topic(), outputs(unique())
    kafka.produce(cms, [story(1)])
    replica = start([cms, rss], inputs={rss: {"text": "summary"}}, **names).judges(1)
    kafka.produce(rss, [{"description": story(n)["text"]} for n in range(600)])
    refusal = replica.refusal()
    assert f"input {rss}: no text in any of 500 events: looked for summary" in refusal
    assert "Set `text` in its section of `inputs`" in refusal

    start([cms, rss], inputs={rss: {"text": "description"}}, **names).judges(600)
    assert [len(kafka.read(names[one])) for one in ("clean", "duplicates")] == [600, 1]


def test_shards_find_the_scope_where_each_input_has_it(kafka, start):
    cms, rss, names = kafka.topic(), kafka.topic(), outputs(unique())
    kafka.produce(cms, [story(1) | {"tenant": n} for n in range(20)])
    kafka.produce(rss, [Message(story(1)["text"], headers=[("site", f"{n}")]) for n in range(20)])
    inputs = {rss: {"format": "text", "scope": "@header.site"}}
    for shard in (0, 1):
        start([cms, rss], f"{shard}", scope="tenant", inputs=inputs, shards=2, shard=shard, **names)
    published = kafka.read(names["clean"], names["duplicates"], count=40)
    assert sorted(m.topic for m in published) == [names["clean"]] * 20 + [names["duplicates"]] * 20


def test_only_a_published_event_is_retracted_by_its_block(kafka, start, command):
    topic = kafka.topic()
    kafka.produce(topic, [story(1), story(2), story(2, edit=1)])
    start(topic).judges(3)
    for arguments in (["1.0"], ["1.0"], ["2.1"], ["2.1", "--lift"], ["1.0", "--lift"]):
        command(topic, "block", *arguments)

    event = {"id": "1.0", "scope": None, "source": f"{topic}:0:0"}
    event |= {"replaced_by_id": None, "replaced_by_source": None}
    assert [m.json for m in kafka.read(f"{topic}.retractions", count=2)] == [
        event | {"cause": "blocked", "lifts": None},
        event | {"cause": "lifted", "lifts": "blocked"},
    ]


def test_a_copy_is_promoted_by_another_owner_unless_its_original_was_blocked(kafka, start, command):
    topic = kafka.topic(config=COMPACTED)
    keyed = {"a": story(1), "b": story(1, edit=1), "c": story(2), "d": story(2, edit=1)}
    filler = [Message(story(n), f"filler-{n}") for n in range(10, 400)]
    late = Message(story(1, edit=2), "e")
    kafka.produce(topic, [*(Message(value, key) for key, value in keyed.items()), *filler, late])
    first = start(topic).judges(395)
    command(topic, "block", "c")
    first.stop()

    kafka.produce(topic, [Message(None, key) for key in "acb"])
    start(topic, "restored").judges(3)
    assert kept(kafka, topic)[392:] == [
        ("a", "tombstone"), ("b", "promoted"), ("c", "tombstone"), ("b", "tombstone"),
        ("e", "promoted"),
    ]  # fmt: skip
    promoted = kafka.read(f"{topic}.clean")[-1]
    assert (promoted.json, promoted.lineage["source"]) == (late.value, f"{topic}:0:394")


def test_an_erased_scope_is_forgotten_on_disk_and_after_a_restore(kafka, start, command, tmp_path):
    topic = kafka.topic()
    events = [story(n) | {"id": f"{t}-{n}", "tenant": t} for t in ("acme", "other") for n in (1, 2)]
    kafka.produce(topic, events)
    owner = start(topic, scope="tenant").judges(4)
    command(topic, "block", "acme-2", "--scope", "tenant")
    owner.stop()
    shutil.copytree(tmp_path / "a", tmp_path / "backup")
    assert "not erased yet" in command(topic, "erase", "--scope", "nobody", "--wait", "0", status=3)

    owner = start(topic, scope="tenant")
    answer = json.loads(command(topic, "erase", "--scope", "acme", "--json"))
    assert answer == {"result": "erased", "scope": "acme", "events": 2}

    def on_disk(text):
        files = [*(tmp_path / "a/index").glob("*.sst"), *(tmp_path / "a/index").glob("*.log")]
        try:
            return any(text in file.read_bytes() for file in files)
        except FileNotFoundError:  # compacted away just now
            return True

    owner.wait_for(lambda: not on_disk(b"acme-1"), "the purge")
    owner.stop()
    assert on_disk(b"other-1")

    for disk, again in (("empty", events[::2]), ("backup", events[1::2])):
        kafka.produce(topic, again)
        start(topic, disk, scope="tenant").judges(2).stop()
    assert [m.json["id"] for m in kafka.read(f"{topic}.clean")][4:] == ["acme-1", "acme-2"]


def test_a_release_that_a_promotion_overtakes_publishes_nothing(kafka, start, command):
    topic = kafka.topic(config=COMPACTED)
    kafka.produce(topic, [Message(story(1), "a"), Message(story(1, edit=1), "b")])
    start(topic).judges(2).stop()
    command(topic, "release", "b", "--wait", "0", status=3)
    [request] = kafka.read(releases := f"firstcopy-{topic}.releases")

    def answers():
        return [m.json["result"] for m in kafka.read(releases) if m.json["type"] == "answer"]

    # The request is held back, as it is when others are ahead of it.
    withdrawn = {"type": "answer", "request": request.json["id"], "result": "refused"}
    kafka.produce(releases, [request.json | withdrawn])
    kafka.produce(topic, [Message(None, "a")])
    owner = start(topic).judges(2)
    kafka.produce(releases, [request.json | {"id": "late"}])
    owner.wait_for(lambda: len(answers()) == 2, "the answer")
    assert kept(kafka, topic) == [("a", "new"), ("a", "tombstone"), ("b", "promoted")]
    assert answers()[1] == "already_clean"
