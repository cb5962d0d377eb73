"""A kernel that is first needed in mid-stream would hold the owner up for seconds."""

import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.dispatcher import Dispatcher

from firstcopy.matching import first_run
from firstcopy.matching.judge import judge_all
from firstcopy.matching.warm_up import warm_up
from firstcopy.settings.engine import EngineSettings
from tests.matching.helpers import feed, open_engine
from tests.matching.rules.fuzz import footers_and_figures
from tests.matching.stories.test_model import retellings
from tests.matching.test_model import SMALL, crowded_stream


def compiled():
    return {
        (kernel.__name__, signature)
        for name, module in sys.modules.items()
        if name.startswith("firstcopy")
        for kernel in vars(module).values()
        if isinstance(kernel, Dispatcher)
        for signature in kernel.signatures
    }


def test_warming_up_leaves_nothing_behind(tmp_path):
    warm_up(EngineSettings(), tmp_path / "scratch")
    assert list(tmp_path.iterdir()) == []


def test_a_first_run_compiles_the_very_judge_that_it_will_call(tmp_path):
    warm_up(EngineSettings(), tmp_path / "scratch")
    assert judge_all.signatures == [first_run.signature()]


@pytest.mark.parametrize("stories", ["off", "on"])
def test_no_kernel_is_left_to_compile_after_warming_up(tmp_path, pytestconfig, stories):
    # In a process of its own, where no other test has compiled any.
    command = [sys.executable, "-m", "tests.matching.test_warm_up", tmp_path, stories]
    run = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "[]\n"), run.stderr


if __name__ == "__main__":
    scratch, events = Path(sys.argv[1]), crowded_stream() + footers_and_figures()
    settings = {"numbers": "strict", "threshold": 0.6, "stories": sys.argv[2]}
    if sys.argv[2] == "on":
        settings["set_aside"], events = "excerpts", retellings()
    warm_up(EngineSettings(**settings), scratch / "warm-up")
    ready = compiled()
    with open_engine(scratch / "state", budget=SMALL, **settings) as engine:
        feed(engine, events, 150)
        engine.judge(engine.sign([]))
        for event in events[-30:]:
            engine.preview(event, 3)
    print(sorted(name for name, _ in compiled() - ready))
