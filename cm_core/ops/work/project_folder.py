"""The folder from which a project's paths are counted, and the stamps that show a change in its repository.

`store/project/` knows far more of a repository, and takes too long to import for a hook at a tool call.
"""

import os

from cm_core.ops.rules.tool_calls import project_around, repository_around
from cm_core.store.local.prepared_rules import stamp_of

# As in `store/project/refs.py`.
MAIN_LINES = ("main", "master", "trunk")
_DEFAULT_BRANCHES = (*MAIN_LINES, "develop", "dev", "default")
_OTHER_REFS = ("packed-refs", "reftable", "refs/remotes/origin", "refs/remotes/upstream")


class ProjectFolder:
    """The top of a checkout, or the project's folder if that is in no repository."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._git_folder = f"{top}/.git"
        if os.path.isfile(self._git_folder):
            # In a worktree, this file names the folder.
            self._git_folder = os.path.join(top, _text_in(self._git_folder).removeprefix("gitdir:").strip())
        self.is_repository = os.path.isdir(self._git_folder)
        self._common_folder = os.path.realpath(
            os.path.join(self._git_folder, _text_in(f"{self._git_folder}/commondir"))
        )

    @classmethod
    def of_call(cls, folder: str, file: str = "") -> "ProjectFolder":
        """The checkout of the agent's folder, or the one of the same repository in which the file lies."""
        project = cls(os.path.realpath(project_around(folder)))
        file_top = repository_around(os.path.dirname(_resolved(file))) if file else None
        if file_top and file_top != project.top and project.is_repository:
            other = cls(file_top)
            if other._common_folder == project._common_folder:
                return other
        return project

    def relative(self, file: str) -> str | None:
        """None for a file outside the project."""
        resolved = _resolved(file)
        return resolved[len(self.top) + 1 :] if resolved.startswith(f"{self.top}/") else None

    def has(self, path: str) -> bool:
        return os.access(f"{self.top}/{path}", os.F_OK)

    def index_stamp(self) -> str:
        """It changes with every rename that git knows of."""
        return stamp_of(f"{self._git_folder}/index")

    def merge_stamp(self, branch: str) -> str:
        """It changes when the branch may have been merged. A commit on the branch itself merges nothing."""
        refs = [f"refs/heads/{name}" for name in _DEFAULT_BRANCHES] + list(_OTHER_REFS)
        stamps = [stamp_of(f"{self._common_folder}/{ref}") for ref in refs]
        exists = os.path.exists(f"{self._common_folder}/refs/heads/{branch}")
        return f"{exists} {' '.join(stamps)}"


def _resolved(file: str) -> str:
    """The file itself may be a link that git tracks, so only its folder is resolved."""
    return os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))


def _text_in(file: str) -> str:
    try:
        with open(file, "rb", buffering=0) as stream:
            return os.fsdecode(stream.read()).strip()
    except OSError:
        return ""
