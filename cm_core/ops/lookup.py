"""Finds a note by its id. A note that the caller may not see is reported as not found."""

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

_ID_CHARACTERS_SHOWN = 100


def find(caller: Caller, note_id: str) -> tuple[Workspace, NoteFile]:
    """Finds a note in the caller's workspace or in `global`. Raises NotFound if it is in neither."""
    note_id = note_id.strip()
    scopes = caller.scopes() if vocab.ID.fullmatch(note_id) else []
    # A scan of a large workspace is slow, so every scope is first asked what it already knows.
    for scan in (False, True):
        for workspace in scopes:
            with reading(caller, workspace) as reader:
                if file := reader.load(note_id, scan=scan):
                    return workspace, file
    if any(workspace.has_forgotten(note_id) for workspace in scopes):
        raise NotFound(f"{note_id} has been forgotten.")
    where = caller.workspace().name
    if where != vocab.GLOBAL:
        where += f" or {vocab.GLOBAL}"
    raise not_found(note_id, where)


def find_named(caller: Caller, name: str) -> tuple[Workspace, NoteFile]:
    """Finds a note by its id, or by any name that a wikilink could use for it.

    Use it only for reading, since a name can lead to the wrong note.
    """
    try:
        return find(caller, name)
    except NotFound:
        for workspace in caller.scopes():
            with reading(caller, workspace, refresh=True) as reader:
                link_target = links.fold(encoding.clean(name))
                if note := reader.linked_as(link_target):
                    return find(caller, note.id)
        raise


def find_pair(caller: Caller, first: str, second: str) -> tuple[Workspace, str, str]:
    """Finds two different notes of one workspace. Returns that workspace and their ids."""
    first_workspace, first_file = find(caller, first)
    second_workspace, second_file = find(caller, second)
    if first_workspace.name != second_workspace.name:
        raise BadInput(
            f"{first} is in {first_workspace.name} and {second} in {second_workspace.name}. "
            "Both must be in one workspace."
        )
    if first_file.note.id == second_file.note.id:
        raise BadInput(f"{first} is given twice. Name two different notes.")
    return first_workspace, first_file.note.id, second_file.note.id


def require_in(caller: Caller, workspace: Workspace, note_id: str) -> None:
    """Raises an error unless the note is in this workspace.

    Call it before a change that refers to the note, so that a wrong id does not leave an empty workspace behind.
    """
    actual_workspace, _ = find(caller, note_id)
    if actual_workspace.name != workspace.name:
        raise BadInput(Notice(Code.OTHER_WORKSPACE, id=note_id, workspace=actual_workspace.name))


def load_for_change(caller: Caller, change: Change, note_id: str) -> NoteFile:
    """Reads a note again once a change holds the lock, since it may have been edited in the meantime.

    The result includes the text in <private> tags. It is for editing, and must not be shown to the caller.
    """
    file = change.load(note_id) if vocab.ID.fullmatch(note_id) else None
    if file and reading_in(caller, change).sees(file.note):
        return file
    raise not_found(note_id, change.workspace.name)


def refuse_if_unseen(caller: Caller, file: NoteFile) -> None:
    """Raises Conflict if part of the note's text is hidden from the caller. Call it before replacing that text."""
    if caller.is_agent and file.has_spans:
        raise Conflict(
            f"{file.note.id} has private text that you cannot see, so you cannot replace its text. "
            "Append to it, or ask the user."
        )


def not_found(note_id: str, where: str) -> NotFound:
    """Returns the error for an id that is not in the workspace named by `where`."""
    shown = naming.shorten(encoding.clean(note_id), _ID_CHARACTERS_SHOWN)
    return NotFound(f'There is no note "{shown}" in the workspace {where}. A search shows the ids.')
