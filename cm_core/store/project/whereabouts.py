"""Follows a path that a note names to where the file or folder is now."""

import os
from collections import Counter
from functools import cached_property

from cm_core.model.place import Place
from cm_core.store.local.file_stamps import stamp_of
from cm_core.store.project.cache import Cache
from cm_core.store.project.file_history import FileHistory, Removal, split_fields
from cm_core.store.project.work_tree import WorkTree
from cm_core.text.paths import parts

# Where a folder has gone is told from so many of its files.
_FILES_PER_FOLDER = 200
# A name that more files than this have had, such as `index.ts`, is not followed through each of them.
_MOST_NAMESAKES = 20
_NONE_IGNORED = 1


class Whereabouts:
    """Answers for one state of a checkout. Git's history is read until `deadline`, on the monotonic clock."""

    def __init__(self, tree: WorkTree, cache: Cache, head: str, deadline: float) -> None:
        self._tree = tree
        self._cache = cache
        self._unchecked_history = FileHistory(tree, cache, head)
        self._deadline = deadline

    def has_whole_history(self) -> bool:
        return self._unchecked_history.is_read()

    def is_tail_of_present_file(self, tail: str) -> bool:
        """Whether an earlier answer shows that a bare name or a path's end is that of a file on disk. Runs no git."""
        known_paths = self._unchecked_history.known_paths(tail)
        return tail not in known_paths and any(self._tree.has(path) for path in known_paths)

    def places(self, path: str, *, may_be_tail: bool) -> list[Place]:
        """Returns what a path that is not on disk may mean. More than one place means that it is ambiguous."""
        exact = self._place_of(path)
        # A bare name is seldom meant to say that its file lies at the top.
        if exact and ("/" in path or exact.now):
            return [exact]
        places = [exact] if exact else []
        if not may_be_tail:
            return places
        namesakes = {*self._history.known_paths(path), *self._staged_namesakes(path)} - {path}
        present = [Place(namesake, namesake) for namesake in sorted(namesakes) if self._tree.has(namesake)]
        if present:
            return present
        for namesake in sorted(namesakes)[:_MOST_NAMESAKES]:
            place = self._place_of(namesake)
            # A file that was moved twice has had the name in two places.
            if place and not any(place.now and place.now == other.now for other in places):
                places.append(place)
        return places

    def earlier_names(self, path: str) -> list[str]:
        """Returns the paths from which files were renamed to this file, or into this folder."""
        names: list[str] = []
        for new_path, earlier_path in self._staged.items():
            if earlier_path and parts.is_within(new_path, path):
                names.append(earlier_path)
        waiting = [path, *names]
        seen = set(waiting)
        while waiting:
            for rename in self._history.renames_into(waiting.pop()):
                if rename.path not in seen:
                    seen.add(rename.path)
                    waiting.append(rename.path)
                    names.append(rename.path)
        return [name for name in names if self._leads_into(name, path)]

    def ignored(self, paths: list[str]) -> set[str]:
        """Returns those of the paths that git ignores now, as it does a file that has come to be generated."""
        # After "./", a name that begins with a colon has no special meaning. A slash at the end marks a folder.
        spellings = [f"./{path}/" if self._last_files_in(path) else f"./{path}" for path in paths]
        folders = set()
        for path in paths:
            folders.update(parts.with_folders(path)[1:])
        rule_files = [f"{self._tree.top}/.gitignore", f"{self._tree.common_folder}/info/exclude"]
        rule_files += [f"{self._tree.top}/{folder}/.gitignore" for folder in sorted(folders)]

        def ask() -> list[str]:
            stdin = "".join(f"{spelling}\0" for spelling in spellings).encode()
            arguments = ["check-ignore", "--no-index", "--stdin", "-z"]
            return split_fields(self._tree.git(*arguments, stdin=stdin, allow=[_NONE_IGNORED]))

        ignored = self._cache.answer(("ignored", spellings, [stamp_of(file) for file in rule_files]), ask)
        return {spelling.removeprefix("./").removesuffix("/") for spelling in ignored}

    def _leads_into(self, earlier_name: str, path: str) -> bool:
        """A name that another file has taken since is that file's."""
        if self._tree.has(earlier_name) or parts.is_within(earlier_name, path):
            return False
        last_path = self._last_path_of(earlier_name)
        return parts.is_within(self._on_disk(last_path) or last_path, path)

    @cached_property
    def _history(self) -> FileHistory:
        self._unchecked_history.update(self._deadline)
        return self._unchecked_history

    @cached_property
    def _staged(self) -> dict[str, str | None]:
        return self._history.staged()

    @cached_property
    def _staged_renames(self) -> dict[str, str]:
        return {earlier_path: new_path for new_path, earlier_path in self._staged.items() if earlier_path}

    def _staged_namesakes(self, tail: str) -> list[str]:
        """Asks git only if the name is otherwise that of a file which is gone."""
        known_paths = self._history.known_paths(tail)
        if not known_paths or any(self._tree.has(path) for path in known_paths):
            return []
        return [path for path, earlier in self._staged.items() if not earlier and parts.ends_with(path, tail)]

    def _place_of(self, path: str) -> Place | None:
        """Follows a whole path that is not on disk. Returns None if git never had it."""
        if self._was_file(path):
            return Place(path, self._on_disk(self._last_path_of(path)))
        if last_files := self._last_files_in(path):
            return Place(path, self._new_folder(path, last_files))
        return None

    def _was_file(self, path: str) -> bool:
        return self._history.is_in_head(path) or bool(self._history.removals_of(path))

    def _last_path_of(self, path: str) -> str:
        """Follows a file through the commits that renamed it, to its path in HEAD or to where it was deleted."""
        if self._history.is_in_head(path):
            return path
        removal = next(reversed(self._history.removals_of(path)), None)
        while removal and removal.new_path:
            path = removal.new_path
            removal = self._next_rename(path, after=removal.sequence)
        return path

    def _next_rename(self, path: str, after: int) -> Removal | None:
        for removal in self._history.removals_of(path):
            if removal.sequence > after and removal.new_path:
                return removal
        return None

    def _on_disk(self, path: str) -> str | None:
        """Returns where a file is after the changes that are not committed, or None if it is nowhere."""
        if self._tree.has(path):
            return path
        if not self._history.is_in_head(path):
            return None
        if self._is_left_out(path):
            return path
        new_path = self._staged_renames.get(path)
        return new_path if new_path and self._tree.has(new_path) else None

    def _last_files_in(self, folder: str) -> list[str]:
        """Returns some of the files that a folder had when it last had any."""
        if files := self._history.files_below(folder, _FILES_PER_FOLDER):
            return files
        removals = self._history.removals_below(folder, _FILES_PER_FOLDER)
        return [removal.path for removal in removals if removal.sequence == removals[0].sequence]

    def _new_folder(self, folder: str, last_files: list[str]) -> str | None:
        """Returns the folder in which at least half of the files now lie as they did in the old one."""
        destinations: Counter[str] = Counter()
        for file in last_files:
            path_in_folder = file.removeprefix(folder)
            now = self._on_disk(self._last_path_of(file))
            if now and now.endswith(path_in_folder):
                destinations[now.removesuffix(path_in_folder)] += 1
            elif now and path_in_folder.count("/") == 1 and "/" in now:
                # The file has got a new name as well.
                destinations[now.rpartition("/")[0]] += 1
        for destination, count in destinations.most_common(1):
            if 2 * count >= len(last_files):
                return destination
        return None

    def _is_left_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps a file of HEAD off the disk."""
        if not os.path.exists(f"{self._tree.git_folder}/info/sparse-checkout"):
            return False
        question = ("left out", path, stamp_of(f"{self._tree.git_folder}/index"))
        return self._cache.answer(question, lambda: path in self._left_out_files)

    @cached_property
    def _left_out_files(self) -> set[str]:
        entries = split_fields(self._tree.git("ls-files", "-t", "-z"))
        return {entry.removeprefix("S ") for entry in entries if entry.startswith("S ")}
