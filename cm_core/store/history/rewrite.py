"""Takes a note out of a history, with git-filter-repo.

Commits keep their authors, times and order, and none is dropped. So two clones that erase the same note arrive
at the same commits, and can merge again.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from cm_core.config import process
from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.store import files, notefile, scan
from cm_core.store.git import log, repository
from cm_core.store.git.repository import Repository
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Version
from cm_core.text import encoding
from cm_core.text.privacy import text_traces


@dataclass
class RewritePlan:
    """By commit: the blob that each path gets, or None, and the names that go from its message."""

    files: dict[str, dict[str, str | None]] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    # The notes whose titles go from every message.
    ids: list[str] = field(default_factory=list)
    # What stands in a message in the place of a name.
    mark: str = ""

    @classmethod
    def swapping(cls, graph: VersionGraph, swaps: Mapping[Version, bytes | None]) -> "RewritePlan":
        """Each of these versions gives way to other bytes, or to nothing. The same bytes in another note stay."""
        graph.repository.store([data for data in swaps.values() if data])
        blobs = {version: repository.object_name(data) if data else None for version, data in swaps.items()}
        order = cls()
        for step in graph.commits.values():
            for path, (before, after) in step.changes.items():
                if before in blobs or after in blobs:
                    order.files.setdefault(step.name, {})[path] = blobs.get(after, after.blob) if after else None
        return order


def erase_from(plan: ErasurePlan, refs: Collection[str], mark: str = "[forgotten]") -> set[str]:
    """Rewrite these refs, which the verdict's history has read. Returns those that changed. `prune` comes next."""
    graph = plan.graph
    swaps = _relations_without(graph, plan.ids) | plan.renamed | dict.fromkeys(plan.erased)
    order = RewritePlan.swapping(graph, swaps)
    order.names, order.ids, order.mark = _names(graph, plan.erased), sorted(plan.ids), mark
    return apply(graph.repository, refs, order)


def apply(repository: Repository, names: Collection[str], order: RewritePlan) -> set[str]:
    """Returns the refs that changed."""
    refs = {ref: name for ref, name in repository.refs().items() if ref in names}
    if not refs or not order.files:
        return set()
    # In a repository of its own that shares the objects, because it ends by resetting the work tree.
    # It has a new name each time, since the filter of a run that was killed may still be at work.
    for leftover in repository.folder.glob("cm-rewrite-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    scratch = repository.folder / f"cm-rewrite-{os.urandom(4).hex()}"
    try:
        files.write(scratch / "order.json", json.dumps(vars(order) | {"refs": refs}).encode())
        process.run_task(__name__, str(scratch), report=lambda step: None)
        after = json.loads((scratch / "refs.json").read_text())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    changed = {ref for ref, name in refs.items() if after[ref] != name}
    updates = "".join(f"update {ref} {after[ref]} {refs[ref]}\n" for ref in sorted(changed))
    repository.run("update-ref", "--stdin", stdin=updates.encode())
    return changed


def main() -> None:
    process.serve_task(lambda report: _filter(Path(sys.argv[1])))


def _relations_without(graph: VersionGraph, ids: Collection[str]) -> dict[Version, bytes | None]:
    """A relation's note may describe either end, so the entries go too."""
    swaps: dict[Version, bytes | None] = {}
    holders = [version for version in graph.versions if relations.source_of(version.path)] if ids else []
    for version, data in graph.contents(holders):
        text = encoding.text_of(data)
        if relations.source_of(version.path) in ids:
            swaps[version] = None
        elif any(f'"{note_id}"' in text for note_id in ids):
            # A version that cannot be read goes as a whole.
            swaps[version] = None
            with suppress(BadInput):
                swaps[version] = relations.render([entry for entry in relations.parse(text) if entry["to"] not in ids])
    return swaps


def _names(graph: VersionGraph, erased: set[Version]) -> dict[str, list[str]]:
    """For each commit that touched an erased note, what would give it away in the message, the longest first."""
    touching = {step.name for each in erased for step in each.touching_commits if step.is_by_a_person}
    typed = "\n".join(log.messages(graph.repository, touching).values())
    called: dict[Version, set[str]] = {}
    for version, data in graph.contents(each for each in erased if scan.is_note(each.path)):
        note = notefile.parse(graph.workspace, graph.path_of(version), data, "").note
        called[version] = {PurePosixPath(version.path).name, PurePosixPath(version.path).stem, note.title} - {note.id}
        called[version].update(
            each for each in (text_traces.as_written(note.content) if typed else ()) if each in typed
        )
    by_note: dict[frozenset[Version], set[str]] = defaultdict(set)
    for version, own in called.items():
        by_note[version.roots] |= own
    names: dict[str, set[str]] = defaultdict(set)
    for version, own in called.items():
        for step in version.touching_commits:
            names[step.name] |= own if version.is_blank else by_note[version.roots]
            # A long title is cut in a subject.
            ending = step.subject.partition(": ")[2]
            if ending.endswith("…") and any(name.startswith(ending[:-1]) for name in names[step.name]):
                names[step.name].add(ending)
    return {commit: sorted(own, key=lambda name: (-len(name), name)) for commit, own in names.items()}


def _filter(scratch: Path) -> None:
    order = json.loads((scratch / "order.json").read_text())
    titled = re.compile(rf"\b({'|'.join(order['ids']) or '(?!)'}): .*")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(GIT_OBJECT_DIRECTORY=str(scratch.parent / "objects"), GIT_CONFIG_GLOBAL=os.devnull)
    os.environ.update(GIT_DIR=str(scratch), GIT_CONFIG_NOSYSTEM="1", GIT_DEFAULT_HASH="sha1")
    os.umask(0o077)
    os.chdir(scratch)
    subprocess.run(["git", "init", "--quiet", "--bare", "--template="], check=True)
    wanted = "".join(f"create {ref} {name}\n" for ref, name in order["refs"].items())
    subprocess.run(["git", "update-ref", "--stdin"], input=wanted.encode(), check=True)

    import git_filter_repo

    def change(commit: Any, metadata: object) -> None:
        wanted = {os.fsencode(path): blob for path, blob in order["files"].get(commit.original_id.decode(), {}).items()}
        modes = {edit.filename: edit.mode for edit in commit.file_changes}
        edits = [edit for edit in commit.file_changes if edit.filename not in wanted]
        for path, blob in wanted.items():
            if blob:
                edits.append(git_filter_repo.FileChange(b"M", path, blob.encode(), modes.get(path) or b"100644"))
            else:
                edits.insert(0, git_filter_repo.FileChange(b"D", path))
        commit.file_changes = edits
        message = titled.sub(r"\1", commit.message.decode(errors="surrogateescape"))
        if names := order["names"].get(commit.original_id.decode()):
            message = re.sub(rf"(?<![\w\[-])(?:{'|'.join(map(re.escape, names))})(?![\w-])", order["mark"], message)
        commit.message = message.encode(errors="surrogateescape")

    keeping = ["--prune-empty", "never", "--prune-degenerate", "never", "--preserve-commit-hashes"]
    arguments = ["--force", "--quiet", "--replace-refs", "delete-no-add", *keeping, "--refs", *order["refs"]]
    git_filter_repo.RepoFilter(git_filter_repo.FilteringOptions.parse_args(arguments), commit_callback=change).run()
    listed = subprocess.run(["git", "show-ref"], capture_output=True, text=True, check=True).stdout
    (scratch / "refs.json").write_text(json.dumps({line[41:]: line[:40] for line in listed.splitlines()}))
