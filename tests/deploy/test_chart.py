"""What the chart renders, and what it refuses."""

import json

import pytest

from firstcopy.settings.reading import ReadingSettings
from firstcopy.settings.service import ServiceSettings
from firstcopy.settings.sources import from_file, resolve
from firstcopy.settings.units import parse_size
from firstcopy.settings.verdicts import VerdictSettings
from tests.deploy.chart import (
    CHART,
    DASHBOARD,
    LEAST,
    container,
    example,
    pod_spec,
    render,
    run,
)

OPERATOR = [f"-amonitoring.coreos.com/v1/{kind}" for kind in ("PodMonitor", "PrometheusRule")]
CHECK = "--set=check.enabled=true,check.tokenSecret.name=token"


@pytest.fixture
def settings_of(tmp_path):
    """What the service makes of the rendered configuration file."""

    def read(objects):
        path = tmp_path / "config.yaml"
        path.write_text(objects["ConfigMap"][0]["data"]["config.yaml"])
        fields = ServiceSettings.model_fields
        return resolve(ServiceSettings, from_file(fields, path, lambda: fields))

    return read


def labels_of(statefulset):
    return statefulset["spec"]["template"]["metadata"]["labels"]


def selected(objects, selector):
    sets = objects["StatefulSet"]
    return [s["metadata"]["name"] for s in sets if selector.items() <= labels_of(s).items()]


def test_two_values_give_a_locked_down_pair_on_volumes(settings_of):
    objects = render("--set=kafka.bootstrapServers=kafka:9092,input=news", values={})

    (statefulset,) = objects["StatefulSet"]
    assert statefulset["spec"]["replicas"] == 2
    assert statefulset["spec"]["volumeClaimTemplates"]
    assert objects["PodDisruptionBudget"][0]["spec"]["maxUnavailable"] == 1
    assert container(objects)["securityContext"]["readOnlyRootFilesystem"]
    assert pod_spec(objects)["automountServiceAccountToken"] is False
    assert pod_spec(objects)["enableServiceLinks"] is False
    assert [port["name"] for port in container(objects)["ports"]] == ["metrics"]
    settings = settings_of(objects)
    assert settings.check_listen is None
    assert settings.base_group == ServiceSettings(input="news").base_group


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("replica=3", "'replica' not allowed"),
        ("kafka.bootstrapServer=kafka:9092", "'bootstrapServer' not allowed"),
        ("settings.treshold=0.8", "'treshold' not allowed"),
        ("settings.threshold=80", "threshold"),
        ("settings.threshold=0.3", "threshold"),
        ("settings.check_token=0123456789abcdef", "'check_token' not allowed"),
        ("resources.limit.cpu=1", "'limit' not allowed"),
        ("monitoring.prometheusRule.disabled={FirstcopyNoOwnr}", "FirstcopyNoOwner"),
        ("input=", "Set input"),
        ("input={a,b}", "Several inputs"),
        ("kafka.bootstrapServers=", "Set kafka.bootstrapServers"),
        ("shards=2", "shards needs settings.scope"),
        ("settings.set_aside=excerpts", "needs settings.stories"),
        ("settings.stories=on,settings.set_aside=extensions", "set_aside"),
        ("check.enabled=true", "check.tokenSecret.name"),
        ("review.enabled=true", "review.tokenSecret.name"),
        ("review.token=hunter2", "'token' not allowed"),
        ("review.allowOrigins={*}", "allowOrigins"),
        (
            "review.enabled=true,review.tokenSecret.name=a,review.allowOrigins={https://a.example}",
            "needs check.enabled",
        ),
        ("resources.limits.memory=1Gi", "at least 256Mi above memory"),
        ("resources.requests.memory=4G", "above the limit"),
        ("kafka.sasl.passwordSecret.name=user", "Set kafka.sasl.mechanism"),
        (r"kafka.options.sasl\.password=hunter2", "in a ConfigMap"),
        ("settings.inputs.news.schema-registry=https://user:hunter2@registry", "in a ConfigMap"),
        ("settings.inputs.wire.id=guid", "names wire, which is not in input"),
        ("settings.inputs.news.threshold=0.9", "threshold"),
        ("settings.scope=site,settings.scopes.jobs.shingle=word:2", "shingle"),
        ("settings.scope=site,settings.scopes.jobs.mode=both", "mode"),
        ("settings.scopes.jobs.mode=tag", "needs settings.scope"),
        ("review.tokenVersions.north=hunter", "tokenVersions"),
        ("settings.schema_registry=https://user:hunter2@registry", "in a ConfigMap"),
    ],
)
def test_a_mistake_is_refused_by_name(typed, complaint):
    result = run("helm", "template", CHART, "--values=-", "--set", typed, stdin=json.dumps(LEAST))
    assert result.returncode != 0
    assert complaint in result.stderr
    assert "hunter2" not in result.stderr


