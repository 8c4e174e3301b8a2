"""Stores what coding agents have done, in files of JSON Lines that are only appended to.

They lie beside the messages, in `dialogue/steps/<year>/<month>/<stem>.<machine>.jsonl`. That folder is a git repository
of its own, which syncs with a branch of the dialogue's remote. The first release refuses a remote that has anything but
messages in the branch that it reads.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.model.errors import BadInput, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.model.results.work import WorkStep
from cm_core.store import dialogue, files
from cm_core.store.git.repository import Repository
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text import encoding

_OPTIONAL_TEXTS = ("after", "path", "command", "error", "branch", "commit", "subagent")


@dataclass(frozen=True)
class StoredStep:
    """A line of a file: a step, and the name of its conversation."""

    conversation: str
    step: WorkStep
    # The file in which it stands.
    path: str = ""

    @property
    def id(self) -> str:
        """It has the form of a message's id, and `forget` takes it."""
        return f"{self.conversation}#{self.step.id}"


def root(workspace: Workspace) -> Path:
    return dialogue.root(workspace) / dialogue.STEPS


def repository(workspace: Workspace) -> Repository:
    return Repository(root(workspace) / ".git", root(workspace))


def exist(workspace: Workspace) -> bool:
    """Whether the workspace has a folder for steps."""
    return root(workspace).is_dir() and not root(workspace).is_symlink()


def listing(workspace: Workspace, stems: Collection[str] | None = None) -> dict[str, list[Path]]:
    """The files of these conversations' steps, or of all, by stem. It reads every folder, so ask for many at once."""
    return dialogue.listing_below(workspace, root(workspace), stems)


def read(
    workspace: Workspace, stem: str, paths: Sequence[Path] | None = None, problems: list[Problem] | None = None
) -> list[WorkStep]:
    """The steps of one conversation, in order. Pass its files as `paths` if they have been listed already.

    The lines that are no steps are added to `problems`.
    """
    return [stored.step for stored in read_stored(workspace, stem, paths, problems)]


def read_stored(
    workspace: Workspace, stem: str, paths: Sequence[Path] | None = None, problems: list[Problem] | None = None
) -> list[StoredStep]:
    """Like `read`, with the conversation's name. A forgotten conversation has none, even if a file is left."""
    if paths is None:
        paths = listing(workspace, [stem]).get(stem, [])
    parts = [_read_file(file, [] if problems is None else problems) for file in paths]
    # The machine that has the most steps knows their order best, so its file comes first.
    parts.sort(key=len, reverse=True)
    by_id: dict[str, StoredStep] = {}
    for part in parts:
        for stored in part:
            by_id.setdefault(stored.step.id, stored)
    names = {stored.conversation for stored in by_id.values()}
    forgotten = {name for name in names if (dialogue.root(workspace) / TOMBSTONES / dialogue.tombstone(name)).exists()}
    kept = [stored for stored in by_id.values() if stored.conversation not in forgotten]
    return sorted(kept, key=lambda stored: stored.step.at)


def append(workspace: Workspace, conversation: str, steps: Sequence[WorkStep], paths: Sequence[Path] = ()) -> Path:
    """Add checked steps to this machine's file, and return that file. The caller holds `dialogue.lock`.

    `paths` are the conversation's files of steps so far.
    """
    create(workspace)
    file = dialogue.file_of_this_machine(workspace, root(workspace), conversation, steps[0].at, paths)
    lines = [json.dumps(record_of(StoredStep(conversation, step)), ensure_ascii=False) for step in steps]
    dialogue.append_lines(workspace, file, lines)
    return file


def create(workspace: Workspace) -> None:
    """Make the folder, unless it is there. The caller holds `dialogue.lock`."""
    if root(workspace).is_symlink():
        raise StoreError(f"{root(workspace)} is a symbolic link. Make it a real folder.")
    if root(workspace).exists():
        return
    dialogue.ignore_steps(workspace)
    files.make_folders(root(workspace))
    # A new folder has nothing of what has been forgotten so far.
    files.write_all({root(workspace) / TOMBSTONES / name: b"" for name in dialogue.tombstones(workspace)})


def commit(workspace: Workspace, summary: str = "Add steps") -> None:
    """Commit whatever has changed in the steps' folder. The caller holds `dialogue.lock`."""
    if exist(workspace):
        dialogue.commit_all(repository(workspace), summary)


def is_behind(workspace: Workspace) -> bool:
    """Whether something has been forgotten that may not have been erased from the steps yet."""
    if not exist(workspace):
        return False
    unapplied = dialogue.tombstones(workspace) - dialogue.tombstones_below(root(workspace))
    return bool(unapplied) or erasing_marker(workspace).exists()


def erasing_marker(workspace: Workspace) -> Path:
    """The file that exists while steps are being erased."""
    return workspace.local / "forgetting-steps"


def parse(data: bytes) -> Iterator[tuple[int, str, StoredStep | None]]:
    """For each line that is not blank: its number, its text, and its step, or None if it is no step."""
    text = encoding.clean(encoding.text_of(data))
    for number, raw_line in enumerate(text.split("\n"), 1):
        if line := raw_line.strip():
            yield number, line, _parse_line(line)


def record_of(stored: StoredStep) -> dict[str, Any]:
    """A step as JSON, without the fields that are empty."""
    record: dict[str, Any] = {"conversation": stored.conversation}
    for name, value in vars(stored.step).items():
        if value is not None and value != []:
            record[name] = value
    return record


def from_record(record: dict[str, Any]) -> StoredStep | None:
    """The reverse of `record_of`. Returns None for anything that is no step."""
    try:
        texts = {name: encoding.clean(record[name]) for name in _OPTIONAL_TEXTS if record.get(name) is not None}
        exit_status = record.get("exit_status")
        step = WorkStep(
            id=encoding.clean(record["id"]),
            at=dialogue.normal_time(record["at"]),
            kind=encoding.clean(record["kind"]),
            exit_status=None if exit_status is None else int(exit_status),
            open_items=[encoding.clean(item) for item in record.get("open_items") or []],
            **texts,
        )
        return StoredStep(encoding.clean(record["conversation"]), step)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, BadInput):
        return None


def _read_file(file: Path, problems: list[Problem]) -> list[StoredStep]:
    path = str(file)
    stored_steps = []
    for number, line, stored in parse(files.read(file) or b""):
        if stored:
            stored_steps.append(StoredStep(stored.conversation, stored.step, path))
        elif not dialogue.is_cut_off(line, ending="}"):
            problems.append(Problem(path, number, Notice(Code.LINE_IS_NO_STEP)))
    return stored_steps


def _parse_line(line: str) -> StoredStep | None:
    try:
        return from_record(json.loads(line))
    except (ValueError, RecursionError):
        return None
