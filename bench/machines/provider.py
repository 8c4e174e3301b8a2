"""A loopback server that stands in for a provider, and keeps what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ROLES = ("answerer", "evaluator", "reranker", "enricher", "embedder", "judge_a", "judge_b")


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.prompts: list[str] = []
        self.embedded: list[str] = []
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()

    @property
    def settings(self) -> str:
        address = f"http://127.0.0.1:{self.server_port}/v1"
        return "".join(f'[{role}]\nprovider = "openai"\nbase_url = "{address}"\nmodel = "{role}"\n' for role in _ROLES)

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()


def drain(requests: list[str]) -> str:
    """Takes out what has arrived, while more may be arriving."""
    return "\n".join(requests.pop(0) for _ in range(len(requests)))


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        reply: dict[str, object] = {"usage": {"prompt_tokens": 1, "completion_tokens": 1}}
        if self.path.endswith("embeddings"):
            self.server.embedded.append(request)
            texts = json.loads(request)["input"]
            # Any vectors will do, so long as they are not all the same.
            vectors = [[1.0, len(text) % 7, 0.5] for text in texts]
            reply["data"] = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        else:
            self.server.prompts.append(request)
            reply["choices"] = [{"message": {"content": "{}"}, "finish_reason": "stop"}]
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass
