"""Which backups are this machine's of this workspace. Rotation and `forget --copies` delete from those alone.

Machines share folders, a copy that was restored under another name keeps its id, and a name can be used again
for a new workspace. So the machine, the name and the id must all agree.
"""

import os
import re
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any

from cm_core.config.home import Home, absolute, short_hash
from cm_core.model.errors import BadInput, StoreError
from cm_core.store import files
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.local import machine_name
from cm_core.store.workspace import Workspace

# The places that we wrote to. It only says where to look: a clone can bring one, and version 0.1.0 listed
# all that it saw in the configured folder.
LEDGER = "backups.txt"
_OWN_FOLDER = ".backups"


class _Owner(Enum):
    WE = auto()
    ANOTHER = auto()
    UNKNOWN = auto()


def default_backup_folder(home: Home) -> Path:
    configured = home.settings().backup_folder
    return absolute(home.path / os.path.expanduser(configured)) if configured else home.path / _OWN_FOLDER


def new_name(workspace: Workspace) -> str:
    """The mark comes after the time, because version 0.1.0 rotates whatever ends in a time, whoever wrote it."""
    time = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3]
    return f"{workspace.name}-{time}Z{_mark(workspace)}.zip"


def identity(workspace: Workspace) -> dict[str, str]:
    """For the manifest."""
    return {"workspace": workspace.name, "workspace_id": workspace.id, "machine": machine_name.name(workspace.home)}


def is_from_here(workspace: Workspace, about: dict[str, Any]) -> bool:
    """Whether this machine wrote the archive of that manifest, for a workspace of this name."""
    return (about["workspace"], about.get("machine")) == (workspace.name, machine_name.name(workspace.home))


def backups_in(workspace: Workspace, folder: Path) -> list[Path]:
    """Our archives in a folder that have a name which we chose, oldest first."""
    listed = _ledger(workspace)
    return [file for file in _named(workspace, folder) if _owner(workspace, file, listed) is _Owner.WE]


def known_backups(workspace: Workspace) -> list[Path]:
    """Every archive that this machine made of this workspace, and that still lies where it was written."""
    return _all_of(workspace, _Owner.WE)


def doubtful_backups(workspace: Workspace) -> list[Path]:
    """The archives of a workspace of this name whose machine is not known. They are never deleted."""
    return _all_of(workspace, _Owner.UNKNOWN)


def record(workspace: Workspace, written: Path) -> None:
    """The caller holds the history's lock."""
    listed = _ledger(workspace)
    # A file that is missing from another folder may be on a drive that is not plugged in.
    away = {file for file in listed if file.parent != written.parent and not os.path.exists(file)}
    kept = sorted({written, *known_backups(workspace), *away})
    files.write(workspace.local / LEDGER, os.fsencode("".join(f"{file}\n" for file in kept)))


def _all_of(workspace: Workspace, owner: _Owner) -> list[Path]:
    if not workspace.exists:
        return []
    listed = _ledger(workspace)
    found = {file for file in listed if os.path.isfile(file)}
    for folder in {default_backup_folder(workspace.home), workspace.home.path / _OWN_FOLDER}:
        found.update(_named(workspace, folder))
    return sorted(file for file in found if _owner(workspace, file, listed) is owner)


def _owner(workspace: Workspace, file: Path, listed: set[Path]) -> _Owner:
    try:
        about = read_manifest(file)
    except (BadInput, StoreError):
        return _owner_by_name(workspace, file)
    if about["workspace"] != workspace.name:
        return _Owner.ANOTHER
    if "machine" not in about:
        is_shared = absolute(file.parent).is_relative_to(absolute(default_backup_folder(workspace.home)))
        is_certain = _is_in_own_folder(workspace, file) or (file in listed and not is_shared)
        return _Owner.WE if is_certain else _Owner.UNKNOWN
    # A machine that joins a remote takes over its id. What it wrote before is in the ledger.
    is_this_workspace = about.get("workspace_id") == workspace.id or file in listed
    return _Owner.WE if is_this_workspace and is_from_here(workspace, about) else _Owner.ANOTHER


def _owner_by_name(workspace: Workspace, file: Path) -> _Owner:
    """For an archive that is damaged."""
    named = _pattern(workspace).fullmatch(file.name)
    if not named:
        return _Owner.ANOTHER
    if named["mark"]:
        return _Owner.WE if named["mark"] == _mark(workspace) else _Owner.ANOTHER
    return _Owner.WE if _is_in_own_folder(workspace, file) else _Owner.UNKNOWN


def _is_in_own_folder(workspace: Workspace, file: Path) -> bool:
    """Not if that is a symbolic link, which may lead to a shared folder."""
    return absolute(file.parent) == workspace.home.path / _OWN_FOLDER


def _named(workspace: Workspace, folder: Path) -> list[Path]:
    pattern = _pattern(workspace)
    return sorted(file for file in folder.glob("*.zip") if pattern.fullmatch(file.name) and file.is_file())


def _pattern(workspace: Workspace) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(workspace.name)}-\d{{8}}T\d{{6}}\.\d{{3}}Z(?P<mark>\.\w+\.\w+)?\.zip")


def _mark(workspace: Workspace) -> str:
    # A hash, because the id in a memory.toml can be any text.
    return f".{short_hash(workspace.id, 8)}.{machine_name.name(workspace.home)}"


def _ledger(workspace: Workspace) -> set[Path]:
    lines = os.fsdecode(files.read(workspace.local / LEDGER) or b"").splitlines()
    return {Path(line) for line in lines if os.path.isabs(line)}
