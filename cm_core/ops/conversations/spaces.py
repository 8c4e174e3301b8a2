"""A space groups the threads and notes of one area of work or life. It is their parent."""

import re

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.notes import Space
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import space_state, threads
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import update
from cm_core.ops.notes.add import as_added
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile

_SPACE_ID = re.compile(r"spc-[a-z0-9]+")


@operation
def space(caller: Caller, name: str, *, add: Ids = None, remove: Ids = None) -> Space:
    """Return the space with this name or id, with its threads, what has changed lately and what is due.

    It is created if there is none. `add` puts notes and threads into it, by their ids, and `remove` takes them out.
    """
    draft = Draft(caller.today)
    workspace = caller.workspace()
    with changing(workspace, caller.client) as change:
        title = threads.checked_title(draft, name)
        note, created = threads.find_or_create_space(caller, change, title)
        if created and _SPACE_ID.fullmatch(title):
            raise NotFound(f"There is no space {title}. cm space lists them.")
        for member_id in dict.fromkeys(grounding.listed(add)):
            _put_in(caller, change, note, lookup.load_for_change(caller, change, member_id))
        for member_id in dict.fromkeys(grounding.listed(remove)):
            _take_out(change, note, lookup.load_for_change(caller, change, member_id))
        change.message = change.message or f"Keep the space {note.id}: {note.title}"
    with reading(caller, workspace, refresh=True) as reader:
        state = space_state.state_of(reader, note)
    added = as_added(note, created=created, redacted=draft.redacted, warnings=change.warnings)
    return Space(**vars(added), present_state=state)


def _put_in(caller: Caller, change: Change, space_note: Note, member: NoteFile) -> None:
    old_parent = reading_in(caller, change).note(member.note.parent)
    if old_parent and old_parent.type == "thread" and member.note.type == "summary":
        raise BadInput(f"{member.note.id} is the summary of a thread, and stays with it. Add {old_parent.id} instead.")
    update.anchor_parent(caller, change, member.note, space_note.id)
    change.edit(member, {"parent": space_note.id})
    if old_parent and old_parent.id != space_note.id:
        change.warnings.append(Notice(Code.LEFT_ITS_PARENT, id=member.note.id, parent=old_parent.id))


def _take_out(change: Change, space_note: Note, member: NoteFile) -> None:
    if member.note.parent != space_note.id:
        raise BadInput(f"{member.note.id} has not been put into {space_note.id} itself, so it cannot be taken out.")
    change.edit(member, {"parent": None})
