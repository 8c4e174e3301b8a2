"""Removes a note. Its history stays in git."""

from cm_core.model.errors import Conflict
from cm_core.model.results.notes import Deleted
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.store import linking
from cm_core.store.change import changing
from cm_core.store.notefile import NoteFile


@operation
def delete(caller: Caller, id: str) -> Deleted:
    """Remove a note and its relations. Its children move up to its parent. `restore` brings it back."""
    workspace, file = lookup.find(caller, id)
    with changing(workspace, caller.client) as change:
        change.scan()
        file = lookup.load_for_change(caller, change, file.note.id)
        refuse_if_uncommittable(file)
        change.remove(file)
        linking.detach(change, file.note.id, file.note.parent)
        linking.give_copies_own_ids(change, file.note.id)
        change.message = f"Delete {file.note.id}: {file.note.title}"
    return Deleted(id=file.note.id, workspace=workspace.name, warnings=change.warnings)


def refuse_if_uncommittable(file: NoteFile) -> None:
    """Raises Conflict if git does not have the note's text, so that removing or replacing it would lose it."""
    if file.holds_secret:
        raise Conflict(
            f"{file.note.path} holds what looks like a secret, which git does not have, so this could not be undone. "
            f"Take it out or allow it first, or erase the note with cm forget {file.note.id}."
        )
