"""Turns the paths in a transcript into paths from the top of its repository.

A transcript may come from another machine, or its folder may be gone. So the disk is asked only where it knows.
"""

import os
import posixpath
import re
from pathlib import Path

from cm_core.store.project.work_tree import WorkTree
from cm_core.text.paths import parts

_HOME = re.compile(
    r"(?<![\w.~/\\-])(?:(?:/var|/mnt/\w|/\w)?/(?:home|Users)/[\w.@-]+|/root|[A-Za-z]:[\\/]+Users[\\/]+[\w.@-]+)(?![\w.-])"
)
_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]")
_CLIENTS_WORKTREE = re.compile(r".*/\.(?:claude/worktrees|worktrees)/[^/]+")
# Where containers usually have the repository.
_USUAL_TOP = re.compile(r"/(?:testbed|workspaces/[^/]+)(?=/|$)")
# These may also hold several repositories, and count only if a transcript names no working folder.
_POSSIBLE_TOP = re.compile(r"/(?:repo|app|code|project|workspace)(?=/)")
_FIRST_CD = re.compile(r"""cd ["']?(/[\w./@+-]+)""")
# What is written to these is scratch work, or the client's own.
_NOT_WORTH_KEEPING = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev|proc)/|~/(?:\.claude|\.codex|AppData)/")


def without_home(text: str) -> str:
    """The text with `~` in the place of a user's home folder."""
    home = os.path.expanduser("~").rstrip("/")
    if home and home in text:
        text = re.sub(rf"(?<![\w.~/-]){re.escape(home)}(?![\w.-])", "~", text)
    return _HOME.sub("~", text)


def is_outside(path: str) -> bool:
    """Whether a path that `StepPaths.of` has returned lies outside the repository."""
    return path.startswith(("/", "~", "../")) or bool(_ON_WINDOWS.match(path))


class StepPaths:
    """The paths of one conversation. `our_folder` is the caller's, which may be in a clone of the same repository."""

    def __init__(self, first_folder: str, our_folder: Path) -> None:
        self._first_folder = _normal(first_folder)
        self._our_folder = our_folder
        self._tree = self._tree_around(self._first_folder)
        self._top = self._tree.top if self._tree else self._guess_top(self._first_folder)
        # The other checkouts in which the session has worked.
        self._worktrees: list[str] = []

    def learn(self, folder: str) -> None:
        """Takes note of a working folder of which the transcript says that it lies in a repository."""
        folder = _normal(folder)
        if self._tree or not folder or _is_within(folder, self._top) or without_home(folder) in ("/", "~"):
            return
        if _is_within(self._top, folder):
            # The session began in a subfolder.
            self._top = folder
        elif not any(_is_within(folder, worktree) for worktree in self._worktrees):
            self._worktrees.append(folder)

    def learn_from_command(self, command: str) -> None:
        """For a transcript that names no working folder: an agent often begins a command by going to the top."""
        moved = _FIRST_CD.match(command)
        if moved and not _NOT_WORTH_KEEPING.match(f"{moved[1]}/"):
            self.learn(moved[1])

    def of(self, path: str, folder: str) -> str | None:
        """The path of a file that was named in `folder`, or None if it is not worth keeping.

        A file outside the repository keeps its whole path, with `~` for the home.
        """
        path = self._absolute(_normal(path), _normal(folder) or self._first_folder)
        if not is_outside(path):
            return None if path == "." else path
        inside = self._from_top(path)
        if inside is not None:
            return inside or None
        path = without_home(path)
        return None if _NOT_WORTH_KEEPING.match(path) else path

    def _absolute(self, path: str, folder: str) -> str:
        if path.startswith("~/"):
            home = _HOME.match(self._first_folder)
            return f"{home[0]}{path[1:]}" if home else path
        if _ON_WINDOWS.match(path):
            return path
        return posixpath.normpath(posixpath.join(folder, path))

    def _from_top(self, path: str) -> str | None:
        if worktree := _CLIENTS_WORKTREE.match(path):
            return path[worktree.end() + 1 :]
        if self._tree:
            tree = self._tree_around(posixpath.dirname(path))
            if tree and os.path.realpath(tree.common_folder) == os.path.realpath(self._tree.common_folder):
                return tree.relative(path)
            return self._tree.relative(path)
        if not self._first_folder and (tree := self._tree_around(posixpath.dirname(path))):
            return tree.relative(path)
        for top in (self._top or self._guess_top(path), *sorted(self._worktrees, key=len)):
            if _is_within(path, top):
                return path[len(top) + 1 :]
        possible_top = _POSSIBLE_TOP.match(path)
        if possible_top and not self._first_folder:
            return path[possible_top.end() + 1 :]
        return None

    def _guess_top(self, path: str) -> str:
        """The top of the repository in which a path lies that is not on this disk."""
        if worktree := _CLIENTS_WORKTREE.match(path):
            # The worktree's own paths are recognised anyway.
            return re.sub(r"/\.(?:claude/)?worktrees/[^/]+$", "", worktree[0])
        if usual := _USUAL_TOP.match(path):
            return usual[0]
        if ours := WorkTree.around(self._our_folder):
            name = os.path.basename(ours.top)
            before, separator, below = f"{path}/".rpartition(f"/{name}/")
            if separator and os.path.exists(f"{ours.top}/{below.rstrip('/')}"):
                return f"{before}/{name}"
        # A session in the home has no project, and its paths are to begin with `~`.
        return "" if without_home(self._first_folder) in ("/", "~") else self._first_folder

    def _tree_around(self, folder: str) -> WorkTree | None:
        if not folder.startswith("/"):
            return None
        tree = WorkTree.around(Path(folder))
        # A repository of dotfiles in the home is not that of a project that has been deleted since.
        if tree and without_home(tree.top) in ("/", "~") and tree.top != folder:
            return None
        return tree


def _normal(path: str) -> str:
    if _ON_WINDOWS.match(path):
        path = path[0].upper() + path[1:].replace("\\", "/")
    return posixpath.normpath(path.replace("\0", "")) if path else ""


def _is_within(path: str, folder: str) -> bool:
    """An empty folder is one that is not known."""
    return bool(folder) and parts.is_within(path, folder)
