"""A scripted model behind Anthropic's Messages API, as far as Claude Code uses that."""

import json
import re
import uuid
from dataclasses import dataclass, field

from support.offline import JsonHandler, ScriptedServer

# A step of the script: the request gets no answer.
HANG = object()
INPUT_TOKENS = 1000
OUTPUT_TOKENS = 100


@dataclass(frozen=True)
class ApiError:
    """A step of the script: the request fails."""

    status: int
    type: str = "api_error"
    message: str = "No."
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Stopped:
    """A step of the script: the model stops early, for a reason such as "max_tokens" or "refusal"."""

    reason: str


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: dict


def tool(name, **arguments):
    """A step of the script: the model calls a tool. An MCP tool can be named without its server."""
    return ToolCall(name, arguments)


@dataclass(frozen=True)
class Request:
    body: dict
    headers: dict

    @property
    def tools(self):
        return [offered["name"] for offered in self.body.get("tools", [])]

    @property
    def system(self):
        return "\n".join(_texts(self.body.get("system")))

    @property
    def text(self):
        """All text of the messages, with what hooks have added and what tools have returned."""
        return "\n".join(_texts(self.body["messages"]))

    @property
    def recalled(self):
        """The blocks of recalled text that our hooks have added, in order."""
        return re.findall(r"(?s)<context-memory>\n.*?</context-memory>", self.text)

    @property
    def tool_results(self):
        """The blocks that report on tool calls. Each has `content`, and may have `is_error`."""
        results = []
        for message in self.body["messages"]:
            if isinstance(message["content"], list):
                results += [block for block in message["content"] if block["type"] == "tool_result"]
        return results


class Model(ScriptedServer):
    """Each request takes the next step of `script`, and `usual` once that is empty.

    A step is a text, a dict that is said as JSON, a `tool(...)`, or a list of those for one reply. It can also be an
    `ApiError`, `Stopped`, `HANG`, or a function that makes a step from the `Request`.
    """

    def __init__(self, socket_path):
        super().__init__(socket_path, _Handler)


class _Handler(JsonHandler):
    def do_POST(self):
        body = self.read_json()
        if self.path.partition("?")[0] != "/v1/messages":
            self.send(200, "application/json", json.dumps({"input_tokens": INPUT_TOKENS}))
            return
        request = Request(body, {name.lower(): value for name, value in self.headers.items()})
        step = self.server.next_step(request)
        if step is HANG:
            self.server.closed.wait()
        elif isinstance(step, ApiError):
            error = {"type": "error", "error": {"type": step.type, "message": step.message}}
            self.send(step.status, "application/json", json.dumps(error), step.headers)
        elif body.get("stream"):
            self.send(200, "text/event-stream", _as_stream(_message(step, request)))
        else:
            self.send(200, "application/json", json.dumps(_message(step, request)))


def _texts(content):
    """The texts within a string, or within a list of messages or of blocks."""
    if isinstance(content, str):
        yield content
        return
    for block in content or []:
        yield from _texts(block.get("text") or block.get("content"))


def _message(step, request):
    parts = step if isinstance(step, list) else [step]
    stop_reason = "tool_use" if any(isinstance(part, ToolCall) for part in parts) else "end_turn"
    if isinstance(step, Stopped):
        parts = ["I was about to"]
        stop_reason = step.reason
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [_block(part, request) for part in parts],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _block(part, request):
    if isinstance(part, ToolCall):
        name = next((name for name in request.tools if name.endswith(f"__{part.name}")), part.name)
        return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": part.input}
    return {"type": "text", "text": part if isinstance(part, str) else json.dumps(part)}


def _as_stream(message):
    """The message as server-sent events."""
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start = block | {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": message["stop_reason"]}
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}})
    events.append({"type": "message_stop"})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
