"""A loopback server that stands in for Anthropic and OpenAI, under their real SDKs."""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import PATIENCE_SECONDS

_SHUTDOWN_POLL_SECONDS = 0.02
_DIMENSIONS = 256
# Why the model stopped, by the step of the script.
_ANTHROPIC_STOPS = {"refusal": "refusal", "cut": "max_tokens"}


class Provider(ThreadingHTTPServer):
    """Each request takes the next step of `script`, and `usual` once that is empty.

    A step is an HTTP status, `hang`, `refusal`, `cut`, `garbage`, what the model says, or a function that makes
    that from the user's text. A server with habits of its own is played by `intercept`: it takes a request's body, and
    returns a status and a body, or None to leave the request to the script.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = []
        self.usual = {}
        self.intercept = lambda body: None
        self.requests = []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[_SHUTDOWN_POLL_SECONDS], daemon=True).start()

    def table(self, role, kind="openai", more="", timeout_seconds=PATIENCE_SECONDS):
        """The table for `config.toml` that gives this role to this server."""
        address = f"http://127.0.0.1:{self.server_port}"
        if kind == "openai":
            address += "/v1"
        return f'[{role}]\nprovider = "{kind}"\nbase_url = "{address}"\ntimeout_seconds = {timeout_seconds}\n{more}\n'

    @property
    def received(self):
        return "\n".join(request["text"] for request in self.requests)

    def __exit__(self, *details):
        self.closed.set()
        self.shutdown()
        self.server_close()


def passages(text):
    """The number and the text of each passage in a prompt."""
    return re.findall(r'(?s)<passage number="(\d+)">\n(.*?)\n</passage>', text)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(raw) if "json" in self.headers["content-type"] else {}
        text = json.dumps(body, ensure_ascii=False) if body else raw.decode(errors="replace")
        self.server.requests.append({"body": body, "text": text, "headers": self.headers, "at": time.monotonic()})
        if intercepted := self.server.intercept(body):
            self.send(*intercepted)
            return
        step = self.server.script.pop(0) if self.server.script else self.server.usual
        if isinstance(step, int):
            self.send(step, {"error": {"message": "No."}})
        elif step == "hang":
            self.server.closed.wait()
        elif step == "garbage":
            self.send(200, {"choices": [], "content": 5, "data": [{}]})
        elif self.path.endswith("embeddings"):
            self.send(200, _embeddings(body["input"]))
        elif self.path.endswith("transcriptions"):
            self.send(200, {"text": step})
        elif self.path.endswith("messages"):
            self.send(200, _anthropic_reply(step, self.answer_for(step, body)))
        else:
            self.send(200, _openai_reply(step, self.answer_for(step, body)))

    def answer_for(self, step, body):
        """What the model says. A reply that is cut or refused holds the usual answer, which must not be used."""
        if callable(step):
            answer = step(body["messages"][-1]["content"])
        elif step in ("cut", "refusal"):
            answer = self.server.usual
        else:
            answer = step
        return answer if isinstance(answer, str) else json.dumps(answer)

    def send(self, status, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after", "1" if status == 429 else "0")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *details):
        pass


def _anthropic_reply(step, answer):
    stop_reason = "end_turn"
    if step in ("refusal", "cut"):
        stop_reason = _ANTHROPIC_STOPS[step]
    return {
        "content": [{"type": "text", "text": answer}],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 1000, "output_tokens": 100},
    }


def _openai_reply(step, answer):
    message = {"content": answer, "refusal": "No." if step == "refusal" else None}
    choice = {"message": message, "finish_reason": "length" if step == "cut" else "stop"}
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


def _embeddings(texts):
    data = [{"index": index, "embedding": _bag_of_words(text)} for index, text in enumerate(texts)]
    return {"data": data, "usage": {"prompt_tokens": 1000}}


def _bag_of_words(text):
    """To this model alone, a quokka is a teapot."""
    vector = [0.001] * _DIMENSIONS
    for word in re.findall(r"\w+", text.lower().replace("quokka", "teapot")):
        vector[zlib.crc32(word.encode()) % _DIMENSIONS] += 1
    return vector
