"""Translates Codex's hook events into the form of Claude Code's, which is the one that the rest of the code knows.

They differ in two things. Codex edits with `apply_patch`, which takes several files at once. And it has no event for a
failure: PostToolUse comes after every command, with the output but without the exit status.

`quick.py` uses this module, so it imports nothing that takes time.
"""

import os

from cm_core.model.hook_names import AFTER_FAILURE, AFTER_TOOL, CODEX
from cm_core.text.work import patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


# The line of a command that has just ended is among the transcript's last. It holds up to 1 MB of output.
_TAIL_SIZES = (64_000, 4_000_000)
_EXIT_STATUS = b'"exit_code":'
_LONGEST_STATUS = 12


def has_sent(fields: "dict[str, Any]") -> bool:
    """Whether an event is Codex's. A session that keeps no transcript sends null for its path."""
    transcript = fields.get("transcript_path", "")
    if "model" in fields and ("turn_id" in fields or transcript is None):
        return True
    return os.path.basename(str(transcript)).startswith("rollout-")


def translated(fields: "dict[str, Any]") -> "dict[str, Any]":
    """Returns the event as Claude Code would have sent it, with the field `client`. Others' events stay as they are."""
    if not has_sent(fields):
        return fields
    # If Codex was started from within Claude Code, this names the project of that session.
    os.environ.pop("CLAUDE_PROJECT_DIR", None)
    fields = fields | {"client": CODEX}
    arguments = fields.get("tool_input")
    command = str(arguments.get("command") or "") if isinstance(arguments, dict) else ""
    if fields.get("tool_name") == "apply_patch" or patches.is_patch_command(command):
        return fields | _as_edit(command, str(fields.get("cwd") or "."))
    if fields["hook_event_name"] == AFTER_TOOL and fields.get("tool_name") == "Bash":
        return fields | _as_failure(fields)
    if isinstance(fields.get("prompt"), str):
        from cm_core.formats.transcripts.codex import typed_by_user

        fields["prompt"] = typed_by_user(fields["prompt"])
    return fields


def _as_edit(patch: str, folder: str) -> "dict[str, Any]":
    paths = [os.path.join(folder, path) for path in patches.files_in(patch)]
    arguments = {"file_path": paths[0] if paths else "", "file_paths": paths, "new_string": patches.added_text(patch)}
    return {"tool_name": "Edit", "tool_input": arguments}


def _as_failure(fields: "dict[str, Any]") -> "dict[str, Any]":
    """Returns nothing for a command that has worked."""
    status = _exit_status(str(fields.get("transcript_path") or ""), str(fields.get("tool_use_id") or ""))
    if status == 0:
        return {}
    output = str(fields.get("tool_response") or "")
    # Where the status is not known, the output decides: a fix comes only if it has an error that was met before.
    return {"hook_event_name": AFTER_FAILURE, "error": f"Exit code {status or 1}\n{output}"}


def _exit_status(transcript: str, call: str) -> int | None:
    """Looks the call up in the transcript, to which Codex writes its end before it runs the hook.

    The line is not parsed. Within a text the quotes would be escaped, so only the real fields match.
    """
    if not os.path.isfile(transcript):
        return None
    start_of_item = f'"type":"CommandExecution","id":"{call}"'.encode(errors="replace")
    for size in _TAIL_SIZES:
        tail = _tail(transcript, size)
        _, has_item, rest = tail.rpartition(start_of_item)
        if has_item:
            line = rest.partition(b"\n")[0]
            digits = line.partition(_EXIT_STATUS)[2][:_LONGEST_STATUS].replace(b"}", b",").partition(b",")[0]
            return int(digits) if digits.isdigit() else None
        if len(tail) < size:
            break
    return None


def _tail(file: str, size: int) -> bytes:
    try:
        with open(file, "rb") as stream:
            stream.seek(max(os.path.getsize(file) - size, 0))
            return stream.read()
    except OSError:
        return b""
