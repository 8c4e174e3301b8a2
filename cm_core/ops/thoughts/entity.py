"""Saves a person, a system or another named thing as a note, once for each label and name."""

from collections.abc import Mapping
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.note import Reference
from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store import notefile
from cm_core.store.catalog import rows
from cm_core.store.change import changing
from cm_core.text.markdown import links


@operation
def entity(
    caller: Caller,
    name: str,
    *,
    label: str | None = None,
    content: str | None = None,
    properties: Mapping[str, Any] | None = None,
) -> Added:
    """Create an entity, or find the one with this label and name, in any case. Properties and text are added to it.

    With no label, any entity of this name will do.
    """
    draft = Draft(caller.today)
    is_labelled = label is not None
    name, label = (" ".join(draft.text(each).split()) for each in (name, "Entity" if label is None else label))
    if not name or not label:
        raise BadInput('An entity needs a name and a label, such as "Ada Lovelace" and Person.')
    own = draft.properties(properties or {}, "entity_")
    body, mark = draft.body(content or "").strip("\n"), rows.entity_mark(label, name)
    with changing(caller.workspace(), caller.client) as change:
        wanted = mark if is_labelled else f"title:{links.fold(name)}"
        reader = reading_in(caller, change)
        notes = reader.read(reader.marked(wanted))
        named = (note for note in notes if links.fold(note.title) == links.fold(name))
        known = sorted(note.id for note in named if note.type in ("entity", "person"))
        if file := known and change.load(known[0]):
            note = change.edit(file, own, append="" if body in file.body else body).note
            change.message = f"Update {note.id}: {note.title}"
        else:
            # Two machines that meet the same name make the same file, and a sync merges it.
            given = {"id": notefile.stable_id("ent", mark), "title": name, "type": "entity", "label": label}
            note = add.create(caller, change, given | own, body).note
    return add.result(note, not file, [], draft, change.warnings)


def found_or_made(caller: Caller, name: str, label: str, properties: Mapping[str, Any]) -> Reference:
    """An entity of this name under any label stays as it is."""
    with reading(caller, caller.workspace()) as reader:
        known = (note for note in reader.named_in(name) if links.fold(note.title) == links.fold(name))
        found = next(known, None) or entity(caller, name, label=label, properties=properties)
    return Reference(found.id, found.title)
