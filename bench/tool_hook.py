"""What the hooks at a tool call cost, with no daemon running: python -m bench.tool_hook

The workspace has thousands of notes and of coding conversations, and the rules of `reminder_sets/`. A "start" is the
time of `python -c pass`. The hooks run through the plugin's launcher. With `--installed`, and in `bench.speed`, they
run in an installation, through both its launcher and its `cm`.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tomllib
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.checkouts import ROOT
from bench.home import temporary_home
from bench.installed import Installed, Run, timed
from bench.measuring import print_row
from bench.reminders import SETS
from cm_core import Memory

_NOTES = 5000
_CONVERSATIONS = 2000
_NOTES_PER_FOLDER = 50
_FILES = 1000
_RUNS = 20
_RUNS_AFTER_CHANGE = 5
# A model takes some seconds from one tool's result to its next call.
_THINKING_SECONDS = 3
_START = "`python -c pass`"
_ANSWER = "additionalContext"
# So many lines stand before the error in a long output. Claude Code cuts it at about 10,000 characters.
_LINES_OF_LONG_OUTPUT = 170

Fields = dict[str, Any]
Timer = Callable[..., Run]


class Case(NamedTuple):
    label: str
    fields: Fields
    # A word that the output must have, or an empty text if there must be no output.
    expected: str


def _file(number: int) -> str:
    return f"src/area_{number % 20}/part_{number % _FILES}.py"


def _error(number: int) -> str:
    # Letters, since a number at the end of a name is taken for an id.
    name = "".join("abcdefghij"[int(digit)] for digit in str(number))
    return f"ModuleNotFoundError: No module named 'plugin_{name}x'"


def _before(tool: str, **arguments: str) -> Fields:
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


def _failure(number: int) -> Fields:
    lines = [f"tests/test_part_{line}.py::test_keeps_order_{line} PASSED" for line in range(_LINES_OF_LONG_OUTPUT)]
    error = "\n".join(["Exit code 1", *lines, f"E   {_error(number)}", "1 failed, 170 passed in 3.10s"])
    return _before("Bash", command="pytest -v") | {"hook_event_name": "PostToolUseFailure", "error": error}


_SILENT_READ = _before("Read", file_path="src/other.txt")
_SUCCESS = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "170 passed in 3.10s"}}
_CASES = (
    Case("Before a command, silent", _before("Bash", command="git status && ls -la src | head"), ""),
    Case("Before a command, with a rule", _before("Bash", command="cd api && pip install httpx"), _ANSWER),
    Case("Before a command that a guard refuses", _before("Bash", command="git stash"), "deny"),
    Case("Before a read, silent", _SILENT_READ, ""),
    Case("Before a read, with notes and tasks", _before("Read", file_path=_file(1)), "unmerged"),
    Case("Before an edit, silent", _before("Edit", file_path="src/other.txt", new_string="a = 1"), ""),
    Case("Before an edit, with notes and tasks", _before("Edit", file_path=_file(1), new_string="a = 1"), "task:"),
    Case("After a command that worked", _before("Bash", command="pytest | tail") | _SUCCESS, ""),
    Case("After a new error", _failure(10**6), ""),
    Case("After a known error, with its fix", _failure(1), "unmerged"),
)


def measure(
    python: str,
    commands: dict[str, list[str]],
    notes: int = _NOTES,
    conversations: int = _CONVERSATIONS,
    timer: Timer = timed,
) -> None:
    """Makes a project in a home of its own, and prints a row for each case, with a column for each way to run `cm`."""
    with temporary_home() as folder:
        _make_repository(folder / "project")
        with chdir(folder / "project"):
            _fill(Memory(), notes, conversations)
            starts = [timer([python, "-c", "pass"]).milliseconds for _ in range(_RUNS)]
            columns = []
            for command in commands.values():
                hook = [*command, "hook"]
                times = _take_turns(timer, hook) | _after_stops(timer, hook, folder) | _after_saves(timer, hook)
                columns.append(times)
            # These come last, since the server starts the daemon.
            for times, command in zip(columns, commands.values(), strict=True):
                times.update(_after_saves_through_mcp(timer, command))
    start = median(starts)
    print(f"With {notes:,} notes and {conversations:,} conversations. {_START} takes {start:.1f} ms.")
    print_row("The hook", *(f"Starts, through {name}" for name in commands))
    for label in columns[0]:
        print_row(label, *(f"{median(times[label]) / start:.1f}" for times in columns))


def _make_repository(project: Path) -> None:
    """It has a branch `feature` that is not merged."""
    for path in ["src/other.txt", *map(_file, range(_FILES))]:
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(f"# {path}\n")
    git = ["git", "-C", str(project), "-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    for arguments in ("init -q -b main", "add .", "commit -qm Begin", "branch feature"):
        subprocess.run([*git, *arguments.split()], check=True)


def _fill(memory: Memory, notes: int, conversations: int) -> None:
    guarded = memory.add("Never use git stash.", type="convention")
    memory.guard(guarded.id)
    top = Path(guarded.path).parent
    for split in ("tuning", "held-out"):
        for number, rule in enumerate(tomllib.loads((SETS / f"{split}.toml").read_text())["rules"]):
            (top / f"{split}-{number}.md").write_text(f"---\ntype: convention\n---\n{rule['text']}\n")
    for number in range(notes):
        folder = top / str(number // _NOTES_PER_FOLDER)
        folder.mkdir(exist_ok=True)
        subject = _file(number) if number % 2 else f"Service {number}"
        (folder / f"note-{number}.md").write_text(f"{subject} keeps its orders for {number % 90} days.\n")
    workspace = next(folder for folder in top.parents if (folder / "memory.toml").exists())
    for number in range(conversations):
        _write_conversation(workspace / "dialogue", number)
    memory._prepare_rules_and_hints()


def _write_conversation(dialogue: Path, number: int) -> None:
    """Writes the store's files directly, since an import of so many would take minutes."""
    name = str(uuid.uuid4())
    at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    shared = {"conversation": name, "at": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
    messages = [
        {"id": str(uuid.uuid4()), "speaker": "user", "text": f"The export of part {number} fails. Please fix it."},
        {"id": str(uuid.uuid4()), "speaker": "assistant", "text": "It failed because a plugin was not installed."},
    ]
    steps: list[Fields] = [{"kind": "read", "path": _file(number + offset)} for offset in range(2, 8)]
    steps.append({"kind": "command", "command": "pytest", "exit_status": 1, "error": _error(number)})
    steps += [{"kind": "change", "path": _file(number + offset * 7)} for offset in range(3)]
    steps.append({"kind": "command", "command": "pytest -q", "exit_status": 0})
    branch = "feature" if number % 2 else "main"
    for position, step in enumerate(steps):
        step.update(id=f"call-{position}", after=messages[0]["id"], branch=branch)
    for folder, records in ((dialogue, messages), (dialogue / "steps", steps)):
        file = folder / f"{at:%Y/%m}" / f"{name}.bench.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(shared | record) + "\n" for record in records))


def _take_turns(timer: Timer, hook: list[str]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    for turn in range(_RUNS + 1):
        for case in _CASES:
            run = timer(hook, event=_event(case.fields))
            if case.expected not in run.output or bool(run.output) != bool(case.expected):
                raise SystemExit(f"{case.label}: it answered {run.output!r}")
            # The first turn compiles the code.
            if turn:
                times[case.label].append(run.milliseconds)
    return times


def _after_stops(timer: Timer, hook: list[str], folder: Path) -> dict[str, list[float]]:
    """Another session ends a turn, in which it has changed a file."""
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(_RUNS_AFTER_CHANGE):
        stop = _event({"hook_event_name": "Stop", "transcript_path": str(folder / f"{uuid.uuid4()}.jsonl")})
        path = f"src/new_{stop['session_id'][:8]}.py"
        Path(stop["transcript_path"]).write_text(_transcript(stop["session_id"], path))
        times["Stop, which captures a turn and prepares the hints"].append(timer(hook, event=stop).milliseconds)
        run = timer(hook, event=_event(_before("Edit", file_path=path)))
        if stop["session_id"][:8] not in run.output:
            raise SystemExit(f"After a Stop, it answered {run.output!r}")
        times["The first call after that, with the new task"].append(run.milliseconds)
    return times


def _transcript(session: str, path: str) -> str:
    call = {"type": "tool_use", "id": "toolu_1", "name": "Write", "input": {"file_path": os.path.abspath(path)}}
    contents = [
        ("user", "Add a module for the discounts."),
        ("assistant", [call]),
        ("user", [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "File created"}]),
        ("assistant", [{"type": "text", "text": "I added the module, and it rounds to whole cents."}]),
    ]
    lines = []
    for role, content in contents:
        record = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": session, "cwd": os.getcwd()}
        record["timestamp"] = datetime.now(UTC).isoformat()
        lines.append(json.dumps(record | {"message": {"role": role, "content": content}}) + "\n")
    return "".join(lines)


def _after_saves(timer: Timer, hook: list[str]) -> dict[str, list[float]]:
    """After a change to the notes, one call has to prepare the hints again."""
    times = []
    for _ in range(_RUNS_AFTER_CHANGE):
        Memory().add(f"The zeppelin {uuid.uuid4()} has landed.")
        times.append(timer(hook, event=_event(_SILENT_READ)).milliseconds)
    return {"The first call after a note was saved": times}


def _after_saves_through_mcp(timer: Timer, command: list[str]) -> dict[str, list[float]]:
    """The server prepares the hints while the model thinks."""
    import anyio
    from mcp import Client, StdioServerParameters

    times = []

    async def save_and_read() -> None:
        server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            for _ in range(_RUNS_AFTER_CHANGE):
                path = f"src/new_{uuid.uuid4().hex[:8]}.py"
                await client.call_tool("memory_store", {"content": f"{path} lands the zeppelin."})
                await anyio.sleep(_THINKING_SECONDS)
                run = timer([*command, "hook"], event=_event(_before("Read", file_path=path)))
                if "zeppelin" not in run.output:
                    raise SystemExit(f"After a save through MCP, it answered {run.output!r}")
                times.append(run.milliseconds)

    anyio.run(save_and_read)
    return {f"The first call {_THINKING_SECONDS} seconds after a note was saved through MCP": times}


def _event(fields: Fields) -> Fields:
    """Each is of a new session, which has not been told anything yet."""
    return {"session_id": str(uuid.uuid4()), "cwd": os.getcwd(), **fields}


def _processor_timed(command: list[str], *, event: Fields | None = None) -> Run:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = timed(command, event=event).output
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Run(1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime), output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=_NOTES)
    parser.add_argument("--conversations", type=int, default=_CONVERSATIONS)
    parser.add_argument("--installed", type=Path, metavar="FOLDER", help="install the checkout there, and measure that")
    parser.add_argument("--processor-time", action="store_true", help="for a machine that is busy with other work")
    arguments = parser.parse_args()
    os.environ.pop("CM_WORKSPACE", None)
    python = sys.executable
    commands = {"the launcher": [python, str(ROOT / "scripts/cm")]}
    if arguments.installed:
        product = Installed(arguments.installed.absolute())
        product.install()
        python = product.python
        commands = {"the launcher": product.launcher, "`cm`": product.cm}
    # This builds the launcher's environment, if need be.
    timed([*commands["the launcher"], "--version"])
    timer = _processor_timed if arguments.processor_time else timed
    measure(python, commands, arguments.notes, arguments.conversations, timer)


if __name__ == "__main__":
    main()
