"""Creates workspaces, attaches vaults, and binds folders to them."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cm_core.model.errors import BadInput, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Initialised, Linked, Location, Locations
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import reading
from cm_core.store.change import changing
from cm_core.store.git import hand_edits
from cm_core.store.local import bindings
from cm_core.store.workspace import VAULT, Workspace, names


@operation
def init(caller: Caller, *, path: str | os.PathLike[str] | None = None, folder: str | None = None) -> Initialised:
    """Create the workspace now. Otherwise it is created with its first note.

    `path` attaches an existing vault, which stays where it is. New notes go into its `folder` (default `nodes`), and
    nothing else is added to it.
    """
    workspace = caller.workspace()
    if path is not None or folder is not None:
        workspace = attach(caller, workspace, path, folder)
    with changing(workspace, caller.client) as change:
        change.scan(caller.report)
    with reading(caller, workspace) as reader:
        try:
            warnings = hand_edits.commit_in(workspace)
        except Unavailable as error:
            warnings = [Notice(Code.FILES_NOT_COMMITTED, reason=reason(error))]
        warnings += _binding_warnings(caller, workspace)
        return Initialised(workspace.name, str(workspace.notes_path), reader.statistics.count(), warnings)


@operation
def workspaces(caller: Caller) -> Locations:
    """List every workspace of this home, with the folder that holds its notes."""
    locations = []
    for name in names(caller.home):
        workspace = Workspace.open(caller.home, name)
        locations.append(Location(workspace.name, str(workspace.notes_path)))
    return Locations(locations)


@operation
def link(caller: Caller, name: str) -> Linked:
    """Make the current folder, and every folder below it, use the named workspace."""
    workspace = Workspace.open(caller.home, name)
    bindings.link(caller.home, caller.folder, workspace.name)
    warnings = [] if workspace.exists else [Notice(Code.WORKSPACE_IS_NEW, workspace=name)]
    return Linked(workspace.name, str(caller.folder), warnings)


def attach(caller: Caller, workspace: Workspace, path: str | os.PathLike[str] | None, folder: str | None) -> Workspace:
    """Records which vault a workspace uses, and the folder in it for new notes. Returns the workspace as it is then.

    Where `path` or `folder` is None, the present one stays.
    """
    vault = workspace.vault if path is None else caller.locate(path)
    if vault is None:
        raise BadInput("A folder for new notes can be set only for an attached vault. Give its --path too.")
    _check_vault(caller, workspace, vault)
    notes_folder = PurePosixPath(workspace.notes_folder.removeprefix(VAULT) if folder is None else folder)
    if notes_folder.is_absolute() or any(part.startswith(".") for part in notes_folder.parts):
        raise BadInput(f'"{folder}" cannot hold new notes. Name a visible folder inside the vault, such as Inbox.')
    attached = replace(workspace, vault=vault)
    if attached.exists:
        attached.check()
    entry = {"path": str(vault), "folder": "/".join(notes_folder.parts)}
    bindings.save(caller.home, "vaults", {workspace.name: entry})
    return Workspace.open(caller.home, workspace.binding)


def _binding_warnings(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Warns if the workspace will be used in more places, or in fewer, than the user may expect."""
    if workspace.vault and workspace.name == GLOBAL:
        return [Notice(Code.VAULT_IS_GLOBAL)]
    used_here = bindings.for_folder(caller.home, caller.folder).name
    if used_here not in (workspace.name, GLOBAL):
        return [Notice(Code.FOLDER_NOT_LINKED, current=used_here, workspace=workspace.name)]
    return []


def _check_vault(caller: Caller, workspace: Workspace, vault: Path) -> None:
    """Refuses a folder that cannot be this workspace's vault."""
    if not vault.is_dir():
        raise BadInput(f"{vault} is not a folder. Give the folder of an existing vault.")
    if vault.is_relative_to(caller.home.path):
        raise BadInput(f"{vault} lies inside {caller.home.path}, where the workspaces are. Attach a folder outside it.")
    if (vault / "index.json").exists() and (vault / "nodes").is_dir():
        raise BadInput(
            f'{vault} belongs to the earlier Context Memory skill. To take over its notes: cm import "{vault}"'
        )
    # A vault that has been moved leaves no folder or an empty one, and can be attached again in its new place.
    old_vault = workspace.vault
    if old_vault and old_vault != vault and old_vault.is_dir() and any(old_vault.iterdir()):
        raise BadInput(f"The workspace {workspace.name} already has the vault {old_vault}. Choose another name.")
    for name, entry in bindings.load(caller.home)["vaults"].items():
        if name != workspace.name and entry["path"] == str(vault) and Workspace.open(caller.home, name).exists:
            raise BadInput(f"{vault} is already attached as the workspace {name}.")
