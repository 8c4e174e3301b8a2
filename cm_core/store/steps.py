"""Stores what coding agents have done, in files of JSON Lines that are only appended to.

The steps lie beside the messages, in the same repository: `dialogue/steps/<year>/<month>/<stem>.<machine>.jsonl`.
The first release looks for messages only in folders whose name begins with a digit, so it passes these by.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.results.work import WorkStep
from cm_core.store import dialogue, files
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text import encoding

FOLDER = "steps"
_OPTIONAL_TEXTS = ("after", "path", "command", "error", "branch", "commit", "subagent")


@dataclass(frozen=True)
class StoredStep:
    """A line of a file: a step, and the name of its conversation."""

    conversation: str
    step: WorkStep


def root(workspace: Workspace) -> Path:
    return dialogue.root(workspace) / FOLDER


def listing(workspace: Workspace, stems: Collection[str] | None = None) -> dict[str, list[Path]]:
    """The files of these conversations' steps, or of all, by stem. It reads every folder, so ask for many at once."""
    return dialogue.listing_below(workspace, root(workspace), stems)


def read(workspace: Workspace, stem: str, paths: Sequence[Path] | None = None) -> list[WorkStep]:
    """The steps of one conversation, in order. Pass its files as `paths` if they have been listed already."""
    return [stored.step for stored in read_stored(workspace, stem, paths)]


def read_stored(workspace: Workspace, stem: str, paths: Sequence[Path] | None = None) -> list[StoredStep]:
    """Like `read`, with the conversation's name. A forgotten conversation has none, even if a file is left."""
    if paths is None:
        paths = listing(workspace, [stem]).get(stem, [])
    parts = []
    for file in paths:
        parts.append([stored for _, _, stored in parse(files.read(file) or b"") if stored])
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
    file = dialogue.file_of_this_machine(workspace, root(workspace), conversation, steps[0].at, paths)
    lines = [json.dumps(record_of(StoredStep(conversation, step)), ensure_ascii=False) for step in steps]
    dialogue.append_lines(workspace, file, lines)
    return file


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
            at=dialogue.stamp_of(record["at"]),
            kind=encoding.clean(record["kind"]),
            exit_status=None if exit_status is None else int(exit_status),
            open_items=[encoding.clean(item) for item in record.get("open_items") or []],
            **texts,
        )
        return StoredStep(encoding.clean(record["conversation"]), step)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, BadInput):
        return None


def _parse_line(line: str) -> StoredStep | None:
    try:
        return from_record(json.loads(line))
    except (ValueError, RecursionError):
        return None
