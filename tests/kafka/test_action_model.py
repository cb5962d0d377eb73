"""Any sequence of events, edits, actions, restarts and rewinds, against a plain reference."""

import json
import random
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import pytest

from firstcopy.actions.records import Result
from firstcopy.web.review.site.wording import RESULTS, label
from tests.kafka.reference import Event, Reference
from tests.lineage.helpers import Topics, firstcopy
from tests.matching.helpers import edited, story
from tests.support.processes import wait_for
from tests.web.review.server import InProcess

PLAIN = {"differences": "ignore", "boilerplate": "off"}
FLAGS = [f"--{name}={value}" for name, value in PLAIN.items()]
COMMANDS = {"release": ["release"], "block": ["block"], "lift": ["block", "--lift"]}
STEPS = {"send": 5, "release": 4, "block": 3, "lift": 2, "restart": 0.5, "rewind": 0.7}


def text(chance):
    whole = story(number := chance.randrange(6), 80)
    excerpt, longer = " ".join(whole.split()[:30]), f"{whole} {story(100 + number, 80)}"
    return chance.choice([whole, whole, edited(whole, 40), edited(whole, 40), excerpt, longer])


def verdict(lineage):
    return lineage.get("match") or lineage["reason"], lineage.get("original_id")


class OnFiles:
    """Each batch is a day's file, with outputs of its own. Every command is a restart."""

    def __init__(self):
        self.events = []

    def send(self, events):
        self.events += events
        lines = (json.dumps({"id": event.id, "text": event.text}) + "\n" for event in events)
        Path(f"{events[0].batch}.jsonl").write_text("".join(lines))
        return self.rewind(events[0].batch)

    def rewind(self, batch):
        lines = []
        for day in range(batch, self.events[-1].batch + 1):
            assert firstcopy("file", *self._arguments(day), "--lineage", "all").exit_code == 0
            lines += Path("all").read_text().splitlines()
        return [verdict(json.loads(line)) for line in lines]

    def restart(self):
        pass

    def act(self, action, event):
        line = [each for each in self.events if each.batch == event.batch].index(event) + 1
        named = f"{event.batch}.jsonl:{line}"
        answer = firstcopy(*COMMANDS[action], named, *self._arguments(event.batch), "--json")
        return json.loads(answer.stdout)["result"]

    def check(self, reference):
        for day in range(self.events[-1].batch + 1):
            found = map(json.loads, Path(f"clean-{day}").read_text().splitlines())
            expected = [(e.id, e.text) for e in reference.published if e.batch == day]
            assert sorted((each["id"], each["text"]) for each in found) == sorted(expected)

    def _arguments(self, day):
        outputs = "--clean", f"clean-{day}", "--duplicates", f"duplicates-{day}"
        return f"{day}.jsonl", *outputs, "--state-dir=state", "--revisions=keep", *FLAGS


class OnTopics:
    """A restart is on another disk each time, so the state comes from the topics."""

    def __init__(self, kafka, start):
        self.run, self._start = Topics(kafka, kafka.topic(1), FLAGS), start
        self.events, self._seen, self._starts = [], set(), 0
        self._begin()

    def send(self, events):
        self.events += events
        self.run.produce(*({"id": event.id, "text": event.text} for event in events))
        return self._verdicts(len(events))

    def rewind(self, batch):
        first = next(event.number for event in self.events if event.batch == batch)
        self.replica.stop()
        self.run.move_offsets({0: first})
        self._begin()
        return self._verdicts(len(self.events) - first)

    def restart(self):
        self.replica.stop()
        self._begin()

    def act(self, action, event):
        answer = self.run.run(*COMMANDS[action], self.source(event), "--json")
        return json.loads(answer.stdout)["result"]

    def check(self, reference):
        clean = {message.lineage["source"] for message in self.run.kafka.read(self.run.clean)}
        assert clean == set(map(self.source, reference.published))
        assert len(self.run.released()) == len(reference.released)
        assert self.run.json("audit")["passed"]

    def source(self, event):
        return f"{self.run.input}:0:{event.number}"

    def _begin(self):
        self._starts += 1
        self.replica = self._start(self.run.input, f"disk{self._starts}", **PLAIN).becomes("owner")

    def _verdicts(self, count):
        def unseen():
            found = self.run.kafka.read(self.run.clean, self.run.duplicates)
            found = [m for m in found if m.lineage.get("reason") != "released"]
            found = [message for message in found if message.source not in self._seen]
            return len(found) >= count and found

        found = sorted(wait_for(unseen), key=lambda m: int(m.lineage["source"].split(":")[2]))
        self._seen |= {message.source for message in found}
        return [verdict(message.lineage) for message in found]


