"""Where Claude Code keeps its transcripts and its auto memory.

Both lie in `projects/<name>/`, where the name is a folder's path with a hyphen for all but letters and digits. Two
folders can have one name, so only a transcript's own lines say where it began.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from cm_core.config import git_folders
from cm_core.config.home import APPLICATION, absolute
from cm_core.formats.histories.history import LONGEST_LINE, History, MemoryFolder, Transcript
from cm_core.model.errors import BadInput
from cm_core.model.hook_names import CLAUDE_CODE

# A transcript can open with summaries and snapshots, which name no folder.
_OPENING_LINES = 200
# Claude Code cuts a longer name here, and appends a hash.
_LONGEST_NAME = 200
# The provider `claude-code` runs in a temporary folder with such a name.
_FOLDER_OF_OUR_PROVIDER = re.compile(rf"{APPLICATION}-[a-z0-9_]{{8}}")
_MEMORY = "memory"
_INDEX = "MEMORY.md"
_MEMORY_SETTING = "autoMemoryDirectory"


class ClaudeCodeHistory(History):
    name = CLAUDE_CODE
    title = "Claude Code"
    folder_variable = "CLAUDE_CONFIG_DIR"

    def root(self) -> Path:
        return absolute(_settings_folder() / "projects")

    def files(self) -> Iterator[Path]:
        for project in _folders_in(self.root()):
            yield from _transcripts_in(project)

    def is_held_by(self, folder: Path) -> bool:
        root = self.root()
        is_project = folder.parent == root
        is_memory = folder.name == _MEMORY and folder.parent.parent == root
        return is_project or is_memory or folder in (root, _settings_folder())

    def files_near(self, folder: Path) -> Iterator[Path]:
        checkout = _main_checkout(folder)
        worktrees = [Path(top) for top in git_folders.worktrees(f"{checkout}/.git")]
        names = tuple(_name_of(start) for start in (folder, checkout, *worktrees))
        for project in _folders_in(self.root()):
            if project.name.startswith(names):
                yield from _transcripts_in(project)

    def describe(self, file: Path) -> Transcript | None:
        record = _first_record_with_folder(file)
        if record is None:
            return None
        folder = absolute(record["cwd"]) if "cwd" in record else None
        if folder and _is_folder_of_our_provider(folder):
            return None
        # Outside a repository, the branch is empty or HEAD, depending on the version.
        has_branch = record.get("gitBranch") not in (None, "", "HEAD")
        return Transcript(path=file, conversation=file.stem, folder=folder, was_in_repository=has_branch)

    def memory_folders(self, transcripts: list[Transcript]) -> list[MemoryFolder]:
        projects: dict[Path, list[Path]] = {}
        for folder in sorted({transcript.folder for transcript in transcripts if transcript.folder}):
            projects.setdefault(self.memory_folder_of(folder), []).append(folder)
        for project in _folders_in(self.root()):
            memory = project / _MEMORY
            if memory not in projects and memory.is_dir():
                # Claude Code deletes transcripts after 30 days, and keeps the memory.
                begun_here = [item.folder for item in transcripts if item.folder and item.path.parent == project]
                projects[memory] = begun_here or _folders_named(project.name)
        folders = []
        for memory, users in projects.items():
            folders += [MemoryFolder(memory, user) for user in users] or [MemoryFolder(memory, None)]
        return folders

    def memory_folder_of(self, project: Path) -> Path:
        """All subfolders and worktrees of a repository share one memory."""
        checkout = _main_checkout(project)
        for settings in (
            project / ".claude/settings.local.json",
            checkout / ".claude/settings.local.json",
            project / ".claude/settings.json",
            _settings_folder() / "settings.json",
        ):
            chosen = _memory_setting_in(settings)
            # A cloned repository's settings can name any folder, and only a memory may be read.
            if chosen and (chosen / _INDEX).is_file():
                return chosen
        name = _name_of(checkout)
        if len(name) == _LONGEST_NAME:
            name = next((folder.name for folder in _folders_in(self.root()) if folder.name.startswith(name)), name)
        return self.root() / name / _MEMORY


def _settings_folder() -> Path:
    return absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def _folders_in(parent: Path) -> list[Path]:
    try:
        return sorted(Path(entry) for entry in os.scandir(parent) if entry.is_dir())
    except OSError:
        return []


def _transcripts_in(project: Path) -> Iterator[Path]:
    for file in sorted(project.glob("*.jsonl")):
        # Earlier versions kept a subagent's transcript beside its session's.
        if not file.name.startswith("agent-") and file.is_file():
            yield file


def _first_record_with_folder(file: Path) -> dict[str, Any] | None:
    """Returns an empty record if something is said but no folder is named, and None if nothing is said."""
    has_turn = False
    has_damage = False
    with file.open("rb") as stream:
        for line in islice(iter(lambda: stream.readline(LONGEST_LINE), b""), _OPENING_LINES):
            try:
                record: dict[str, Any] = json.loads(line)
                folder = record.get("cwd")
            except (ValueError, AttributeError, RecursionError):
                has_damage = has_damage or bool(line.strip())
                continue
            if isinstance(folder, str) and os.path.isabs(folder) and "\0" not in folder:
                return record
            has_turn = has_turn or "message" in record
    if has_turn:
        return {}
    if has_damage:
        raise BadInput("it is damaged, or no transcript")
    return None


def _is_folder_of_our_provider(folder: Path) -> bool:
    """The provider asks for no transcript to be kept, but a wrapper or another version may keep one."""
    if not _FOLDER_OF_OUR_PROVIDER.fullmatch(folder.name):
        return False
    return not folder.exists() or folder.parent == absolute(tempfile.gettempdir())


def _name_of(folder: Path) -> str:
    # JavaScript counts a character beyond the basic plane as two.
    in_units = re.sub(r"[\U00010000-\U0010ffff]", "--", str(folder))
    return re.sub(r"[^a-zA-Z0-9]", "-", in_units)[:_LONGEST_NAME]


def _folders_named(name: str, start: Path = Path("/")) -> list[Path]:
    """Returns the existing folders, from `start` down, that Claude Code would give this name."""
    if _name_of(start) == name[:_LONGEST_NAME]:
        return [start]
    matches = []
    for folder in _folders_in(start):
        if f"{name}-".startswith(f"{_name_of(folder)}-") and not folder.is_symlink():
            matches += _folders_named(name, folder)
    return matches


def _main_checkout(folder: Path) -> Path:
    """Returns the top of the repository's first worktree, or the folder itself if it is in no repository."""
    top = git_folders.top_around(str(folder))
    if top is None:
        return folder
    git_folder = git_folders.of_checkout(top)
    if git_folders.common(git_folder) == git_folder:
        return Path(top)
    common = absolute(git_folders.common(git_folder))
    return common.parent if common.name == ".git" else common


def _memory_setting_in(settings: Path) -> Path | None:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        chosen = os.path.expanduser(json.loads(settings.read_bytes())[_MEMORY_SETTING])
        if os.path.isabs(chosen):
            return absolute(chosen)
    return None
