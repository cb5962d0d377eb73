"""Rare faults that long runs found, each made certain."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from tests.chaos.plan import Fault
from tests.chaos.run import Setup, run


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can aim a signal at a thread")
def test_sigterm_stops_the_service_whichever_thread_receives_it(kafka, run_service):
    service = run_service(kafka, "--input", kafka.topic()).wait_until_ready()
    receptive = []
    for thread in Path(f"/proc/{service.process.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # it has ended meanwhile
            if f"SigBlk:\t{0:016}" in (thread / "status").read_text():
                receptive.append(int(thread.name))
    os.kill(min(set(receptive) - {service.process.pid}), signal.SIGTERM)
    assert service.wait(timeout=30) == 0


def test_a_deposed_owner_does_not_take_its_successors_offsets_for_an_operators(tmp_path):
    faults = [Fault("applied", "terminate"), Fault("marker committed", "freeze")]
    assert run(tmp_path, Setup(10_000, rough=False), faults, Random(1)).findings == {}
