"""Plays Claude Code's side: its hook events, and the transcript that it writes."""

import json
import uuid
from datetime import UTC, datetime

from support import run

# Claude Code cuts what is longer.
_MOST_INJECTED_CHARACTERS = 10_000


class Conversation:
    def __init__(self, folder, cwd):
        self.id = str(uuid.uuid4())
        self.cwd = cwd
        self.transcript = folder / f"{self.id}.jsonl"
        self.write({"type": "file-history-snapshot", "messageId": "x", "snapshot": {}})

    def write(self, record):
        with self.transcript.open("a") as stream:
            stream.write(json.dumps(record) + "\n")

    def turn(self, role, content, **more):
        """Adds a message to the transcript, and runs no hook."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.id,
            "timestamp": now,
            "isSidechain": False,
            "cwd": str(self.cwd),
            "message": {"role": role, "content": content},
        }
        self.write(record | more)

    def output_of(self, name, **fields):
        """Runs the hook for an event, and returns the part of its answer that is for this event, if any."""
        event = {
            "hook_event_name": name,
            "session_id": self.id,
            "transcript_path": str(self.transcript),
            "cwd": str(self.cwd),
        }
        done = run("hook", stdin=json.dumps(event | fields))
        assert done.returncode == 0
        assert done.stderr == ""
        if not done.stdout:
            return {}
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == name
        return output

    def hook(self, name, **fields):
        """Runs the hook for an event, and returns what it adds to the model's context."""
        output = self.output_of(name, **fields)
        if not output:
            return ""
        assert "permissionDecision" not in output
        assert len(output["additionalContext"]) <= _MOST_INJECTED_CHARACTERS
        return output["additionalContext"]

    def before_command(self, command, **fields):
        return self.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def before_edit(self, path):
        arguments = {"file_path": str(self.cwd / path), "old_string": "a", "new_string": "b"}
        return self.hook("PreToolUse", tool_name="Edit", tool_input=arguments)

    def refusal_of(self, command):
        """The reason for which a guard refuses the command, or None."""
        output = self.output_of("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return output["permissionDecisionReason"] if output.get("permissionDecision") == "deny" else None

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def prompt(self, text):
        injected = self.hook("UserPromptSubmit", prompt=text)
        self.turn("user", text)
        if injected:
            self.turn("user", [{"type": "text", "text": f"<system-reminder>{injected}</system-reminder>"}])
            self.turn("user", injected)
        return injected

    def answer(self, text):
        self.turn(
            "assistant",
            [
                {"type": "thinking", "thinking": "Pondering"},
                {"type": "tool_use", "id": "t", "name": "Bash", "input": {}},
            ],
        )
        self.turn("user", [{"type": "tool_result", "tool_use_id": "t", "content": "Tool output"}])
        self.turn("assistant", [{"type": "text", "text": text}])
        assert self.hook("Stop", last_assistant_message=text, stop_hook_active=False) == ""

    def end(self):
        assert self.hook("SessionEnd", reason="prompt_input_exit") == ""