def test_the_schema_knows_every_setting():
    schema = json.loads((CHART / "values.schema.json").read_text())
    listed = {name.replace("-", "_") for name in schema["properties"]["settings"]["properties"]}
    by_other_values = {
        *("input", "group", "shards", "shard", "memory", "state_dir", "listen"),
        *("bootstrap_servers", "kafka_option", "kafka_config", "check_listen", "check_token"),
    }
    assert listed == ServiceSettings.model_fields.keys() - by_other_values


@pytest.mark.parametrize(
    ("kind", "model"), [("scope", VerdictSettings), ("input", ReadingSettings)]
)
def test_the_schema_knows_what_a_section_may_have(kind, model):
    schema = json.loads((CHART / "values.schema.json").read_text())
    pattern = schema["definitions"][kind]["propertyNames"]["pattern"]
    assert set(pattern.strip("^()$").replace("[_-]", "_").split("|")) == model.model_fields.keys()


def test_sections_arrive_as_they_were_typed(settings_of, tmp_path):
    typed = tmp_path / "values.yaml"
    typed.write_text(
        """
        input: [rss, cms]
        group: all
        shards: 2
        settings:
          {clean: a, duplicates: b, dead-letter: c, retractions: d,
           preset: news, prefer: [cms, rss],
           inputs: {rss: {id: guid, scope: site, max-event-size: 20000000}, cms: {scope: tenant}},
           scopes: {jobs: {distinct-by: [city], window: 7d, boilerplate: off, preset: },
                    "007": {stories: on, set_aside: [excerpts]}}}
        """
    )
    objects = render("--values", typed)
    config = objects["ConfigMap"][0]["data"]
    config["config.yaml"] += "\nshard: 0\n"  # a flag of each pod
    settings = settings_of(objects)

    rss, jobs = settings.of_input("rss"), settings.of_scope("jobs")
    assert (settings.retractions_topic, settings.prefer) == ("d", ("cms", "rss"))
    assert (rss.id, rss.scope, rss.max_event_size) == ("guid", "site", 20_000_000)
    assert (jobs.distinct_by, jobs.boilerplate, jobs.preset) == (("city",), "off", None)
    assert (jobs.window, settings.of_scope("007").set_aside) == (7 * 86_400_000, ("excerpts",))


def test_settings_arrive_as_they_were_typed(settings_of, tmp_path):
    typed = tmp_path / "values.yaml"
    typed.write_text(
        """
        input: [news, wire]
        group: desk
        listenHost: "::"
        kafka:
          bootstrapServers: ["a:9092", "b:9092"]
          options: {fetch.max.bytes: 104857600, socket.keepalive.enable: true}
        settings:
          boilerplate: off
          stories: on
          set-aside: [excerpts, rewrites]
          threshold: 0.85
          max-event-size: 20000000
          clean: kept
          duplicates: copies
          dead-letter: unread
          scope: "@header.tenant"
          ignore: ["Läs mer: {{ $(HOME) }}, \\"here\\"\\n# now"]
        """
    )
    settings = settings_of(render("--values", typed, values={}))

    assert settings.input == ("news", "wire")
    assert settings.bootstrap_servers == ("a:9092", "b:9092")
    assert settings.listen == "[::]:9464"
    assert (settings.boilerplate, settings.threshold) == ("off", 0.85)
    assert (settings.stories, settings.set_aside) == ("on", ("excerpts", "rewrites"))
    assert settings.max_event_size == 20_000_000
    assert settings.output_topics == ("kept", "copies", "unread")
    assert settings.ignore == ('Läs mer: {{ $(HOME) }}, "here"\n# now',)
    assert settings.kafka_option == {
        "fetch.max.bytes": "104857600",
        "socket.keepalive.enable": "true",
    }


@pytest.mark.parametrize("memory", ["1Gi", "1.5GiB", "768Mi", "2G"])
def test_the_memory_limit_follows_the_setting(settings_of, memory):
    objects = render(f"--set=memory={memory}")

    resources = container(objects)["resources"]
    margin = parse_size(resources["limits"]["memory"]) - settings_of(objects).memory
    assert margin >> 20 == 512
    assert resources["requests"]["memory"] == resources["limits"]["memory"]


def test_a_change_of_settings_rolls_the_pods_and_more_replicas_do_not():
    def template(*arguments):
        return render(*arguments)["StatefulSet"][0]["spec"]["template"]

    assert template("--set=settings.threshold=0.8") != template()
    assert template("--set=replicas=3") == template()


