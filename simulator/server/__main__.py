"""Serves on a free loopback port, which it prints, until standard input closes."""

import os
import socket
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from simulator.server import tuning
from simulator.server.gateway import Gateway
from simulator.server.wire import HttpRequest


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.gateway = Gateway()


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            # Tests kill and interrupt their clients on purpose.
            self.close_connection = True

    def _answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.gateway.answer(HttpRequest(self.command, self.path, self.headers, body))
        if reply is None:
            self._reset()
            return
        self.send_response_only(reply.status)
        reply.headers.setdefault("Date", self.date_time_string())
        if reply.is_cut:
            self.send_header("Connection", "close")
        else:
            self.send_header("Content-Length", str(len(reply.body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def _reset(self) -> None:
        """Closing with no time to linger sends RST. The server's own shutdown would send FIN."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(self.connection.detach())
        self.close_connection = True

    do_GET = do_POST = do_PUT = do_DELETE = _answer


def main() -> None:
    tuning.apply()
    server = Server()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    main()
