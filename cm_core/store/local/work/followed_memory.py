"""Records which folders of a coding agent's own memory a workspace follows, and what was last read from them.

The record is `.cm/auto-memory.json`, so it belongs to this machine. It names a file only by a hash, since a file's name
can be part of what is to be forgotten.
"""

import json
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field

from cm_core.store import files
from cm_core.store.workspace import Workspace

_FILE = "auto-memory.json"


@dataclass
class FollowedFile:
    # Changes whenever the file does, and stays the same when it is renamed.
    stamp: str
    # The id of its note. The ids of further parts are made from it.
    id: str
    # The hashes of the lines of its last version, and of those that were written while capture was off.
    lines: list[str] = field(default_factory=list)
    withheld_lines: list[str] = field(default_factory=list)


@dataclass
class FollowedFolder:
    # Other workspaces whose sessions write to the folder too. Their pauses count as well.
    shared_with: list[str] = field(default_factory=list)
    # By the hash of the path within the folder.
    files: dict[str, FollowedFile] = field(default_factory=dict)


def is_following(workspace: Workspace) -> bool:
    return (workspace.local / _FILE).exists()


def load(workspace: Workspace) -> dict[str, FollowedFolder]:
    """Returns the folders by their paths. A damaged record is like none, and the next import writes it anew."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        folders = {}
        for path, stored in json.loads(files.read_plain(workspace.local / _FILE) or "{}").items():
            followed_files = {key: FollowedFile(**fields) for key, fields in stored["files"].items()}
            folders[path] = FollowedFolder(list(stored["shared_with"]), followed_files)
        return folders
    return {}


def save(workspace: Workspace, folders: dict[str, FollowedFolder]) -> None:
    stored = {path: asdict(folder) for path, folder in folders.items()}
    files.write(workspace.local / _FILE, json.dumps(stored).encode())


def lock(workspace: Workspace) -> AbstractContextManager[None]:
    """Take it before the workspace's own lock."""
    return files.locked(workspace.home.path / ".locks" / f".{workspace.name}.followed")
