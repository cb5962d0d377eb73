import json
import subprocess
from collections import Counter

import lxml.html
import pytest

from firstcopy.corpus.tune import sample, trial, wording
from firstcopy.events import batches
from firstcopy.store.sizing import estimate
from tests.corpus.tune.feed import STORIES, feed, lines
from tests.corpus.tune.helpers import FIELDS, run, save, step, tune
from tests.events.helpers import STORY
from tests.support.cluster import Message
from tests.web.http.retold import EXCERPT, REWRITE

EVENTS = feed(sites=40)


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    return save(tmp_path_factory.mktemp("tune"), lines(EVENTS))


@pytest.fixture(scope="module")
def report(news):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "BATCH_EVENTS", 150)
        return tune(news.parent, news, *FIELDS, "--threshold", "0.72")


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(trial, "STEPS", [0.5])


def duplicates(news, threshold):
    """The lineage of what `firstcopy file` sets aside, by source."""
    clean, copies = (news.with_name(f"{name}-{threshold}") for name in ("clean", "copies"))
    if not copies.exists():
        outputs = "--clean", clean, "--duplicates", copies
        assert run("file", news, *FIELDS, "--threshold", threshold, *outputs).exit_code == 0
    lineages = [json.loads(line)["lineage"] for line in copies.read_bytes().splitlines()]
    return {lineage["source"]: lineage for lineage in lineages}


