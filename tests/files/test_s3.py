"""Inputs and outputs on a real S3 server."""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from firstcopy.files.places import s3 as s3_places
from firstcopy.files.places import s3_client, s3_upload
from firstcopy.files.writer import Writer
from tests.files.helpers import FIRST, SECOND, THIRD, content, entries, files, firstcopy, line, save
from tests.files.tables import EVENTS, KEPT, SET_ASIDE, ids, read, write
from tests.support.processes import free_port, spawn, wait_for
from tests.support.proxy import Proxy
from tests.support.s3 import READER, WRITER


def upload(s3, name, events=EVENTS):
    return s3.put(name, content(write(name, events)))


def download(s3, name):
    return save(s3.get(name), name.replace("/", "-"))


def succeeds(*arguments):
    result = firstcopy(*arguments)
    assert result.exit_code == 0, result.stderr
    return result


def fails(*arguments):
    result = firstcopy(*arguments)
    assert result.exit_code, result.stderr
    return result.stderr


def padded(count):
    """Lines of 100 kB, of which none is a copy."""
    return b"".join(line(text=f"word{n} " * 3, pad=f"{n:05}" * 20_000) for n in range(count))


@pytest.mark.parametrize("form", ["jsonl.gz", "csv", "parquet", "arrow", "arrows"])
def test_a_run_on_s3_is_audited_and_explained_there(s3, form):
    source = upload(s3, f"in ü+1.{form}")
    arguments = source, "--clean", f"{s3}/clean.{form}", "--duplicates", f"{s3}/copies.{form}"
    succeeds("file", *arguments, "--lineage", f"{s3}/lineage")
    assert ids(download(s3, f"clean.{form}")) == KEPT
    assert ids(download(s3, f"copies.{form}")) == SET_ASIDE
    assert entries(download(s3, "lineage"))[0]["source"].startswith(f"{source}:")
    succeeds("audit", *arguments)
    assert "007" in succeeds("explain", "b", *arguments).stdout
    assert "does not work on outputs that are folders or URLs" in fails("release", "b", *arguments)
    assert s3.unfinished_uploads() == []


def test_the_other_commands_read_and_write_urls(s3):
    source = upload(s3, "in.parquet")
    succeeds("sign", str(s3), "--output", "signed.jsonl")  # the folder, without a slash
    succeeds("pairs", source, "--output", f"{s3}/pairs.csv")
    assert ids(download(s3, "pairs.csv")) == SET_ASIDE
    succeeds("file", save(SECOND), "--against", source, "--duplicates", "leaks")
    assert entries("leaks")[0]["lineage"]["original_source"].startswith(source)
    assert json.loads(succeeds("tune", source, "--json").stdout)


def test_a_folder_gives_a_folder_that_a_later_run_replaces(s3):
    upload(s3, "in/day=10/a.parquet", EVENTS[1:2])
    upload(s3, "in/day=9/a.parquet", EVENTS[:1])
    s3.put("in/_SUCCESS", b"")
    for slash in ("/", ""):  # a folder that exists needs none
        arguments = f"{s3}/in", "--clean", f"{s3}/clean{slash}", "--duplicates", f"{s3}/copies/"
        succeeds("file", *arguments)
        assert s3.names("clean/") == ["_SUCCESS", "day=10/a.parquet", "day=9/a.parquet"]
    assert read(download(s3, "clean/day=9/a.parquet")) == EVENTS[:1]
    assert read(download(s3, "clean/day=10/a.parquet")) == []
    succeeds("audit", *arguments)
    s3.put("clean/notes.txt", b"mine")
    assert "holds notes.txt, which is no part of this run" in fails("file", *arguments)


