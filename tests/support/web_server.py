"""Runs `cm serve`, and calls it."""

import json
import os
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from support import COMMAND, eventually

TOKEN = "a-token-for-the-tests"


class Server:
    def __init__(self, about, token):
        self.url = about["url"]
        self.link = about["link"]
        self.token = token
        self.port = urlsplit(about["url"]).port

    def request(self, method, path, body=None, **headers):
        """The status, the headers, and the body as JSON if it is that. A header that is None is left out."""
        given = {"Authorization": f"Bearer {self.token}"} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, data, {name: value for name, value in given.items() if value is not None})
        text = (response := connection.getresponse()).read()
        connection.close()
        is_json = response.headers.get_content_type() == "application/json" and text
        return response.status, response.headers, json.loads(text) if is_json else text

    def call(self, path, body=None, status=200, **headers):
        found, _, reply = self.request("GET" if body is None else "POST", f"/api/{path}", body, **headers)
        assert found == status, reply
        return reply


@contextmanager
def served(*flags, token=TOKEN, env=None):
    command = [*COMMAND, "serve", "--port", "0", "--json", *flags]
    variables = os.environ | {"CM_TOKEN": token or ""} | (env or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as process:
        try:
            about = json.loads(process.stdout.readline())
            yield (server := Server(about, token or about["link"].partition("token=")[2]))
            # One that is still starting could not be stopped.
            eventually(lambda: server.call("health/status")["daemon"]["pid"])
        finally:
            process.terminate()
