"""A loopback server in front of the simulator: proxy, TLS endpoint and issuer of credentials.

Whatever host a request names, it goes to the simulator and nowhere else.
"""

import http.client
import json
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

FAR_FUTURE = "2200-01-01T00:00:00Z"
ROLE_SECRET_KEY = "secret-key-of-a-role"
ROLE_TOKEN = "session-token-of-a-role"


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Message
    params: dict[str, str]

    @property
    def access_key(self) -> str | None:
        _, signed, scope = self.headers.get("Authorization", "").partition("Credential=")
        return scope.split("/")[0] if signed else None

    @property
    def service(self) -> str | None:
        """The one that it was signed for."""
        _, signed, scope = self.headers.get("Authorization", "").partition("Credential=")
        return scope.split("/")[3] if signed else None


class Relay(ThreadingHTTPServer):
    """With `tls` it speaks HTTPS. With `tunnel_tls` it is the far end of its own tunnels.

    Where `refusal` returns a code and a message for a request, they are the answer.
    """

    def __init__(
        self,
        upstream: str,
        tls: ssl.SSLContext | None = None,
        tunnel_tls: ssl.SSLContext | None = None,
        host: str = "127.0.0.1",
    ) -> None:
        super().__init__((host, 0), _Handler)
        self.upstream = urlsplit(upstream).netloc
        self.tunnel_tls = tunnel_tls
        self.requests: list[Request] = []
        self.refusal: Callable[[Request], tuple[str, str] | None] = lambda _: None
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def named(self, action: str) -> list[Request]:
        return [each for each in self.requests if each.params.get("Action") == action]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Relay

    def do_CONNECT(self) -> None:
        self.server.requests.append(Request(self.command, self.path, self.headers, {}))
        self.close_connection = True
        if self.server.tunnel_tls is None:
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with self.server.tunnel_tls.wrap_socket(self.connection, server_side=True) as inside:
            _Handler(inside, self.client_address, self.server)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        params = dict(parse_qsl(url.query) + parse_qsl(body.decode()))
        request = Request(self.command, self.path, self.headers, params)
        self.server.requests.append(request)

        if refusal := self.server.refusal(request):
            self._reply(403, _error(request, *refusal).encode(), refusal[0])
        elif params.get("Action", "").startswith("AssumeRole"):
            self._reply(200, _role_credentials(params["Action"], params["RoleArn"]).encode())
        elif url.path in _JSON_CREDENTIALS:
            self._reply(200, json.dumps(_JSON_CREDENTIALS[url.path]).encode())
        else:
            upstream = http.client.HTTPConnection(self.server.upstream)
            headers = {**self.headers, "host": self.server.upstream}
            upstream.request(
                self.command, url._replace(scheme="", netloc="").geturl(), body, headers
            )
            response = upstream.getresponse()
            self._reply(response.status, response.read(), response.getheader("x-amzn-ErrorType"))
            upstream.close()

    def do_GET(self) -> None:
        self.do_POST()

    def _reply(self, status: int, body: bytes, error_type: str | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if error_type:
            self.send_header("x-amzn-ErrorType", error_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are recorded, not printed."""


def _error(request: Request, code: str, message: str) -> str:
    if request.service == "eks":
        return json.dumps({"message": message})
    error = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
    if request.service == "ec2":
        return f"<Response><Errors>{error}</Errors></Response>"
    return f"<ErrorResponse>{error}</ErrorResponse>"


def _role_credentials(action: str, role_arn: str) -> str:
    """The access key is the role's name, so that later calls show whose they are."""
    return (
        f"<{action}Response><{action}Result><Credentials>"
        f"<AccessKeyId>{role_arn.rsplit('/', 1)[-1]}</AccessKeyId>"
        f"<SecretAccessKey>{ROLE_SECRET_KEY}</SecretAccessKey>"
        f"<SessionToken>{ROLE_TOKEN}</SessionToken>"
        f"<Expiration>{FAR_FUTURE}</Expiration>"
        f"</Credentials></{action}Result></{action}Response>"
    )


_JSON_CREDENTIALS = {
    "/container": {
        "AccessKeyId": "CONTAINER",
        "SecretAccessKey": "secret",
        "Token": "token",
        "Expiration": FAR_FUTURE,
    },
    "/federation/credentials": {
        "roleCredentials": {
            "accessKeyId": "SSO",
            "secretAccessKey": "secret",
            "sessionToken": "token",
            "expiration": 7_258_118_400_000,
        }
    },
}
