"""What can be checked of the Compose file without a Docker engine."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml

from tests.deploy.chart import ALERTS, DASHBOARD, ROOT, output
from tests.support.processes import free_port, spawn, wait_for

DEPLOY = ROOT / "deploy"


@pytest.fixture(scope="module")
def services():
    described = output("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json")
    return json.loads(described)["services"]


def mounted(service):
    binds = [volume for volume in service.get("volumes", ()) if volume["type"] == "bind"]
    return {volume["target"]: Path(volume["source"]) for volume in binds}


def test_ports_are_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_mounted_files_exist_and_include_the_charts_alerts_and_dashboard(services):
    files = {path for service in services.values() for path in mounted(service).values()}
    assert all(path.is_file() for path in files)
    assert {ALERTS, DASHBOARD} <= files


def test_prometheus_and_grafana_are_pointed_at_what_is_there(services):
    prometheus, grafana = mounted(services["prometheus"]), mounted(services["grafana"])
    config = yaml.safe_load(prometheus["/etc/prometheus/prometheus.yml"].read_text())
    (provider,) = yaml.safe_load((DEPLOY / "grafana/dashboards.yaml").read_text())["providers"]

    targets = config["scrape_configs"][0]["static_configs"][0]["targets"]
    assert targets == [f"{name}:9464" for name in services if name.startswith("replica")]
    assert prometheus[f"/etc/prometheus/{config['rule_files'][0]}"] == ALERTS
    assert grafana[f"{provider['options']['path']}/firstcopy.json"] == DASHBOARD


def test_the_feed_publishes_with_composes_variables(services, kafka):
    topic = kafka.topic()
    here = {"FIRSTCOPY_BOOTSTRAP_SERVERS": kafka.bootstrap_servers, "FIRSTCOPY_INPUT": topic}
    assert services["feed"]["environment"].keys() == here.keys()
    script = mounted(services["feed"])[services["feed"]["entrypoint"][1]]

    with spawn([sys.executable, script], env=os.environ | here) as feed:
        try:
            wait_for(lambda: kafka.end_offsets(topic)[0] >= 40, "the feed")
        finally:
            feed.kill()

    assert all(message.json["text"] for message in kafka.read(topic))


def test_the_review_server_starts_with_composes_command(services, kafka, tmp_path):
    review, address = services["review"], f"127.0.0.1:{free_port()}"
    published = f"0.0.0.0:{review['ports'][0]['target']}"
    assert published in review["command"]
    command = [word.replace(published, address) for word in review["command"]]
    here = {
        "FIRSTCOPY_BOOTSTRAP_SERVERS": kafka.bootstrap_servers,
        "FIRSTCOPY_INPUT": kafka.topic(),
    }
    variables = os.environ | review["environment"] | here

    def healthy():
        with suppress(OSError), urlopen(f"http://{address}/healthz", timeout=10):
            return True

    with spawn(
        [sys.executable, "-m", "firstcopy", *command], env=variables, cwd=tmp_path
    ) as server:
        try:
            wait_for(healthy, "the review server")
        finally:
            server.kill()
