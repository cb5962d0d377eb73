"""A real Prometheus with Compose's configuration, pointed at local replicas."""

import json
import shutil
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode

import yaml

from tests.deploy.chart import ALERTS, ROOT
from tests.support.processes import free_port, spawn, wait_for
from tests.support.tools import require


class Prometheus:
    def __init__(self):
        self.port = free_port()

    def get(self, path, **parameters):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", f"/api/v1/{path}?{urlencode(parameters)}")
            answer = json.load(connection.getresponse())
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    def numbers(self, query):
        """The values that an instant query returns, but for NaN."""
        values = [series["value"][1] for series in self.get("query", query=query)["result"]]
        return [float(value) for value in values if value != "NaN"]

    def is_up(self):
        with suppress(OSError, ValueError):
            return self.numbers("vector(1)")


@contextmanager
def scraping(directory, addresses):
    config = yaml.safe_load((ROOT / "deploy/prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["static_configs"][0]["targets"] = addresses
    (directory / "prometheus.yaml").write_text(yaml.safe_dump(config))
    shutil.copy(ALERTS, directory)
    prometheus = Prometheus()
    command = [
        require("prometheus"),
        "--config.file=prometheus.yaml",
        "--storage.tsdb.path=data",
        f"--web.listen-address=127.0.0.1:{prometheus.port}",
        "--log.level=warn",
    ]
    with spawn(command, cwd=directory) as process:
        try:
            wait_for(prometheus.is_up, "Prometheus")
            yield prometheus
        finally:
            process.kill()
