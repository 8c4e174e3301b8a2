"""Writes a workspace into one archive, and brings it back."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from cm_core.model.errors import BadInput, Conflict, NotFound, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Initialised
from cm_core.model.results.history import Backup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health import workspaces
from cm_core.store import files
from cm_core.store.backup import archive
from cm_core.store.backup.manifest import read_manifest
from cm_core.store.backup.ownership import default_backup_folder, known_backups
from cm_core.store.backup.remotes import offered_remotes
from cm_core.store.workspace import VAULT, Workspace

PathLike = str | os.PathLike[str]


@operation
def backup(caller: Caller, output: PathLike | None = None) -> Backup:
    """Write one verified archive, to a .zip file or into a folder. The default folder keeps the last seven."""
    workspace = caller.workspace()
    if not workspace.exists:
        raise NotFound(f"The workspace {workspace.name} has no notes yet, so there is nothing to back up.")
    target = None if output is None else caller.locate(output)
    try:
        if target is None:
            target, warnings = archive.write_in(workspace, default_backup_folder(caller.home))
        elif target.is_dir() or not target.suffix:
            target, warnings = archive.write_in(workspace, target, keep=None)
        elif target.exists() and target not in known_backups(workspace):
            raise Conflict(f"{target} exists, and is not this machine's backup of this workspace. Choose another name.")
        else:
            warnings = archive.write(workspace, target)
    except Unavailable as error:
        raise Unavailable(f"No backup was written: {reason(error)}.") from error
    if warnings and caller.is_agent:
        # Nobody knows whether a file that is not read is private.
        warnings = [Notice(Code.BACKUP_INCOMPLETE)]
    return Backup(workspace.name, str(target), warnings)


@operation
def restore_backup(caller: Caller, file: PathLike, *, path: PathLike | None = None) -> Initialised:
    """Make a workspace from an archive, under its old name unless one is given. Nothing is overwritten.

    The backup of an attached vault needs `path`: that folder gets the notes that it lacks, and is attached.
    """
    source = caller.locate(file)
    manifest = read_manifest(source)
    name = caller.name or os.environ.get("CM_WORKSPACE") or manifest["workspace"]
    workspace = Workspace.open(caller.home, name)
    has_vault = archive.BUNDLES[VAULT] in manifest["heads"]
    has_path = path is not None
    if has_vault != has_path:
        raise BadInput("Give --path for the backup of an attached vault, to say where its notes go, and for no other.")
    with workspace.lock(), tempfile.TemporaryDirectory(prefix=".restoring-", dir=caller.home.path) as scratch:
        if workspace.path.exists() and any(workspace.path.iterdir()):
            raise Conflict(f"The workspace {workspace.name} exists, and is left as it is. Choose another name with -w.")
        folder = Path(scratch, "workspace")
        repositories = archive.unpack(source, folder)
        archive.check_out(repositories[""], folder)
        for prefix in (archive.DIALOGUE, archive.STEPS):
            if prefix in repositories:
                archive.check_out(repositories[prefix], folder / prefix)
        if path is not None:
            vault = caller.locate(path)
            files.make_folders(vault)
            notes_folder = str(manifest["notes_folder"]).removeprefix(VAULT)
            workspace = workspaces.attach(caller, workspace, vault, notes_folder)
            archive.check_out(repositories[VAULT], vault)
        archive.install(workspace, folder, manifest)
    restored = workspaces.init(replace(caller, name=workspace.name))
    warnings = list(restored.warnings)
    if manifest["lacking"]:
        warnings.append(Notice(Code.RESTORED_INCOMPLETE, count=manifest["lacking"]))
    if command := offered_remotes(workspace):
        warnings.append(Notice(Code.REMOTES_NOT_CONNECTED, command=command))
    return replace(restored, warnings=warnings)