class InReview(OnTopics):
    """Each action is asked for through the pages."""

    def __init__(self, kafka, start, stack):
        super().__init__(kafka, start)
        server = InProcess(*self.run.arguments, "--database", "review.sqlite")
        self.server = stack.enter_context(server).wait_until_ready()

    def act(self, action, event):
        self.server.wait_for_events(len(self.events))
        page = self.server.act(action, self.source(event))
        return next(each for each in get_args(Result) if f">{label(each, RESULTS)}</span>" in page)

    def check(self, reference):
        super().check(reference)
        blocked_ids = {event.id for event in reference.blocks}

        def agrees(event, shown):
            is_withheld = shown["standing"] == "taken_down"
            is_a_copy = shown["match"] and not shown["released"]
            covered = event.id in blocked_ids or (is_a_copy and shown["original_id"] in blocked_ids)
            expected = event in reference.published, event in reference.released, bool(covered)
            return (shown["in_clean"], shown["released"], is_withheld) == expected

        def all_agree():
            shown = {each["source"]: each for each in self.server.events()}
            return all(agrees(event, shown[self.source(event)]) for event in self.events)

        self.server.wait_for_events(len(self.events))
        wait_for(all_agree, "the pages to agree", 30)


def follow(run, seed, steps):
    """Gives the verdicts and the results that were met."""
    chance, reference, met = random.Random(seed), Reference(isinstance(run, OnFiles)), set()
    batches = 0
    for step in ["send", "send", *chance.choices(list(STEPS), STEPS.values(), k=steps)]:
        if step == "restart":
            run.restart()
        elif step == "send":
            numbers = range(len(run.events), len(run.events) + chance.randint(1, 8))
            events = [
                Event(n, batches, f"id-{chance.randrange(n + 9)}", text(chance)) for n in numbers
            ]
            expected, batches = reference.send(events), batches + 1
            assert run.send(events) == expected
            met |= {reason for reason, _ in expected}
        elif step == "rewind":
            batch = chance.randrange(max(0, batches - 3), batches)
            expected = reference.rewind(batch)
            assert run.rewind(batch) == expected
            met |= {reason for reason, _ in expected}
        elif event := to_act_on(step, reference, chance):
            result = getattr(reference, step)(event)
            assert run.act(step, event) == result
            met.add(result)
    run.check(reference)
    return met


def to_act_on(action, reference, chance):
    events = reference.events
    likely = {
        "release": [e for e in events if e not in reference.published],
        "lift": reference.blocks,
    }
    event = chance.choice(list(likely.get(action, ())) * 20 + events)
    # On files, a release cannot tell the order of other runs.
    elsewhere = any(each.id == event.id and each.batch != event.batch for each in events)
    return None if action == "release" and reference.on_files and elsewhere else event


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


TELLING = {"new", "near", "revision", "replay", "blocked", "released", "refused", "lifted"}


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_on_files(seed):
    assert follow(OnFiles(), seed, 60) >= TELLING


def test_on_topics(kafka, start):
    assert follow(OnTopics(kafka, start), 2, 40) >= TELLING


def test_in_the_review_pages(kafka, start):
    with ExitStack() as stack:
        assert follow(InReview(kafka, start, stack), 10, 40) >= TELLING
