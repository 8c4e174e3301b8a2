"""Finds the code repository that a workspace is about, and answers questions about its paths and branches.

If git fails or is missing, the answers say nothing: no path has left, and no branch is unmerged. The modules that ask
git are imported when they are needed, which they are not while every path is on disk.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cm_core.config.deadlines import stretched
from cm_core.model.caveats import Caveats
from cm_core.model.errors import Unavailable
from cm_core.model.place import Place
from cm_core.model.vocab import GLOBAL
from cm_core.store.local import bindings
from cm_core.store.project.refs import Refs
from cm_core.store.project.work_tree import WorkTree
from cm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from cm_core.store.project.cache import Cache
    from cm_core.store.project.whereabouts import Whereabouts

# How many seconds may go to a history that has not been read yet. The rest of it is read by later calls.
_SECONDS = 2.0
_SECONDS_IF_HURRIED = 0.2


class Checkout:
    """The caller's checkout as it is now. It remembers what it has read, so make a new one for each operation."""

    def __init__(self, tree: WorkTree, state: Path, *, is_hurried: bool) -> None:
        self.tree = tree
        self.refs = Refs(tree)
        self._seconds = _SECONDS_IF_HURRIED if is_hurried else _SECONDS
        self._state = state
        self._cache: Cache | None = None

    @classmethod
    def of(cls, workspace: Workspace, folder: Path, *, is_hurried: bool = False) -> "Checkout | None":
        """Returns the checkout around a folder, unless the workspace is `global` or belongs to another project."""
        if workspace.name == GLOBAL:
            return None
        tree = WorkTree.around(folder)
        if tree is None or Path(tree.top).is_relative_to(workspace.home.path):
            return None
        if _belongs_elsewhere(workspace, folder):
            return None
        return cls(tree, workspace.home.state, is_hurried=is_hurried)

    def places(self, named_path: str) -> list[Place]:
        """Returns what a path from a note may mean: nothing if git never had it, and several if it is ambiguous."""
        path = self.tree.relative(named_path)
        if not path:
            return []
        if self.tree.has(path):
            return [Place(path, path)]
        with self._asking_git():
            if self._whereabouts:
                return self._whereabouts.places(path, may_be_tail=path == named_path)
        return []

    def present_name(self, named_path: str) -> str | None:
        """Returns what a path from a note is called now, or was called last. None if it is ambiguous or outside."""
        places = self.places(named_path)
        if not places:
            return self.tree.relative(named_path)
        if len(places) > 1:
            return None
        return places[0].now or places[0].path

    def has_answered_fully(self) -> bool:
        """Whether git has not failed so far, and the answers have rested on the whole history."""
        with self._asking_git():
            if "_whereabouts" not in vars(self):
                return True
            return self._whereabouts is not None and self._whereabouts.has_whole_history()
        return False

    def earlier_names(self, path: str) -> list[str]:
        """Returns the paths from which files were renamed to this file, or into this folder."""
        with self._asking_git():
            if self._whereabouts and path:
                return self._whereabouts.earlier_names(path)
        return []

    def changed_places(self, named_paths: Iterable[str]) -> dict[str, Place]:
        """Returns the place of each of these paths that has left or was renamed. Many cost git no more than one."""
        places = {}
        for named_path in named_paths:
            if place := self._changed_place(named_path):
                places[named_path] = place
        gone = sorted({place.path for place in places.values() if place.now is None})
        # Until git has answered, none of them is known to have left.
        ignored = set(gone)
        with self._asking_git():
            if gone and self._whereabouts:
                ignored = self._whereabouts.ignored(gone)
        return {named_path: place for named_path, place in places.items() if place.path not in ignored}

    def caveats(self, named_paths: Iterable[str] = (), branch: str | None = None, commit: str | None = None) -> Caveats:
        """Says which of these paths have left or were renamed, and whether the branch is still to be merged."""
        places = self.changed_places(named_paths).values()
        missing_paths = sorted({place.path for place in places if place.now is None})
        moved_paths = {place.path: place.now for place in places if place.now}
        unmerged_branch = branch if branch and self.is_unmerged(branch, commit) else None
        return Caveats(missing_paths=missing_paths, moved_paths=moved_paths, unmerged_branch=unmerged_branch)

    def side_branch(self) -> str | None:
        """Returns the branch that is checked out, unless it is the default one."""
        with self._asking_git():
            if self.refs.branch and self.refs.is_side_branch(self.refs.branch):
                return self.refs.branch
        return None

    def is_unmerged(self, branch: str, commit: str | None = None) -> bool:
        """Whether the work that was done on a branch, while `commit` was checked out, is known not to be merged."""
        with self._asking_git():
            if self.refs.is_side_branch(branch):
                from cm_core.store.project.branches import Branches

                return Branches(self.tree, self.refs, self._open_cache()).is_unmerged(branch, commit)
        return False

    def _changed_place(self, named_path: str) -> Place | None:
        """Returns the place of a path that has left or was renamed."""
        path = self.tree.relative(named_path)
        if not path or self.tree.has(path):
            return None
        with self._asking_git():
            if path == named_path and self._whereabouts and self._whereabouts.is_tail_of_present_file(path):
                return None
        places = self.places(named_path)
        if len(places) == 1 and places[0].now != places[0].path:
            return places[0]
        if places and not any(place.now for place in places):
            # Whichever of them is meant, it has left.
            return Place(path, None)
        return None

    @cached_property
    def _whereabouts(self) -> "Whereabouts | None":
        """None in a repository without commits, and after git has failed."""
        from cm_core.store.project.whereabouts import Whereabouts

        if self.refs.head is None:
            return None
        return Whereabouts(self.tree, self._open_cache(), self.refs.head, time.monotonic() + stretched(self._seconds))

    def _open_cache(self) -> "Cache":
        from cm_core.store.project.cache import Cache

        if self._cache is None:
            self._cache = Cache(self._state, self.tree, stretched(self._seconds))
        return self._cache

    @contextmanager
    def _asking_git(self) -> Iterator[None]:
        """Ends the block if git or the cache fails. Paths are then not asked about again, since each could wait."""
        try:
            yield
        except (Unavailable, OSError, sqlite3.Error) as error:
            self._whereabouts = None
            # An operational error, such as a busy database, passes. Any other means that the file is damaged.
            is_damaged = isinstance(error, sqlite3.Error) and not isinstance(error, sqlite3.OperationalError)
            if is_damaged and self._cache:
                self._cache.discard()


def _belongs_elsewhere(workspace: Workspace, folder: Path) -> bool:
    """Whether a workspace that was asked for by name is bound to a project, and not to the one around the folder."""
    stored = bindings.load(workspace.home)
    bound_names = {*stored["repositories"].values(), *stored["folders"].values()}
    return workspace.name in bound_names and bindings.for_folder(workspace.home, folder).name != workspace.name
