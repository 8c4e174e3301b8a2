"""Builds transcripts with the lines that Claude Code 2.1 writes. Each call appends to `file` at once.

work = Transcript(folder, cwd="/testbed").user("Fix the cart")
work.command("pytest", "KeyError: 'tax'", exit_status=1).edit("cart.py").command("pytest", "3 passed")
memory.import_(work.assistant("The tax rate had no default.").file)
"""

import json
import posixpath
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

_SOURCE = "def total(items):\n    return sum(item.price for item in items)\n"


class Transcript:
    """With `start`, an ISO time, each line is a second later than the last. Without, it has the clock's time."""

    def __init__(
        self,
        folder: Path,
        cwd: str | Path = "/testbed",
        *,
        id: str | None = None,
        branch: str = "main",
        start: str | None = None,
    ) -> None:
        self.id = id or str(uuid.uuid4())
        self.file = folder / f"{self.id}.jsonl"
        # Assign to these for a `cd`, or for a change of branch.
        self.cwd = str(cwd)
        self.branch = branch
        self.time = datetime.fromisoformat(start).replace(tzinfo=UTC) if start else None
        self.agent_id: str | None = None

    def line(self, role: str, content: object, **more: object) -> Self:
        if self.time:
            self.time += timedelta(seconds=1)
        time = self.time or datetime.now(UTC)
        record: dict[str, object] = {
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

    def user(self, text: str) -> Self:
        return self.line("user", text)

    def assistant(self, text: str) -> Self:
        return self.line("assistant", [{"type": "text", "text": text}])

    def call(self, name: str, **arguments: object) -> str:
        """Writes a call with no result yet, and returns its id."""
        call_id = f"toolu_{uuid.uuid4().hex[:24]}"
        self.line("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}])
        return call_id

    def result(self, call_id: str, content: object, *, is_error: bool = False, details: object = None) -> Self:
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": is_error}
        if details is None:
            details = f"Error: {content}" if is_error else {}
        return self.line("user", [block], toolUseResult=details)

    def read(self, path: str, content: str = _SOURCE) -> Self:
        path = posixpath.join(self.cwd, path)
        details = {"type": "text", "file": {"filePath": path, "content": content}}
        return self.result(self.call("Read", file_path=path), content, details=details)

    def edit(self, path: str, old: str = "price", new: str = "price * item.count") -> Self:
        path = posixpath.join(self.cwd, path)
        call_id = self.call("Edit", file_path=path, old_string=old, new_string=new)
        details = {"filePath": path, "oldString": old, "newString": new, "originalFile": _SOURCE}
        return self.result(call_id, f"The file {path} has been updated successfully.", details=details)

    def write(self, path: str, content: str = _SOURCE) -> Self:
        path = posixpath.join(self.cwd, path)
        details = {"type": "create", "filePath": path, "content": content}
        call_id = self.call("Write", file_path=path, content=content)
        return self.result(call_id, f"File created successfully at: {path}", details=details)

    def command(self, command: str, output: str = "", *, exit_status: int = 0) -> Self:
        call_id = self.call("Bash", command=command, description="Run a command")
        if exit_status:
            return self.result(call_id, f"Exit code {exit_status}\n{output}", is_error=True)
        return self.result(call_id, output, details={"stdout": output, "stderr": "", "interrupted": False})
