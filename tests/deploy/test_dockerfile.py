"""Follows the Dockerfile's steps in empty directories, with this Python as the base image."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.chart import ROOT


def instructions():
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    return [line.split(" ", 1) for line in text.splitlines() if line and not line.startswith("#")]


def lend_kernels(root):
    """`make test` has taken the same step in the checkout, so this spares two minutes."""
    [installed] = root.glob("opt/firstcopy/lib/*/site-packages")
    for kernel in (ROOT / "src").rglob("*.kernel"):
        shutil.copy(kernel, installed / kernel.relative_to(ROOT / "src"))


def build(root):
    """Returns the image's variables, its user and its command."""

    def moved(text):
        return re.sub(
            r"/(opt/firstcopy|source|tmp/kernels|var/lib/firstcopy)", rf"{root}\g<0>", text
        )

    admitted = re.findall(r"^!([^/\n]+)", (ROOT / ".dockerignore").read_text(), re.M)
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "PYTHON"))}
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    image = {}
    for verb, rest in instructions():
        rest = moved(rest)
        if verb == "FROM":
            shutil.rmtree(root / "source", ignore_errors=True)
        elif verb in ("ARG", "ENV"):
            variables |= dict(pair.split("=") for pair in os.path.expandvars(rest).split())
        elif verb == "COPY" and not rest.startswith("--from"):
            *sources, target = rest.split()
            assert set(sources) <= set(admitted)
            (root / "source").mkdir(exist_ok=True)
            subprocess.run(["cp", "-r", *sources, target], cwd=ROOT, check=True)
        elif verb == "RUN":
            step = rest if os.geteuid() == 0 else re.sub(r" -[og] \d+", "", rest)
            for command in step.split("&&"):
                if "precompile" in command:
                    lend_kernels(root)
                subprocess.run(command, shell=True, env=variables, check=True)
        else:
            image[verb] = rest
    return variables, image


@pytest.mark.timeout(900)
def test_the_steps_install_a_compiled_command_for_a_user_other_than_root(tmp_path):
    variables, image = build(tmp_path)

    def run(*command):
        options = {"env": variables, "cwd": image["WORKDIR"], "capture_output": True, "text": True}
        return subprocess.run(command, **options)

    assert re.fullmatch(r"[1-9]\d*:[1-9]\d*", image["USER"]), "runAsNonRoot needs a number"
    started = run(*json.loads(image["ENTRYPOINT"]), *json.loads(image["CMD"]))
    assert "--input is required" in started.stderr
    imports = "firstcopy.kafka.service, firstcopy.web.http.check, firstcopy.demo"
    found = run("python", "-c", f"import {imports}; print(firstcopy.demo.FEED)")
    assert found.returncode == 0, found.stderr
    assert Path(found.stdout.strip()).is_relative_to(tmp_path)
    assert Path(found.stdout.strip()).is_file()

    variables["NUMBA_CPU_NAME"] = "generic"  # as on a node with another processor than the builder
    outputs = "--clean", os.devnull, "--duplicates", os.devnull
    for settings in [(), ("--shingle=char:4", "--ignore=the harbour", "--numbers=strict")]:
        judged = run("firstcopy", "file", found.stdout.strip(), *outputs, *settings)
        assert judged.returncode == 0, judged.stderr
    assert list(Path(variables["NUMBA_CACHE_DIR"]).glob("*")) == [], "these were compiled"
