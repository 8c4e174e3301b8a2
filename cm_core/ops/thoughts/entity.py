"""Saves a person, a system or another named thing as a note, once for each label and name."""

from collections.abc import Mapping
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.note import Note, Reference
from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store import note_ids
from cm_core.store.catalog import rows
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text.markdown import links

_DEFAULT_LABEL = "Entity"


@operation
def entity(
    caller: Caller,
    name: str,
    *,
    label: str | None = None,
    content: str | None = None,
    properties: Mapping[str, Any] | None = None,
) -> Added:
    """Create an entity. If one with this label and name exists, add the properties and the text to that one.

    Upper and lower case count as the same. Without a label, any entity with this name matches.
    """
    draft = Draft(caller.today)
    name = _one_line(draft.text(name))
    checked_label = _DEFAULT_LABEL if label is None else _one_line(draft.text(label))
    if not name or not checked_label:
        raise BadInput('An entity needs a name and a label, such as "Ada Lovelace" and Person.')
    checked_properties = draft.properties(properties or {}, "entity_")
    body = draft.body(content or "").strip("\n")
    entity_mark = rows.entity_mark(checked_label, name)
    mark_to_find = f"title:{links.fold(name)}" if label is None else entity_mark

    with changing(caller.workspace(), caller.client) as change:
        file = _find_entity(caller, change, name, mark_to_find)
        if file:
            new_text = "" if body in file.body else body
            note = change.edit(file, checked_properties, append=new_text).note
            change.message = f"Update {note.id}: {note.title}"
        else:
            # With a stable id, two machines that meet the same name make the same file, and a sync merges it.
            entity_id = note_ids.stable_id("ent", entity_mark)
            header = {"id": entity_id, "title": name, "type": "entity", "label": checked_label}
            note = add.create(caller, change, header | checked_properties, body).note
    return add.as_added(note, created=file is None, redacted=draft.redacted, warnings=change.warnings)


def find_or_create(caller: Caller, name: str, label: str, properties: Mapping[str, Any]) -> Reference:
    """Returns the entity with this name, unchanged and whatever its label. If there is none, it is created."""
    with reading(caller, caller.workspace()) as reader:
        for note in reader.named_in(name):
            if _has_name(note, name):
                return Reference(note.id, note.title)
        created = entity(caller, name, label=label or _DEFAULT_LABEL, properties=properties)
    return Reference(created.id, created.title)


def _find_entity(caller: Caller, change: Change, name: str, mark: str) -> NoteFile | None:
    """Finds the entity with this name among the notes with a mark. Of several, every machine picks the same one."""
    reader = reading_in(caller, change)
    notes = reader.read(reader.marked(mark))
    ids = [note.id for note in notes if _has_name(note, name) and note.type in ("entity", "person")]
    if not ids:
        return None
    return change.load(min(ids))


def _has_name(note: Note, name: str) -> bool:
    return links.fold(note.title) == links.fold(name)


def _one_line(text: str) -> str:
    return " ".join(text.split())
