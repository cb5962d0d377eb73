import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lineage.helpers import Files, copy, firstcopy, story

FEED = [
    story(1),
    story(2),
    copy(1),
    story(2),  # a resend, with the bytes of a clean line
    b"not JSON",
    {"id": "photo"},
    {"id": "photo"},
    story(3),
    copy(3, word="other"),
    story(4),
]
TYPO = copy(1)["text"].split()[40].encode()


def edit(path, change):
    lines = path.read_bytes().splitlines(keepends=True)
    change(lines)
    path.write_bytes(b"".join(lines))


def replace(path, number, old, new):
    def change(lines):
        assert old in lines[number]
        lines[number] = lines[number].replace(old, new)

    edit(path, change)


def relabel(run, number, **lineage):
    def change(lines):
        line = json.loads(lines[number])
        lines[number] = json.dumps(line | {"lineage": line["lineage"] | lineage}).encode() + b"\n"

    edit(run.duplicates, change)


def append(path, event):
    edit(path, lambda lines: lines.append(json.dumps(event).encode() + b"\n"))


def set_aside(run, **lineage):
    """Moves the last story from clean to duplicates, as a wrong drop would."""
    edit(run.clean, list.pop)
    model = json.loads(run.duplicates.read_bytes().splitlines()[0])["lineage"]
    lineage = model | {"source": "in.jsonl:10", "id": "story-4"} | lineage
    append(run.duplicates, {"lineage": lineage, "event": story(4)})


def test_a_healthy_run_passes():
    assert Files(FEED).json("audit") == {
        "passed": True,
        "records": 10,
        "clean": 6,
        "duplicates": 3,
        "dead_letter": 1,
        "released": 0,
        "similarities": 3,
        "linked": 0,
        "blocked": 0,
        "preferred": 0,
        "promoted": 0,
        "blocks": [],
        "erased": [],
        "actions": {"count": 0, "listed": []},
        "breaches": {},
        "findings": [],
        "unchecked": {},
        "input": {"lag": 0, "starts": {}, "compacted": False},
        "orphans": {"count": 0, "listed": []},
    }


TAMPERING = {
    "clean line lost": (lambda r: edit(r.clean, list.pop), {"missing": 10}),
    "duplicate lost": (lambda r: edit(r.duplicates, list.pop), {"missing": 9}),
    "resend lost": (lambda r: edit(r.duplicates, lambda ls: ls.pop(1)), {"missing": 4}),
    "dead letter lost": (lambda r: edit(r.dead_letter, list.pop), {"missing": 5}),
    "original lost": (lambda r: edit(r.clean, lambda ls: ls.pop(0)), {"missing": 1, "original": 3}),
    "clean line twice": (lambda r: append(r.clean, story(4)), {"doubled": 10}),
    "duplicate twice": (lambda r: edit(r.duplicates, lambda ls: ls.append(ls[0])), {"doubled": 3}),
    "in both outputs": (lambda r: append(r.clean, copy(1)), {"doubled": 3}),
    "reordered": (lambda r: edit(r.clean, lambda ls: ls.append(ls.pop(-2))), {"reordered": 8}),
    "duplicate changed": (lambda r: replace(r.duplicates, 0, TYPO, b"x"), {"altered": 3}),
    "dead letter changed": (
        lambda r: replace(r.dead_letter, 0, b':"not JSON"', b':"x"'),
        {"altered": 5},
    ),
    "other id": (lambda r: relabel(r, 0, id="copy-9"), {"altered": 3}),
    "other similarity": (lambda r: relabel(r, 0, similarity=0.93), {"similarity": 3}),
    "no similarity": (lambda r: relabel(r, 0, similarity=None), {"similarity": 3}),
    "similarity is nan": (lambda r: relabel(r, 0, similarity="nan"), {"similarity": 3}),
    "no scheme": (lambda r: relabel(r, 0, scheme="none"), {"similarity": 3}),
    "under the threshold": (lambda r: relabel(r, 0, threshold=0.95), {"similarity": 3}),
    "other original id": (lambda r: relabel(r, 0, original_id="story-2"), {"original": 3}),
    "no original": (lambda r: relabel(r, 0, original_source=""), {"original": 3}),
    "no such original": (lambda r: relabel(r, 0, original_source="in.jsonl:99"), {"original": 3}),
    "original elsewhere": (lambda r: relabel(r, 0, original_source="old.jsonl:1"), {"original": 3}),
    "own original": (
        lambda r: relabel(r, 0, original_source="in.jsonl:3", original_id="copy-1", similarity=1),
        {"original": 3},
    ),
    "wrong drop": (set_aside, {"similarity": 10}),
    "wrong drop, owned up to": (
        lambda r: set_aside(r, similarity=0, threshold=0),
        {"similarity": 10},
    ),
    "released, not in clean": (lambda r: relabel(r, 0, released=True), {"missing": 3}),
}


