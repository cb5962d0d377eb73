"""`firstcopy run` as a process of its own, seen as an operator sees it."""

import os
import re
import signal
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import free_port, spawn, wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Service:
    """One replica, which keeps its port, state directory and log from one `start` to the next.

    `arguments` follow `firstcopy run`; --listen and --state-dir are supplied unless among them.
    """

    def __init__(self, directory, *arguments, env=None, module="firstcopy"):
        directory = Path(directory)
        directory.mkdir(parents=True, exist_ok=True)
        self.address = f"127.0.0.1:{free_port()}"
        self.state_dir = directory / "state"
        self.arguments = [str(argument) for argument in arguments]
        self.env = env or {}
        self.process = None
        self._module = module
        self._log = directory / "firstcopy.log"

    def command(self):
        defaults = {"--listen": self.address, "--state-dir": self.state_dir}
        supplied = [f"{k}={v}" for k, v in defaults.items() if k not in self.arguments]
        return [sys.executable, "-m", self._module, "run", *supplied, *self.arguments]

    def start(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("FIRSTCOPY_")}
        with self._log.open("a") as log:
            self.process = spawn(self.command(), stdout=log, stderr=log, env=inherited | self.env)
        return self

    @property
    def running(self):
        process = self.process  # another thread may be replacing it
        return process is not None and process.poll() is None

    @property
    def is_owner(self):
        return self.metric("firstcopy_role", role="owner") == 1

    @property
    def log(self):
        """All that it has printed, in all its runs."""
        return self._log.read_text(errors="replace")

    @property
    def peak_memory(self):
        """The most bytes that the present process has had resident, as Linux tells; or else 0."""
        with suppress(OSError):
            if (process := self.process) and process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                return sum(int(size) * 1024 for size in re.findall(r"VmHWM:\s*(\d+)", status))
        return 0

    def wait(self, timeout=120):
        """Waits for it to end by itself, and returns the exit status."""
        return self.process.wait(timeout)

    def stop(self, timeout=120):
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.wait(timeout)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def get(self, path, timeout=10):
        """The status and body of an HTTP answer, or (None, "") if there is none."""
        try:
            with _DIRECT.open(f"http://{self.address}{path}", timeout=timeout) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as answer:
            with answer:
                return answer.code, answer.read().decode()
        except OSError:
            return None, ""

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels; 0 if there are none."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def wait_for(self, condition, what="a condition", timeout=120):
        """Like `processes.wait_for`, but fails at once, with the log, if the process ends."""

        def met():
            was_running = self.running
            result = condition()
            assert result or was_running, f"firstcopy ended before {what}:\n{self.log}"
            return result

        return wait_for(met, what, timeout)

    def wait_for_log(self, text, timeout=120):
        self.wait_for(lambda: text in self.log, f"{text!r} in the log", timeout)

    def wait_until_ready(self, timeout=120):
        self.wait_for(lambda: self.get("/readyz")[0] == 200, "readiness", timeout)
        return self
