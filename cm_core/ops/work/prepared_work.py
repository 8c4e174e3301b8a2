"""Reads the hints of a session's workspace and of `global`, and checks that they still hold."""

import os

from cm_core.config.git_folders import MAIN_LINES
from cm_core.ops.work.project_folder import ProjectFolder
from cm_core.store.local import file_stamps
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.tool_index import Hint, NotPrepared, Seal, ToolIndex


class BranchNotPrepared(NotPrepared):
    """Git has to be asked whether this branch is merged."""

    def __init__(self, branch: str, commit: str) -> None:
        self.origin = (branch, commit)


class PreparedWork:
    """The index of one workspace, as seen from one checkout. `project` is None for `global`.

    A method raises `NotPrepared` if it cannot answer. But if the index has just been brought up to date, as far as
    time allowed, `fresh_seal` is given, and it answers with what it has.
    """

    def __init__(self, state: str, workspace: str, project: ProjectFolder | None, fresh_seal: Seal | None) -> None:
        seal = fresh_seal or tool_index.load_seal(state, workspace)
        if seal is None:
            raise NotPrepared
        self.seal = seal
        self.index = ToolIndex(tool_index.file_of(state, workspace))
        self._project = project
        self._is_fresh = fresh_seal is not None

    def spellings_of(self, file: str) -> list[str]:
        """The paths by which a hint may mean this file, with its earlier names."""
        spellings = [file]
        home = os.path.expanduser("~")
        if file.startswith(f"{home}/"):
            spellings.append(f"~{file[len(home) :]}")
        path = self._project.relative(file) if self._project else None
        if self._project is None or path is None:
            return spellings
        if not self._project.is_repository:
            return [path, *spellings]
        if not self._is_fresh and self._may_have_been_renamed(self._project, file):
            raise NotPrepared
        return list(dict.fromkeys([*self.index.names_of(self._project.top, path), *spellings]))

    def holds(self, hint: Hint) -> bool:
        """Whether the files that a hint was made from are as they were."""
        if file_stamps.are_unchanged(hint.stamps):
            return True
        if self._is_fresh:
            return False
        raise NotPrepared

    def marked_note(self, line: str, note_id: str) -> str:
        """Like `marked`, for the line of any note or message."""
        hints = self.index.hints(tool_index.NOTE, [note_id], 1) if self.seal.has_hints else []
        return self.marked(line, hints[0]) if hints else line

    def marked(self, line: str, hint: Hint) -> str:
        """The line with the hint's caveats, which stand after its id and its date."""
        if self._project is None or not self._project.is_repository:
            return line
        missing_paths, moved_paths = self._changed_paths(self._project, hint)
        branch = hint.branch if self._is_unmerged(self._project, hint) else None
        if not missing_paths and not moved_paths and not branch:
            return line
        from cm_core.text.paths import caveat_words

        return caveat_words.added_to(line, caveat_words.marks(missing_paths, moved_paths, branch))

    def _may_have_been_renamed(self, project: ProjectFolder, file: str) -> bool:
        """Whether git may have given a file of a hint this name since the places were checked.

        Then git's index has changed, the file has too, and some path is no longer on disk. Each test costs more than
        the one before.
        """
        checked = self.index.checkout(project.top)
        if checked is None:
            return True
        at, index_stamp = checked
        if (
            index_stamp == project.index_stamp()
            or _last_change(file, project.top) < at - file_stamps.CLOCK_TICK_NANOSECONDS
        ):
            return False
        return not all(map(project.has, self.index.paths_on_disk(project.top)))

    def _changed_paths(self, project: ProjectFolder, hint: Hint) -> tuple[list[str], dict[str, str]]:
        missing_paths = set()
        moved_paths = {}
        for named in hint.named_paths:
            place = self.index.place(project.top, named)
            if place is None or (place.path and project.has(place.path) != place.on_disk):
                if not self._is_fresh:
                    raise NotPrepared
            elif place.change == tool_index.MISSING:
                missing_paths.add(place.earlier)
            elif place.change == tool_index.MOVED:
                moved_paths[place.earlier] = place.path
        return sorted(missing_paths), moved_paths

    def _is_unmerged(self, project: ProjectFolder, hint: Hint) -> bool:
        if not hint.branch or hint.branch in MAIN_LINES:
            return False
        is_unmerged = self.index.is_unmerged(project.top, hint.branch, hint.commit, project.merge_stamp(hint.branch))
        if is_unmerged is None:
            raise BranchNotPrepared(hint.branch, hint.commit)
        return is_unmerged


def _last_change(file: str, top: str) -> int:
    """When the file was last changed or renamed, or a folder around it. A folder's rename leaves its files alone."""
    times = []
    while len(file) > len(top):
        times.append(file_stamps.changed_at(file_stamps.stamp_of(file)))
        file = os.path.dirname(file)
    return max(times, default=0)