def test_each_share_is_what_the_engine_removes(news, report):
    thresholds = [0.5, 0.55, 0.6, 0.65, 0.7, 0.72, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
    assert [step["threshold"] for step in report["steps"]] == thresholds
    for one in report["steps"]:
        matches = Counter(copy["match"] for copy in duplicates(news, one["threshold"]).values())
        assert (one["exact"], one["near"]) == (matches["exact"], matches["near"])
        assert one["share"] == matches.total() / len(EVENTS) > 0


def test_the_pairs_lie_on_their_side_of_the_threshold(news, report):
    for threshold in (0.6, 0.72, 0.9):
        removed, shown = duplicates(news, threshold), step(report, threshold)
        assert len(shown["just_removed"]) == len(shown["just_kept"]) == 4
        lowest = min(lineage["similarity"] for lineage in removed.values())
        assert shown["just_removed"][0]["similarity"] == pytest.approx(lowest, abs=1e-4)
        for pair in shown["just_removed"]:
            assert removed[pair["later"]["source"]]["original_source"] == pair["original"]["source"]
        for pair in shown["just_kept"]:
            assert threshold - 0.1 < pair["similarity"] < threshold
            assert not {pair["later"]["source"], pair["original"]["source"]} & removed.keys()


def test_the_families_are_the_largest(news, report):
    sizes = Counter(lineage["original_source"] for lineage in duplicates(news, 0.8).values())
    families = step(report, 0.8)["families"]
    assert [family["copies"] for family in families] == [n for _, n in sizes.most_common(8)]
    assert all(sizes[family["original"]["source"]] == family["copies"] for family in families)


def test_the_histogram_counts_the_near_copies_at_the_lowest_threshold(news, report):
    near = [
        copy["similarity"] for copy in duplicates(news, 0.5).values() if copy["match"] == "near"
    ]
    for one in report["histogram"]:
        assert one["count"] == sum(one["start"] <= value < one["end"] for value in near)
    assert sum(one["count"] for one in report["histogram"]) == len(near)


def test_sizing_follows_from_the_rate_the_window_and_what_is_kept(tmp_path, few_steps):
    texts = [" ".join(f"w{n // 2}x{word}" for word in range(52)) for n in range(100)]
    events = [{"time": 1_700_000_000 + 60 * n, "text": text} for n, text in enumerate(texts)]
    events[-2]["time"] = events[-1]["time"] = "2100-01-01"
    report = tune(tmp_path, save(tmp_path, lines(events)), "--time", "time", "--window", "10d")
    assert report["events_per_day"] == pytest.approx(1440)
    [row] = [row for row in step(report, 0.7)["sizing"] if row["this_stream"]]
    assert (row["events"], report["projected"]) == (14_400, True)
    # Half are kept, and 1½ windows are on disk.
    assert estimate(10_800, 52 * 5, 0.7).disk_bytes < row["disk_bytes"]
    assert row["disk_bytes"] < estimate(10_800, 52 * 5 + 250, 0.7).disk_bytes
    assert "shorter than the window" in report["notes"][0]


def test_a_stream_that_has_grown_is_sized_for_its_busiest_window(tmp_path, few_steps):
    hours = [*range(0, 9600, 96), *range(10_000, 10_100)]
    events = [{"time": 1_700_000_000 + 3600 * hour, "text": f"story {hour}"} for hour in hours]
    report = tune(tmp_path, save(tmp_path, lines(events)), "--time", "time", "--window", "60h")
    assert (report["busiest_window"], report["projected"]) == (60, False)
    assert [row["events"] for row in step(report, 0.7)["sizing"] if row["this_stream"]] == [60]
    assert "busiest 60 hours" in (tmp_path / "report.html").read_text()


def shown_commands(directory, start, threshold=0.7):
    """The words that a shell makes of each command that the page has at this threshold."""
    page = lxml.html.parse(directory / "report.html")
    for code in page.xpath(f"//*[@data-step='{threshold}']//pre/code"):
        if code.text.startswith(start):
            printed = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {code.text}"])
            yield printed.decode().split("\0")[:-1]


def test_the_command_on_the_page_gives_the_same_figures(news, tmp_path, few_steps):
    config = tmp_path / "settings.yaml"
    passages = ["More follows.", "it's $HOME", "a\nb \u202b'é\\"]
    config.write_text(f"ignore: {json.dumps(passages)}\nwindow: 60h")
    flags = "--ignore-pattern", r"UPDATE \d+:", "--text", "text,body", "--max-event-size", 2000
    secret = "-X", "sasl.password=swordfish"
    first = tune(tmp_path, news, *FIELDS, *flags, *secret, "--config", config, "--sample", 300)
    [words] = shown_commands(tmp_path, "firstcopy tune")
    assert {"60h", *passages} <= set(words)
    assert "swordfish" not in (tmp_path / "report.html").read_text()
    again = tune(tmp_path, *words[2:])
    assert first == again | {"command": first["command"]}
    assert first["command"].endswith("  # and your --kafka-option")
    [words] = shown_commands(tmp_path, "firstcopy tune", 0.5)
    assert tune(tmp_path, *words[2:])["threshold"] == 0.5


def test_a_family_shows_its_members_and_advice_that_works(tmp_path, few_steps):
    openings = ["Ferries are late.", "Bees have swarmed.", "Comets draw crowds."]
    news = save(tmp_path, lines({"text": f"{opening} {STORY}"} for opening in openings))
    flags = "--boilerplate", "off", "--differences", "ignore"
    [family] = step(tune(tmp_path, news, *flags), 0.7)["families"]
    assert {member["copy"]["headline"][:4] for member in family["members"]} == {"Bees", "Come"}
    remedies = {words[0]: words for words in shown_commands(tmp_path, "--")}
    assert " ".join(STORY.split()) in remedies["--ignore"][1]
    for remedy in remedies.values():
        assert step(tune(tmp_path, news, *flags, *remedy), 0.7)["removed"] == 0


def test_a_remedy_that_would_change_nothing_is_not_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "STEPS", [1.0])
    sentences = STORIES[0]["text"].split(". ")
    texts = [". ".join(sentences), ". ".join(sentences[:3] + sentences[4:])]
    news = save(tmp_path, lines({"text": text} for text in texts))
    passage = "--ignore", max(map(". ".join, (sentences[:3], sentences[4:])), key=len)
    assert step(tune(tmp_path, news, "--threshold", 0.5, *passage), 0.5)["near"] == 1
    assert step(tune(tmp_path, news, "--threshold", 0.5), 0.5)["near"] == 1
    assert list(shown_commands(tmp_path, "--", 0.5)) == [["--threshold", "1.0"]]


