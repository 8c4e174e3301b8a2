"""Reads the recent commands and edits of a project from Claude Code's own transcripts. Nothing of them is stored."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cm_core.config import git_folders
from cm_core.model.query import day_of
from cm_core.ops.agent import claude_settings
from cm_core.ops.rules import tool_calls
from cm_core.text.rules.calls import COMMAND_TOOLS, EDITING_TOOLS, Call

_MOST_TRANSCRIPTS = 30
_MOST_CALLS = 2000
# Only the end of a longer transcript is read.
_MOST_BYTES = 20_000_000
# Claude Code names a project's folder after its path, and cuts a longer name.
_LONGEST_FOLDER_NAME = 200


@dataclass(frozen=True)
class PastCall:
    tool: str
    date: str
    call: Call


def recent(folder: Path) -> list[PastCall]:
    """Returns the latest calls that agents have made in the project around a folder, the latest first."""
    project = Path(git_folders.top_around(str(folder)) or folder)
    # By the id of each call, since a resumed session repeats those of the earlier one.
    calls: dict[str, PastCall] = {}
    for transcript in _transcripts(project):
        with suppress(OSError):
            for line in reversed(_last_lines(transcript)):
                calls.update(_calls_in(line, project))
                if len(calls) >= _MOST_CALLS:
                    return list(calls.values())
    return list(calls.values())


def _transcripts(project: Path) -> list[Path]:
    """Returns the latest transcripts of the project and of the folders in it, with those of their subagents."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(project))[:_LONGEST_FOLDER_NAME]
    times = {}
    for file in (claude_settings.claude_folder() / "projects").glob(f"{name}*/**/*.jsonl"):
        with suppress(OSError):
            times[file] = file.stat().st_mtime
    return sorted(times, key=times.__getitem__, reverse=True)[:_MOST_TRANSCRIPTS]


def _last_lines(transcript: Path) -> list[bytes]:
    with transcript.open("rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        stream.seek(max(size - _MOST_BYTES, 0))
        return [line for line in stream if b'"tool_use"' in line]


def _calls_in(line: bytes, project: Path) -> Iterator[tuple[str, PastCall]]:
    """The form of a transcript is no public contract, so a line that is not as expected is skipped."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        record = json.loads(line)
        if not Path(record["cwd"]).is_relative_to(project):
            return
        for block in reversed(record["message"]["content"]):
            if block["type"] == "tool_use" and block["name"] in COMMAND_TOOLS + EDITING_TOOLS:
                branch = str(record.get("gitBranch") or "")
                call = tool_calls.call_in(record["cwd"], block["name"], block["input"], branch=branch)
                yield str(block["id"]), PastCall(block["name"], day_of(record.get("timestamp") or ""), call)
