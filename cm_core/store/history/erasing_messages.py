"""Erases messages from the dialogue's files and history. The caller holds the history's lock."""

from collections.abc import Collection
from pathlib import Path

from cm_core.store import dialogue, files
from cm_core.store.git import leftovers
from cm_core.store.history import rewrite
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.workspace import TOMBSTONES, Workspace


def erase(workspace: Workspace, new_tombstones: Collection[str], remote_ref: str = "") -> None:
    """Writes these tombstones, and erases every message that has a new or an earlier one.

    `remote_ref` is left as it is, because a sync deals with it. The caller then purges the index, and calls `finish`.
    """
    root = dialogue.root(workspace)
    repository = dialogue.repository(workspace)
    with dialogue.lock(workspace):
        dialogue.commit(workspace)
        empty_files = {_marker(workspace): b""}
        for name in new_tombstones:
            empty_files[root / TOMBSTONES / name] = b""
        files.write_all(empty_files)
        tombstones = dialogue.tombstones(workspace)
        _erase_from_files(workspace, tombstones)
        dialogue.commit(workspace, "Forget messages")
        leftovers.drop_remote_refs(repository, remote_ref)
        refs = [ref for ref in repository.refs() if ref != remote_ref]
        erase_from_history(workspace, refs, tombstones)
        leftovers.drop_reflogs(repository)
        leftovers.prune(repository)


def erase_from_history(workspace: Workspace, refs: Collection[str], tombstones: set[str]) -> bool:
    """Rewrites these refs without the forgotten messages. Returns whether one of them changed."""
    graph = VersionGraph(workspace, dialogue.repository(workspace), *refs)
    transcripts = [version for version in graph.versions if version.path.endswith(".jsonl")]
    paths = {version.path for version, data in graph.contents(transcripts) if _has_forgotten(data, tombstones)}
    # Every version of such a file is rewritten, because an early one may have the message as a torn line.
    affected = [version for version in transcripts if version.path in paths]
    replacements = {version: without_forgotten(data, tombstones) for version, data in graph.contents(affected)}
    rewritten_refs = rewrite.apply(graph.repository, refs, rewrite.plan_replacing(graph, replacements))
    return bool(rewritten_refs)


def without_forgotten(transcript: bytes, tombstones: set[str]) -> bytes | None:
    """The transcript with each message once, and without the forgotten ones. None if nothing is left.

    Lines that are not messages are dropped too, since they may be torn pieces of one.
    """
    line_by_id = {}
    for _, line, message in dialogue.parse(transcript):
        if message and not dialogue.is_forgotten(message, tombstones):
            line_by_id[message.id] = line
    if not line_by_id:
        return None
    return "".join(f"{line}\n" for line in line_by_id.values()).encode()


def is_unfinished(workspace: Workspace) -> bool:
    """Whether an erasing has begun, but has not been finished."""
    return _marker(workspace).exists()


def finish(workspace: Workspace) -> None:
    """Records that the erasing is complete."""
    _marker(workspace).unlink(missing_ok=True)


def _erase_from_files(workspace: Workspace, tombstones: set[str]) -> None:
    replacements = {}
    for transcripts in dialogue.listing(workspace).values():
        for file in transcripts:
            data = file.read_bytes()
            if _has_forgotten(data, tombstones):
                replacements[file] = without_forgotten(data, tombstones)
    files.write_all(replacements)


def _has_forgotten(transcript: bytes, tombstones: set[str]) -> bool:
    return any(message and dialogue.is_forgotten(message, tombstones) for _, _, message in dialogue.parse(transcript))


def _marker(workspace: Workspace) -> Path:
    """The file that exists while messages are being erased."""
    return workspace.local / "forgetting-messages"
