"""One broker with a listener for each way of logging in, and ACLs enforced."""

import subprocess

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from tests.support.broker import Broker
from tests.support.processes import free_port, wait_for
from tests.support.tools import require

USER = "trusted"  # may do anything
PASSWORD = "made-up-password-7Qx"
KEY_PASSWORD = "made-up-key-password-3Zr"
_MODULES = "org.apache.kafka.common.security"


class SecuredBroker(Broker):
    """The tests' own clients use the plain listener, where they may do anything."""

    def __init__(self, directory):
        self.directory = directory
        protocols = {"TLS": "SSL", "MTLS": "SSL", "SASL": "SASL_SSL"}
        self._ports = {name: free_port() for name in protocols}
        listeners = {name: (protocols[name], port, port) for name, port in self._ports.items()}
        _issue_certificates(directory)
        super().__init__(directory, _properties(directory), listeners=listeners)

    def address(self, listener):
        return f"127.0.0.1:{self._ports[listener]}"

    def add_user(self, name, mechanism=ScramMechanism.SCRAM_SHA_512):
        credential = ScramCredentialInfo(mechanism, 4096)
        change = UserScramCredentialUpsertion(name, credential, PASSWORD.encode())
        self.admin.alter_user_scram_credentials([change])[name].result()

    def allow(self, user, acls):
        """Grants each (resource type, name, operation). A name that ends in * is a prefix."""
        bindings = [_binding(user, *acl) for acl in acls]
        for created in self.admin.create_acls(bindings).values():
            created.result()
        wait_for(lambda: len(self._acls_of(user)) >= len(bindings), "the ACLs to take effect")

    def _acls_of(self, user):
        anything = AclBindingFilter(
            ResourceType.ANY,
            None,
            ResourcePatternType.ANY,
            f"User:{user}",
            None,
            AclOperation.ANY,
            AclPermissionType.ANY,
        )
        return self.admin.describe_acls(anything).result()


def _binding(user, resource, name, operation):
    resources = {
        "topic": ResourceType.TOPIC,
        "group": ResourceType.GROUP,
        "transactional id": ResourceType.TRANSACTIONAL_ID,
    }
    return AclBinding(
        resources[resource],
        name.removesuffix("*"),
        ResourcePatternType.PREFIXED if name.endswith("*") else ResourcePatternType.LITERAL,
        f"User:{user}",
        "*",
        AclOperation[operation.replace("Configs", "_Configs").upper()],
        AclPermissionType.ALLOW,
    )


def _issue_certificates(directory):
    def issue(name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key"]
        certificate = ["-x509", "-days", "2", "-subj", f"/CN={name}", "-out", f"{name}.crt"]
        command = [require("openssl"), "req", *key, *certificate, *options]
        subprocess.run(command, cwd=directory, check=True, capture_output=True)

    signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca", "-noenc")
    issue("stranger", "-noenc")
    issue("broker", "-noenc", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue(USER, "-passout", f"pass:{KEY_PASSWORD}", *signed)
    both = [(directory / name).read_text() for name in ("broker.key", "broker.crt")]
    (directory / "broker.pem").write_text("".join(both))


def _properties(directory):
    scram = f"{_MODULES}.scram.ScramLoginModule required;"
    return {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": f"User:ANONYMOUS;User:{USER};User:CN={USER}",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": directory / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": directory / "ca.crt",
        "listener.name.mtls.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl.plain.sasl.jaas.config": (
            f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        ),
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        # Kafka's own validator of unsigned tokens.
        "listener.name.sasl.oauthbearer.sasl.jaas.config": (
            f"{_MODULES}.oauthbearer.OAuthBearerLoginModule required"
            ' unsecuredLoginStringClaim_sub="broker";'
        ),
    }
