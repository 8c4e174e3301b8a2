"""Runs `cm serve`, and calls it."""

import json
import os
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from support import COMMAND, PATIENCE_SECONDS, eventually

TOKEN = "a-token-for-the-tests"


class Reply(NamedTuple):
    status: int
    headers: Any
    # Parsed if it is JSON, else the bytes.
    body: Any


class Server:
    def __init__(self, url, link, token):
        self.url = url
        self.link = link
        self.token = token
        self.port = urlsplit(url).port

    def request(self, method, path, body=None, **headers):
        """Sends the token, unless `Authorization` is given. A header that is None is left out."""
        wanted = {"Authorization": f"Bearer {self.token}"}
        for name, value in headers.items():
            wanted[name.replace("_", "-")] = value
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        connection.request(method, path, body, {name: value for name, value in wanted.items() if value is not None})
        response = connection.getresponse()
        content = response.read()
        connection.close()
        if content and response.headers.get_content_type() == "application/json":
            content = json.loads(content)
        return Reply(response.status, response.headers, content)

    def call(self, path, body=None, status=200, **headers):
        """Calls a route below /api/, checks the status, and returns the body."""
        method = "GET" if body is None else "POST"
        reply = self.request(method, f"/api/{path}", body, **headers)
        assert reply.status == status, reply.body
        return reply.body


@contextmanager
def served(*flags, token=TOKEN, env=None):
    """Runs the server on a free port. With `token=None` it makes up a token itself."""
    command = [*COMMAND, "serve", "--port", "0", "--json", *flags]
    variables = os.environ | {"CM_TOKEN": token or ""} | (env or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as process:
        try:
            announced = json.loads(process.stdout.readline())
            token_in_link = announced["link"].partition("token=")[2]
            server = Server(announced["url"], announced["link"], token or token_in_link)
            yield server
            # The server starts a daemon. One that is still starting could not be stopped, and would be left behind.
            eventually(lambda: server.call("health/status")["daemon"]["pid"])
        finally:
            process.terminate()
