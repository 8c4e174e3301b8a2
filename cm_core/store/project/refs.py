"""Reads the branches of a code repository. Git is started only for a repository that keeps them in a reftable."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cm_core.config.git_folders import MAIN_LINES, OTHER_DEFAULT_BRANCHES, REMOTES
from cm_core.store.project.work_tree import WorkTree
from cm_core.store.quick_files import read_text

_LOCAL = "refs/heads/"
_NOT_FOUND = 1


class Move(NamedTuple):
    """One entry of a reflog."""

    old: str
    new: str
    reason: str


def is_branch_name(name: str) -> bool:
    """Whether git would take this name. One from a note's header can be anything."""
    is_forbidden = re.search(r"^[-/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|/[./]|@\{|[./]$", name)
    return bool(name) and name != "HEAD" and not is_forbidden


def is_commit_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,64}", text))


def branch_in(folder: Path) -> str | None:
    """The branch that is checked out around a folder. None outside a repository, and with a detached HEAD."""
    tree = WorkTree.around(folder)
    return Refs(tree).branch if tree else None


class Refs:
    """The refs of one checkout. An object remembers what it has read, so it serves one operation."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._has_reftable = os.path.isdir(f"{tree.common_folder}/reftable")

    @cached_property
    def branch(self) -> str | None:
        """The branch that is checked out, or that is being rebased."""
        target = self._target_of("HEAD") or read_text(f"{self._tree.git_folder}/rebase-merge/head-name").strip()
        return target.removeprefix(_LOCAL) if target.startswith(_LOCAL) else None

    @cached_property
    def head(self) -> str | None:
        """The commit that is checked out. A new repository has none."""
        return self._commit_of(self._target_of("HEAD") or "HEAD")

    @cached_property
    def default_tips(self) -> dict[str, list[str]]:
        """The branches into which others are merged, each with its latest commits here and on the remotes."""
        names = list(MAIN_LINES)
        for remote in REMOTES:
            if target := self._target_of(f"refs/remotes/{remote}/HEAD"):
                names.append(target.removeprefix(f"refs/remotes/{remote}/"))
        return self._existing(names) or self._existing(list(OTHER_DEFAULT_BRANCHES))

    def is_side_branch(self, branch: str) -> bool:
        """Whether this names a branch other than the default one. Without a default branch, none does."""
        if branch in MAIN_LINES or not is_branch_name(branch):
            return False
        return bool(self.default_tips) and branch not in self.default_tips

    def tips(self, branch: str) -> list[str]:
        """Returns the latest commit of a branch here, and then on each remote that has it."""
        refs = [f"{_LOCAL}{branch}"]
        refs += [f"refs/remotes/{remote}/{branch}" for remote in REMOTES]
        commits = [self._commit_of(ref) for ref in refs]
        return [commit for commit in commits if commit]

    def moves_of(self, branch: str) -> list[Move]:
        """Returns the reflog of a local branch, the oldest entry first."""
        return self._reflog(f"{self._tree.common_folder}/logs/{_LOCAL}{branch}", f"{_LOCAL}{branch}")

    def last_tip_of(self, deleted_branch: str) -> str | None:
        """Returns the commit at which this checkout last left a branch, if its reflog still says so."""
        for move in reversed(self._reflog(f"{self._tree.git_folder}/logs/HEAD", "HEAD")):
            if move.reason.startswith(f"checkout: moving from {deleted_branch} to ") and is_commit_id(move.old):
                return move.old
        return None

    def new_name_of(self, branch: str) -> str | None:
        """Returns the name that a branch was given while it was checked out here, if any."""
        prefix = f"Branch: renamed {_LOCAL}{branch} to {_LOCAL}"
        for move in reversed(self._reflog(f"{self._tree.git_folder}/logs/HEAD", "HEAD")):
            if move.reason.startswith(prefix):
                return move.reason.removeprefix(prefix)
        return None

    def _existing(self, branches: list[str]) -> dict[str, list[str]]:
        tips_by_branch = {branch: self.tips(branch) for branch in dict.fromkeys(branches)}
        return {branch: tips for branch, tips in tips_by_branch.items() if tips}

    def _target_of(self, ref: str) -> str | None:
        """Returns the ref to which a symbolic one points."""
        if self._has_reftable:
            return next(iter(self._tree.git_words("symbolic-ref", "--quiet", ref, allow=[_NOT_FOUND])), None)
        text = self._loose(ref)
        return text.removeprefix("ref:").strip() if text.startswith("ref:") else None

    def _commit_of(self, ref: str) -> str | None:
        if self._has_reftable and ref == "HEAD":
            return next(iter(self._tree.git_words("rev-parse", "--quiet", "--verify", ref, allow=[_NOT_FOUND])), None)
        commit = self._loose(ref)
        if not commit:
            end = self._packed.find(f" {ref}\n")
            if end < 0:
                return None
            commit = self._packed[self._packed.rfind("\n", 0, end) + 1 : end]
        return commit if is_commit_id(commit) else None

    def _loose(self, ref: str) -> str:
        folder = self._tree.git_folder if ref == "HEAD" else self._tree.common_folder
        return read_text(f"{folder}/{ref}").strip()

    @cached_property
    def _packed(self) -> str:
        """A line with the commit and the name of each ref that has no file of its own."""
        if self._has_reftable:
            listing = self._tree.git("for-each-ref", "--format=%(objectname) %(refname)", _LOCAL, "refs/remotes/")
            return listing.decode(errors="replace")
        return read_text(f"{self._tree.common_folder}/packed-refs")

    def _reflog(self, file: str, ref: str) -> list[Move]:
        if self._has_reftable:
            return self._reflog_from_git(ref)
        moves = []
        for line in read_text(file).splitlines():
            about, _, reason = line.partition("\t")
            old, _, rest = about.partition(" ")
            moves.append(Move(old, rest.partition(" ")[0], reason))
        return moves

    def _reflog_from_git(self, ref: str) -> list[Move]:
        if not self._commit_of(ref):
            return []
        listing = self._tree.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--")
        moves = []
        old = ""
        for line in reversed(listing.decode(errors="replace").splitlines()):
            new, _, reason = line.partition(" ")
            moves.append(Move(old, new, reason))
            old = new
        return moves