@pytest.mark.parametrize("size", [0, 5])
def test_an_object_with_the_name_of_a_folder_does_not_hide_it(s3, size):
    """Amazon allows both, and copies from Azure have them. This server does not, so it is added."""
    s3.put("in/a.jsonl", FIRST), s3.put("in/more/b.jsonl", THIRD)

    def add_the_twins(parsed, **_):
        for one in parsed.get("CommonPrefixes", ()):
            twin = {"Key": one["Prefix"][:-1], "Size": size, "ETag": "x"}
            parsed.setdefault("Contents", []).append(twin)

    events = s3_client.client().meta.events
    events.register("after-call.s3.ListObjectsV2", add_the_twins)
    if size:
        assert "in/more is both an object and a folder" in fails("file", f"{s3}/in/")
    else:
        empty = SimpleNamespace(status_code=200), {"ContentLength": 0, "ETag": "x"}
        events.register("before-call.s3.HeadObject", lambda **_: empty)
        assert succeeds("file", f"{s3}/in").stderr.startswith("2 events")


def test_large_objects_go_in_several_ranges_and_parts(s3):
    lines = padded(200)
    succeeds("file", s3.put("in", lines), "--clean", f"{s3}/clean", "--duplicates", f"{s3}/none")
    assert (s3.get("clean") == lines, s3.get("none")) == (True, b"")


@pytest.mark.parametrize("output", ["clean.jsonl", "clean/"])
def test_a_run_that_fails_leaves_the_older_output(s3, output):
    s3.put("in/a.jsonl", padded(100))
    s3.put("in/b.jsonl.gz", gzip.compress(THIRD)[:-5])
    s3.put(older := output.replace("/", "/a.jsonl"), b"yesterday's")
    before = s3.names()
    assert "cut short" in fails("file", f"{s3}/in/", "--clean", f"{s3}/{output}")
    assert (s3.names(), s3.get(older), s3.unfinished_uploads()) == (before, b"yesterday's", [])


