"""What the hook before a tool call costs, through the plugin's launcher: python -m bench.tool_hook

The workspace has thousands of notes, and the rules of `reminder_sets/`. A "start" is the time of `python -c pass`.
`bench.speed` runs this too, for the installed product.
"""

import argparse
import os
import subprocess
import sys
import tomllib
from collections import defaultdict
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.checkouts import ROOT
from bench.home import temporary_home
from bench.installed import timed
from bench.measuring import print_row
from bench.reminders import SETS
from cm_core import Memory

_NOTES = 5000
_NOTES_PER_FOLDER = 50
_RUNS = 40
_START = "`python -c pass`"


class Case(NamedTuple):
    label: str
    command: str
    # A word that the output must have, or an empty text if there must be no output.
    expected: str


_CASES = (
    Case("The hook before a tool call, when it is silent", "git status && ls -la src | head", ""),
    Case("The same, when it reminds of a rule", "cd api && pip install httpx", "additionalContext"),
    Case("The same, when a guard refuses the call", "git stash", "deny"),
)


def measure(python: str, launcher: list[str], notes: int = _NOTES) -> None:
    """Makes a project in a home of its own, and prints a row for each case. No daemon runs."""
    with temporary_home() as folder:
        subprocess.run(["git", "init", "--quiet", folder / "project"], check=True)
        with chdir(folder / "project"):
            _fill(Memory(), notes)
            times = _take_turns(python, launcher)
            times["The first call after a note was saved"] = _after_saves(Memory(), launcher)
    print_row(f"With {notes:,} notes", "Median, ms", "Starts", "Runs")
    for label, milliseconds in times.items():
        middle = median(milliseconds)
        print_row(label, f"{middle:.1f}", f"{middle / median(times[_START]):.1f}", len(milliseconds))


def _fill(memory: Memory, notes: int) -> None:
    guarded = memory.add("Never use git stash.", type="convention")
    memory.guard(guarded.id)
    top = Path(guarded.path).parent
    for split in ("tuning", "held-out"):
        for number, rule in enumerate(tomllib.loads((SETS / f"{split}.toml").read_text())["rules"]):
            (top / f"{split}-{number}.md").write_text(f"---\ntype: convention\n---\n{rule['text']}\n")
    for number in range(notes):
        folder = top / str(number // _NOTES_PER_FOLDER)
        folder.mkdir(exist_ok=True)
        (folder / f"note-{number}.md").write_text(f"Service {number} keeps its orders for {number % 90} days.\n")
    memory._prepare_rules()


def _take_turns(python: str, launcher: list[str]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    for turn in range(_RUNS + 1):
        start = timed([python, "-c", "pass"])
        runs = [timed([*launcher, "hook"], event=_event(case.command)) for case in _CASES]
        if turn == 0:
            # This one compiles the code.
            continue
        times[_START].append(start.milliseconds)
        for case, run in zip(_CASES, runs, strict=True):
            if case.expected not in run.output or bool(run.output) != bool(case.expected):
                raise SystemExit(f"{case.label}: it answered {run.output!r}")
            times[case.label].append(run.milliseconds)
    return times


def _after_saves(memory: Memory, launcher: list[str]) -> list[float]:
    """After any change, one call has to prepare the rules again."""
    times = []
    for letter in "abcde":
        memory.add(f"The zeppelin {letter} has landed.")
        times.append(timed([*launcher, "hook"], event=_event("ls")).milliseconds)
    return times


def _event(command: str) -> dict[str, Any]:
    """Each is of a new session, which has not been reminded of anything yet."""
    fields = {"hook_event_name": "PreToolUse", "session_id": os.urandom(8).hex(), "cwd": os.getcwd()}
    return {**fields, "tool_name": "Bash", "tool_input": {"command": command}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=_NOTES)
    arguments = parser.parse_args()
    os.environ.pop("CM_WORKSPACE", None)
    launcher = [sys.executable, str(ROOT / "scripts/cm")]
    # This builds the launcher's environment, if need be.
    timed([*launcher, "--version"])
    measure(sys.executable, launcher, arguments.notes)


if __name__ == "__main__":
    main()
