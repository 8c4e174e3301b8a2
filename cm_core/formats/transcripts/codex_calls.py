"""Finds the tool calls in the lines of Codex's transcripts.

Version 0.177 writes an item for each command and patch that has ended, also for those that the model runs from a
script. Earlier versions write only what the model sent and got back: a call, and later its output as text.
"""

import json
import re
import shlex
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote

from cm_core.formats.transcripts.fields import as_dict, as_text, dicts
from cm_core.model.results.work import CHANGE, COMMAND, PLAN
from cm_core.text.work import patches

_COMMAND_TOOLS = ("exec_command", "shell_command", "shell", "container.exec")
# The user typed the first, and the second only feeds a command that is running.
_SOURCES_OF_NO_CALL = ("user_shell", "unified_exec_interaction")
# These are looked for in the lines that Codex puts before a command's output.
_EXIT_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_END_OF_HEADER = "\nOutput:\n"
# A call may never get its result, as that of a server. Beyond this many, the oldest is given up.
_MOST_OPEN_CALLS = 20


@dataclass(frozen=True, kw_only=True)
class Call:
    id: str
    kind: str
    # The time, and the lines from which it has been read.
    at: str
    offsets: tuple[int, ...]
    folder: str = ""
    command: str = ""
    paths: list[str] = field(default_factory=list)
    open_items: list[str] = field(default_factory=list)
    exit_status: int | None = None
    output: str = ""
    # Codex's number for a command that is still running.
    process: str = ""


class Calls:
    """Pairs the calls of one transcript with their results."""

    def __init__(self) -> None:
        self._open: dict[str, Call] = {}
        # The calls that wait for a running command: by their id, its number and their line.
        self._waits: dict[str, tuple[str, int]] = {}

    def needed_offsets(self) -> list[int]:
        offsets = [offset for _, offset in self._waits.values()]
        for call in self._open.values():
            offsets += call.offsets
        return offsets

    def ended_in(self, payload: dict[str, Any], at: str, offset: int) -> Call | None:
        """Takes the payload of a line, or the item within it. Returns the call that ends there."""
        kind = payload.get("type")
        call_id = as_text(payload.get("call_id") or payload.get("id"))
        if not call_id:
            return None
        blank = Call(id=call_id, kind=COMMAND, at=at, offsets=(offset,))
        if kind in ("CommandExecution", "exec_command_end"):
            return _ended_command(self._open.pop(call_id, blank), payload)
        if kind in ("FileChange", "patch_apply_end"):
            return _ended_patch(self._open.pop(call_id, blank), payload)
        if kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._begin(blank, payload)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            return self._end(call_id, _output_text(payload.get("output")), offset)
        return None

    def _begin(self, blank: Call, payload: dict[str, Any]) -> None:
        tool = payload.get("name", "shell")
        arguments = as_dict(payload.get("action")) or _json_object(payload.get("arguments"))
        if tool == "write_stdin":
            self._waits[blank.id] = (str(arguments.get("session_id")), blank.offsets[0])
        elif tool == "update_plan":
            items = dicts(arguments.get("plan"))
            unfinished = [as_text(item.get("step")) for item in items if item.get("status") != "completed"]
            self._open[blank.id] = replace(blank, kind=PLAN, open_items=unfinished)
        elif tool == "apply_patch":
            patch = as_text(payload.get("input") or arguments.get("input"))
            self._open[blank.id] = replace(blank, kind=CHANGE, paths=patches.files_in(patch))
        elif tool in _COMMAND_TOOLS:
            command = _command_line(arguments.get("cmd") or arguments.get("command"))
            call = replace(blank, command=command, folder=as_text(arguments.get("workdir")))
            if patches.is_patch_command(command):
                call = replace(call, kind=CHANGE, command="", paths=patches.files_in(command))
            self._open[blank.id] = call
        for unanswered in (self._open, self._waits):
            if len(unanswered) > _MOST_OPEN_CALLS:
                del unanswered[next(iter(unanswered))]

    def _end(self, call_id: str, text: str, offset: int) -> Call | None:
        offsets = [offset]
        if call_id in self._waits:
            process, offset_of_wait = self._waits.pop(call_id)
            call_id = next((call.id for call in self._open.values() if call.process == process), "")
            offsets.append(offset_of_wait)
        call = self._open.pop(call_id, None)
        if call is None:
            return None
        if call.kind == PLAN:
            return call
        result = result_in(text)
        if result.process:
            # Only the latest output is kept, so the lines of the waits are not needed again.
            first_offsets = call.offsets if call.process else (*call.offsets, offset)
            self._open[call_id] = replace(call, process=result.process, offsets=first_offsets)
            return None
        if call.kind == CHANGE and result.exit_status != 0:
            return None
        return replace(call, exit_status=result.exit_status, output=result.output, offsets=(*call.offsets, *offsets))


@dataclass(frozen=True)
class Result:
    output: str
    # None for a command that was refused or interrupted, or is still running as `process`.
    exit_status: int | None = None
    process: str = ""


def result_in(text: str) -> Result:
    """Reads the text that the model gets for a command or a patch."""
    wrapped = _json_object(text)
    if "metadata" in wrapped:
        return Result(as_text(wrapped.get("output")), _exit_status(as_dict(wrapped["metadata"]).get("exit_code")))
    header, has_header, output = text.partition(_END_OF_HEADER)
    running = _STILL_RUNNING.search(header)
    if has_header and running:
        return Result(output, process=running[1])
    exited = _EXIT_STATUS.search(header)
    if has_header and exited:
        return Result(output, _exit_status(int(exited[1])))
    if text.startswith("Success. Updated the following files"):
        return Result(text, 0)
    return Result(text)


def _ended_command(call: Call, item: dict[str, Any]) -> Call | None:
    if item.get("source") in _SOURCES_OF_NO_CALL:
        return None
    folder = as_text(item.get("cwd"))
    if folder.startswith("file://"):
        folder = unquote(folder.removeprefix("file://"))
    return replace(
        call,
        kind=COMMAND,
        command=_command_line(item.get("command")),
        folder=folder,
        exit_status=None if item.get("status") == "declined" else _exit_status(item.get("exit_code")),
        output=as_text(item.get("aggregated_output")),
    )


def _ended_patch(call: Call, item: dict[str, Any]) -> Call | None:
    if item.get("status") != "completed" and item.get("success") is not True:
        return None
    paths: list[str] = []
    # Sorted, because Codex writes them in any order.
    for path, change in sorted(as_dict(item.get("changes")).items()):
        paths += filter(None, [path, as_text(as_dict(change).get("move_path"))])
    return replace(call, kind=CHANGE, command="", paths=paths)


def _command_line(command: object) -> str:
    """A command is a line, or the words of a program, which is most often a shell with that line."""
    if isinstance(command, str):
        return command
    words = [as_text(word) for word in command] if isinstance(command, list) else []
    match words:
        case [_, "-lc" | "-c", line] if words[0].endswith("sh"):
            return line
    return shlex.join(words)


def _exit_status(value: object) -> int | None:
    """Codex gives -1 for a command that did not end by itself."""
    return value if isinstance(value, int) and value >= 0 else None


def _output_text(output: object) -> str:
    """The output is a text, or a list of parts."""
    if isinstance(output, str):
        return output
    return "".join(f"{as_text(part.get('text'))}\n" for part in dicts(output))


def _json_object(text: object) -> dict[str, Any]:
    try:
        return as_dict(json.loads(as_text(text)))
    except (ValueError, RecursionError):
        return {}
