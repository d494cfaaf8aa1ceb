"""Stands between dyetest and a throw-away PostgreSQL, and has the server cancel a share of the queries."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from random import Random

_CANCELLED = b"select pg_cancel_backend(pg_backend_pid()), pg_sleep(5)\0"


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        proxy = self.server
        with socket.create_connection(("127.0.0.1", proxy.real_port)) as real, suppress(OSError, struct.error):
            real.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._answer, args=(real,), daemon=True).start()
            try:
                real.sendall(self._sized(self._body()))
                while kind := self.rfile.read(1):
                    body = self._body()
                    if kind == b"Q" and proxy.random.random() < proxy.share:
                        proxy.cancelled += 1
                        body = _CANCELLED
                    real.sendall(kind + self._sized(body))
            finally:
                real.shutdown(socket.SHUT_RDWR)

    def _answer(self, real):
        with suppress(OSError):
            while data := real.recv(65536):
                self.connection.sendall(data)
            self.connection.shutdown(socket.SHUT_RDWR)

    def _body(self):
        return self.rfile.read(struct.unpack("!I", self.rfile.read(4))[0] - 4)

    @staticmethod
    def _sized(body):
        return struct.pack("!I", len(body) + 4) + body


@contextmanager
def cancelling_proxy(output):
    """Gives the proxy, whose `share` starts at 0, and the profile's output that goes through it."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Connection) as proxy:
        proxy.daemon_threads = True
        proxy.real_port, proxy.share, proxy.cancelled, proxy.random = output["port"], 0, 0, Random(0)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy, output | {"port": proxy.server_address[1], "sslmode": "disable"}
        finally:
            proxy.shutdown()
