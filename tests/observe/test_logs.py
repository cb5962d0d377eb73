import json
import logging

import pytest

from firstcopy.observe.logs import configure_logs

log = logging.getLogger("firstcopy.test")
HOSTILE = "東京\x1b[2J\r\n2026-01-01T00:00:00.000Z ERROR   forged \ud800"


@pytest.fixture(autouse=True)
def restore_logging():
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    yield
    root.handlers, root.level = handlers, level
    logging.getLogger("firstcopy").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def test_text_from_an_event_cannot_forge_an_entry_or_steer_the_terminal(capsys):
    configure_logs("text")
    log.warning("dead letter %s", HOSTILE)

    first, second = capsys.readouterr().err.splitlines()
    assert "WARNING dead letter 東京" in first
    assert second.startswith("    ")
    assert (first + second).isprintable()


def test_json_is_one_line_that_gives_the_text_back(capsys):
    configure_logs("json")
    try:
        raise ValueError("cause")
    except ValueError:
        log.exception("dead letter %s", HOSTILE, extra={"source": "news:0:7", "level": "mine"})

    (line,) = capsys.readouterr().err.splitlines()
    entry = json.loads(line)
    assert entry["message"] == f"dead letter {HOSTILE}"
    assert (entry["level"], entry["source"]) == ("error", "news:0:7")
    assert entry["exception"].endswith("ValueError: cause")


def test_debug_does_not_open_up_other_libraries(capsys):
    configure_logs("text", "debug")
    log.debug("ours")
    logging.getLogger("httpx").info("GET https://user:secret@registry")

    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith("ours")
