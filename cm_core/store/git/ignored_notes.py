"""Keeps the files that `.gitignore` covers out of the branch that is pushed. Their history is a ref of its own.

A vault's own `.gitignore` is about its own repository, and does not count. The caller holds the workspace's lock.
"""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from cm_core.config.home import bundled
from cm_core.store import files, scan
from cm_core.store.git.repository import LOCAL_REF, Commit, Repository

# The subject of the commit that takes notes out of the shared branch. It is no deletion.
KEEPING = "Keep ignored notes on this machine"
_AUTHOR = "Context Memory"


def covered(repository: Repository, paths: Collection[str]) -> set[str]:
    """The workspace's settings and tombstones are shared whatever the patterns say."""
    candidates = [path for path in paths if scan.is_managed(path) and not scan.is_needed_everywhere(path)]
    if repository.prefix or not _may_be_covered(repository, candidates):
        return set()
    if not repository.exists:
        repository.create()
    asked = os.fsencode("".join(f"./{path}\0" for path in candidates))
    listed = repository.run("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, allow=[1])
    return {os.fsdecode(path).removeprefix("./") for path in listed.split(b"\0") if path}


def commit(repository: Repository, commits: Sequence[Commit]) -> None:
    """Each file goes into the history that it belongs to."""
    local = covered(repository, {path for each in commits for path in each.files})
    if not local:
        repository.commit(commits)
        return
    shared = repository.tree(repository.head(), local)
    _move(repository, {path: shared[path] for path in local & shared.keys()}, to_local=True)
    repository.commit([_part(each, each.files.keys() & local) for each in commits], ref=LOCAL_REF)
    repository.commit([_without_titles(each, local) for each in commits])


def follow_gitignore(repository: Repository) -> None:
    """After its patterns have changed, move the committed notes that they now cover, or no longer cover."""
    if repository.prefix or not repository.exists:
        return
    shared, local = repository.tree(repository.head()), tree(repository)
    ignored = covered(repository, [*shared, *local])
    _move(repository, {path: shared[path] for path in ignored & shared.keys()}, to_local=True)
    _move(repository, {path: local[path] for path in local.keys() - ignored}, to_local=False)


def tree(repository: Repository) -> dict[str, str]:
    return {} if repository.prefix else repository.tree(repository.resolve(LOCAL_REF))


def _move(repository: Repository, blobs: dict[str, str], *, to_local: bool) -> None:
    if not blobs:
        return
    data = dict(repository.blobs(set(blobs.values())))
    message = KEEPING if to_local else "Share notes that are no longer ignored"
    arrival = Commit(message, _AUTHOR, int(time.time()), {path: data[blob] for path, blob in blobs.items()})
    departure = replace(arrival, files=dict.fromkeys(blobs))
    repository.commit([arrival], ref=LOCAL_REF if to_local else None)
    repository.commit([departure], ref=None if to_local else LOCAL_REF)


def _part(whole: Commit, paths: Collection[str]) -> Commit:
    return replace(whole, files={path: data for path, data in whole.files.items() if path in paths})


def _without_titles(whole: Commit, local: set[str]) -> Commit:
    shared = _part(whole, whole.files.keys() - local)
    if len(shared.files) == len(whole.files):
        return whole
    return replace(shared, message=whole.message.partition(": ")[0])


def _may_be_covered(repository: Repository, paths: list[str]) -> bool:
    """Asking git would slow every save, and most workspaces have only the patterns that we wrote."""
    if not paths:
        return False
    root = repository.work_tree
    if files.read(root / ".gitignore") not in (_our_patterns(), None):
        return True
    excluded = (files.read(repository.folder / "info" / "exclude") or b"").splitlines()
    if any(line.strip() and not line.startswith(b"#") for line in excluded):
        return True
    innermost = {path.rpartition("/")[0] for path in paths} - {""}
    folders = {str(above) for folder in innermost for above in (folder, *PurePosixPath(folder).parents[:-1])}
    return "dialogue" in folders or any((root / folder / ".gitignore").exists() for folder in folders)


@cache
def _our_patterns() -> bytes:
    return bundled("store_template/.gitignore").read_bytes()