def test_a_run_that_is_killed_after_it_has_sent_a_part_leaves_no_object(s3):
    command = [sys.executable, "-m", "firstcopy", "file", "-", "--clean", f"{s3}/clean.jsonl"]

    def has_sent_a_part():
        return any(
            s3.server.client.list_parts(
                Bucket="bucket", Key=one["Key"], UploadId=one["UploadId"]
            ).get("Parts")
            for one in s3.unfinished_uploads()
        )

    with spawn(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(padded(150))
        process.stdin.flush()
        wait_for(has_sent_a_part, "a part")
        process.kill()
    assert s3.names() == []


def test_a_folder_whose_last_step_fails_is_removed(s3, monkeypatch):
    write("in/a.jsonl"), write("in/b.jsonl")
    succeeds("file", "in", "--clean", f"{s3}/clean/")
    publish = s3_upload.FolderUpload.publish

    def after_an_upload_has_expired(folder, durable):
        [one] = [one for one in s3.unfinished_uploads() if one["Key"].endswith("b.jsonl")]
        s3.server.client.abort_multipart_upload(
            Bucket="bucket", Key=one["Key"], UploadId=one["UploadId"]
        )
        publish(folder, durable)

    monkeypatch.setattr(s3_upload.FolderUpload, "publish", after_an_upload_has_expired)
    assert f"cannot write {s3}/clean/" in fails("file", "in", "--clean", f"{s3}/clean/")
    assert (s3.names(), s3.unfinished_uploads()) == ([], [])


def test_an_object_that_changes_during_the_run_fails_it(s3, monkeypatch):
    source, enter = s3.put("in.jsonl", FIRST), Writer.__enter__
    monkeypatch.setattr(Writer, "__enter__", lambda self: s3.put("in.jsonl", THIRD) and enter(self))
    assert "it was changed during the run" in fails("file", source, "--clean", "clean")
    assert files() == []


def test_an_answer_that_breaks_off_is_asked_for_again(s3, monkeypatch):
    source = s3.put("in", lines := padded(400))
    with Proxy(free_port(), s3.server.port) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{proxy.address}")
        answers = []

        def cut_the_first(**_):
            answers.append(1)
            if len(answers) == 1:
                proxy.cut()

        s3_client.client().meta.events.register("after-call.s3.GetObject", cut_the_first)
        assert (s3_places.S3Place(source).read(0, len(lines)) == lines, len(answers)) == (True, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "a-wrong-secret"}, "the secret key is wrong"),
        ({"AWS_ACCESS_KEY_ID": "nobody"}, "does not know the access key"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "there are no credentials"),
        (
            {"AWS_ACCESS_KEY_ID": READER[0], "AWS_SECRET_ACCESS_KEY": READER[1]},
            "/clean.jsonl: access is denied",
        ),
        ({"AWS_PROFILE": "lost"}, "(lost) could not be found"),
        ({"AWS_ENDPOINT_URL": "me:a-secret@127.0.0.1"}, "AWS_ENDPOINT_URL must be like"),
        ({"AWS_ENDPOINT_URL": "http://me:a-secret@127.0.0.1:{port}"}, "the connection to the"),
    ],
)
def test_a_wrong_setting_is_named_but_not_its_secret(s3, monkeypatch, changes, message):
    source, closed = s3.put("in", FIRST), free_port()
    for name, value in {"AWS_MAX_ATTEMPTS": "1", **changes}.items():
        monkeypatch.setenv(name, value.format(port=closed))
    printed = fails("file", source, "--clean", f"{s3}/clean.jsonl")
    assert message in printed
    assert not any(one in printed for one in ("a-secret", "a-wrong-secret", WRITER[1], READER[1]))
    assert s3.names() == ["in"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{s3}/missing", "missing: there is no such object or folder."),
        ("{s3}/in/*.jsonl", "Wildcards are not expanded"),
        ("s3://missing/in", "there is no such bucket"),
        ("{s3}/in --clean {s3}/in/clean.jsonl", "is in the input folder"),
        ("{s3}/in --clean {s3}/in/", "is the same file as"),
        ("{s3}/in/a.jsonl --clean {s3}/in/", "would replace the input"),
        ("{s3}/in/a.jsonl --clean {s3}/in/a.jsonl", "is the same file as"),
        ("{s3}/in {s3}/in/a.jsonl", "is the same file as"),
        ("{s3}/in --against {s3}/in/a.jsonl", "is the same file as"),
        ("{s3}/lake/day=1", "lake/ is a Delta Lake table"),
    ],
)
def test_what_cannot_be_read_or_written_rightly_is_refused(s3, arguments, message):
    for name in ("in/a.jsonl", "lake/day=1/a.jsonl", "lake/_delta_log/0.json"):
        s3.put(name, FIRST)
    assert message in fails("file", *arguments.format(s3=s3).split())
    assert (len(s3.names()), s3.get("in/a.jsonl"), files()) == (3, FIRST, [])


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hush/hush@bucket/in.jsonl",
        "s3://bucket/in.jsonl?secret_key=hush",
        "https://127.0.0.1/in.jsonl?X-Amz-Signature=hush",
        "zip::gs://key:hush@bucket/in.zip",
    ],
)
@pytest.mark.parametrize(
    "command",
    [
        "file URL",
        "file in --clean URL",
        "file in --lineage URL",
        "file in --against URL",
        "file in --state-dir URL",
        "pairs in --output URL",
        "sign URL --output out",
        "tune URL",
        "tune in --report URL",
        "learn URL",
        "audit in --clean URL --duplicates out",
        "explain a URL --clean in --duplicates out",
    ],
)
def test_a_url_that_may_hold_a_secret_is_refused_and_not_printed(s3, command, url):
    save(FIRST)
    result = firstcopy(*command.replace("URL", url).split())
    assert result.exit_code and "URL" in result.stderr and "hush" not in result.output
    assert list(Path().iterdir()) == [Path("in")]


def test_without_boto3_a_url_names_its_extra(s3, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert "pip install 'firstcopy[s3]'" in fails("file", "s3://bucket/in")
    assert "pip install 'firstcopy[s3]'" in fails("file", save(FIRST), "--clean", "s3://bucket/a")
