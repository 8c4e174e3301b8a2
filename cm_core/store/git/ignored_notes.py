"""Keeps the files that `.gitignore` covers out of the branch that is pushed. Their history is a ref of its own.

Such files are called local, and all others shared. A vault's own `.gitignore` is about its own repository, and does
not count. The caller holds the workspace's lock.
"""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from cm_core.config.home import bundled
from cm_core.store import files, scan
from cm_core.store.git.import_stream import Commit
from cm_core.store.git.repository import LOCAL_REF, Repository

# The subject of the commit that takes notes out of the shared branch. That is not a deletion.
MADE_LOCAL_SUBJECT = "Keep ignored notes on this machine"
_MADE_SHARED_SUBJECT = "Share notes that are no longer ignored"
_AUTHOR = "Context Memory"
# The exit status of `git check-ignore` if it finds nothing.
_NONE_IGNORED = 1


def covered(repository: Repository, paths: Collection[str]) -> set[str]:
    """The paths that `.gitignore` covers. The workspace's settings and tombstones are shared whatever it says."""
    candidates = [path for path in paths if scan.is_managed(path) and not scan.is_needed_everywhere(path)]
    if repository.prefix or not _may_be_covered(repository, candidates):
        return set()
    if not repository.exists:
        repository.create()
    request = os.fsencode("".join(f"./{path}\0" for path in candidates))
    output = repository.run("check-ignore", "--no-index", "-z", "--stdin", stdin=request, allow=[_NONE_IGNORED])
    return {os.fsdecode(path).removeprefix("./") for path in output.split(b"\0") if path}


def commit(repository: Repository, commits: Sequence[Commit]) -> None:
    """Makes these commits, with each file in the history that it belongs to: the shared one or the local one."""
    paths: set[str] = set()
    for whole in commits:
        paths.update(whole.files)
    local = covered(repository, paths)
    if not local:
        repository.commit(commits)
        return
    shared = repository.tree(repository.head(), local)
    _move(repository, {path: shared[path] for path in local & shared.keys()}, to_local=True)
    repository.commit([_part(whole, local) for whole in commits], ref=LOCAL_REF)
    repository.commit([_shared_part(whole, local) for whole in commits])


def follow_gitignore(repository: Repository) -> None:
    """Moves the committed notes that `.gitignore` now covers, or no longer covers, to the other history."""
    if repository.prefix or not repository.exists:
        return
    shared = repository.tree(repository.head())
    local = tree(repository)
    ignored = covered(repository, [*shared, *local])
    _move(repository, {path: shared[path] for path in ignored & shared.keys()}, to_local=True)
    _move(repository, {path: local[path] for path in local.keys() - ignored}, to_local=False)


def tree(repository: Repository) -> dict[str, str]:
    """The blob of each local file, by path."""
    if repository.prefix:
        return {}
    return repository.tree(repository.resolve(LOCAL_REF))


def _move(repository: Repository, blobs: dict[str, str], *, to_local: bool) -> None:
    """Adds these files to one history, and then deletes them from the other."""
    if not blobs:
        return
    data_by_blob = dict(repository.blobs(set(blobs.values())))
    message = MADE_LOCAL_SUBJECT if to_local else _MADE_SHARED_SUBJECT
    arrival = Commit(message, _AUTHOR, int(time.time()), {path: data_by_blob[blob] for path, blob in blobs.items()})
    departure = replace(arrival, files=dict.fromkeys(blobs))
    if to_local:
        repository.commit([arrival], ref=LOCAL_REF)
        repository.commit([departure])
    else:
        repository.commit([arrival])
        repository.commit([departure], ref=LOCAL_REF)


def _part(whole: Commit, paths: Collection[str]) -> Commit:
    return replace(whole, files={path: data for path, data in whole.files.items() if path in paths})


def _shared_part(whole: Commit, local: set[str]) -> Commit:
    """The commit without the local files. If it had any, its message loses the title, which may be a local note's."""
    shared = _part(whole, whole.files.keys() - local)
    if len(shared.files) == len(whole.files):
        return whole
    return replace(shared, message=whole.message.partition(": ")[0])


def _may_be_covered(repository: Repository, paths: list[str]) -> bool:
    """False if the paths are certain not to be ignored.

    Asking git would slow every save, and most workspaces have only the patterns that we wrote.
    """
    if not paths:
        return False
    root = repository.work_tree
    if files.read(root / ".gitignore") not in (_our_patterns(), None):
        return True
    excluded = (files.read(repository.folder / "info" / "exclude") or b"").splitlines()
    if any(line.strip() and not line.startswith(b"#") for line in excluded):
        return True
    folders = _folders_above(paths)
    # Our own patterns cover the dialogue.
    return "dialogue" in folders or any((root / folder / ".gitignore").exists() for folder in folders)


def _folders_above(paths: list[str]) -> set[str]:
    """Every folder that one of the paths leads through, without the root."""
    innermost = {path.rpartition("/")[0] for path in paths} - {""}
    folders = set(innermost)
    for folder in innermost:
        folders.update(str(parent) for parent in PurePosixPath(folder).parents[:-1])
    return folders


@cache
def _our_patterns() -> bytes:
    return bundled("store_template/.gitignore").read_bytes()