@pytest.mark.parametrize("name", TAMPERING)
def test_tampering_is_a_breach(name):
    run, (tamper, expected) = Files(FEED), TAMPERING[name]
    tamper(run)
    assert run.breaches() == {(kind, f"in.jsonl:{line}") for kind, line in expected.items()}


def test_lines_that_were_never_in_the_input():
    run = Files(FEED)
    replace(run.clean, 5, b"story-4", b"story-5")
    edit(run.duplicates, lambda lines: lines.append(lines.pop()[:50]))
    assert run.breaches() == {
        ("invented", "clean.jsonl:6"),
        ("missing", "in.jsonl:10"),
        ("invented", "duplicates.jsonl:3"),
        ("missing", "in.jsonl:9"),
    }


def test_an_original_must_be_earlier_and_in_the_same_scope():
    feed = [story(1, site="a"), story(1, "b-1", site="b"), copy(1, site="a")]
    feed += [story(2, "story-1", site="a"), story(1, "a-2", site="a")]
    run = Files(feed, "--scope", "site")
    for id, line, detail in (("b-1", 2, "another scope"), ("a-2", 5, "came after it")):
        relabel(run, 0, original_id=id, original_source=f"in.jsonl:{line}")
        [finding] = run.json("audit", status=1)["findings"]
        assert detail in finding["detail"]


def test_in_tag_mode_a_duplicate_is_due_in_both_outputs():
    run = Files(FEED, "--mode", "tag")
    assert run.json("audit")["duplicates"] == 3
    edit(run.clean, lambda lines: lines.pop(2))
    assert run.breaches() == {("missing", "in.jsonl:3")}


def test_people_are_told_what_is_wrong_and_all_of_it_is_counted():
    run = Files([story(seed) for seed in range(5)])
    run.clean.write_text("")
    result = run.run("audit", "--limit", 2)
    assert result.exit_code == 1
    assert result.stdout.splitlines()[-6:] == [
        "5 missing from an output",
        "  in.jsonl:1: is in no output",
        "  in.jsonl:2: is in no output",
        "  and 3 more; raise --limit to see them",
        "",
        "Failed: 5 breaches.",
    ]


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_lines_as_people_save_them_are_no_breach(suffix):
    def line(event):
        return json.dumps(event).encode()

    feed = [
        b"\xef\xbb\xbf" + line(story(1)) + b"\r",
        b"",
        b"  " + line(copy(1)) + b" \r",
        line(copy(1, "half", note="\ud83d")),
        line(copy(1, '},"event":', lineage={}, event={})),
        line(copy(1) | {"id": 7}),
        line({"text": copy(1)["text"]}),
        b'{"text": "caf\xe9"}',
        line(story(2, padding="x" * 3000)),
    ]
    report = Files(feed, "--max-event-size", "2KiB", suffix=suffix).json("audit")
    assert (report["similarities"], report["dead_letter"], report["unchecked"]) == (5, 2, {})


