import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from firstcopy.cli import COMMANDS, main
from firstcopy.cli.options import settings_options
from firstcopy.errors import SettingsError
from firstcopy.settings.base import build_settings
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.service import ServiceSettings


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("FIRSTCOPY_")]:
        monkeypatch.delenv(name)


def invoke(model, flags, config, variables):
    if config is not None:
        Path("c.yaml").write_bytes(config if isinstance(config, bytes) else config.encode())
        flags = (*flags, "--config", "c.yaml")
    command = click.command()(settings_options(model)(lambda settings: settings))
    env = {f"FIRSTCOPY_{name}": value for name, value in variables.items()}
    return CliRunner().invoke(
        command, flags, env=env, catch_exceptions=False, standalone_mode=False
    )


def engine(*flags, config=None, **variables):
    return invoke(EngineSettings, flags, config, variables).return_value


def service(*flags, config=None, **variables):
    return invoke(ServiceSettings, ("--input", "news", *flags), config, variables).return_value


def test_a_flag_beats_a_variable_which_beats_the_file():
    config = "threshold: 0.6\nwindow: 1h\nmax-event-size: 1KiB\nstate_dir: here\n"
    settings = engine("--threshold", "0.9", config=config, THRESHOLD="0.8", WINDOW="2h")
    assert (settings.threshold, settings.window) == (0.9, 7_200_000)
    assert (settings.max_event_size, settings.state_dir) == (1024, Path("here"))


def test_only_what_was_given_counts_as_set():
    settings = service("--id", "id", config="scope:\nwindow: 30d", TIME="")
    assert settings.model_fields_set == {"input", "id", "window"}


def test_a_variable_can_name_the_file():
    Path("other.yaml").write_text("mode: tag")
    assert engine(CONFIG="other.yaml").mode == "tag"


def test_yaml_does_not_reinterpret_what_was_typed():
    config = "\ufeffboilerplate: off\r\nclean: 2024.10\r\nscope: no\r\nkafka-option: {a: 0123}\r\n"
    settings = service(config=config)
    assert (settings.boilerplate, settings.clean, settings.scope) == ("off", "2024.10", "no")
    assert settings.kafka_option == {"a": "0123"}
    assert engine(config="boilerplate: false").boilerplate == "off"
    assert engine(config="# nothing yet\n") == EngineSettings()


@pytest.mark.parametrize(
    ("flags", "given"),
    [
        (["--ignore", "one, two", "--ignore", "three"], {"IGNORE": "replaced"}),
        ([], {"IGNORE": "one, two\nthree\n"}),
        ([], {"IGNORE": '["one, two", "three"]'}),
        ([], {"config": "ignore:\n  - one, two\n  - three"}),
    ],
)
def test_passages_are_not_split_at_commas(flags, given):
    assert engine(*flags, **given).ignore == ("one, two", "three")


def test_names_are_split_at_commas_and_one_value_is_a_list():
    assert engine("--text", "a, b", "--text", "c").text == ("a", "b", "c")
    assert engine(config="ignore: a, b").ignore == ("a, b",)
    assert engine(IGNORE_PATTERN="[0-9]").ignore_pattern == ("[0-9]",)


def test_pairs_are_merged_by_key():
    settings = service(
        "-X",
        "a=flag=1",
        config="kafka-option: [a=file, b=file, c=file]",
        KAFKA_OPTION='{"b": true}',
    )
    assert settings.kafka_option == {"a": "flag=1", "b": "true", "c": "file"}


def test_switches():
    on = {"PARTITIONED_BY_SCOPE": "true"}
    assert service("--partitioned-by-scope").partitioned_by_scope
    assert service(**on).partitioned_by_scope
    assert not service("--no-partitioned-by-scope", **on).partitioned_by_scope


def test_the_settings_of_other_commands_and_of_kubernetes_pass_in_silence():
    variables = {
        "BOOTSTRAP_SERVERS": "kafka:9092",
        "X_SASL_PASSWORD": "s3cret",
        "PORT": "tcp://127.0.1.7:9464",
        "PORT_9464_TCP_ADDR": "127.0.1.7",
        "SERVICE_HOST": "127.0.1.7",
        "CHECK_SERVICE_PORT_HTTP": "80",
    }
    result = invoke(EngineSettings, (), "input: news\nlisten: 127.0.0.1:1", variables)
    assert (result.return_value, result.stderr) == (EngineSettings(), "")


def test_a_variable_that_is_like_no_setting_gets_a_warning():
    result = invoke(EngineSettings, (), None, {"IMAGE": "s3cret"})
    assert result.stderr == "Warning: FIRSTCOPY_IMAGE is not a setting, and is ignored.\n"


