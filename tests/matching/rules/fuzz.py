"""Gives every kernel awkward input: `python -m tests.matching.rules.fuzz ROUNDS DIRECTORY`."""

import random
import sys
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from firstcopy.store.delta import Delta
from firstcopy.store.entry import decode_entry, encode_entry
from tests.matching.helpers import event, feed, open_engine
from tests.matching.rules.stories import SITES
from tests.matching.test_model import SMALL, crowded_stream
from tests.signing.twins import awkward_text

SIGNS = [
    *[
        "not",
        "unsafe",
        "safe",
        "Corrected:",
        " < ",
        " != ",
        "XXXX",
        "#tag",
        "acme-yaml",
        "\n> ",
        "wrote:\n> ",
        "-----Original Message-----",
    ],
    *["[quote]", "[/quote]", "harmful", "harmless", "ful", "un"],
    *["Alder", "Adler", "AlderBay", "A", "March", "May 3, 2026", "By", "Contact:", "555-0100"],
    *["1,200.5", "-", "3-1/2", "two hundred", "$", "€", "red", "blue", "|", " - ", ". ", "\n"],
    *["https://a.example/b.png", "www.c.example", "http://", "www.", "x-\ny", "ไม่", "三十", "不"],
]


def footers_and_figures():
    rng, events = random.Random(3), []
    for number in range(600):
        site = rng.choice(list(SITES.values()))
        body = rng.choice([site.story, *(f"{article}\n{site.footer}" for article in site.articles)])
        events.append(
            event(
                rng.choice([f"{body} {rng.randrange(3)}{rng.choice('., ')}5", "short", "!"]),
                title=rng.choice(["", *site.headlines, *site.story_headlines]),
                scope=f"tenant{number // 60}",
                released=rng.random() < 0.03,
            )
        )
    return events


def relatives(rng):
    """A few events that differ in a few pieces, anywhere."""

    def piece():
        return rng.choice(SIGNS) if rng.random() < 0.6 else awkward_text(rng, 4)

    pieces, events = [piece() for _ in range(rng.choice([1, 4, 12, 60]))], []
    for _ in range(rng.randrange(1, 5)):
        own = pieces.copy()
        for _ in range(rng.randrange(4)):
            at = rng.choice([0, len(own), rng.randrange(len(own) + 1)])
            own[at : at + rng.randrange(3)] = [piece() for _ in range(rng.randrange(3))]
        title = rng.choice([0, 0, 3, 3, len(own)])
        events.append(event(" ".join(own[title:]), title=" ".join(own[:title])))
    return events


def as_release_one_stored_it(delta):
    entries = [replace(decode_entry(entry), tokens=b"", title_length=0) for entry in delta.entries]
    return replace(delta, entries=list(map(encode_entry, entries)))


def fuzz(rounds, directory):
    found = Counter()
    for shingle, version in [("word:1", 2), ("word:3", 2), ("char:3", 2), ("word:2", 1)]:
        settings = {"shingle": shingle, "threshold": 0.5, "ignore": ["10 -3", "東京"]}
        settings["allow"] = ["link"] * (shingle == "word:1")  # which would hide every caption
        with open_engine(directory / shingle, budget=SMALL, **settings) as engine:
            first = Delta(version, f"{shingle}/v{version}", 0, 0, [], [], [], None, [])
            engine.store.apply(first)
            for seed in range(rounds):
                for one in relatives(random.Random(seed)):
                    one = replace(one, scope=str(seed))
                    judgement = engine.judge(engine.sign([one]))
                    delta = judgement.delta
                    engine.store.apply(as_release_one_stored_it(delta) if version == 1 else delta)
                    [verdict] = judgement.verdicts
                    found[verdict.difference or verdict.reason] += 1
                    again = engine.preview(replace(one, record=event("").record), 2)[0]
                    assert again.reason in ("exact", "near", "unchecked"), f"seed {seed}: {again}"
    with open_engine(directory / "crowded", budget=SMALL) as engine:
        feed(engine, crowded_stream() + footers_and_figures(), 150)
    return found


if __name__ == "__main__":
    print(*fuzz(int(sys.argv[1]), Path(sys.argv[2])))
