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

# The file in `.cm/` that lists the backups which we wrote. It only says where to look: a clone can bring one, and
# version 0.1.0 listed all that it saw in the configured folder.
LEDGER = "backups.txt"
# The folder for backups inside the home, which no other machine writes to.
_HOME_FOLDER = ".backups"
_HASH_CHARACTERS_IN_A_NAME = 8


class _Owner(Enum):
    THIS_MACHINE = auto()
    ANOTHER = auto()
    UNKNOWN = auto()


def default_backup_folder(home: Home) -> Path:
    if configured := home.settings().backup_folder:
        return absolute(home.path / os.path.expanduser(configured))
    return home.path / _HOME_FOLDER


def new_name(workspace: Workspace) -> str:
    """A file name for a backup that is made now."""
    now = datetime.now(UTC)
    milliseconds = now.microsecond // 1000
    # The owner comes after the time, because version 0.1.0 rotates whatever ends in a time, whoever wrote it.
    return f"{workspace.name}-{now:%Y%m%dT%H%M%S}.{milliseconds:03}Z{_owner_suffix(workspace)}.zip"


def identity(workspace: Workspace) -> dict[str, str]:
    """The fields of a manifest that say whose backup it is."""
    return {"workspace": workspace.name, "workspace_id": workspace.id, "machine": machine_name.name(workspace.home)}


def is_from_here(workspace: Workspace, manifest: dict[str, Any]) -> bool:
    """Whether this machine wrote the archive of that manifest, for a workspace of this name."""
    machine = machine_name.name(workspace.home)
    return manifest["workspace"] == workspace.name and manifest.get("machine") == machine


def backups_in(workspace: Workspace, folder: Path) -> list[Path]:
    """Our archives in a folder that have a name which we chose, oldest first."""
    listed = _ledger(workspace)
    candidates = _named_like_backups(workspace, folder)
    return [file for file in candidates if _owner(workspace, file, listed) is _Owner.THIS_MACHINE]


def known_backups(workspace: Workspace) -> list[Path]:
    """Every archive that this machine made of this workspace, and that still lies where it was written."""
    return _backups_owned_by(workspace, _Owner.THIS_MACHINE)


def doubtful_backups(workspace: Workspace) -> list[Path]:
    """The archives of a workspace of this name whose machine is not known. They are never deleted."""
    return _backups_owned_by(workspace, _Owner.UNKNOWN)


def record(workspace: Workspace, written: Path) -> None:
    """Adds a new backup to the ledger, and drops those that are gone. The caller holds the history's lock."""
    listed = _ledger(workspace)
    # A file that is missing from another folder may be on a drive that is not plugged in.
    out_of_reach = {file for file in listed if file.parent != written.parent and not os.path.exists(file)}
    kept = sorted({written, *known_backups(workspace), *out_of_reach})
    files.write(workspace.local / LEDGER, os.fsencode("".join(f"{file}\n" for file in kept)))


def _backups_owned_by(workspace: Workspace, owner: _Owner) -> list[Path]:
    if not workspace.exists:
        return []
    listed = _ledger(workspace)
    candidates = {file for file in listed if os.path.isfile(file)}
    for folder in {default_backup_folder(workspace.home), workspace.home.path / _HOME_FOLDER}:
        candidates.update(_named_like_backups(workspace, folder))
    return sorted(file for file in candidates if _owner(workspace, file, listed) is owner)


def _owner(workspace: Workspace, file: Path, listed: set[Path]) -> _Owner:
    """Whose backup a file is. `listed` are the files in the ledger."""
    try:
        manifest = read_manifest(file)
    except (BadInput, StoreError):
        return _owner_by_name(workspace, file)
    if manifest["workspace"] != workspace.name:
        return _Owner.ANOTHER
    if "machine" not in manifest:
        # Version 0.1.0 wrote it, so only its place can tell.
        is_shared = absolute(file.parent).is_relative_to(absolute(default_backup_folder(workspace.home)))
        is_certain = _is_in_home_folder(workspace, file) or (file in listed and not is_shared)
        return _Owner.THIS_MACHINE if is_certain else _Owner.UNKNOWN
    # A machine that joins a remote takes over its id. What it wrote before is in the ledger.
    is_this_workspace = manifest.get("workspace_id") == workspace.id or file in listed
    return _Owner.THIS_MACHINE if is_this_workspace and is_from_here(workspace, manifest) else _Owner.ANOTHER


def _owner_by_name(workspace: Workspace, file: Path) -> _Owner:
    """Whose backup a file is whose manifest cannot be read."""
    match = _name_pattern(workspace).fullmatch(file.name)
    if not match:
        return _Owner.ANOTHER
    if match["owner"]:
        return _Owner.THIS_MACHINE if match["owner"] == _owner_suffix(workspace) else _Owner.ANOTHER
    return _Owner.THIS_MACHINE if _is_in_home_folder(workspace, file) else _Owner.UNKNOWN


def _is_in_home_folder(workspace: Workspace, file: Path) -> bool:
    """Whether a file is in the home's folder for backups, unless that is a link, which may lead to a shared one."""
    return absolute(file.parent) == workspace.home.path / _HOME_FOLDER


def _named_like_backups(workspace: Workspace, folder: Path) -> list[Path]:
    pattern = _name_pattern(workspace)
    return sorted(file for file in folder.glob("*.zip") if pattern.fullmatch(file.name) and file.is_file())


def _name_pattern(workspace: Workspace) -> re.Pattern[str]:
    """Matches the names of `new_name`, and those of version 0.1.0, which have no owner."""
    return re.compile(rf"{re.escape(workspace.name)}-\d{{8}}T\d{{6}}\.\d{{3}}Z(?P<owner>\.\w+\.\w+)?\.zip")


def _owner_suffix(workspace: Workspace) -> str:
    """The part of a backup's name that stands for the workspace's id and this machine."""
    # A hash, because the id in a memory.toml can be any text.
    return f".{short_hash(workspace.id, _HASH_CHARACTERS_IN_A_NAME)}.{machine_name.name(workspace.home)}"


def _ledger(workspace: Workspace) -> set[Path]:
    lines = os.fsdecode(files.read(workspace.local / LEDGER) or b"").splitlines()
    return {Path(line) for line in lines if os.path.isabs(line)}
