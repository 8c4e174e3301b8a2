"""A loopback server that stands in for Anthropic and OpenAI, under their real SDKs."""

import json
import re
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Provider(ThreadingHTTPServer):
    """Each request takes the next of `script`, and then `usual`.

    That is a status, `timeout`, `refusal`, `cut`, `garbage`, what the model says, or a function of the user's text.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = []
        self.usual = {}
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def table(self, role, kind="openai", more=""):
        address = f"http://127.0.0.1:{self.server_port}" + "/v1" * (kind == "openai")
        return f'[{role}]\nprovider = "{kind}"\nbase_url = "{address}"\ntimeout_seconds = 2\n{more}\n'

    @property
    def received(self):
        return "\n".join(request["text"] for request in self.requests)

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


def passages(text):
    return re.findall(r'(?s)<passage number="(\d+)">\n(.*?)\n</passage>', text)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(raw) if "json" in self.headers["content-type"] else {}
        text = json.dumps(body, ensure_ascii=False) if body else raw.decode(errors="replace")
        self.server.requests.append({"body": body, "text": text, "headers": self.headers, "at": time.monotonic()})
        step = self.server.script.pop(0) if self.server.script else self.server.usual
        if isinstance(step, int):
            return self.send(step, '{"error": {"message": "No."}}')
        if step == "timeout":
            return time.sleep(2.5)
        if step == "garbage":
            return self.send(200, '{"choices": [], "content": 5, "data": [{}]}')
        if self.path.endswith("embeddings"):
            data = [{"index": n, "embedding": _bag_of_words(each)} for n, each in enumerate(body["input"])]
            return self.send(200, json.dumps({"data": data, "usage": {"prompt_tokens": 1000}}))
        if self.path.endswith("transcriptions"):
            return self.send(200, json.dumps({"text": step}))
        said = step(body["messages"][-1]["content"]) if callable(step) else step
        if step in ("cut", "refusal"):
            said = self.server.usual
        said = said if isinstance(said, str) else json.dumps(said)
        if self.path.endswith("messages"):
            stop = "refusal" if step == "refusal" else "max_tokens" if step == "cut" else "end_turn"
            usage = {"input_tokens": 1000, "output_tokens": 100}
            return self.send(
                200, json.dumps({"content": [{"type": "text", "text": said}], "stop_reason": stop, "usage": usage})
            )
        message = {"content": said, "refusal": "No." if step == "refusal" else None}
        choice = {"message": message, "finish_reason": "length" if step == "cut" else "stop"}
        return self.send(
            200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}})
        )

    def send(self, status, text):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("retry-after", "1" if status == 429 else "0")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *details):
        pass


def _bag_of_words(text):
    """To this model alone, a quokka is a teapot."""
    vector = [0.001] * 256
    for word in re.findall(r"\w+", text.lower().replace("quokka", "teapot")):
        vector[zlib.crc32(word.encode()) % 256] += 1
    return vector
