"""Invented stories, and the commands as a user runs them."""

import json
import random
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from click.testing import CliRunner
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from firstcopy.cli import main
from tests.support.cluster import Cluster, Message
from tests.support.processes import wait_for
from tests.support.words import mistyped, word


def story(seed, id=None, **fields):
    chance = random.Random(seed)
    text = " ".join(word(chance.randrange(10**6)) for _ in range(80))
    return {"id": id or f"story-{seed}", "text": text, **fields}


def copy(seed, id=None, word="changed", **fields):
    """Has a typing error in one word of `story(seed)`: a similarity of 75/81."""
    return reworded(seed, id, mistyped(story(seed)["text"].split()[40], word), **fields)


def reworded(seed, id, word, **fields):
    """Has this word in place of one of `story(seed)`, so by default it is no copy."""
    words = story(seed)["text"].split()
    words[40] = word
    return {"id": id or f"copy-{seed}", "text": " ".join(words), **fields}


def firstcopy(*arguments, env=None):
    arguments = [str(argument) for argument in arguments]
    return CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)


def configure(kafka, topic, name, value):
    entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
    change = ConfigResource("topic", topic, incremental_configs=[entry])
    kafka.admin.incremental_alter_configs([change])[change].result()
    asked = ConfigResource("topic", topic)
    wait_for(
        lambda: kafka.admin.describe_configs([asked])[asked].result()[name].value == value, name
    )


class Commands:
    """Runs a command with the arguments of the run in question."""

    def run(self, *arguments, env=None):
        return firstcopy(*arguments, *self.arguments, env=env)

    def json(self, *arguments, status=0):
        result = self.run(*arguments, "--json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def breaches(self):
        return {(each["kind"], each["source"]) for each in self.json("audit", status=1)["findings"]}


class Files(Commands):
    def __init__(self, events, *settings, name="in.jsonl", suffix=""):
        self.input = Path(name)
        self.clean, self.duplicates, self.dead_letter = (
            Path(f"{output}.jsonl{suffix}") for output in ("clean", "duplicates", "dead")
        )
        self.outputs = ["--clean", self.clean, "--duplicates", self.duplicates]
        self.outputs += ["--dead-letter", self.dead_letter]
        self.arguments = [self.input, *self.outputs, *settings]
        lines = (e if isinstance(e, bytes) else json.dumps(e).encode() for e in events)
        self.input.write_bytes(b"".join(line + b"\n" for line in lines))
        result = self.run("file")
        assert result.exit_code == 0, result.output


@dataclass
class Topics(Commands):
    kafka: Cluster
    input: str
    settings: tuple = ()

    def __post_init__(self):
        self.clean, self.duplicates, self.dead_letter = (
            f"{self.input}.{output}" for output in ("clean", "duplicates", "dead-letter")
        )
        self.group = f"firstcopy-{self.input}"

    @property
    def service_arguments(self):
        outputs = ["--clean", self.clean, "--duplicates", self.duplicates]
        return ["--input", self.input, *outputs, "--dead-letter", self.dead_letter, *self.settings]

    @property
    def arguments(self):
        return ["--bootstrap-servers", self.kafka.bootstrap_servers, *self.service_arguments]

    def produce(self, *events):
        """An event is keyed by its id."""
        keyed = [e if isinstance(e, Message) else Message(e, e["id"]) for e in events]
        self.kafka.produce(self.input, keyed)

    def committed(self, group=None):
        try:
            return self.kafka.committed(group or self.group, self.input)
        except KafkaException:  # a new broker has no coordinator at first
            return {}

    def drained_by(self, service, group=None):
        def drained():
            ends = {n: end for n, end in self.kafka.end_offsets(self.input).items() if end}
            return ends.items() <= self.committed(group).items()

        service.wait_for(drained, "the input is drained")
        outputs = self.clean, self.duplicates, self.dead_letter
        service.wait_for(lambda: all(map(self.kafka.is_settled, outputs)), "the commit's markers")
        return service

    def released(self):
        return [m for m in self.kafka.read(self.clean) if m.lineage["reason"] == "released"]

    def trim(self, topic, offsets):
        """As retention would."""
        asked = [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]
        for answer in self.kafka.admin.delete_records(asked).values():
            answer.result()

    def move_offsets(self, offsets):
        asked = [TopicPartition(self.input, number, offset) for number, offset in offsets.items()]

        def moved():
            request = ConsumerGroupTopicPartitions(self.group, asked)
            try:
                done = self.kafka.admin.alter_consumer_group_offsets([request])[self.group].result()
            except KafkaException:  # the last replica has yet to leave
                return False
            return not any(each.error for each in done.topic_partitions)

        wait_for(moved, "the new offsets")


def retellings():
    """A press release of the sample feed, its teaser and a rewrite, with those words as ids."""
    lines = (resources.files("firstcopy.demo") / "feed.jsonl").read_text().splitlines()
    events = {event["id"]: event for event in map(json.loads, lines)}
    names = {"release": "ferry-release", "teaser": "ferry-teaser", "rewrite": "ferry-blog"}
    return {id: events[name] | {"id": id} for id, name in names.items()}
