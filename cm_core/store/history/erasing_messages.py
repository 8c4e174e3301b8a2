"""Erases messages and steps from the dialogue's files and history. The caller holds the history's lock.

The steps have a repository of their own, with a copy of each tombstone that it has been cleared of. The first release
knows nothing of steps, so after one of its forgets they are behind, and `erase_steps` catches up.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cm_core.store import dialogue, files, steps
from cm_core.store.git import leftovers
from cm_core.store.git.repository import Repository
from cm_core.store.history import rewrite
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.workspace import TOMBSTONES, Workspace


class _Entry(NamedTuple):
    """A line that is a message or a step. `name` is its id within the conversation."""

    line: str
    conversation: str
    name: str


@dataclass(frozen=True)
class Part:
    """The messages, or the steps."""

    repository: Callable[[Workspace], Repository]
    listing: Callable[[Workspace], dict[str, list[Path]]]
    commit: Callable[[Workspace], None]
    entries: Callable[[bytes], Iterator[_Entry]]

    def without_forgotten(self, data: bytes, tombstones: set[str]) -> bytes | None:
        """A file with each entry once, and without the forgotten ones. None if nothing is left.

        Other lines are dropped too, since they may be torn pieces of an entry.
        """
        lines = {}
        for entry in self.entries(data):
            if not dialogue.has_tombstone(entry.conversation, entry.name, tombstones):
                lines[entry.conversation, entry.name] = entry.line
        if not lines:
            return None
        return "".join(f"{line}\n" for line in lines.values()).encode()

    def erase_from_history(self, workspace: Workspace, refs: Collection[str], tombstones: set[str]) -> bool:
        """Rewrites these refs without what is forgotten. Returns whether one of them changed."""
        graph = VersionGraph(workspace, self.repository(workspace), *refs)
        versions = [version for version in graph.versions if version.path.endswith(".jsonl")]
        paths = {version.path for version, data in graph.contents(versions) if self._has_forgotten(data, tombstones)}
        # Every version of such a file is rewritten, because an early one may have the entry as a torn line.
        affected = [version for version in versions if version.path in paths]
        replacements = {version: self.without_forgotten(data, tombstones) for version, data in graph.contents(affected)}
        rewritten_refs = rewrite.apply(graph.repository, refs, rewrite.plan_replacing(graph, replacements))
        return bool(rewritten_refs)

    def erase(self, workspace: Workspace, new_tombstones: Collection[str], marker: Path, remote_ref: str) -> bool:
        """Writes the marker and the tombstones, and erases. Returns whether there was something to erase."""
        repository = self.repository(workspace)
        self.commit(workspace)
        empty_files = {marker: b""}
        for name in new_tombstones:
            empty_files[repository.work_tree / TOMBSTONES / name] = b""
        files.write_all(empty_files)
        tombstones = dialogue.tombstones_below(repository.work_tree)
        self._erase_from_files(workspace, tombstones)
        dialogue.commit_all(repository, "Forget messages")
        leftovers.drop_remote_refs(repository, remote_ref)
        refs = [ref for ref in repository.refs() if ref != remote_ref]
        has_erased = self.erase_from_history(workspace, refs, tombstones)
        leftovers.drop_reflogs(repository)
        leftovers.prune(repository)
        return has_erased

    def _erase_from_files(self, workspace: Workspace, tombstones: set[str]) -> None:
        replacements = {}
        for paths in self.listing(workspace).values():
            for file in paths:
                data = file.read_bytes()
                if self._has_forgotten(data, tombstones):
                    replacements[file] = self.without_forgotten(data, tombstones)
        files.write_all(replacements)

    def _has_forgotten(self, data: bytes, tombstones: set[str]) -> bool:
        return any(dialogue.has_tombstone(entry.conversation, entry.name, tombstones) for entry in self.entries(data))


def _messages_in(data: bytes) -> Iterator[_Entry]:
    for _, line, message in dialogue.parse(data):
        if message:
            yield _Entry(line, message.conversation, message.message_id)


def _steps_in(data: bytes) -> Iterator[_Entry]:
    for _, line, stored in steps.parse(data):
        if stored:
            yield _Entry(line, stored.conversation, stored.step.id)


MESSAGES = Part(dialogue.repository, dialogue.listing, dialogue.commit, _messages_in)
STEPS = Part(steps.repository, steps.listing, steps.commit, _steps_in)


def erase(workspace: Workspace, new_tombstones: Collection[str], remote_ref: str = "") -> None:
    """Writes these tombstones, and erases every message and step that has a new or an earlier one.

    `remote_ref` is left as it is, because a sync deals with it. The caller then purges the index, and calls `finish`.
    """
    with dialogue.lock(workspace):
        MESSAGES.erase(workspace, new_tombstones, _marker(workspace), remote_ref)
    erase_steps(workspace)


def erase_steps(workspace: Workspace, more_tombstones: Collection[str] = (), remote_ref: str = "") -> bool:
    """Erases the steps that the messages' tombstones, or these, stand for. Returns whether there were any."""
    if not more_tombstones and not steps.is_behind(workspace):
        return False
    marker = steps.erasing_marker(workspace)
    with dialogue.lock(workspace):
        was_interrupted = marker.exists()
        has_erased = STEPS.erase(workspace, {*dialogue.tombstones(workspace), *more_tombstones}, marker, remote_ref)
        marker.unlink()
    return has_erased or was_interrupted


def is_unfinished(workspace: Workspace) -> bool:
    """Whether an erasing has begun, but has not been finished."""
    return _marker(workspace).exists()


def finish(workspace: Workspace) -> None:
    """Records that the erasing is complete."""
    _marker(workspace).unlink(missing_ok=True)


def _marker(workspace: Workspace) -> Path:
    """The file that exists while messages are being erased."""
    return workspace.local / "forgetting-messages"
