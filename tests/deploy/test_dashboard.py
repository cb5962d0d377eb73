"""The dashboard's layout. Its queries are run in test_pod.py."""

import json
import re
from itertools import product

from firstcopy.observe.metrics import Metrics
from firstcopy.settings.service import ServiceSettings
from tests.deploy.chart import ALERTS, DASHBOARD, ROOT

BOARD = json.loads(DASHBOARD.read_text())
PANELS = BOARD["panels"]


def test_panels_tile_the_grid_in_order_without_gap_or_overlap():
    places = [panel["gridPos"] for panel in PANELS]
    cells = [
        cell
        for at in places
        for cell in product(range(at["y"], at["y"] + at["h"]), range(at["x"], at["x"] + at["w"]))
    ]
    height = places[-1]["y"] + places[-1]["h"]
    assert sorted(cells) == list(product(range(height), range(24)))
    assert places == sorted(places, key=lambda at: (at["y"], at["x"]))
    assert len({panel["id"] for panel in PANELS}) == len(PANELS)


def test_every_query_follows_the_variables():
    assert [v["name"] for v in BOARD["templating"]["list"]] == ["datasource", "namespace", "group"]
    for panel in PANELS:
        for target in panel.get("targets", ()):
            assert panel["datasource"]["uid"] == "${datasource}"
            for selector in re.findall(r"(?:firstcopy|process)_\w+(\{.*?\})?", target["expr"]):
                assert selector.startswith('{namespace="$namespace", group="$group"'), target


def test_alerts_dashboard_and_docs_name_the_metrics_that_exist(tmp_path):
    def named(path):
        return set(re.findall(r"(?<!:)firstcopy_[a-z_]+", path.read_text()))

    metrics = Metrics(ServiceSettings(input="news"), group="news", shard=0, state_dir=tmp_path)
    families = [m for m in metrics.collector.collect() if m.name.startswith("firstcopy")]
    series = {sample.name for family in families for sample in family.samples}
    listed = {family.name + "_total" * (family.type == "counter") for family in families}

    assert named(ALERTS) | named(DASHBOARD) | named(ROOT / "docs/runbook.md") <= series
    assert named(ROOT / "docs/monitoring.md") == listed
