"""The folders of a code repository, and how git is run in it."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from cm_core.config import git_folders
from cm_core.config.deadlines import stretched
from cm_core.model.errors import Unavailable

# No question that is asked here takes this long, unless the disk hangs.
_MOST_SECONDS = 20
# A caller inside a git hook has these point to another repository, and the last four change how paths are read.
_UNSET_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
# Git must not write, and a partial clone must not fetch what it lacks.
_SET_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# What stays behind in a folder whose files git has removed.
_LEFTOVERS = frozenset({"__pycache__", ".DS_Store"})


@dataclass(frozen=True)
class WorkTree:
    """One checkout of a repository."""

    top: str
    # The git folder of this checkout, and the one that all checkouts of the repository share.
    git_folder: str
    common_folder: str

    @classmethod
    def around(cls, folder: Path) -> "WorkTree | None":
        """Returns the checkout in which a folder lies, if any."""
        top = git_folders.top_around(str(folder))
        if top is None:
            return None
        git_folder = git_folders.of_checkout(top)
        if not os.path.isfile(f"{git_folder}/HEAD"):
            return None
        common_folder = git_folders.common(git_folder)
        return cls(top, os.path.normpath(git_folder), os.path.normpath(common_folder))

    def relative(self, path: str) -> str | None:
        """Returns a path as seen from the top, or None if it lies outside. A path in the main checkout counts too."""
        if not path.startswith(("/", "~/")):
            return path
        path = os.path.normpath(os.path.expanduser(path))
        tops = [self.top]
        if self.common_folder.endswith("/.git"):
            tops.append(os.path.dirname(self.common_folder))
        resolved = git_folders.with_real_folder(path)
        for top in tops:
            for spelling in (path, resolved):
                if spelling == top or spelling.startswith(f"{top}/"):
                    return spelling[len(top) + 1 :]
        return None

    def has(self, path: str) -> bool:
        """Whether a file is on disk, or a folder that is not empty."""
        location = f"{self.top}/{path}"
        if os.path.islink(location):
            return True
        try:
            with os.scandir(location) as entries:
                return any(self._is_content(path, entry) for entry in entries)
        except FileNotFoundError:
            return False
        except NotADirectoryError:
            return os.path.exists(location)
        except (OSError, ValueError):
            # What cannot be looked at is not known to be gone.
            return True

    def has_file(self, path: str) -> bool:
        return os.path.isfile(f"{self.top}/{path}")

    def _is_content(self, folder: str, entry: os.DirEntry[str]) -> bool:
        if entry.name in _LEFTOVERS:
            return False
        return not entry.is_dir(follow_symlinks=False) or self.has(f"{folder}/{entry.name}")

    def git(self, *arguments: str, stdin: bytes = b"", allow: Collection[int] = ()) -> bytes:
        """Runs git and returns its output. `allow` lists the exit statuses, beside 0, that are not a failure."""
        import subprocess

        environment = {name: value for name, value in os.environ.items() if name not in _UNSET_VARIABLES}
        try:
            completed = subprocess.run(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=self.top,
                env=environment | _SET_VARIABLES,
                input=stdin,
                capture_output=True,
                timeout=stretched(_MOST_SECONDS),
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(f"git {arguments[0]} did not run") from error
        if completed.returncode and completed.returncode not in allow:
            raise Unavailable(f"git {arguments[0]} failed")
        return completed.stdout

    def git_words(self, *arguments: str, allow: Collection[int] = ()) -> list[str]:
        """Runs git for an output such as a list of commits."""
        return self.git(*arguments, allow=allow).decode(errors="replace").split()
