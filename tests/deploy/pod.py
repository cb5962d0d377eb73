"""Does a kubelet's part for one rendered pod, as far as that goes without a container."""

import os
import re
import sys
from pathlib import Path

from tests.deploy.chart import container, pod_spec
from tests.support.processes import spawn
from tests.support.service import Service


class Pod(Service):
    """The pod's command, variables and files, with each volume mounted under `root`."""

    def __init__(self, root, objects, secrets=None, number=0):
        super().__init__(root)
        self.root = root
        self.spec, self.container = pod_spec(objects, number), container(objects, number)
        self.ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        self._probed = self.container["livenessProbe"]["httpGet"]["port"]
        self.address = f"127.0.0.1:{self.ports[self._probed]}"
        self._secrets = secrets or {}
        self._maps = {found["metadata"]["name"]: found["data"] for found in objects["ConfigMap"]}
        self._user = self.spec["securityContext"]["runAsUser"] if os.geteuid() == 0 else None
        for mount in self.container["volumeMounts"]:
            self._mount(mount)

    def start(self):
        arguments = map(self._moved, self.container["args"])
        with self._log.open("a") as log:
            self.process = self.execute(*arguments, stdout=log, stderr=log)
        return self

    def execute(self, *arguments, **options):
        command = [*self._as_user(), *self.container["command"], *arguments]
        return spawn(command, env=self._environment(), cwd="/", **options)

    def passes(self, probe):
        request = self.container[probe]["httpGet"]
        assert request["port"] == self._probed
        return self.get(request["path"])[0] == 200

    def _as_user(self):
        if self._user is None:
            return []
        # It may read anything, since Python may be installed in root's home, but not write.
        reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        user = [f"--reuid={self._user}", f"--regid={self._user}", "--clear-groups"]
        return ["setpriv", *user, *reading, "--no-new-privs", "--pdeathsig=KILL"]

    def _mount(self, mount):
        directory = Path(self._moved(mount["mountPath"]))
        directory.mkdir(parents=True)
        volume = next((v for v in self.spec["volumes"] if v["name"] == mount["name"]), {})
        if "configMap" in volume:
            for name, text in self._maps[volume["configMap"]["name"]].items():
                (directory / name).write_text(self._moved(text))
        for source in volume.get("projected", {}).get("sources", ()):
            secret = self._secrets[source["secret"]["name"]]
            for item in source["secret"]["items"]:
                (directory / item["path"]).write_text(secret[item["key"]])
        if self._user and not mount.get("readOnly"):
            os.chown(directory, self._user, self._user)

    def _environment(self):
        found = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "HOME": "/nonexistent"}
        for variable in self.container["env"]:
            if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
                value = self._secrets[secret["name"]][secret["key"]]
            else:
                value = self._moved(variable["value"])
            found[variable["name"]] = value
        return found

    def _moved(self, text):
        mounts = "|".join(mount["mountPath"] for mount in self.container["volumeMounts"])
        return re.sub(mounts, lambda path: f"{self.root}{path[0]}", text)