def test_what_is_kept_as_boilerplate_is_shown(tmp_path, few_steps):
    news = save(tmp_path, lines(story for story in STORIES if "courier" in story["id"]))
    [pair] = step(tune(tmp_path, news), 0.7)["kept_as_boilerplate"]
    assert (pair["original"]["id"], pair["later"]["id"]) == ("courier-choir", "courier-flood")
    assert "<ins>Burst pipe closes swimming pool</ins>" in (tmp_path / "report.html").read_text()


def test_each_choice_of_set_aside_removes_what_file_removes(tmp_path, few_steps):
    texts = [STORIES[0]["text"], STORIES[0]["text"], EXCERPT, REWRITE, STORIES[1]["text"]]
    news = save(tmp_path, lines({"text": text} for text in texts))
    plain = step(tune(tmp_path, news), 0.7)
    report = tune(tmp_path, news, "--stories", "on", "--set-aside", "rewrites")

    assert (report["links"], step(report, 0.7)["removed"]) == ({"excerpt": 1, "rewrite": 1}, 1)
    assert step(report, 0.7)["sizing"][0]["disk_bytes"] > plain["sizing"][0]["disk_bytes"]
    assert [choice["more"] for choice in report["set_aside"]] == [1, 1, 2]
    for choice in report["set_aside"]:
        copies = tmp_path / f"{choice['set_aside']}.jsonl"
        flags = "--stories", "on", "--set-aside", choice["set_aside"], "--duplicates", copies
        assert run("file", news, *flags, "--clean", tmp_path / "clean.jsonl").exit_code == 0
        assert choice["removed"] == len(copies.read_bytes().splitlines())
    assert "The least certain excerpts" in (tmp_path / "report.html").read_text()


def test_events_without_times_give_no_rate(news, tmp_path, few_steps):
    report = tune(tmp_path, news, "--sample", 50)
    assert (report["events"], report["events_per_day"]) == (50, None)
    assert not any(row["this_stream"] for row in step(report, 0.7)["sizing"])
    assert "Set --time" in report["notes"][0]


def test_the_sample_keeps_within_memory(news, tmp_path, few_steps, monkeypatch):
    monkeypatch.setattr(sample, "MEMORY_SHARE", 2**30 // 20_000)
    report = tune(tmp_path, news)
    assert 10 < report["events"] < 50
    assert "as large as --memory allows" in report["notes"][0]


def test_prints_a_summary_and_leaves_a_state_directory_alone(tmp_path, few_steps, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, '{"text": "the same"}\n{"text": "The same."}\n{}\nnot JSON\n')
    output = " ".join(run("tune", "news.jsonl", "--state-dir", "state").stdout.split())
    assert "Sampled 4 events of news.jsonl." in output
    assert "0.70 1 25.0%" in output
    assert "dead letters. The first is news.jsonl:4: not a JSON object" in output
    assert {path.name for path in tmp_path.iterdir()} == {"news.jsonl", "firstcopy-tune.html"}


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        ("\n", ["news.jsonl"], "there are no events in news.jsonl"),
        ('{"html": "a story"}', ["news.jsonl"], "they have html. Set --text"),
        ('{"text": "a"}', ["news.jsonl", "--report", "news.jsonl"], "does not end in .html"),
        ('{"text": "a"}', ["news.jsonl", "--report", "no/r.html"], "there is no directory no"),
        ("", ["other.jsonl"], "cannot read other.jsonl"),
        ("", [], "no input is named"),
    ],
)
def test_names_what_is_wrong_and_writes_nothing(tmp_path, monkeypatch, content, arguments, words):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path, content)
    result = run("tune", *arguments)
    assert (result.exit_code, words in result.stderr) == (2, True), result.output
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], content)


