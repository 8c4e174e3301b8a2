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
    """Create the workspace now, and not with its first note.

    `path` attaches a vault in place. It receives new notes, in `folder` (default `nodes`), and nothing else.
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
        if workspace.vault and workspace.name == GLOBAL:
            warnings.append(Notice(Code.VAULT_IS_GLOBAL))
        elif (here := bindings.for_folder(caller.home, caller.folder).name) not in (workspace.name, GLOBAL):
            warnings.append(Notice(Code.FOLDER_NOT_LINKED, current=here, workspace=workspace.name))
        return Initialised(workspace.name, str(workspace.notes_path), reader.statistics.count(), warnings)


@operation
def workspaces(caller: Caller) -> Locations:
    """Every workspace of this home."""
    found = (Workspace.open(caller.home, name) for name in names(caller.home))
    return Locations([Location(workspace.name, str(workspace.notes_path)) for workspace in found])


@operation
def link(caller: Caller, name: str) -> Linked:
    """Bind the current folder, and all below it, to a workspace."""
    workspace = Workspace.open(caller.home, name)
    bindings.link(caller.home, caller.folder, workspace.name)
    warnings = [] if workspace.exists else [Notice(Code.WORKSPACE_IS_NEW, workspace=name)]
    return Linked(workspace.name, str(caller.folder), warnings)


def attach(caller: Caller, workspace: Workspace, path: str | os.PathLike[str] | None, folder: str | None) -> Workspace:
    if (vault := workspace.vault if path is None else caller.locate(path)) is None:
        raise BadInput("A folder for new notes can be set only for an attached vault. Give its --path too.")
    _check_vault(caller, workspace, vault)
    inside = PurePosixPath(workspace.notes_folder.removeprefix(VAULT) if folder is None else folder)
    if inside.is_absolute() or any(part.startswith(".") for part in inside.parts):
        raise BadInput(f'"{folder}" cannot hold new notes. Name a visible folder inside the vault, such as Inbox.')
    attached = replace(workspace, vault=vault)
    if attached.exists:
        attached.check()
    bindings.save(caller.home, "vaults", {workspace.name: {"path": str(vault), "folder": "/".join(inside.parts)}})
    return Workspace.open(caller.home, workspace.binding)


def _check_vault(caller: Caller, workspace: Workspace, vault: Path) -> None:
    if not vault.is_dir():
        raise BadInput(f"{vault} is not a folder. Give the folder of an existing vault.")
    if vault.is_relative_to(caller.home.path):
        raise BadInput(f"{vault} lies inside {caller.home.path}, where the workspaces are. Attach a folder outside it.")
    if (vault / "index.json").exists() and (vault / "nodes").is_dir():
        raise BadInput(
            f'{vault} belongs to the earlier Context Memory skill. To take over its notes: cm import "{vault}"'
        )
    if workspace.vault and workspace.vault != vault and workspace.vault.is_dir() and any(workspace.vault.iterdir()):
        raise BadInput(f"The workspace {workspace.name} already has the vault {workspace.vault}. Choose another name.")
    for name, other in bindings.load(caller.home)["vaults"].items():
        if name != workspace.name and other["path"] == str(vault) and Workspace.open(caller.home, name).exists:
            raise BadInput(f"{vault} is already attached as the workspace {name}.")
