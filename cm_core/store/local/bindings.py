"""Finds the workspace that belongs to a folder, and keeps the home's `.bindings.json`.

That file says which folders, code repositories and vaults belong to which workspace, and what hooks may do there.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.config import git_folders, spellings
from cm_core.config.home import Home, short_hash
from cm_core.model.errors import StoreError, reason
from cm_core.model.vocab import GLOBAL
from cm_core.store import files
from cm_core.store.local import git_origin

# `capture` holds false, or the time at which it was switched on again. See `capture_switch`.
_SECTIONS = ("repositories", "folders", "vaults", "capture", "briefed")

# A repository's workspace is named `<label>-<hash>`.
_MAX_LABEL_CHARACTERS = 60
_NAME_HASH_LENGTH = 6


@dataclass(frozen=True)
class Binding:
    """A workspace's name, and the keys by which the code repository that led to it is recognised again."""

    name: str
    keys: tuple[str, ...] = ()


def load(home: Home) -> dict[str, dict[str, Any]]:
    """Every section of the file. They are all empty if there is no file."""
    file = home.path / ".bindings.json"
    try:
        stored = json.loads(files.read(file) or b"{}")
        return {section: dict(stored.get(section, {})) for section in _SECTIONS}
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise StoreError(f"{file} cannot be read: {reason(error)}. Mend it, or delete it and link again.") from error


def save(home: Home, section: str, entries: Mapping[str, Any]) -> None:
    """Add entries to a section. If it has them all already, no lock is taken and nothing is written."""
    if not entries or entries.items() <= load(home)[section].items():
        return
    with files.explained("record the binding"), files.locked(home.path / ".locks" / ".bindings"):
        stored = load(home)
        stored[section] |= entries
        files.write(home.path / ".bindings.json", json.dumps(stored, indent=2).encode())


def remember(home: Home, binding: Binding) -> None:
    """Record that the repository with the binding's keys belongs to its workspace."""
    save(home, "repositories", dict.fromkeys(binding.keys, binding.name))


def link(home: Home, folder: Path, name: str) -> None:
    """Bind a folder to a workspace, and also the git repository whose top it is, if any."""
    save(home, "folders", {str(folder): name})
    if git_folder := _common_git_folder(folder):
        remember(home, Binding(name, _new_binding(home, git_folder).keys))


def for_folder(home: Home, start: Path) -> Binding:
    """The workspace for work in a folder.

    The nearest of these decides: a linked folder, a vault, a workspace's own folder, a git repository. If there is
    none, it is `global`.
    """
    stored = load(home)
    names_by_folder = {vault["path"]: name for name, vault in stored["vaults"].items()}
    names_by_folder.update(stored["folders"])
    for folder in (start, *start.parents):
        if str(folder) in names_by_folder:
            return Binding(names_by_folder[str(folder)])
        if folder.parent == home.path and (folder / "memory.toml").exists():
            return Binding(spellings.preferred(home.path, folder.name))
        if git_folder := _common_git_folder(folder):
            return _for_repository(home, git_folder, stored["repositories"])
    return Binding(GLOBAL)


def before_linking(home: Home, start: Path) -> str | None:
    """The workspace that the repository around a folder would have got if it had never been linked to another.

    It is None outside a repository, and in a subfolder that has a workspace of its own.
    """
    for folder in (start, *start.parents):
        if git_folder := _common_git_folder(folder):
            is_linked_apart = for_folder(home, start).name != for_folder(home, folder).name
            return None if is_linked_apart else _new_binding(home, git_folder).name
    return None


def worktrees_of(start: Path) -> list[Path]:
    """The further worktrees that git has on record for the repository around a folder, even deleted ones."""
    for folder in (start, *start.parents):
        if git_folder := _common_git_folder(folder):
            return [Path(top) for top in git_folders.worktrees(str(git_folder))]
    return []


def name_without_remote(repository: Path) -> str:
    """The workspace that a repository in this folder gets if it has no remote. The folder need not exist."""
    return _name_for(repository / ".git", origin=None)


def _for_repository(home: Home, git_folder: Path, names_by_key: Mapping[str, str]) -> Binding:
    """The workspace that one of the repository's keys is recorded for, or else a new one."""
    new_binding = _new_binding(home, git_folder)
    known_names = (names_by_key[key] for key in new_binding.keys if key in names_by_key)
    name = next(known_names, None)
    if name is None:
        return new_binding
    # A key is new after a change of remote, or in a clone that is seen for the first time.
    new_keys = tuple(key for key in new_binding.keys if key not in names_by_key)
    # A read works even if this cannot be saved.
    with suppress(StoreError):
        remember(home, Binding(name, new_keys))
    return Binding(name)


def _common_git_folder(folder: Path) -> Path | None:
    """The git folder that all worktrees of a repository share, if `folder` is the top of one of them."""
    # Every operation asks this for each folder up to the root, and `Path` would take most of the time.
    if not os.path.exists(os.path.join(folder, ".git")):
        return None
    common = git_folders.common(git_folders.of_checkout(str(folder)))
    return Path(os.path.realpath(common)) if os.path.isfile(f"{common}/HEAD") else None


def _new_binding(home: Home, git_folder: Path) -> Binding:
    """A repository's keys, and the name that its workspace gets if it has none yet."""
    origin = git_origin.of(home, git_folder)
    keys = [_identity(git_folder)]
    if origin:
        keys.append(f"origin:{origin}")
    return Binding(_name_for(git_folder, origin), tuple(keys))


def _name_for(git_folder: Path, origin: str | None) -> str:
    # The git folder of a bare repository or a submodule has the project's name itself.
    is_inside_project = git_folder.name.startswith(".")
    project = git_folder.parent.name if is_inside_project else git_folder.name.removesuffix(".git")
    hyphenated = re.sub(r"[^\w.-]+", "-", project).strip("._-")
    label = hyphenated[:_MAX_LABEL_CHARACTERS] or "project"
    hashed = short_hash(origin or str(git_folder), _NAME_HASH_LENGTH)
    return f"{label}-{hashed}"


def _identity(git_folder: Path) -> str:
    """A key that stays the same when a repository moves, and differs when another one takes its place."""
    try:
        # Git writes this file once. Its time guards against an inode number that is used again.
        status = (git_folder / "description").stat()
    except OSError:
        return f"git:{git_folder}"
    return f"inode:{status.st_ino}:{status.st_mtime_ns}"
