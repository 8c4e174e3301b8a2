"""The folder from which a project's paths are counted, and the stamps that show a change in its repository.

`store/project/` knows far more of a repository, and takes too long to import for a hook at a tool call.
"""

import os

from cm_core.config import git_folders
from cm_core.ops.rules.tool_calls import project_around
from cm_core.store.local.file_stamps import stamp_of


class ProjectFolder:
    """The top of a checkout, or the project's folder if that is in no repository."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._git_folder = git_folders.of_checkout(top)
        self._common_folder = os.path.realpath(git_folders.common(self._git_folder))
        self.is_repository = os.path.isfile(f"{self._git_folder}/HEAD")

    @classmethod
    def of_call(cls, folder: str, file: str = "") -> "ProjectFolder":
        """The checkout of the agent's folder, or the one of the same repository in which the file lies."""
        project = cls(os.path.realpath(project_around(folder)))
        file_top = git_folders.top_around(os.path.dirname(git_folders.with_real_folder(file))) if file else None
        if file_top and file_top != project.top and project.is_repository:
            other = cls(file_top)
            if other._common_folder == project._common_folder:
                return other
        return project

    def relative(self, file: str) -> str | None:
        """None for a file outside the project."""
        resolved = git_folders.with_real_folder(file)
        return resolved[len(self.top) + 1 :] if resolved.startswith(f"{self.top}/") else None

    def has(self, path: str) -> bool:
        return os.access(f"{self.top}/{path}", os.F_OK)

    def index_stamp(self) -> str:
        """It changes with every rename that git knows of."""
        return stamp_of(f"{self._git_folder}/index")

    def merge_stamp(self, branch: str) -> str:
        """It changes when the branch may have been merged. A commit on the branch itself merges nothing."""
        refs = [f"refs/heads/{name}" for name in git_folders.MAIN_LINES + git_folders.OTHER_DEFAULT_BRANCHES]
        refs += ["packed-refs", "reftable"]
        refs += [f"refs/remotes/{remote}" for remote in git_folders.REMOTES]
        stamps = [stamp_of(f"{self._common_folder}/{ref}") for ref in refs]
        exists = os.path.exists(f"{self._common_folder}/refs/heads/{branch}")
        return f"{exists} {' '.join(stamps)}"
