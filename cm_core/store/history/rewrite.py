"""Takes a note out of a history, with git-filter-repo, which runs in `rewrite_process`.

Commits keep their authors, times and order, and none is dropped. So two clones that erase the same note arrive
at the same commits, and can merge again.
"""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from cm_core.config import process
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.store import files, notefile, scan
from cm_core.store.git import log
from cm_core.store.git.repository import Repository, object_name
from cm_core.store.history import rewrite_process
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.rewrite_process import RewritePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Version
from cm_core.text import encoding
from cm_core.text.privacy import text_traces


def plan_replacing(graph: VersionGraph, replacements: Mapping[Version, bytes | None]) -> RewritePlan:
    """A plan that gives these versions other bytes, or deletes them. The same bytes in another note stay.

    It adds the new bytes to the repository's objects.
    """
    graph.repository.store([data for data in replacements.values() if data])
    new_blobs = {version: object_name(data) if data else None for version, data in replacements.items()}
    plan = RewritePlan()
    for commit in graph.commits.values():
        for path, (before, after) in commit.changes.items():
            if before in new_blobs or after in new_blobs:
                blob = new_blobs.get(after, after.blob) if after else None
                plan.files.setdefault(commit.hash, {})[path] = blob
    return plan


def erase_from(erasure: ErasurePlan, refs: Collection[str], placeholder: str = "[forgotten]") -> set[str]:
    """Rewrites these refs, whose commits must be in the erasure's graph. Returns the refs that changed.

    The old objects stay until `leftovers.prune`.
    """
    replacements = _relation_files_without(erasure.graph, erasure.ids)
    replacements.update(erasure.losing_their_id)
    for version in erasure.erased:
        replacements[version] = None
    plan = plan_replacing(erasure.graph, replacements)
    plan.phrases = _phrases_by_commit(erasure)
    plan.ids = sorted(erasure.ids)
    plan.placeholder = placeholder
    return apply(erasure.graph.repository, refs, plan)


def apply(repository: Repository, refs: Collection[str], plan: RewritePlan) -> set[str]:
    """Rewrites these refs by the plan. Returns the refs that changed."""
    before = {ref: commit for ref, commit in repository.refs().items() if ref in refs}
    if not before or not plan.files:
        return set()
    # The filter works in a repository of its own that shares the objects, because it ends by resetting the work tree.
    # That has a new name each time, since the filter of a run that was killed may still be at work.
    for leftover in repository.folder.glob("cm-rewrite-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    scratch = repository.folder / f"cm-rewrite-{os.urandom(4).hex()}"
    try:
        request = {"plan": vars(plan), "refs": before}
        files.write(scratch / rewrite_process.REQUEST_FILE, json.dumps(request).encode())
        process.run_task(rewrite_process.__name__, str(scratch), report=lambda progress: None)
        after = json.loads((scratch / rewrite_process.RESULT_FILE).read_text())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    changed = {ref for ref in before if after[ref] != before[ref]}
    updates = "".join(f"update {ref} {after[ref]} {before[ref]}\n" for ref in sorted(changed))
    repository.run("update-ref", "--stdin", stdin=updates.encode())
    return changed


def _relation_files_without(graph: VersionGraph, ids: Collection[str]) -> dict[Version, bytes | None]:
    """New bytes for the versions of relation files that name these ids. A relation's note may describe either end."""
    replacements: dict[Version, bytes | None] = {}
    if not ids:
        return replacements
    relation_files = [version for version in graph.versions if relations.source_of(version.path)]
    for version, data in graph.contents(relation_files):
        text = encoding.text_of(data)
        if relations.source_of(version.path) in ids:
            replacements[version] = None
        elif any(f'"{note_id}"' in text for note_id in ids):
            try:
                kept = [entry for entry in relations.parse(text) if entry["to"] not in ids]
                replacements[version] = relations.render(kept)
            except BadInput:
                # A version that cannot be read is erased as a whole.
                replacements[version] = None
    return replacements


def _phrases_by_commit(erasure: ErasurePlan) -> dict[str, list[str]]:
    """For each commit that touched an erased note, what would give it away in the message, the longest first."""
    by_version = _phrases_by_version(erasure)
    by_note: dict[frozenset[Version], set[str]] = defaultdict(set)
    for version, phrases in by_version.items():
        by_note[version.roots] |= phrases
    by_commit: dict[str, set[str]] = defaultdict(set)
    for version, phrases in by_version.items():
        # Blank versions all have the same empty roots, without being one note.
        phrases_of_note = phrases if version.is_blank else by_note[version.roots]
        for commit in version.touching_commits:
            of_commit = by_commit[commit.hash]
            of_commit.update(phrases_of_note)
            # A long title is cut in a subject.
            title = commit.subject.partition(": ")[2]
            if title.endswith("…") and any(phrase.startswith(title.removesuffix("…")) for phrase in of_commit):
                of_commit.add(title)
    return {commit_hash: _longest_first(phrases) for commit_hash, phrases in by_commit.items()}


def _phrases_by_version(erasure: ErasurePlan) -> dict[Version, set[str]]:
    """For each erased version of a note: its file name, its title, and its sentences that a person has quoted."""
    graph = erasure.graph
    typed_commits = {commit.hash for commit in erasure.commits_touching_erased() if commit.is_by_a_person}
    typed_messages = "\n".join(log.messages(graph.repository, typed_commits).values())
    notes = [version for version in erasure.erased if scan.is_note(version.path)]
    by_version = {}
    for version, data in graph.contents(notes):
        note = notefile.parse(graph.workspace, graph.path_of(version), data, "").note
        path = PurePosixPath(version.path)
        phrases = {path.name, path.stem, note.title} - {note.id}
        if typed_messages:
            phrases.update(sentence for sentence in text_traces.as_written(note.content) if sentence in typed_messages)
        by_version[version] = phrases
    return by_version


def _longest_first(phrases: set[str]) -> list[str]:
    return sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
