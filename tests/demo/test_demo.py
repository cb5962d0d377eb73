import os
import re
import signal
import subprocess
import sys

from click.testing import CliRunner

from firstcopy.cli import main
from tests.support.processes import spawn, wait_for
from tests.web.review.server import Client

COPIES = {
    "ferry-resent": ("exact", "ferry-release"),
    "ferry-wire": ("near", "ferry-release"),
    "ferry-web": ("near", "ferry-release"),
    "ferry-retitled": ("near", "ferry-release"),
    "ferry-trimmed": ("near", "ferry-release"),
    "library-zh-repost": ("near", "library-zh"),
    "bridge-ru-repost": ("near", "bridge-ru"),
}


def demo(directory, *arguments, **variables):
    result = subprocess.run(
        [sys.executable, "-m", "firstcopy", "demo", *arguments],
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory), "COLUMNS": "80"} | variables,
        capture_output=True,
        encoding="utf-8",
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def assert_tells_the_story(output):
    kept, set_aside = output.split("Set aside 7")
    assert "Kept 14" in kept
    for look_alike in ("ferry-release", "buses", "ferry-follow-up", "courier-flood"):
        assert f"  {look_alike} " in kept
    assert "like courier-choir, but only in boilerplate" in kept
    found = re.findall(r"(\S+) +\d\.\d\d (\w+) copy of (\S+)", set_aside)
    assert {copy: (match, original) for copy, match, original in found} == COPIES
    assert re.findall(r"(\S+) +\d\.\d\d (excerpt|extension|rewrite) of (\S+)", set_aside) == [
        ("ferry-teaser", "excerpt", "ferry-release"),
        ("ferry-rewrite", "rewrite", "ferry-release"),
        ("ferry-blog", "rewrite", "ferry-release"),
    ]
    assert "“today” → “on Tuesday”" in " ".join(set_aside.split())


def test_needs_no_broker_heeds_no_variable_and_leaves_no_file(tmp_path):
    for_a_real_service = {"FIRSTCOPY_THRESHOLD": "1", "FIRSTCOPY_X_SECURITY_PROTOCOL": "SSL"}
    assert_tells_the_story(demo(tmp_path, **for_a_real_service))
    assert list(tmp_path.iterdir()) == []


def test_on_a_real_cluster_it_can_be_repeated_and_clears_up(kafka, tmp_path):
    def ours():
        groups = [group.group_id for group in kafka.admin.list_consumer_groups().result().valid]
        names = [*kafka.admin.list_topics(timeout=60).topics, *groups]
        return [name for name in names if "firstcopy-demo" in name]

    for _ in range(2):
        assert_tells_the_story(demo(tmp_path, "--bootstrap-servers", kafka.bootstrap_servers))
    wait_for(lambda: not ours(), "its topics and groups to go", 30)


def test_with_review_it_serves_the_feed_until_it_is_stopped(tmp_path):
    command = [sys.executable, "-u", "-m", "firstcopy", "demo", "--review"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with spawn(command, stdout=subprocess.PIPE, encoding="utf-8", env=env) as process:
        try:
            invitation = next(line for line in process.stdout if "log in with" in line)
            pages = Client()
            pages.address, token = re.search(r"//(\S+)/ .* (\w+)$", invitation).groups()
            bearer = {"Authorization": f"Bearer {token}"}

            def story():
                return pages.request("/v1/stories/ferry-wire?live=true", headers=bearer).text

            wait_for(lambda: '"ferry-blog"' in story(), "the story")
            assert '"id":"ferry-wire"' not in story()
            pages.request("/act", {"action": "release", "source": "news:0:4"}, bearer)
            wait_for(lambda: '"id":"ferry-wire"' in story(), "the release")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_settings_for_a_cluster_need_a_cluster():
    result = CliRunner().invoke(main, ["demo", "--kafka-config", "client.properties"])
    assert result.exit_code == 1
    assert "Set --bootstrap-servers" in result.output