def test_a_topic_gives_what_its_file_gives_and_no_offsets(kafka, report, tmp_path, few_steps):
    topic = kafka.topic(partitions=3)
    messages = [Message(e, timestamp=e["time"] * 1000, partition=e["id"] % 3) for e in EVENTS]
    kafka.produce(topic, messages)
    place = "--bootstrap-servers", kafka.bootstrap_servers, "--input", topic, "--scope", "site"
    place += "--preset", "news"
    on_topic = tune(tmp_path, *place)
    for name in ("events", "events_per_day", "histogram"):
        assert on_topic[name] == report[name]
    assert step(on_topic, 0.7)["share"] == step(report, 0.7)["share"]

    latest = tune(tmp_path, *place, "--sample", 60)
    assert latest["events"] == 60
    assert int(step(latest, 0.7)["families"][0]["original"]["id"]) > len(EVENTS) - 66
    assert kafka.committed(f"firstcopy-{topic}", topic) == {}


def test_on_a_compacted_topic_an_edit_is_no_copy(kafka, tmp_path, few_steps):
    topic, text = kafka.topic(config={"cleanup.policy": "compact"}), EVENTS[0]["text"]
    versions = [("a", text), ("a", text + " Updated."), ("b", text.partition(". ")[2])]
    kafka.produce(topic, [Message({"text": text}, key) for key, text in versions])
    report = tune(tmp_path, "--bootstrap-servers", kafka.bootstrap_servers, "--input", topic)
    assert [pair["later"]["id"] for pair in step(report, 0.7)["just_removed"]] == ["b"]
    assert report["window_seconds"] is None


def test_a_similarity_is_never_rounded_up_to_a_threshold():
    assert list(map(wording.similarity, (0.69996, 0.7, 0.57, 1))) == [
        "0.699", "0.700", "0.570", "1.000",
    ]  # fmt: skip


def test_what_differs_is_counted_and_shown_by_kind(tmp_path, few_steps):
    events = [{"text": STORY.replace("eleven", weeks)} for weeks in ("eleven", "nine", "six")]
    events.append({"text": STORY.replace("will dredge", "will not dredge")})
    at = step(tune(tmp_path, save(tmp_path, lines(events))), 0.7)
    assert (at["removed"], at["differs"]) == (0, {"figure": 2, "negation": 1})
    assert [pair["difference"] for pair in at["kept_as_different"]] == ["figure", "negation"]
    page = next(tmp_path.glob("*.html")).read_text()
    assert "It has another figure or date" in page and "<ins>nine</ins>" in page


def test_the_flags_shown_beside_a_kept_pair_set_it_aside(tmp_path, few_steps):
    reworded = STORIES[0]["text"].replace("carry", "hold")
    events = [STORIES[0]["text"], reworded, STORY, STORY.replace("eleven weeks", "nine days")]
    news = save(tmp_path, lines({"text": text} for text in events))
    tune(tmp_path, news, "--allow", "link")
    shown = lxml.html.parse(tmp_path / "report.html").xpath("//*[@data-step='0.7']//p/code/text()")
    remedies = [each for each in shown if each.startswith(("--allow", "--preset"))]

    assert remedies[1:] == ["--allow link,wording", "--preset news"]
    for remedy in remedies:
        assert step(tune(tmp_path, news, *remedy.split()), 0.7)["removed"] == 1


def test_a_family_that_a_preset_made_is_told_what_to_allow_in_its_place(tmp_path, few_steps):
    texts = STORIES[0]["text"], STORIES[0]["text"].replace("carry", "hold")
    news = save(tmp_path, lines({"text": text} for text in texts))
    report = tune(tmp_path, news, "--preset", "news", "--allow", "figure")
    assert "--preset news --allow figure" in report["command"]
    [fewer] = shown_commands(tmp_path, "--allow")

    assert "figure" in fewer[1]
    assert step(tune(tmp_path, news, *fewer), 0.7)["differs"] == {"wording": 1}
