"""Which folders and vaults belong to which workspace, and what hooks may do there. Once per home, outside git."""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from cm_core.config.home import Home, short_hash
from cm_core.model.errors import StoreError, reason
from cm_core.model.vocab import GLOBAL
from cm_core.store import files

# `capture` holds false, or the time at which it was switched on again. See `capture_switch`.
_SECTIONS = ("repositories", "folders", "vaults", "capture", "briefed")


@dataclass(frozen=True)
class Binding:
    """A workspace's name, and the keys of the code repository that led to it."""

    name: str
    keys: tuple[str, ...] = ()


def load(home: Home) -> dict[str, dict[str, Any]]:
    file = home.path / ".bindings.json"
    try:
        stored = json.loads(files.read(file) or b"{}")
        return {section: dict(stored.get(section, {})) for section in _SECTIONS}
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise StoreError(f"{file} cannot be read: {reason(error)}. Mend it, or delete it and link again.") from error


def save(home: Home, section: str, entries: Mapping[str, Any]) -> None:
    if entries.items() <= load(home)[section].items():
        return
    with files.explained("record the binding"), files.locked(home.path / ".locks" / ".bindings"):
        stored = load(home)
        stored[section] |= entries
        files.write(home.path / ".bindings.json", json.dumps(stored, indent=2).encode())


def remember(home: Home, binding: Binding) -> None:
    save(home, "repositories", dict.fromkeys(binding.keys, binding.name))


def link(home: Home, folder: Path, name: str) -> None:
    save(home, "folders", {str(folder): name})
    if git_folder := _common_git_folder(folder):
        remember(home, Binding(name, _repository(git_folder).keys))


def for_folder(home: Home, start: Path) -> Binding:
    """The nearest of: a linked folder, a vault, a workspace's own folder, a git repository. Else `global`."""
    stored = load(home)
    folders = {vault["path"]: name for name, vault in stored["vaults"].items()} | stored["folders"]
    for folder in (start, *start.parents):
        if str(folder) in folders:
            return Binding(folders[str(folder)])
        if folder.parent == home.path and (folder / "memory.toml").exists():
            return Binding(folder.name)
        if git_folder := _common_git_folder(folder):
            repository = _repository(git_folder)
            known = (stored["repositories"][key] for key in repository.keys if key in stored["repositories"])
            if (name := next(known, None)) is None:
                return repository
            with suppress(StoreError):
                # A new remote, or a clone seen for the first time. A read works even if this cannot be saved.
                new = (key for key in repository.keys if key not in stored["repositories"])
                remember(home, Binding(name, tuple(new)))
            return Binding(name)
    return Binding(GLOBAL)


def normal_origin(url: str) -> str:
    """One spelling for the SSH and the HTTPS address, and no credentials."""
    if found := re.fullmatch(r"(?!file:)[\w+]+://(?:.*@)?([^/:]+)(?::\d*)?/(.*)|(?:[^/]*@)?([^/:]+):(?!//)(.*)", url):
        host, path = found.group(1, 2) if found[1] else found.group(3, 4)
        url = f"{host}/{path.strip('/')}".lower()
    return url.removeprefix("file://").rstrip("/").removesuffix(".git")


def _common_git_folder(folder: Path) -> Path | None:
    git = folder / ".git"
    try:
        if git.is_file():
            git = folder / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        if (git / "commondir").is_file():
            git = git / os.fsdecode((git / "commondir").read_bytes()).strip()
        return git.resolve() if (git / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


def _repository(git_folder: Path) -> Binding:
    origin = _origin(git_folder)
    folder = git_folder.parent.name if git_folder.name.startswith(".") else git_folder.name.removesuffix(".git")
    label = re.sub(r"[^\w.-]+", "-", folder).strip("._-")[:60] or "project"
    keys = (_identity(git_folder), *([f"origin:{origin}"] if origin else []))
    return Binding(f"{label}-{short_hash(origin or str(git_folder), 6)}", keys)


def _identity(git_folder: Path) -> str:
    """What stays when a repository moves, and differs when another one takes its place."""
    try:
        # Git writes this file once. Its time guards against an inode number that is used again.
        described = (git_folder / "description").stat()
    except OSError:
        return f"git:{git_folder}"
    return f"inode:{described.st_ino}:{described.st_mtime_ns}"


def _origin(git_folder: Path) -> str | None:
    try:
        found = (git_folder / "config").stat()
    except OSError:
        return None
    return _origin_in(git_folder / "config", (found.st_mtime_ns, found.st_ino, found.st_size))


@lru_cache(maxsize=64)
def _origin_in(config: Path, stamp: tuple[int, ...]) -> str | None:
    # With --file, git does not refuse a repository that another account owns.
    command = ["git", "config", "--file", str(config), "--get", "remote.origin.url"]
    try:
        url = os.fsdecode(subprocess.run(command, capture_output=True, cwd="/", check=False).stdout).strip()
    except OSError:
        return None
    return normal_origin(url) if url else None
