"""A real Kubernetes control plane on loopback, with no nodes, and a stack that uses it."""

import json
import secrets
import shutil
import socket
import ssl
import time
from contextlib import ExitStack
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any, Self

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from scripts.setup_tools import KUBERNETES_PROVIDER

from .process import PATIENCE, Process
from .programs import AWS_PROVIDER_MIRROR, FIXTURES, TOOLS, program
from .sandbox import Sandbox, _mirrors_only
from .terraform import Terraform

LOOPBACK = "127.0.0.1"


class ControlPlane:
    """etcd, the API server, and the controller that empties a deleted namespace."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._directory = sandbox.root / "kubernetes"
        self._processes: list[Process] = []
        self._port, self._etcd_port, self._etcd_peer_port = _free_ports(3)
        self.url = f"https://{LOOPBACK}:{self._port}"
        self.token = secrets.token_hex(16)
        self.certificate = self._directory / "apiserver.crt"
        self.kubeconfig = self._directory / "kubeconfig"

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._directory.mkdir()
            self._start_etcd()
            self._start_api_server()
            self._wait_until_ready()
            self._start_controllers()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
        shutil.rmtree(self._directory / "etcd", ignore_errors=True)

    def phase(self, namespace: str) -> str:
        return str(self._request("GET", f"/api/v1/namespaces/{namespace}")["status"]["phase"])

    def add_abandoned_ingress(self, namespace: str) -> None:
        """An Ingress with the finalizer of a Load Balancer Controller that no longer runs."""
        ingress = {
            "metadata": {"name": "web", "finalizers": ["ingress.k8s.aws/resources"]},
            "spec": {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
        }
        self._request(
            "POST", f"/apis/networking.k8s.io/v1/namespaces/{namespace}/ingresses", ingress
        )

    def _start(self, name: str, **flags: object) -> None:
        words = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
        self._processes.append(self._sandbox.start([program(name), *words], cwd=self._directory))

    def _start_etcd(self) -> None:
        clients, peers = (f"http://{LOOPBACK}:{p}" for p in (self._etcd_port, self._etcd_peer_port))
        self._start(
            "etcd",
            data_dir="etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )

    def _start_api_server(self) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        (self._directory / "accounts.key").write_bytes(pem)
        (self._directory / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self._start(
            "kube-apiserver",
            etcd_servers=f"http://{LOOPBACK}:{self._etcd_port}",
            bind_address=LOOPBACK,
            advertise_address=LOOPBACK,
            secure_port=self._port,
            cert_dir=self._directory,
            token_auth_file="tokens.csv",
            service_account_issuer=self.url,
            service_account_key_file="accounts.key",
            service_account_signing_key_file="accounts.key",
            service_cluster_ip_range="172.20.0.0/24",
            endpoint_reconciler_type="none",
        )

    def _start_controllers(self) -> None:
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **kubeconfig}))
        self._start(
            "kube-controller-manager",
            kubeconfig=self.kubeconfig,
            controllers="namespace",
            secure_port=0,
            leader_elect="false",
        )

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            for process in self._processes:
                if not process.running:
                    raise RuntimeError(f"`{process.command}` ended\n{process.stderr()[-4000:]}")
            try:
                self._request("GET", "/readyz")
                return
            except OSError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.25)

    def _request(self, method: str, path: str, document: Any = None) -> Any:
        tls = ssl.create_default_context(cafile=self.certificate)
        # Since Python 3.13 this is on, and the server's own certificate does not pass it.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        connection = HTTPSConnection(LOOPBACK, self._port, timeout=60, context=tls)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            connection.request(method, path, document and json.dumps(document), headers)
            response = connection.getresponse()
            body = response.read().decode()
        finally:
            connection.close()
        if response.status >= 300:
            raise OSError(f"{method} {path}: {response.status} {body}")
        return json.loads(body) if body.startswith("{") else body


def add_namespaces(terraform: Terraform, plane: ControlPlane) -> None:
    """Add tests/fixtures/kubernetes to the stack. Call it before `apply_stack`.

    One server plays both the stack's cluster and the hub.
    """
    directory, sandbox = terraform.directory, terraform.sandbox
    shutil.copytree(FIXTURES / "kubernetes", directory, dirs_exist_ok=True)
    (directory / "api-server.url").write_text(plane.url)
    (directory / "api-server.token").write_text(plane.token)
    shutil.copy(plane.certificate, directory / "api-server.crt")
    shutil.copy(plane.kubeconfig, directory / "kubeconfig")

    mirror = TOOLS / KUBERNETES_PROVIDER.mirror
    if not mirror.is_dir():
        raise FileNotFoundError(f"{mirror} does not exist: run `scripts/setup_tools.py test`")
    cli_config = Path(sandbox.env["TF_CLI_CONFIG_FILE"])
    cli_config.write_text(_mirrors_only(sandbox.plugins, AWS_PROVIDER_MIRROR, mirror))
    # With no endpoint, as when the cluster is gone, the provider would dial localhost:80.
    sandbox.env["KUBE_CONFIG_PATH"] = str(plane.kubeconfig)


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]
