"""Terraform's `http` backend on a loopback port: a remote state, which leaves no local backup."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from .hcl import block


class HttpBackend(ThreadingHTTPServer):
    """Set `state` after `init`, which would otherwise look for the providers that it names."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.state: Any = None
        self.before_write: Callable[[], object] = lambda: None

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def configuration(self) -> str:
        backend = block('backend "http"', address=f"http://127.0.0.1:{self.server_port}/state")
        return f"terraform {{\n{backend}}}\n"


class _Handler(BaseHTTPRequestHandler):
    server: HttpBackend

    def do_GET(self) -> None:
        if self.server.state is None:
            self._reply(404)
        else:
            self._reply(200, json.dumps(self.server.state).encode())

    def do_POST(self) -> None:
        self.server.before_write()
        self.server.state = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._reply(200)

    def _reply(self, status: int, body: bytes = b"") -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not printed."""
