"""One hashicorp/aws for a whole test, which Terraform attaches to instead of launching its own.

Each command would otherwise start the provider three or four times, and have it build the schemas
of thousands of types, for Terraform to decode them all. So a relay stands between the two. It
asks for the schemas once, and leaves out the types that no test names. Every other call and its
answer pass through as they are.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import grpc

from scripts.setup_tools import REGISTRIES, ROOT

from .programs import AWS_PROVIDER_MIRROR
from .release import HOST_PLATFORM
from .sandbox import Sandbox

_SCHEMA_CALLS = ("/GetSchema", "/GetResourceIdentitySchemas")
_TYPE = re.compile(rb"aws_\w+")
_CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
# More than the ten operations that Terraform runs at once.
_THREADS = 32


@contextmanager
def attach_aws(sandbox: Sandbox) -> Iterator[None]:
    """The provider has the sandbox's environment as it is now, and not that of each command."""
    [launcher] = (AWS_PROVIDER_MIRROR / REGISTRIES[0]).glob(f"hashicorp/aws/*/{HOST_PLATFORM}/*")
    # Not in `sandbox.tmp`, which tests search and empty.
    with tempfile.TemporaryDirectory(prefix="e2e-") as sockets:
        provider = sandbox.start([launcher, "-debug"], env={"TMPDIR": sockets, "TF_LOG_SDK": "off"})
        provider.wait_for_output("}'")
        [address] = json.loads(provider.stdout().split("'")[1]).values()
        with grpc.insecure_channel(
            f"unix:{address['Addr']['String']}", _CHANNEL_OPTIONS
        ) as channel:
            server = grpc.server(ThreadPoolExecutor(_THREADS), handlers=[_Relay(channel)])
            server.add_insecure_port(f"unix:{sockets}/relay")
            server.start()
            address["Addr"]["String"] = f"{sockets}/relay"
            providers = {f"{registry}/hashicorp/aws": address for registry in REGISTRIES}
            sandbox.env["TF_REATTACH_PROVIDERS"] = json.dumps(providers)
            try:
                yield
            finally:
                server.stop(grace=None).wait()
                provider.kill()


class _Relay(grpc.GenericRpcHandler):
    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel
        self._schemas: dict[str, bytes] = {}

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        method = details.method
        # The rest are streams of the plugin library's, which Terraform does without.
        if not method.startswith("/tfplugin"):
            return None
        send = self._channel.unary_unary(method)

        def answer(request: bytes, _: grpc.ServicerContext) -> bytes:
            if not method.endswith(_SCHEMA_CALLS):
                return send(request)
            if method not in self._schemas:
                self._schemas[method] = _without_unnamed_types(send(request))
            return self._schemas[method]

        return grpc.unary_unary_rpc_method_handler(answer)


def _without_unnamed_types(message: bytes) -> bytes:
    """Each field is a tag, a length and a body. A type's body starts with its name, as a field."""
    kept, start = [], 0
    while start < len(message):
        body, end = _body_of_field(message, start)
        name = _TYPE.match(message, body + 2, end)
        if not name or name[0] in _named_types():
            kept.append(message[start:end])
        start = end
    return b"".join(kept)


def _body_of_field(message: bytes, start: int) -> tuple[int, int]:
    """After a tag of one byte, the length comes in seven bits a byte, the lowest first."""
    length = 0
    for index, byte in enumerate(message[start + 1 : start + 6]):
        length |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return start + 2 + index, start + 2 + index + length
    raise ValueError(f"no protobuf field starts at byte {start}")


@cache
def _named_types() -> set[bytes]:
    patterns = ("tests/e2e/**/*.py", "tests/fixtures/**/*.tf", "examples/**/*.tf")
    files = (path for pattern in patterns for path in ROOT.glob(pattern))
    return {name for path in files for name in _TYPE.findall(path.read_bytes())}
