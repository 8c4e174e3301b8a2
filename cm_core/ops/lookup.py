"""Finds a note by its id."""

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading, reading_in
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import encoding, naming
from cm_core.text.markdown import links


def find(caller: Caller, note_id: str) -> tuple[Workspace, NoteFile]:
    scopes = caller.scopes() if vocab.ID.fullmatch(note_id := note_id.strip()) else []
    # A scan of a large workspace is slow, so every scope is first asked what it already knows.
    for scan in (False, True):
        for workspace in scopes:
            with reading(caller, workspace) as reader:
                if file := reader.load(note_id, scan=scan):
                    return workspace, file
    if any(workspace.has_forgotten(note_id) for workspace in scopes):
        raise NotFound(f"{note_id} has been forgotten.")
    raise not_found(note_id, " or ".join(dict.fromkeys([caller.workspace().name, vocab.GLOBAL])))


def find_named(caller: Caller, name: str) -> tuple[Workspace, NoteFile]:
    """Also by whatever a wikilink could call the note. For reading only, since a name can be mistaken."""
    try:
        return find(caller, name)
    except NotFound:
        for workspace in caller.scopes():
            with reading(caller, workspace, refresh=True) as reader:
                if note := reader.linked_as(links.fold(encoding.clean(name))):
                    return find(caller, note.id)
        raise


def find_pair(caller: Caller, first: str, second: str) -> tuple[Workspace, str, str]:
    """Two different notes of one workspace."""
    (workspace, one), (elsewhere, other) = find(caller, first), find(caller, second)
    if workspace.name != elsewhere.name:
        raise BadInput(
            f"{first} is in {workspace.name} and {second} in {elsewhere.name}. Both must be in one workspace."
        )
    if one.note.id == other.note.id:
        raise BadInput(f"{first} is given twice. Name two different notes.")
    return workspace, one.note.id, other.note.id


def require_in(caller: Caller, workspace: Workspace, note_id: str) -> None:
    """For a note that a new one refers to. It fails before the workspace is created."""
    if (found := find(caller, note_id)[0].name) != workspace.name:
        raise BadInput(Notice(Code.OTHER_WORKSPACE, id=note_id, workspace=found))


def load_for_change(caller: Caller, change: Change, note_id: str) -> NoteFile:
    """For a change, which reads its notes again once it holds the lock. The file is whole, and not for showing."""
    file = change.load(note_id) if vocab.ID.fullmatch(note_id) else None
    if file and reading_in(caller, change).sees(file.note):
        return file
    raise not_found(note_id, change.workspace.name)


def refuse_if_unseen(caller: Caller, file: NoteFile) -> None:
    """Before a note's text is replaced."""
    if caller.is_agent and file.has_spans:
        raise Conflict(
            f"{file.note.id} has private text that you cannot see, so you cannot replace its text. "
            "Append to it, or ask the user."
        )


def not_found(note_id: str, where: str) -> NotFound:
    shown = naming.shorten(encoding.clean(note_id), 100)
    return NotFound(f'There is no note "{shown}" in the workspace {where}. A search shows the ids.')
