"""Writes the next version of a derived note from its original sources."""

from dataclasses import dataclass

from cm_core.model.errors import BadInput, Conflict
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.derived import Regrounded
from cm_core.model.vocab import CONJECTURES
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding, joined_messages
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.graph import relate
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.store import linking
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown.header import Value

_INHERITED_FIELDS = ("type", "tags", "relevance", "parent", "private")


@dataclass(frozen=True)
class _Basis:
    """What the next version of a derived note is written from."""

    sources: Sources
    missing_source_ids: list[str]
    # Why the present version should be replaced, if there is a reason.
    objection: str | None
    # Other active versions of the same note. The next version replaces those too.
    other_version_ids: list[str]


@operation
def reground(
    caller: Caller, id: str, content: str | None = None, *, reason: str | None = None, source_ids: Ids = None
) -> Regrounded:
    """Return the original messages and notes behind a derived note. With `content`, save that as its next version.

    The old version is kept as superseded, and a record says when, why and from what the new one was written.
    `source_ids` adds further sources. Without it, a thread's summary gets some from each conversation that has joined.
    """
    workspace, file = lookup.find(caller, id)
    old = file.note
    if not old.derived:
        raise BadInput(f"{old.id} is not derived from sources. Update it, or supersede it.")
    with reading(caller, workspace) as reader:
        basis = _find_basis(reader, file, source_ids)

    draft = Draft(caller.today)
    latest = old
    previous_id = None
    warnings: list[Notice] = []
    if content is not None:
        body = draft.body(content)
        if not body.strip():
            raise BadInput("The new version has no text.")
        with changing(workspace, caller.client) as change:
            latest = _write_next_version(caller, change, file, basis, body)
            why = draft.text(reason or basis.objection or "it was asked for")
            _write_record(caller, change, old, latest, basis.sources, why)
            change.message = f"Reground {old.id} as {latest.id}: {latest.title}"
        previous_id = old.id
        warnings = change.warnings + grounding.doubts(
            caller, body, basis.sources, is_conjecture=old.type in CONJECTURES
        )

    return Regrounded(
        id=latest.id,
        previous=previous_id,
        version=_version(latest),
        content=latest.content,
        reason=basis.objection,
        messages=basis.sources.messages,
        notes=basis.sources.notes,
        missing=basis.missing_source_ids,
        redacted=draft.redacted,
        warnings=warnings,
    )


def _find_basis(reader: Reader, file: NoteFile, added_ids: Ids) -> _Basis:
    note = file.note
    objection = reader.reason_to_reground(file)
    other_version_ids = reader.other_versions(note) if note.status == "active" else []
    cited_ids = list(note.source_ids)
    for version_id in other_version_ids:
        if other_version := reader.note(version_id):
            cited_ids += other_version.source_ids
    cited = reader.sources(cited_ids)

    # Where a source has been corrected since, its latest correction is a source too.
    ids = list(cited.ids)
    for source in cited.notes:
        if successor_ids := reader.succession(source.id, SUPERSEDED_BY):
            ids.append(successor_ids[-1])
    present_ids = [source_id for source_id in ids if source_id not in cited.missing]
    further_ids = grounding.listed(added_ids) or joined_messages.for_summary(reader, note)
    sources = grounding.resolve(reader, present_ids + further_ids)
    return _Basis(sources, cited.missing, objection, other_version_ids)


def _write_next_version(caller: Caller, change: Change, file: NoteFile, basis: _Basis, body: str) -> Note:
    """Creates the new note, and has it supersede the old one and that one's other versions."""
    old = file.note
    if newer_ids := reading_in(caller, change).succession(old.id, SUPERSEDED_BY):
        raise Conflict(f"{old.id} already has a newer version. Reground {newer_ids[-1]}.")
    lookup.refuse_if_unseen(caller, file)
    grounding.anchor(change, basis.sources)

    values = _inherited_values(old, body) | grounding.header(basis.sources, old.type)
    values["valid_from"] = caller.today
    values["version"] = _version(old) + 1
    new = add.create(caller, change, values, body).note
    for replaced_id in (old.id, *basis.other_version_ids):
        relate.mark_superseded(caller, change, new.id, replaced_id)
        linking.connect(change, new.id, SUPERSEDES, replaced_id)
    return new


def _write_record(caller: Caller, change: Change, old: Note, new: Note, sources: Sources, why: str) -> None:
    values: dict[str, Value] = {
        "title": f"{old.id} became {new.id}",
        "type": "regrounding",
        "source_ids": sources.ids,
        "old": old.id,
        "new": new.id,
        "private": new.private or None,
    }
    add.create(caller, change, values, f"Written anew from its sources on {caller.today}. Why: {why}")


def _version(note: Note) -> int:
    """The number in the note's header. Without a usable one, it is the first version."""
    text = str(note.properties.get("version"))
    return int(text) if text.isdecimal() else 1


def _inherited_values(old: Note, new_body: str) -> dict[str, Value]:
    """A title that was only taken from the old text is taken again from the new one."""
    has_default_title = old.title == naming.default_title(old.content)
    values: dict[str, Value] = {"title": naming.default_title(new_body) if has_default_title else old.title}
    for name in _INHERITED_FIELDS:
        if value := getattr(old, name):
            values[name] = value
    return values
