"""Runs Helm on the chart."""

import json
import subprocess
from pathlib import Path

import yaml

from tests.support.tools import require

ROOT = Path(__file__).parents[2]
CHART = ROOT / "helm/firstcopy"
ALERTS = CHART / "files/alerts.yaml"
DASHBOARD = CHART / "files/dashboard.json"
LEAST = {"input": "news", "kafka": {"bootstrapServers": "kafka:9092"}}
REVIEW = "--set=review.enabled=true,review.tokenSecret.name=desk"
SCRIPT = (
    "--set=check.enabled=true,check.tokenSecret.name=cms,review.allowOrigins={https://cms.example}"
)


def run(tool, *arguments, stdin=None, **options):
    command = [require(tool), *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, **options)


def output(tool, *arguments, **options):
    result = run(tool, *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def example(name):
    return yaml.safe_load((CHART / "examples" / f"{name}.yaml").read_text())


def render(*arguments, values=LEAST, release="news"):
    """The chart's objects, in lists by kind."""
    command = ["template", release, CHART, "--namespace=media", "--values=-", *arguments]
    objects = {}
    for found in yaml.safe_load_all(output("helm", *command, stdin=json.dumps(values))):
        objects.setdefault(found["kind"], []).append(found)
    return objects


def pod_spec(objects, shard=0):
    return objects["StatefulSet"][shard]["spec"]["template"]["spec"]


def container(objects, shard=0):
    return pod_spec(objects, shard)["containers"][0]
