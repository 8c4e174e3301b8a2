"""Writes a derived note anew from its originals, as its next version."""

from cm_core.model.errors import BadInput, Conflict
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.derived import Regrounded
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.graph import relate
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading, reading_in
from cm_core.store import linking
from cm_core.store.change import changing
from cm_core.text import naming
from cm_core.text.markdown.header import Value


@operation
def reground(
    caller: Caller, id: str, content: str | None = None, *, reason: str | None = None, source_ids: Ids = None
) -> Regrounded:
    """Return the originals behind a derived note. With `content`, save that as its next version.

    The old version stays, superseded, and a record says when, why and from what. `source_ids` adds sources.
    """
    workspace, file = lookup.find(caller, id)
    if not (old := file.note).derived:
        raise BadInput(f"{old.id} is not derived from sources. Update it, or supersede it.")
    with reading(caller, workspace) as reader:
        objection, rivals = (
            reader.reason_to_reground(file),
            reader.other_versions(old) if old.status == "active" else [],
        )
        others = filter(None, map(reader.note, rivals))
        earlier = reader.sources([*old.source_ids, *(source for other in others for source in other.source_ids)])
        # Where a source has been corrected since, the correction is the original now.
        for note in earlier.notes:
            earlier.ids += reader.succession(note.id, SUPERSEDED_BY)[-1:]
        wanted = [each for each in earlier.ids if each not in earlier.missing] + grounding.listed(source_ids)
        found = grounding.resolve(reader, wanted)
    new, draft, warnings = old, Draft(caller.today), list[Notice]()
    if content is not None:
        if not (body := draft.body(content)).strip():
            raise BadInput("The new version has no text.")
        with changing(workspace, caller.client) as change:
            if later := reading_in(caller, change).succession(old.id, SUPERSEDED_BY):
                raise Conflict(f"{old.id} already has a newer version. Reground {later[-1]}.")
            lookup.refuse_if_unseen(caller, file)
            grounding.anchor(change, found)
            given = _inherited(old, body) | grounding.header(found, old.type) | {"valid_from": caller.today}
            new = add.create(caller, change, given | {"version": _version(old) + 1}, body).note
            for each in (old.id, *rivals):
                relate.mark_superseded(caller, change, new.id, each)
                linking.connect(change, new.id, SUPERSEDES, each)
            why = draft.text(reason or objection or "it was asked for")
            record: dict[str, Value] = {
                "title": f"{old.id} became {new.id}",
                "type": "regrounding",
                "source_ids": found.ids,
            }
            record |= {"old": old.id, "new": new.id, "private": new.private or None}
            add.create(caller, change, record, f"Written anew from its sources on {caller.today}. Why: {why}")
            change.message = f"Reground {old.id} as {new.id}: {new.title}"
        warnings = change.warnings + grounding.doubts(caller, body, found)
    return Regrounded(
        id=new.id,
        previous=old.id if new is not old else None,
        version=_version(new),
        content=new.content,
        reason=objection,
        messages=found.messages,
        notes=found.notes,
        missing=earlier.missing,
        redacted=draft.redacted,
        warnings=warnings,
    )


def _version(note: Note) -> int:
    return int(typed) if (typed := str(note.properties.get("version"))).isdecimal() else 1


def _inherited(old: Note, body: str) -> dict[str, Value]:
    title = naming.default_title(body) if old.title == naming.default_title(old.content) else old.title
    kept = {name: value for name in ("type", "tags", "relevance", "parent", "private") if (value := getattr(old, name))}
    return {"title": title} | kept
