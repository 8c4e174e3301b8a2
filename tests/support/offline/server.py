"""Serves a scripted model on the ports that `start.py` hands over."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler


class ScriptedServer:
    """Each request takes the next step of `script`, and `usual` once that is empty. `handler` speaks the API."""

    def __init__(self, socket_path, handler):
        self._handler = handler
        self.script = []
        self.usual = "Done."
        self.requests = []
        self.closed = threading.Event()
        self._listeners = []
        handovers = socket.create_server(str(socket_path), family=socket.AF_UNIX)
        self._serve(handovers, self._take_over_port)

    def next_step(self, request):
        self.requests.append(request)
        step = self.script.pop(0) if self.script else self.usual
        return step(request) if callable(step) else step

    def close(self):
        self.closed.set()
        for listener in self._listeners:
            # Closing alone would not wake the thread that waits for a connection.
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def _take_over_port(self, connection):
        """Serves the port that `start.py` has opened for one run of the client."""
        _, (descriptor,), _, _ = socket.recv_fds(connection, 1, 1)
        self._serve(socket.socket(fileno=descriptor), self._answer)

    def _answer(self, connection):
        self._handler(connection, ("127.0.0.1", 0), self)

    def _serve(self, listener, handle):
        """Calls `handle` with each connection, in a thread of its own."""

        def handle_and_close(connection):
            with connection, suppress(ConnectionError):
                handle(connection)

        def accept_until_closed():
            with suppress(OSError):
                while True:
                    connection, _ = listener.accept()
                    threading.Thread(target=handle_and_close, args=[connection], daemon=True).start()

        self._listeners.append(listener)
        threading.Thread(target=accept_until_closed, daemon=True).start()


class JsonHandler(BaseHTTPRequestHandler):
    def read_json(self):
        return json.loads(self.rfile.read(int(self.headers["content-length"])))

    def send(self, status, content_type, text, headers=None):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *details):
        pass
