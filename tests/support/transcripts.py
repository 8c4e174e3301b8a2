"""Builds transcripts with the lines that Claude Code 2.1 writes.

    work = Transcript(tmp_path, cwd="/testbed").user("Fix the cart")
    work.command("pytest", "KeyError: 'tax'", exit_status=1).edit("cart.py").command("pytest", "3 passed")
    memory.import_(work.assistant("The tax rate had no default.").file)

Each call appends to `file` at once. To run hooks too, use `Transcript.of(conversation)` with a `Conversation`.
"""

import json
import posixpath
import uuid
from datetime import UTC, datetime, timedelta

from cm_core.config.home import Home
from cm_core.store import dialogue, steps
from cm_core.store.workspace import Workspace
from support.disk import folder_of

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
    "the new_string was NOT written to the file). STOP what you are doing and wait for the user to tell you how to "
    "proceed."
)
_SOURCE = "def total(items):\n    return sum(item.price for item in items)\n"


class Transcript:
    """With `start`, an ISO time, each line is a second later than the last. Without, it has the clock's time."""

    def __init__(self, folder, cwd="/testbed", *, id=None, branch="main", start=None):
        self.id = id or str(uuid.uuid4())
        self.file = folder / f"{self.id}.jsonl"
        # Assign to these for a `cd`, or for a change of branch.
        self.cwd = str(cwd)
        self.branch = branch
        self.time = datetime.fromisoformat(start).replace(tzinfo=UTC) if start else None
        self.agent_id = None

    @classmethod
    def of(cls, conversation, **options):
        return cls(conversation.transcript.parent, conversation.cwd, id=conversation.id, **options)

    def line(self, role, content, **more):
        if self.time:
            self.time += timedelta(seconds=1)
        time = self.time or datetime.now(UTC)
        record = {
            "isSidechain": self.agent_id is not None,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": str(uuid.uuid4()),
            "timestamp": time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "cwd": self.cwd,
            "sessionId": self.id,
            "gitBranch": self.branch,
        }
        if self.agent_id:
            record["agentId"] = self.agent_id
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a") as stream:
            stream.write(json.dumps(record | more, separators=(",", ":")) + "\n")
        return self

    def user(self, text):
        return self.line("user", text)

    def assistant(self, text):
        return self.line("assistant", [{"type": "text", "text": text}])

    def call(self, name, **arguments):
        """Writes a call with no result yet, and returns its id."""
        call_id = f"toolu_{uuid.uuid4().hex[:24]}"
        self.line("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}])
        return call_id

    def result(self, call_id, content, *, is_error=False, details=None):
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": is_error}
        if details is None:
            details = f"Error: {content}" if is_error else {}
        return self.line("user", [block], toolUseResult=details)

    def read(self, path, content=_SOURCE):
        path = posixpath.join(self.cwd, path)
        details = {"type": "text", "file": {"filePath": path, "content": content}}
        return self.result(self.call("Read", file_path=path), content, details=details)

    def edit(self, path, old="price", new="price * item.count"):
        path = posixpath.join(self.cwd, path)
        call_id = self.call("Edit", file_path=path, old_string=old, new_string=new)
        details = {"filePath": path, "oldString": old, "newString": new, "originalFile": _SOURCE}
        return self.result(call_id, f"The file {path} has been updated successfully.", details=details)

    def write(self, path, content=_SOURCE):
        path = posixpath.join(self.cwd, path)
        details = {"type": "create", "filePath": path, "content": content}
        call_id = self.call("Write", file_path=path, content=content)
        return self.result(call_id, f"File created successfully at: {path}", details=details)

    def command(self, command, output="", *, exit_status=0):
        call_id = self.call("Bash", command=command, description="Run a command")
        if exit_status:
            return self.result(call_id, f"Exit code {exit_status}\n{output}", is_error=True)
        return self.result(call_id, output, details={"stdout": output, "stderr": "", "interrupted": False})

    def rejected(self, name, **arguments):
        return self.result(self.call(name, **arguments), REJECTED, is_error=True, details="User rejected tool use")

    def todos(self, *, open=(), done=()):
        items = [{"content": text, "status": "completed", "activeForm": text} for text in done]
        items += [{"content": text, "status": "pending", "activeForm": text} for text in open]
        return self.result(self.call("TodoWrite", todos=items), "Todos have been modified successfully.")

    def subagent(self, prompt):
        """Starts a subagent, and returns its own transcript. End it with `report`."""
        agent = Transcript(self.file.parent, self.cwd, id=self.id, branch=self.branch)
        agent.agent_id = f"a{uuid.uuid4().hex[:16]}"
        agent.file = self.file.with_suffix("") / "subagents" / f"agent-{agent.agent_id}.jsonl"
        agent.call_id = self.call("Agent", description="Look into it", prompt=prompt, subagent_type="general-purpose")
        agent.time = self.time
        return agent.user(prompt)

    def report(self, agent, text):
        """Ends a subagent that has run in the foreground."""
        agent.assistant(text)
        self.time = agent.time
        blocks = [{"type": "text", "text": text}]
        details = {"status": "completed", "agentId": agent.agent_id, "content": blocks}
        trailer = {"type": "text", "text": f"agentId: {agent.agent_id} (use SendMessage to continue this agent)"}
        return self.result(agent.call_id, [*blocks, trailer], details=details)


def stored_steps(memory, conversation):
    """The steps that a workspace has of a conversation."""
    folder = folder_of(memory)
    workspace = Workspace.open(Home.find(folder.parent), folder.name)
    return steps.read(workspace, dialogue.stem_of(conversation))
