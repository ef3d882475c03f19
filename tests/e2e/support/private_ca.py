"""A throw-away certificate authority, and a server certificate that it signed."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class PrivateCa:
    def __init__(self, directory: Path, *addresses: str) -> None:
        ca_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

        def issue(name: str, key: ec.EllipticCurvePrivateKey, purpose: x509.ExtensionType) -> bytes:
            now = datetime.now(UTC)
            builder = x509.CertificateBuilder(
                issuer_name=x509.Name.from_rfc4514_string("CN=Test CA"),
                subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
                public_key=key.public_key(),
                serial_number=x509.random_serial_number(),
                not_valid_before=now - timedelta(days=1),
                not_valid_after=now + timedelta(days=1),
            ).add_extension(purpose, critical=True)
            return builder.sign(ca_key, hashes.SHA256()).public_bytes(Encoding.PEM)

        self.bundle = directory / "ca.pem"
        self.bundle.write_bytes(issue("Test CA", ca_key, x509.BasicConstraints(True, None)))

        names = x509.SubjectAlternativeName(x509.IPAddress(ip_address(each)) for each in addresses)
        server_pem = directory / "server.pem"
        server_pem.write_bytes(
            issue("server", server_key, names)
            + server_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        self.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.load_cert_chain(server_pem)