def test_each_shard_has_its_own_pods_budget_spread_and_check_service():
    objects = render(CHECK, values=example("sharded"))

    for shard in range(3):
        name = f"news-firstcopy-shard-{shard}"
        assert container(objects, shard)["args"] == ["run", "--shard", str(shard)]
        budget = objects["PodDisruptionBudget"][shard]["spec"]["selector"]["matchLabels"]
        spread = pod_spec(objects, shard)["topologySpreadConstraints"][0]["labelSelector"]
        (check,) = [s for s in objects["Service"] if s["metadata"]["name"] == f"{name}-check"]
        for selector in (budget, spread["matchLabels"], check["spec"]["selector"]):
            assert selected(objects, selector) == [name]


def test_long_release_names_stay_short_and_distinct():
    names = {
        render(release="a" * 52 + last, values=example("sharded"))["StatefulSet"][2]["metadata"][
            "name"
        ]
        for last in "bc"
    }
    assert len(names) == 2
    assert max(map(len, names)) <= 52


def test_the_usual_overrides_reach_the_pod():
    scheduling = {
        "nodeSelector": {"disk": "ssd"},
        "tolerations": [{"key": "stateful", "operator": "Exists"}],
        "priorityClassName": "high",
        "imagePullSecrets": [{"name": "pull"}],
    }
    extras = {
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "extraVolumes": [{"name": "extra", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "extra", "mountPath": "/extra"}],
        "podLabels": {"tier": 1, "app.kubernetes.io/name": "other"},
        "image": {"repository": "team/firstcopy", "tag": 20270101},
    }
    objects = render(values=LEAST | scheduling | extras)

    assert scheduling.items() <= pod_spec(objects).items()
    assert extras["extraEnv"][0] in container(objects)["env"]
    assert extras["extraVolumeMounts"][0] in container(objects)["volumeMounts"]
    assert extras["extraVolumes"][0] in pod_spec(objects)["volumes"]
    assert container(objects)["image"] == "team/firstcopy:20270101"
    labels = labels_of(objects["StatefulSet"][0])
    assert (labels["tier"], labels["app.kubernetes.io/name"]) == ("1", "firstcopy")


def test_monitoring_uses_the_operator_where_there_is_one_and_annotations_elsewhere():
    def scraped_by_annotation(objects):
        template = objects["StatefulSet"][0]["spec"]["template"]
        return template["metadata"]["annotations"].get("prometheus.io/scrape") == "true"

    plain, operated = render(), render(*OPERATOR)

    assert not {"PodMonitor", "PrometheusRule"} & plain.keys()
    assert scraped_by_annotation(plain)
    assert not scraped_by_annotation(operated)
    monitor = operated["PodMonitor"][0]["spec"]
    assert selected(operated, monitor["selector"]["matchLabels"]) == ["news-firstcopy"]


def test_alerts_can_be_routed_and_left_out():
    options = {
        "disabled": ["FirstcopyDeadLetters"],
        "alertLabels": {"team": "desk"},
        "runbookUrl": "https://wiki.example/runbook",
    }
    values = LEAST | {"replicas": 1, "monitoring": {"prometheusRule": options}}
    rules = render(*OPERATOR, values=values)["PrometheusRule"][0]["spec"]["groups"][0]["rules"]

    alerts = {rule["alert"]: rule for rule in rules if "alert" in rule}
    assert not {"FirstcopyDeadLetters", "FirstcopyNoWarmStandby"} & alerts.keys()
    stalled = alerts["FirstcopyStalled"]
    assert stalled["labels"] == {"severity": "critical", "team": "desk"}
    assert stalled["annotations"]["runbook_url"] == "https://wiki.example/runbook#firstcopystalled"


def test_the_dashboard_is_shipped_unchanged():
    maps = render("--set=monitoring.dashboard.enabled=true")["ConfigMap"]
    (found,) = [m for m in maps if m["metadata"]["labels"].get("grafana_dashboard") == "1"]
    assert found["data"]["firstcopy.json"].strip() == DASHBOARD.read_text().strip()


def test_an_empty_list_of_callers_admits_nobody():
    values = LEAST | {"networkPolicy": {"enabled": True, "checkFrom": []}}
    policy = render(CHECK, values=values)["NetworkPolicy"][0]["spec"]
    assert [rule["ports"] for rule in policy["ingress"]] == [[{"port": "metrics"}]]


def test_an_id_and_a_scope_may_be_lists_of_fields(settings_of):
    settings = settings_of(render("--set=settings.id={feed,id},settings.scope={site,area}"))
    assert (settings.id, settings.scope) == ("feed,id", "site,area")
