"""The places beside its branches in which git keeps a text: reflogs, worktrees, the index and loose objects."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from cm_core.model.errors import Unavailable
from cm_core.store.git import locks
from cm_core.store.git.repository import NOTHING, SET_ASIDE_REFS, Repository

_PSEUDO_REFS = ("ORIG_HEAD", "AUTO_MERGE", "REBASE_HEAD")
_FILES_OF_THE_LAST_COMMAND = ("FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "fast_import_crash_*")
# With these exit statuses `git fsck` reports what it has found. Higher ones mean that it could not run.
_FSCK_FINDINGS = range(1, 128)


def set_aside(repository: Repository, commits: Collection[str]) -> None:
    """Gives refs to commits that no branch has, so that they outlive their reflog and are rewritten with the rest."""
    updates = "".join(f"update {SET_ASIDE_REFS}{commit} {commit}\n" for commit in commits)
    if updates:
        repository.run("update-ref", "--stdin", stdin=updates.encode())


def drop_merged(repository: Repository) -> None:
    """Deletes the refs of `set_aside` whose commits the branch has after all."""
    refs = repository.text("for-each-ref", "--merged=HEAD", "--format=%(refname)", SET_ASIDE_REFS).split()
    repository.run("update-ref", "--stdin", stdin=_deletions(refs))


def abandoned_tips(repository: Repository, *more_commits: str) -> list[str]:
    """The last commits of the work that no ref has any more, as after a reset or a deleted branch.

    It looks in the reflogs, and in the history of `more_commits`.
    """
    output = repository.text("rev-list", "--parents", "--reflog", *more_commits, "--not", "--all")
    commits = []
    all_parents = set()
    for line in output.splitlines():
        commit, *parents = line.split()
        commits.append(commit)
        all_parents.update(parents)
    return [commit for commit in commits if commit not in all_parents]


def unreferenced(repository: Repository) -> list[str]:
    """The commits that not even a reflog names, such as a dropped stash or what a stray ref points at."""
    if not repository.head():
        return []
    # The git of a forget that was killed may still be pruning them, or may have got half way.
    locks.recover(repository.folder)
    output = repository.text("fsck", "--connectivity-only", "--no-progress", allow=_FSCK_FINDINGS)
    commits = re.findall(r"(?m)^dangling commit (\w+)$", output)
    if not commits or _are_whole(repository, commits):
        return commits
    return [commit for commit in commits if _are_whole(repository, [commit])]


def worktrees(repository: Repository) -> dict[str, str]:
    """The commit of each further worktree, by its folder. One whose folder is gone does not count."""
    if not (repository.folder / "worktrees").is_dir():
        return {}
    output = os.fsdecode(repository.run("worktree", "list", "--porcelain"))
    commit_by_folder = {}
    # The first block is that of the main worktree.
    for block in output.split("\n\n")[1:]:
        attributes = {}
        for line in block.splitlines():
            name, _, value = line.partition(" ")
            attributes[name] = value
        if "HEAD" in attributes and ("locked" in attributes or Path(attributes["worktree"]).exists()):
            commit_by_folder[attributes["worktree"]] = attributes["HEAD"]
    return commit_by_folder


def drop_remote_refs(repository: Repository, keep: str = "") -> None:
    """Deletes the refs of remotes, except `keep`, since they may hold the text. The next sync fetches them again."""
    refs = [ref for ref in repository.refs() if ref.startswith("refs/remotes/") and ref != keep]
    repository.run("update-ref", "--no-deref", "--stdin", stdin=_deletions(refs))


def drop_reflogs(repository: Repository) -> None:
    """Empties the reflogs, and deletes the refs and files in which git remembers its last commands."""
    for pattern in _FILES_OF_THE_LAST_COMMAND:
        for file in repository.folder.glob(pattern):
            file.unlink()
    repository.run("update-ref", "--no-deref", "--stdin", stdin=_deletions(_PSEUDO_REFS))
    repository.run("worktree", "prune")
    repository.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")


def unstage(repository: Repository, blobs: Collection[str], committed: dict[str, str]) -> None:
    """Resets the files that are staged with one of these blobs, which would otherwise outlive their history."""
    staged = {}
    for entry in repository.run("ls-files", "--stage", "-z").split(b"\0"):
        if entry:
            attributes, path = entry.split(b"\t", 1)
            _, blob, _ = attributes.decode().split()
            staged[os.fsdecode(path)] = blob
    stale = [path for path, blob in staged.items() if blob in blobs and blob != committed.get(path)]
    if stale:
        repository.stage({path: committed.get(path, NOTHING) for path in stale})
    # This also drops what the index remembers of merge conflicts that were resolved.
    repository.run("update-index", "--clear-resolve-undo")


def prune(repository: Repository) -> None:
    """Drops every object that nothing reaches."""
    repository.run("-c", "gc.cruftPacks=false", "gc", "--quiet", "--force", "--prune=now")


def still_there(repository: Repository, blobs: Collection[str]) -> list[str]:
    """Those of the blobs that the repository still has."""
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    lines = repository.run("cat-file", "--batch-check", stdin=request).decode().splitlines()
    return [line.split()[0] for line in lines if not line.endswith(" missing")]


def _deletions(refs: Collection[str]) -> bytes:
    """The input with which `git update-ref --stdin` deletes these refs."""
    return "".join(f"delete {ref}\n" for ref in refs).encode()


def _are_whole(repository: Repository, commits: list[str]) -> bool:
    """Whether git still has every object that these commits need."""
    # Without the commit graph, which may list commits that are gone.
    walk = ("-c", "core.commitGraph=false", "rev-list", "--objects", "--quiet")
    try:
        repository.run(*walk, *commits, "--not", "--all")
    except Unavailable:
        return False
    return True
