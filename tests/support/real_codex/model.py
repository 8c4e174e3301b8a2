"""A scripted model behind OpenAI's Responses API, as far as Codex uses that.

A step of the script is a text, a call, a list of those for one reply, or a function that makes one from the `Request`.
"""

import json
import uuid
from dataclasses import dataclass

from support.offline import JsonHandler


def script(code):
    """The model runs JavaScript, which is how Codex's current models call their tools."""
    return {"type": "custom_tool_call", "name": "exec", "input": code}


def shell(command, **options):
    return script(f"text(await tools.exec_command({json.dumps({'cmd': command, **options})}))")


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    return script(f"text(await tools.apply_patch({json.dumps(text)}))")


def function(name, namespace=None, **arguments):
    """The model calls a tool directly."""
    return {"type": "function_call", "name": name, "namespace": namespace, "arguments": json.dumps(arguments)}


@dataclass(frozen=True)
class Request:
    body: dict

    @property
    def text(self):
        """All text of the messages, with what hooks have added and what tools have returned."""
        texts = []
        for item in self.body["input"]:
            content = item.get("content") or item.get("output") or []
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        return "\n".join(texts)


class Handler(JsonHandler):
    def do_POST(self):
        step = self.server.next_step(Request(self.read_json()))
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        events = [{"type": "response.created", "response": response}]
        for part in step if isinstance(step, list) else [step]:
            events.append({"type": "response.output_item.done", "item": _item(part)})
        usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
        events.append({"type": "response.completed", "response": response | {"usage": usage}})
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.send(200, "text/event-stream", stream)


def _item(part):
    if isinstance(part, dict):
        return part | {"call_id": f"call_{uuid.uuid4().hex}"}
    content = [{"type": "output_text", "text": part}]
    return {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}
