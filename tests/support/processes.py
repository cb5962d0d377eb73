"""Child processes that cannot outlive the tests, ports for them, and waiting."""

import fcntl
import random
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.tools import CACHE

# On Linux the kernel kills a child when the thread that started it ends, however that happens.
# So all are started by one thread, which lasts as long as this process.
_DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
_starter = ThreadPoolExecutor(1, "starter")
_port_claims = []


def spawn(command, **options):
    """Like `subprocess.Popen`, but the child ends with this process, even after a `kill -9`."""
    arguments = [*_DIE_WITH_PARENT, *map(str, command)]
    return _starter.submit(subprocess.Popen, arguments, **options).result()


def free_port():
    """A loopback port that no other test will be given while this process lives.

    It is below the range of outgoing connections, so it stays free while its server restarts.
    """
    (CACHE / "ports").mkdir(parents=True, exist_ok=True)
    for port in random.SystemRandom().sample(range(20_000, 24_000), 4000):
        claim = (CACHE / "ports" / str(port)).open("w")
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _port_claims.append(claim)
            return port
    raise OSError("no port is free")


def wait_for(condition, what="a condition", timeout=120, interval=0.1):
    """Calls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result
