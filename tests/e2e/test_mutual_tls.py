"""The plugin's socket, called the way Terraform calls it, and without Terraform's key."""

import base64
import datetime
import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from tests.e2e.support.process import Process
from tests.e2e.support.programs import product_binary

COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
SCHEMA = "/tfplugin6.Provider/GetProviderSchema"


def client_identity():
    """A self-signed CA, like Terraform's. That one is P-521, with which grpcio cannot sign."""
    key = ec.generate_private_key(ec.SECP384R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "localhost")])
    now, hour = datetime.datetime.now(datetime.UTC), datetime.timedelta(hours=1)
    usages = [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - hour)
        .not_valid_after(now + hour)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage(usages), critical=False)
        .sign(key, hashes.SHA384())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    return {
        "private_key": key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain),
        "certificate_chain": certificate.public_bytes(pem),
    }


@dataclass
class Plugin:
    process: Process
    socket: str
    certificate: bytes
    terraforms_identity: dict

    def call(self, method, request=b"", *, identity):
        credentials = grpc.ssl_channel_credentials(self.certificate, **identity)
        options = [("grpc.ssl_target_name_override", "localhost"), ("grpc.enable_http_proxy", 0)]
        with grpc.secure_channel(f"unix:{self.socket}", credentials, options) as channel:
            return channel.unary_unary(method)(request, timeout=60)


@pytest.fixture
def plugin(sandbox):
    identity = client_identity()
    env = {
        "TF_PLUGIN_MAGIC_COOKIE": COOKIE,
        "PLUGIN_PROTOCOL_VERSIONS": "5,6",
        "PLUGIN_CLIENT_CERT": identity["certificate_chain"].decode(),
    }
    process = sandbox.start([product_binary()], env=env)
    process.wait_for_output("\n")
    core, protocol, network, socket, transport, encoded = process.stdout().strip().split("|")
    assert (core, protocol, network, transport) == ("1", "6", "unix", "grpc")
    certificate = ssl.DER_cert_to_PEM_cert(base64.b64decode(encoded + "=" * (-len(encoded) % 4)))
    return Plugin(process, socket, certificate.encode(), identity)


@pytest.mark.parametrize("make_identity", [dict, client_identity], ids=["none", "another"])
def test_only_terraforms_certificate_is_served(plugin, make_identity):
    with pytest.raises(grpc.RpcError) as refusal:
        plugin.call(SCHEMA, identity=make_identity())

    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE
    assert b"cleanup_guard" in plugin.call(SCHEMA, identity=plugin.terraforms_identity)


def test_the_socket_is_in_a_folder_that_only_its_owner_can_enter(plugin):
    assert Path(plugin.socket).parent.stat().st_mode & 0o777 == 0o700


def test_the_health_service_answers(plugin):
    service_plugin, status_serving = b"\x0a\x06plugin", b"\x08\x01"
    check = "/grpc.health.v1.Health/Check"

    assert plugin.call(check, service_plugin, identity=plugin.terraforms_identity) == status_serving


def test_shutdown_ends_the_process_and_removes_the_socket(plugin):
    plugin.call("/plugin.GRPCController/Shutdown", identity=plugin.terraforms_identity)

    plugin.process.wait()
    assert not Path(plugin.socket).parent.exists()
