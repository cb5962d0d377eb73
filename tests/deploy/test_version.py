"""One version for the command, the chart, the image and the changelog."""

import re

import pytest
import yaml
from click.testing import CliRunner

from firstcopy.cli import main
from tests.deploy.chart import CHART, ROOT, container, render


@pytest.fixture
def version():
    return CliRunner().invoke(main, ["--version"]).stdout.split()[-1]


def test_the_chart_and_its_image_have_it(version):
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == version
    assert container(render())["image"] == f"firstcopy:{version}"


def test_the_manual_builds_the_image_that_the_chart_asks_for(version):
    pages = [ROOT / "README.md", ROOT / "deploy/Dockerfile", *(ROOT / "docs").glob("*.md")]
    tags = {
        tag for page in pages for tag in re.findall(r"firstcopy:(\d[\d.]+\d)", page.read_text())
    }
    assert tags == {version}


def test_it_heads_the_changelog_and_is_higher_than_every_earlier_one(version):
    newest, *earlier = re.findall(r"^## ([^\s,]+)", (ROOT / "CHANGELOG.md").read_text(), re.M)
    assert newest == version
    assert max(map(numbers, earlier)) < numbers(version)


def numbers(version):
    return [int(part) for part in version.split(".")]