@pytest.mark.parametrize(
    ("flags", "given", "message"),
    [
        (
            [],
            {"config": "\ntreshold: 1"},
            "c.yaml:2: unknown setting treshold. Did you mean threshold?",
        ),
        ([], {"config": "scopes:\njobs: {}"}, "jobs. If it belongs to scopes, indent it."),
        ([], {"config": "stateDir: x"}, "Did you mean state-dir?"),
        ([], {"config": "scopes:\n  jobs: {mode: tag}\n  jobs: {}"}, "jobs is set twice"),
        (["--scopes", "jobs={mode: tag, mode: split}"], {}, "mode is set twice"),
        ([], {"config": "state-dir: a\nstate_dir: b"}, "c.yaml:2: state_dir is set twice"),
        ([], {"config": "window: 30"}, "c.yaml:1: window: expected a number and a unit"),
        ([], {"config": "threshold=0.8"}, "expected YAML with one `setting: value`"),
        ([], {"config": b"ignore: caf\xe9"}, "Save it as UTF-8"),
        ([], {"config": "a: 1\ncheck-token: *s3cret"}, "c.yaml:2:14: not valid YAML"),
        (["--config", "none.yaml"], {}, "cannot read --config none.yaml: No such file"),
        ([], {"TRESHOLD": "1"}, "Did you mean FIRSTCOPY_THRESHOLD?"),
        ([], {"THRESHOLD": "70"}, "FIRSTCOPY_THRESHOLD: must be less than or equal to 1"),
        (["--threshold", "nan"], {}, "--threshold: must be"),
        (["--mode", "trial"], {}, "--mode: must be 'split' or 'tag'"),
        (["--shingle", "words"], {}, "word:N or char:N"),
        (["--ignore-pattern", "a", "--ignore-pattern", "("], {}, "pattern 2 is not a regular"),
        (["--memory", "500MiB"], {}, "--memory: must be at least 512MiB"),
        (["--state-dir", ""], {}, "--state-dir: expected the name of a directory"),
        (["--text", ","], {}, "--text: expected at least one field"),
        (["--text", "a..b"], {}, "--text: expected one field"),
        (["--title", "$.title"], {}, "--title: expected one field"),
        (["--id", "items[0]"], {}, "items.0.text"),
        (["--scope", "@headers.site"], {}, "@header.NAME"),
        (["--format", "text", "--scope", "site"], {}, "--format text has no fields"),
        (["--format", "registry"], {}, "needs --schema-registry URL"),
        (["--schema-registry", "http://a:s3cret@127.0.0.1"], {}, "only with --format registry"),
        (["--schema-registry", "http://a:s3cret/@127.0.0.1"], {}, "expected a URL"),
        (["--schema-registry", "127.0.0.1:8081"], {}, "expected a URL"),
        (["-X", "sasl.password:s3cret"], {}, "-X: expected KEY=VALUE"),
    ],
)
def test_a_fault_is_named_with_its_place_and_no_secret(flags, given, message):
    with pytest.raises(SettingsError) as refusal:
        service(*flags, **given)
    assert message in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_stray_argument_is_not_repeated():
    result = CliRunner().invoke(main, ["run", "-X", "sasl.password", "s3cret"])
    assert "belongs to no flag" in result.stderr
    assert "s3cret" not in result.output


def test_secrets_are_not_in_the_repr():
    registry = ["--format", "registry", "--schema-registry", "http://a:s3cret@127.0.0.1"]
    settings = service(*registry, "--schema-registry-option", "a=s3cret", "-X", "a=s3cret")
    assert "s3cret" not in repr(settings)


def test_settings_from_python_values():
    values = {"window": timedelta(hours=1), "boilerplate": False, "ignore": "a", "memory": 2**30}
    settings = build_settings(EngineSettings, values)
    assert (settings.window, settings.boilerplate, settings.ignore) == (3_600_000, "off", ("a",))
    with pytest.raises(SettingsError, match=r"unknown setting treshold\. Did you mean threshold\?"):
        build_settings(EngineSettings, {"treshold": 1})
    with pytest.raises(SettingsError, match="input is required"):
        build_settings(ServiceSettings, {})


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'explain'?" in CliRunner().invoke(main, ["explian"]).stderr


def test_help_loads_nothing_heavy():
    script = f"""
import sys
from firstcopy.cli import main
for command in {list(COMMANDS)}:
    main([command, "--help"], standalone_mode=False)
sys.exit(" ".join({{"numba", "numpy", "confluent_kafka", "rocksdict"}} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stderr, result.returncode) == ("", 0)
