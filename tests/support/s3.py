"""A real S3 server on loopback: SeaweedFS."""

import json
import os
import subprocess
import uuid
from contextlib import suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.processes import free_port, spawn, wait_for
from tests.support.tools import require

WRITER, READER = ("writer", "the-secret-of-the-writer"), ("reader", "the-secret-of-the-reader")
REGION = "us-east-1"


class S3Server:
    def __init__(self, directory):
        self.directory, self.port = directory, free_port()
        # With these, boto3 looks for no key, region or server anywhere else.
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": WRITER[0],
            "AWS_SECRET_ACCESS_KEY": WRITER[1],
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_CREDENTIAL_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def isolate(self, monkeypatch):
        """Leads this process and its children to this server alone."""
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def __enter__(self):
        """Call `isolate` first."""
        weed, users = require("weed"), self.directory / "users.json"
        users.write_text(
            json.dumps({"identities": [_user(WRITER, "Admin"), _user(READER, "Read", "List")]})
        )
        ports = {f"{part}.port": free_port() for part in ("master", "volume", "filer")}
        ports["s3.port"] = self.port
        options = ports | {f"{name}.grpc": free_port() for name in ports}
        options |= {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false"}
        options |= {"s3.port.iceberg": 0, "s3.iam": "false", "s3.config": users}
        options |= {"dir": self.directory, "master.peers": "none", "volume.minFreeSpace": 0}
        with (self.directory / "log").open("w") as log:
            self.process = spawn(
                [weed, "server", "-s3", *(f"-{name}={value}" for name, value in options.items())],
                stdout=log,
                stderr=subprocess.STDOUT,
                cwd=self.directory,
            )
        self.client = boto3.Session().client("s3", config=Config(retries={"max_attempts": 0}))
        wait_for(self._takes_objects, f"the S3 server, whose log is in {self.directory}")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _takes_objects(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()[-4000:]
        with suppress(BotoCoreError, ClientError):
            self.client.create_bucket(Bucket="bucket")
        with suppress(BotoCoreError, ClientError):
            return self.client.put_object(Bucket="bucket", Key="ready", Body=b"x" * 4096)


class Prefix:
    """A test's own part of the bucket. As a string, it is its URL."""

    def __init__(self, server):
        self.server, self._client, self._prefix = server, server.client, f"{uuid.uuid4().hex}/"

    def __str__(self):
        return f"s3://bucket/{self._prefix[:-1]}"

    def put(self, name, content):
        self._client.put_object(Bucket="bucket", Key=self._prefix + name, Body=content)
        return f"{self}/{name}"

    def get(self, name):
        return self._client.get_object(Bucket="bucket", Key=self._prefix + name)["Body"].read()

    def names(self, under=""):
        found = self._client.list_objects_v2(Bucket="bucket", Prefix=self._prefix + under)
        keys = (one["Key"].removeprefix(self._prefix + under) for one in found.get("Contents", ()))
        return sorted(key for key in keys if not key.endswith("/"))

    def unfinished_uploads(self):
        found = self._client.list_multipart_uploads(Bucket="bucket")
        return [one for one in found.get("Uploads", ()) if one["Key"].startswith(self._prefix)]


def _user(keys, *actions):
    credentials = [{"accessKey": keys[0], "secretKey": keys[1]}]
    return {"name": keys[0], "credentials": credentials, "actions": actions}
