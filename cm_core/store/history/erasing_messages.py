"""Erases messages from the dialogue's files and history. The caller holds the history's lock."""

from collections.abc import Collection
from pathlib import Path

from cm_core.store import dialogue, files
from cm_core.store.git import leftovers
from cm_core.store.history import rewrite
from cm_core.store.history.rewrite import RewritePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.workspace import TOMBSTONES, Workspace


def erase(workspace: Workspace, tombstones: Collection[str], keep: str = "") -> None:
    """Whatever has a tombstone goes, these or earlier ones. `keep` is a remote's ref that a sync deals with itself."""
    root, repository = dialogue.root(workspace), dialogue.repository(workspace)
    with dialogue.lock(workspace):
        dialogue.commit(workspace)
        files.write_all({_marker(workspace): b""} | {root / TOMBSTONES / name: b"" for name in tombstones})
        buried = dialogue.tombstones(workspace)
        present = {file: file.read_bytes() for paths in dialogue.listing(workspace).values() for file in paths}
        files.write_all({file: without(data, buried) for file, data in present.items() if _holds(data, buried)})
        dialogue.commit(workspace, "Forget messages")
        leftovers.drop_remote_refs(repository, keep)
        rewrite_without(workspace, [ref for ref in repository.refs() if ref != keep], buried)
        leftovers.drop_reflogs(repository)
        leftovers.prune(repository)


def rewrite_without(workspace: Workspace, refs: Collection[str], buried: set[str]) -> bool:
    """True if one of the refs changed."""
    graph = VersionGraph(workspace, dialogue.repository(workspace), *refs)
    transcripts = [version for version in graph.versions if version.path.endswith(".jsonl")]
    holding = {version.path for version, data in graph.contents(transcripts) if _holds(data, buried)}
    # Every version of such a file, because an early one may have the message as a torn line.
    affected = graph.contents(version for version in transcripts if version.path in holding)
    order = RewritePlan.swapping(graph, {version: without(data, buried) for version, data in affected})
    return bool(rewrite.apply(graph.repository, refs, order))


def without(data: bytes, buried: set[str]) -> bytes | None:
    """Each message once. Lines that are no message go too, since they may be torn pieces of one."""
    kept = {m.id: line for _, line, m in dialogue.parse(data) if m and not dialogue.is_forgotten(m, buried)}
    return "".join(f"{line}\n" for line in kept.values()).encode() or None


def is_unfinished(workspace: Workspace) -> bool:
    return _marker(workspace).exists()


def finish(workspace: Workspace) -> None:
    _marker(workspace).unlink(missing_ok=True)


def _holds(data: bytes, buried: set[str]) -> bool:
    return any(message and dialogue.is_forgotten(message, buried) for _, _, message in dialogue.parse(data))


def _marker(workspace: Workspace) -> Path:
    return workspace.local / "forgetting-messages"
