"""Set-ups that would do harm in silence stop the service, with the reason."""

import json

import pytest

from tests.kafka.stories import assert_exactly_once, feed, outputs_of, story
from tests.support.cluster import Cluster, unique
from tests.support.processes import free_port


def assert_one_message(service, *phrases):
    assert service.wait() == 1
    [line] = service.log.splitlines()
    assert all(phrase in line for phrase in phrases), line


def test_an_unreachable_broker_gets_one_message(run_service):
    address = f"127.0.0.1:{free_port()}"

    assert_one_message(run_service(Cluster(address), "--input", "news"), "cannot reach", address)


def test_a_missing_input_gets_one_message_and_nothing_is_created(kafka, run_service):
    topic = unique()
    service = run_service(kafka, "--input", topic, "--log-format", "json")

    assert_one_message(service, f"input topic {topic} does not exist")
    assert json.loads(service.log)["level"] == "error"
    assert not kafka.partitions(f"{topic}.clean")


@pytest.mark.parametrize(
    ("wrong", "remedy"),
    [
        ({"text": "html"}, "Set --text"),
        ({"scope": "tenant"}, "Set --scope"),
        ({"time": "text"}, "could not be read"),
        ({"scope": "@header.tenant", "shards": 2, "shard": 1}, "Set --scope"),
    ],
)
def test_a_wrong_setting_commits_nothing(kafka, start, wrong, remedy):
    topic = kafka.topic(3)
    replica = start(topic, **wrong).becomes("owner")
    kafka.produce(topic, feed(600))

    assert remedy in replica.refusal()
    assert kafka.read(*outputs_of(topic)) == []
    assert kafka.committed(replica.settings.shard_group, topic) == {}


def test_a_setting_that_turns_wrong_later_commits_nothing_either(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(0)])
    start(topic).judges(1).stop()
    kafka.produce(topic, feed(600, first=1))

    assert "Set --text" in start(topic, text="txet").refusal()
    start(topic).judges(600)
    assert_exactly_once(kafka, topic)


def test_proven_settings_carry_on_through_a_flood_of_bad_records(kafka, start):
    topic = kafka.topic()
    kafka.produce(topic, [story(0)])
    start(topic).judges(1).stop()
    kafka.produce(topic, [b"junk"] * 600)
    start(topic, disk="new").judges(600)

    assert len(kafka.read(f"{topic}.dead-letter")) == 600


def test_an_experiment_does_not_take_over_production(kafka, start):
    topic = kafka.topic()
    production = start(topic).becomes("owner")

    message = start(topic, disk="laptop", clean=f"{topic}.trial").refusal()
    assert f"records outputs {topic}.clean" in message
    kafka.produce(topic, [story(1)])
    assert production.judges(1).metric("takeovers_total") == 1


def test_an_input_that_was_made_again_is_refused(kafka, start, operator):
    topic = kafka.topic()
    kafka.produce(topic, [story(1)])
    start(topic).judges(1).stop()
    operator.delete(topic)
    kafka.produce(kafka.topic(name=topic), [story(2), story(3)])

    assert "deleted and made again" in start(topic).refusal()
    assert "deleted and made again" in start(topic, disk="new").refusal()


def test_offsets_past_the_end_of_the_input_are_refused(kafka, start, operator):
    topic = kafka.topic()
    start(topic).becomes("owner").stop()
    operator.reset_offsets(f"firstcopy-{topic}", topic, {0: 10})

    assert "Reset the group's offsets" in start(topic).refusal()


def test_another_groups_state_is_refused_and_left_alone(kafka, start, tmp_path):
    start(kafka.topic()).becomes("owner").stop()

    assert "its own --state-dir" in start(kafka.topic()).refusal()
    assert not (tmp_path / "a/set-aside").exists()


@pytest.mark.parametrize(
    ("partitions", "config", "remedy"),
    [
        (2, {"retention.ms": -1}, "must have one"),
        (1, {"retention.ms": 86_400_000}, "retention.ms=-1"),
        (1, {"retention.ms": -1, "retention.bytes": 10**9}, "retention.bytes=-1"),
        (1, {"retention.ms": -1, "cleanup.policy": "compact"}, "cleanup.policy=delete"),
    ],
)
def test_an_unsuitable_changelog_is_refused(kafka, start, partitions, config, remedy):
    topic = kafka.topic()
    kafka.topic(partitions, config, name=f"firstcopy-{topic}.changelog")

    assert remedy in start(topic).refusal()


def test_a_table_and_a_stream_are_not_mixed(kafka, start):
    inputs, name = [kafka.topic(), kafka.topic(config={"cleanup.policy": "compact"})], unique()
    outputs = dict(zip(("clean", "duplicates", "dead_letter"), outputs_of(name), strict=True))

    assert "a service for each kind" in start(inputs, group=name, **outputs).refusal()
