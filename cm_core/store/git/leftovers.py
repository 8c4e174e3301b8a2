"""The places beside its branches in which git keeps a text: reflogs, worktrees, the index and loose objects."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from cm_core.model.errors import Unavailable
from cm_core.store.git import locks
from cm_core.store.git.repository import NOTHING, SET_ASIDE_REFS, Repository

_PSEUDO_REFS = ("ORIG_HEAD", "AUTO_MERGE", "REBASE_HEAD")
_NOTES_OF_THE_LAST_COMMAND = ("FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "fast_import_crash_*")


def set_aside(repository: Repository, commits: Collection[str]) -> None:
    """Give refs to commits that no branch has, so that they outlive their reflog and are rewritten with the rest."""
    updates = "".join(f"update {SET_ASIDE_REFS}{commit} {commit}\n" for commit in commits)
    if updates:
        repository.run("update-ref", "--stdin", stdin=updates.encode())


def drop_merged(repository: Repository) -> None:
    """The refs of `set_aside` whose commits the branch has after all."""
    refs = repository.text("for-each-ref", "--merged=HEAD", "--format=%(refname)", SET_ASIDE_REFS).split()
    repository.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())


def undone(repository: Repository, *also: str) -> list[str]:
    """The last commits of the work that no ref has any more, as after a reset or a deleted branch."""
    listed = repository.text("rev-list", "--parents", "--reflog", *also, "--not", "--all").splitlines()
    parents = {parent for line in listed for parent in line.split()[1:]}
    return [commit for line in listed if (commit := line.split()[0]) not in parents]


def unreferenced(repository: Repository) -> list[str]:
    """The commits that not even a reflog names, such as a dropped stash or what a stray ref points at."""
    if not repository.head():
        return []
    # The git of a forget that was killed may still be pruning them, or may have got half way.
    locks.recover(repository.folder)
    listed = repository.text("fsck", "--connectivity-only", "--no-progress", allow=range(1, 128))
    commits = re.findall(r"(?m)^dangling commit (\w+)$", listed)
    if not commits or _are_whole(repository, commits):
        return commits
    return [commit for commit in commits if _are_whole(repository, [commit])]


def worktrees(repository: Repository) -> dict[str, str]:
    """The commit of each further worktree, by its folder. One whose folder is gone does not count."""
    if not (repository.folder / "worktrees").is_dir():
        return {}
    found = {}
    for block in os.fsdecode(repository.run("worktree", "list", "--porcelain")).split("\n\n")[1:]:
        about = dict(line.partition(" ")[::2] for line in block.splitlines())
        if "HEAD" in about and ("locked" in about or Path(about["worktree"]).exists()):
            found[about["worktree"]] = about["HEAD"]
    return found


def drop_remote_refs(repository: Repository, keep: str = "") -> None:
    """What we last saw of a remote may hold the text. The next sync fetches it again."""
    refs = [ref for ref in repository.refs() if ref.startswith("refs/remotes/") and ref != keep]
    repository.run("update-ref", "--no-deref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())


def drop_reflogs(repository: Repository) -> None:
    for pattern in _NOTES_OF_THE_LAST_COMMAND:
        for file in repository.folder.glob(pattern):
            file.unlink()
    deletions = "".join(f"delete {ref}\n" for ref in _PSEUDO_REFS)
    repository.run("update-ref", "--no-deref", "--stdin", stdin=deletions.encode())
    repository.run("worktree", "prune")
    repository.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")


def unstage(repository: Repository, blobs: Collection[str], committed: dict[str, str]) -> None:
    """A blob that someone has staged would outlive its history."""
    entries = (entry.split(b"\t", 1) for entry in repository.run("ls-files", "--stage", "-z").split(b"\0") if entry)
    staged = {os.fsdecode(path): about.split()[1].decode() for about, path in entries}
    stale = [path for path, blob in staged.items() if blob in blobs and blob != committed.get(path)]
    if stale:
        repository.stage({path: committed.get(path, NOTHING) for path in stale})
    # This also drops what the index remembers of merge conflicts that were resolved.
    repository.run("update-index", "--clear-resolve-undo")


def prune(repository: Repository) -> None:
    """Drop every object that nothing reaches."""
    repository.run("-c", "gc.cruftPacks=false", "gc", "--quiet", "--force", "--prune=now")


def still_there(repository: Repository, blobs: Collection[str]) -> list[str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    lines = repository.run("cat-file", "--batch-check", stdin=asked).decode().splitlines()
    return [line.split()[0] for line in lines if not line.endswith(" missing")]


def _are_whole(repository: Repository, commits: list[str]) -> bool:
    # Without the commit graph, which may list commits that are gone.
    walk = ("-c", "core.commitGraph=false", "rev-list", "--objects", "--quiet")
    try:
        repository.run(*walk, *commits, "--not", "--all")
    except Unavailable:
        return False
    return True
