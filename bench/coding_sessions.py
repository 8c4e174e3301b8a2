"""The coding sessions and later prompts of `bench/work.py`, and their transcripts with narration and bulk.

bench/work_sets/README.md says where the sets come from.
"""

import json
import random
import re
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bench.transcripts import Transcript

SETS = Path(__file__).parent / "work_sets"
# The projects of SWE-bench that were tuned on. The others are held out.
_TUNING_REPOSITORIES = ("sympy/sympy", "sphinx-doc/sphinx", "pytest-dev/pytest", "pydata/xarray", "astropy/astropy")
_PROMPTS_FROM_OTHER_PROJECTS = 20
_OTHER_FILES_READ = 3

_OPENINGS = (
    "I'll help you with this. Let me start by exploring the codebase.",
    "Let me look at the relevant code first.",
    "I'll start by finding where this is handled.",
)
_BEFORE_READING = ("Let me read `{}`.", "Now let me look at {}:", "Let me check how {} does it.", "Let's open {}:")
_BEFORE_EDITING = ("Now I'll make the change in {}:", "Let me fix that.", "Now I understand. Let me update {}:")
_BEFORE_TESTING = (
    "Let me check the tests.",
    "Now let's run the tests:",
    "Good. Let me verify that nothing broke.",
)
_AFTER_TESTING = ("The tests pass. Let me also check some edge cases.", "Perfect! Now let me clean up:", "Great!")
_LINES_OF_A_FILE = 300


@dataclass(frozen=True)
class Turn:
    prompt: str
    answer: str
    read: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    finding: str = ""


@dataclass(frozen=True)
class Session:
    """`guess` is a phrase from a wrong diagnosis, if there was one, and `cause` a phrase from the right one."""

    id: str
    turns: list[Turn]
    branch: str = "main"
    guess: str = ""
    cause: str = ""

    @property
    def conversation(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, self.turns[0].prompt))


@dataclass(frozen=True)
class Prompt:
    """`sessions` has the ids of those that it should bring back."""

    text: str
    kind: str
    sessions: list[str]


@dataclass(frozen=True)
class Project:
    name: str
    is_held_out: bool
    sessions: list[Session]
    prompts: list[Prompt]


def everyday(side: str) -> Project:
    """`side` is "tuning" or "held-out"."""
    sessions = []
    for record in _records(SETS / f"sessions-{side}.jsonl"):
        turns = [Turn(**turn) for turn in record.pop("turns")]
        sessions.append(Session(turns=turns, **record))
    prompts = [Prompt(**record) for record in _records(SETS / f"prompts-{side}.jsonl")]
    return Project(side, side == "held-out", sessions, prompts)


def swe_bench(file: Path) -> list[Project]:
    """Tasks with an answer in our set are the sessions. A later task should bring back one that changed its files."""
    answers = {record["id"]: record for record in _records(SETS / "answers.jsonl")}
    tasks_by_repository = defaultdict(list)
    for task in _records(file):
        tasks_by_repository[task["repo"]].append(task)
    projects = []
    for repository, tasks in sorted(tasks_by_repository.items()):
        earlier = [task for task in tasks if task["instance_id"] in answers]
        if not earlier:
            continue
        all_files = sorted({path for task in tasks for path in _files_in(task["patch"])})
        sessions = [_session_for(task, answers[task["instance_id"]], all_files) for task in earlier]
        prompts = [_prompt_for(task, sessions) for task in tasks if task not in earlier]
        foreign = [task for task in _records(file) if task["repo"] != repository]
        for task in random.Random(repository).sample(foreign, _PROMPTS_FROM_OTHER_PROJECTS):
            prompts.append(Prompt(task["problem_statement"], "unrelated", []))
        name = repository.partition("/")[2]
        projects.append(Project(name, repository not in _TUNING_REPOSITORIES, sessions, prompts))
    return projects


def write_transcripts(project: Project, folder: Path) -> list[Path]:
    """One session a day."""
    files = []
    for number, session in enumerate(project.sessions):
        start = datetime(2026, 3, 2, 9) + timedelta(days=number)
        transcript = Transcript(folder, id=session.conversation, branch=session.branch, start=start.isoformat())
        chance = random.Random(session.id)
        for turn in session.turns:
            write_turn(transcript, turn, chance)
        files.append(transcript.file)
    return files


def write_turn(transcript: Transcript, turn: Turn, chance: random.Random) -> None:
    transcript.user(turn.prompt)
    if turn.read or turn.changed:
        transcript.assistant(chance.choice(_OPENINGS))
        transcript.command("git log --oneline | head -20", _bulk(chance, 20))
    for path in turn.read:
        name = path.rpartition("/")[2]
        transcript.command(f"grep -rn {name.partition('.')[0]} . | head -40", _bulk(chance, 40))
        transcript.assistant(chance.choice(_BEFORE_READING).format(name))
        transcript.read(path, _bulk(chance, _LINES_OF_A_FILE))
    if turn.finding:
        transcript.assistant(turn.finding)
    for path in turn.changed:
        transcript.assistant(chance.choice(_BEFORE_EDITING).format(path.rpartition("/")[2]))
        transcript.edit(path)
    if turn.changed:
        transcript.assistant(chance.choice(_BEFORE_TESTING))
        transcript.command("make test", _bulk(chance, 60))
        transcript.assistant(chance.choice(_AFTER_TESTING))
        transcript.command("git diff", _bulk(chance, 50))
    transcript.assistant(turn.answer)


def _bulk(chance: random.Random, lines: int) -> str:
    return "\n".join(f"    value_{chance.randrange(999)} = compute(items, limit={number})" for number in range(lines))


def _session_for(task: dict[str, Any], answer: dict[str, Any], all_files: list[str]) -> Session:
    changed = _files_in(task["patch"])
    other_files = random.Random(task["instance_id"]).sample(all_files, _OTHER_FILES_READ)
    read = other_files + changed + _files_in(task["test_patch"])
    turn = Turn(task["problem_statement"], answer["answer"], read, changed, answer["finding"])
    return Session(task["instance_id"], [turn])


def _prompt_for(task: dict[str, Any], sessions: list[Session]) -> Prompt:
    fixed_files = set(_files_in(task["patch"]))
    right = [session.id for session in sessions if not fixed_files.isdisjoint(session.turns[0].changed)]
    return Prompt(task["problem_statement"], "like" if right else "new", right)


def _files_in(patch: str) -> list[str]:
    return re.findall(r"^\+\+\+ b/(\S+)", patch, re.MULTILINE)


def _records(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
