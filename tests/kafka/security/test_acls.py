"""The ACLs in docs/security.md are enough, and each of them is needed."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec

from firstcopy.errors import FirstcopyError
from firstcopy.kafka.service import Service
from firstcopy.settings.service import ServiceSettings
from tests.kafka.security.secured import PASSWORD
from tests.support.cluster import Message, unique
from tests.support.processes import wait_for

MANUAL = (Path(__file__).parents[3] / "docs/security.md").read_text()


def documented(heading):
    section = MANUAL.split(f"### {heading}")[1].split("\n#")[0]
    rows = re.findall(r"\| ([a-z ]+) \| `(.+)` \| (.+) \|", section)
    return [
        (kind, name, each) for kind, name, operations in rows for each in operations.split(", ")
    ]


LEAST = documented("The service")
LOOKING = documented("`audit`")
ASKING = ("topic", "firstcopy-news.releases", "Write")
RELEASING = ("topic", "news.duplicates", "Read")
BLOCKING = ("topic", "news.clean", "Read")
TRIMMING = ("topic", "firstcopy-news*", "Delete")
RETRACTING = [acl for acl in LEAST if acl[1] == "news.retractions"]
CREATING = [("topic", "news.*", "Create"), ("topic", "firstcopy-news*", "Create")]
OUTPUTS = ["news.clean", "news.duplicates", "news.dead-letter"]
INTERNAL = ["firstcopy-news.changelog", "firstcopy-news.releases"]
STORY = {"text": "The harbour board has approved a second ferry to the northern islands"}


class Trial:
    """A user of its own with these ACLs, and an input with a record for each output."""

    def __init__(self, broker, directory, acls, topics=(*OUTPUTS, *INTERNAL)):
        self.broker = broker
        self.input = broker.topic(name=unique("in"))
        for topic in topics:
            broker.topic(config={"retention.ms": -1}, name=self.named(topic))
        broker.produce(self.input, [STORY, STORY, "unreadable"])
        self._settings = {
            "bootstrap_servers": broker.address("SASL"),
            "kafka_option": self._login(acls),
            "input": self.input,
            "state_dir": directory,
        }

    def _login(self, acls):
        user = unique("user")
        self.broker.add_user(user)
        self.broker.allow(user, [(kind, self.named(name), what) for kind, name, what in acls])
        return {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": f"{self.broker.directory}/ca.crt",
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": user,
            "sasl.password": PASSWORD,
        }

    def command(self, acls, *arguments):
        """Runs a command as another user, who has these ACLs."""
        where = ["--bootstrap-servers", self.broker.address("SASL"), "--input", self.input]
        login = [f"-X{key}={value}" for key, value in self._login(acls).items()]
        command = [sys.executable, "-m", "firstcopy", *map(str, arguments), *where, *login]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    @property
    def duplicate(self):
        return f"{self.input}:0:1"

    def named(self, name):
        return name.replace("news", self.input)

    @contextmanager
    def running(self, **settings):
        stopping = Event()
        service = Service(ServiceSettings(**self._settings, **settings), stopping)
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(service.run)
            try:
                yield outcome
            finally:
                stopping.set()
                outcome.result()

    def refusal(self, **settings):
        with pytest.raises(FirstcopyError) as refused, self.running(**settings) as outcome:
            wait_for(outcome.done, "a refusal", timeout=60)
        return str(refused.value)

    def assert_works(self):
        for topic in OUTPUTS:
            assert len(self.broker.read(self.named(topic), count=1)) == 1

    def outlast_the_window(self):
        """Feeds some more events, each newer than the last."""
        first = self.broker.end_offsets(self.input)[0]
        latest = self.broker.read(self.input)[0].timestamp
        events = [
            Message({"text": f"notice {n}"}, timestamp=latest + n)
            for n in range(first, first + 2000)
        ]
        self.broker.produce(self.input, events)

    def changelog_start(self):
        partition = TopicPartition(self.named(INTERNAL[0]), 0)
        answers = self.broker.admin.list_offsets({partition: OffsetSpec.earliest()})
        return answers[partition].result().offset


def test_the_documented_acls_are_enough_to_work_and_to_trim(secured, tmp_path):
    trial = Trial(secured, tmp_path, LEAST)
    with trial.running(window="1s"):
        trial.assert_works()
        wait_for(lambda: trial.outlast_the_window() or trial.changelog_start(), "a trim")


def test_the_documented_acls_are_enough_for_the_other_commands(secured, tmp_path):
    trial = Trial(secured, tmp_path / "state", LEAST)
    (tmp_path / "archive.jsonl").write_text('{"text": "The old ferry has been sold"}\n')
    seeded = trial.command(LEAST, "seed", tmp_path / "archive.jsonl")
    assert "Seeded 1 event" in seeded.stderr
    with trial.running():
        trial.assert_works()
        for acls, *arguments in [
            ([*LOOKING[:2], LOOKING[-1]], "tune", "--report", tmp_path / "report.html"),
            (LOOKING, "explain", trial.duplicate),
            ([*LOOKING, ASKING], "release", trial.duplicate),
            ([*LOOKING, ASKING], "block", trial.duplicate),
            (LOOKING, "audit"),
        ]:
            done = trial.command(acls, *arguments)
            assert done.returncode == 0, done.stdout + done.stderr
    assert len(secured.read(trial.named("news.clean"), count=2)) == 2


def test_an_action_names_the_acl_that_either_side_lacks_and_the_stream_goes_on(secured, tmp_path):
    trial = Trial(secured, tmp_path, [acl for acl in LEAST if acl not in (RELEASING, BLOCKING)])
    with trial.running():
        trial.assert_works()
        for acls, lacking in [(LOOKING, ASKING), ([*LOOKING, ASKING], RELEASING)]:
            done = trial.command(acls, "release", trial.duplicate, "--wait", 20)
            said = " ".join((done.stdout + done.stderr).split())
            assert done.returncode != 0
            assert f"{lacking[2]} on topic {trial.named(lacking[1])}" in said
        [trimmed] = secured.admin.delete_records([TopicPartition(trial.input, 0, 1)]).values()
        trimmed.result()
        done = trial.command([*LOOKING, ASKING], "block", f"{trial.input}:0:0")
        assert f"Read on topic {trial.named('news.clean')}" in done.stdout
        secured.produce(trial.input, [{"text": "The ferry sails at noon"}])
        assert len(secured.read(trial.named("news.clean"), count=2)) == 2


def test_with_create_it_makes_its_own_topics(secured, tmp_path):
    trial = Trial(secured, tmp_path, LEAST + CREATING, topics=())
    with trial.running():
        trial.assert_works()


def test_without_create_it_says_which_topics_to_make(secured, tmp_path):
    trial = Trial(secured, tmp_path, LEAST, topics=())
    message = trial.refusal()
    assert re.findall(r"--topic (\S+)", message) == [trial.named(t) for t in OUTPUTS + INTERNAL]


def test_without_delete_it_warns_and_goes_on(secured, tmp_path, caplog):
    trial = Trial(secured, tmp_path, [acl for acl in LEAST if acl != TRIMMING])
    warning = f"Delete on topic {trial.named(INTERNAL[0])}"
    with trial.running(window="1s") as outcome:
        wait_for(lambda: trial.outlast_the_window() or warning in caplog.text, "a warning")
        assert not outcome.done()


@pytest.mark.parametrize(
    ("granted", "exists"), [([], False), (RETRACTING, False), (RETRACTING[1:], True)]
)
def test_without_the_retractions_it_warns_and_goes_on(secured, tmp_path, caplog, granted, exists):
    topics = [*OUTPUTS, *INTERNAL, *["news.retractions"] * exists]
    trial = Trial(secured, tmp_path, [*({*LEAST} - {*RETRACTING}), *granted], topics)
    with trial.running():
        trial.assert_works()
        assert trial.command([*LOOKING, ASKING], "block", f"{trial.input}:0:0").returncode == 0
    name = trial.named("news.retractions")
    assert re.search(f"blocks write no retractions.*{name}", caplog.text)
    assert name in trial.refusal(prefer=trial.input)


@pytest.mark.parametrize(
    "missing", sorted({*LEAST} - {TRIMMING, RELEASING, BLOCKING, *RETRACTING}), ids=" ".join
)
def test_a_missing_acl_is_named(secured, tmp_path, missing):
    resource, name, operation = missing
    trial = Trial(secured, tmp_path, [acl for acl in LEAST if acl != missing])
    message = trial.refusal()
    wanted = f"Grant this user .*{operation}.* on {resource}.* {trial.named(name).rstrip('*')}"
    assert re.search(wanted, message)