def test_plain_text_and_another_shingle():
    feed = [event["text"].encode() + b' "\\' for event in (story(1), copy(1))]
    run = Files(feed, "--format", "text", "--shingle", "char:5")
    run.arguments = run.arguments[:-2]  # the lineage names the scheme
    assert run.json("audit")["similarities"] == 1


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_resends_and_copies_never_look_like_a_breach(seed):
    chance = random.Random(seed)
    feed = [
        chance.choice([story, copy])(chance.randrange(12), f"id-{chance.randrange(25)}")
        | {"site": chance.choice(["a", "b", None]), "at": 1_700_000_000 + 600 * number}
        for number in range(300)
    ]
    settings = ["--scope", "site", "--time", "at", "--window", "9h"]
    settings += [
        "--mode",
        ["split", "tag"][seed % 2],
        "--revisions",
        ["keep", "compare"][seed // 2],
    ]
    report = Files(feed, *settings).json("audit")
    assert report["similarities"] == report["duplicates"] > 20


def test_the_input_may_be_named_otherwise_than_it_was():
    run = Files(FEED)
    Path("archive").mkdir()
    Path("archive/in.jsonl.gz").write_bytes(gzip.compress(run.input.read_bytes()))
    for name in (run.input.absolute(), "archive/in.jsonl.gz"):
        run.arguments[0] = name
        assert run.json("audit")["similarities"] == 3


def test_several_inputs():
    first = Files([story(1)], name="a.jsonl")
    run = Files([copy(1), story(2)], name="b.jsonl")
    run.arguments.insert(0, first.input)
    run.run("file")
    assert run.json("audit")["similarities"] == 1


@pytest.mark.parametrize("name", ["tuesday.jsonl", "monday.jsonl"])
def test_an_original_from_an_earlier_run_is_reported_as_unchecked(name):
    Files([story(1)], "--state-dir", "state", name="monday.jsonl")
    run = Files([story(2), copy(1), copy(2)], "--state-dir", "state", name=name)
    assert run.json("audit")["unchecked"] == {"earlier_run": 1}
    assert run.run("audit").stdout.endswith("Passed, as far as it could be checked.\n")
    relabel(run, 1, similarity=0.8)
    assert run.breaches() == {("similarity", f"{name}:3")}


def test_a_readable_record_among_the_dead_letters_is_pointed_out():
    run = Files(FEED)
    edit(run.clean, list.pop)
    append(run.dead_letter, {"lineage": {"source": "in.jsonl:10"}, "event": json.dumps(story(4))})
    assert run.json("audit")["unchecked"] == {"readable": 1}


def test_what_a_changed_setting_leaves_unchecked():
    run = Files(FEED)
    relabel(run, 1, scheme="word:3/v999")
    run.arguments = [*run.arguments[:-2], "--threshold", "0.95"]
    assert run.json("audit")["unchecked"] == {"no_dead_letter": 1, "scheme": 1, "threshold": 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name its files, or set --input TOPIC"),
        (["in.jsonl"], "set --clean and --duplicates"),
        (["in.jsonl", "--clean", "no.jsonl", "--duplicates", "dead.jsonl"], "cannot read no.jsonl"),
        (["-", "--clean", "clean.jsonl", "--duplicates", "dead.jsonl"], "cannot be read twice"),
        (["in.jsonl", "--clean", "in.jsonl", "--duplicates", "dead.jsonl"], "is the same file"),
        (["--input", "news"], "Set --bootstrap-servers"),
        (["--input", "news", "--clean", "out/clean.jsonl"], "cannot name a topic"),
        (["in.jsonl", "--threshold", "2"], "--threshold"),
    ],
)
def test_not_being_able_to_check_is_not_mistaken_for_a_breach(arguments, message):
    Files(FEED)
    result = firstcopy("audit", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


PEAK_MEMORY = """
import atexit, runpy
atexit.register(lambda: print(open("/proc/self/status").read()))
runpy.run_module("firstcopy", run_name="__main__")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_run():
    def peak_mebibytes(count):
        run = Files([{"id": number, "text": "long" * 10_000} for number in range(count)])
        command = [sys.executable, "-c", PEAK_MEMORY, "audit", *run.arguments]
        status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    assert peak_mebibytes(3000) - peak_mebibytes(1000) < 30  # for 76 MiB more of duplicates
