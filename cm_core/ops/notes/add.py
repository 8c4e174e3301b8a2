"""Saves a new note, which may supersede an older one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cm_core.model import threads, vocab
from cm_core.model.errors import BadInput, Conflict
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import is_current, status_on
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.daemon import Compared
from cm_core.model.results.notes import Added
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import drafts, similar
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.ops.project import branch_of_note
from cm_core.ops.reader import reading_in
from cm_core.ops.search.filters import Day
from cm_core.ops.thoughts import retyping
from cm_core.store import linking, notefile
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private
from cm_core.text.thoughts.type_keys import GUESSED_TYPE


@operation
def add(
    caller: Caller,
    content: str,
    *,
    title: str | None = None,
    type: str | None = None,
    tags: Tags | None = None,
    relevance: str | None = None,
    confidence: str | None = None,
    private: bool = False,
    parent: str | None = None,
    supersedes: str | None = None,
    source: str | None = None,
    source_date: Day = None,
    valid_from: Day = None,
    valid_until: Day = None,
    temporal_confidence: str | None = None,
    source_ids: Ids = None,
    properties: Mapping[str, Any] | None = None,
    allow_secrets: bool = False,
) -> Added:
    """Save a note. If one with the same title and text exists, that one is returned, and `created` is false.

    `supersedes` is the id of a note that this one replaces. That note is marked as superseded, and its validity ends
    where this one's begins. The new note inherits its type, tags, relevance and parent, unless you give others, and is
    private if the old one is.

    The result's `rivals` are the current notes that this one may replace. To say that it does, pass one to `update`.
    """
    draft = Draft(caller.today, allow_secrets)
    body = draft.body(content)
    if not body.strip():
        raise BadInput("The note has no text. Give the text that should be remembered.")
    fields = {
        "title": title,
        "type": type,
        "relevance": relevance,
        "confidence": confidence,
        "parent": parent,
        "source": source,
        "source_date": source_date,
        "valid_from": valid_from,
        "valid_until": valid_until,
        "temporal_confidence": temporal_confidence,
    }
    header = _checked_header(draft, fields, tags, properties, private=private)
    cited_ids = grounding.listed(source_ids)
    note_type = _type_of(header)
    if note_type.needs_sources and not cited_ids:
        raise BadInput(f"A note of the type {note_type.name} needs its sources: the ids of messages or notes.")
    header.setdefault("title", draft.text(naming.default_title(body)))

    workspace = caller.workspace()
    for referenced_id in (header.get("parent"), supersedes):
        if referenced_id:
            lookup.require_in(caller, workspace, str(referenced_id))
    header |= draft.properties(_branch_properties(caller, workspace, header, body))

    with changing(workspace, caller.client) as change:
        sources = _anchor_sources(caller, change, cited_ids)
        if sources:
            header = grounding.header(sources, note_type.name) | header
        if supersedes:
            note, created = save_as_successor(caller, change, header, body, supersedes.strip())
        else:
            note, created = _save_unless_repeated(caller, change, header, body)

    warnings = list(change.warnings)
    if not created:
        warnings += _warnings_about_repeat(note, header)
    warnings += _warnings_about_visibility(note, body, caller.today)
    if sources and vocab.may_be_derived(note_type.name):
        warnings += grounding.doubts(caller, body, sources, is_conjecture=note_type.name in vocab.CONJECTURES)

    compared = similar.compare(caller, note, warnings) if created else Compared([], [])
    added = as_added(note, created=created, redacted=draft.redacted, warnings=warnings)
    return replace(
        added,
        similar=[other for other in compared.similar if other.id != supersedes],
        rivals=[other for other in compared.rivals or () if other.id != supersedes],
    )


def create(caller: Caller, change: Change, header: Mapping[str, Value], body: str) -> NoteFile:
    """Writes a new note as part of a change. `header` must have a title, and must have been checked by a `Draft`."""
    if parent := header.get("parent"):
        parent_file = change.anchor(lookup.load_for_change(caller, change, str(parent)))
        header = {**header, **_coverage(header, parent_file.note)}
    # This also fixes the order of the keys in the file, which is why those with no default are here.
    defaults: dict[str, Value] = {
        "title": None,
        "type": naming.default_type(body),
        "tags": None,
        "status": "active",
        "relevance": "medium",
        "confidence": None,
        "created": change.now,
        "updated": change.now,
    }
    file = change.create(defaults | dict(header), body)
    if not change.message:
        change.message = f"Add {file.note.id}: {file.note.title}"
    if file.note.type not in vocab.TYPES:
        change.warnings += naming.near_miss("type", file.note.type, vocab.TYPES)
    return file


def as_added(note: Note, *, created: bool, redacted: list[str], warnings: list[Notice]) -> Added:
    """Builds the result of an operation that has saved a note, or has found that it was there already."""
    return Added(
        id=note.id,
        title=note.title,
        type=note.type,
        workspace=note.workspace,
        path=note.path,
        created=created,
        similar=[],
        redacted=redacted,
        warnings=warnings,
    )


def _coverage(header: Mapping[str, Value], parent: Note) -> dict[str, Value]:
    """A thread's new summary covers all the conversations that the thread has by now, also those it does not cite."""
    source_ids = header.get("source_ids")
    if header.get("type") != "summary" or parent.type != "thread" or not isinstance(source_ids, list):
        return {}
    return {threads.ALSO_COVERS: threads.uncited(parent, source_ids) or None}


def _checked_header(
    draft: Draft, fields: Mapping[str, Day], tags: Tags | None, properties: Mapping[str, Any] | None, *, private: bool
) -> dict[str, Value]:
    """Returns the header values that the caller gave, checked and masked."""
    header = draft.fields(fields)
    header["tags"] = draft.tags(tags or ())
    header["private"] = private
    header["allow_secrets"] = draft.allow_secrets
    header = _without_empty(header)
    drafts.check_validity(header.get("valid_from"), header.get("valid_until"))
    return header | draft.properties(properties or {})


def _branch_properties(caller: Caller, workspace: Workspace, header: Mapping[str, Value], body: str) -> dict[str, str]:
    """Returns the properties that name the branch which is checked out, unless the caller has named one."""
    if vocab.BRANCH_KEY in header or vocab.COMMIT_KEY in header:
        return {}
    note_type = str(header.get("type") or naming.default_type(body))
    return branch_of_note.properties(caller, workspace, note_type, f"{header['title']}\n{body}")


def _without_empty(header: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in header.items() if value}


def _type_of(header: Mapping[str, Value]) -> vocab.NoteType:
    """Returns the type that the caller gave. If there is none, the result has no special traits."""
    return vocab.type_named(str(header.get("type")))


def _anchor_sources(caller: Caller, change: Change, ids: list[str]) -> Sources | None:
    """Looks up the sources that a note cites, and makes sure that their ids survive a rename."""
    if not ids:
        return None
    sources = grounding.resolve(reading_in(caller, change), ids)
    grounding.anchor(change, sources)
    return sources


def _save_unless_repeated(caller: Caller, change: Change, header: dict[str, Value], body: str) -> tuple[Note, bool]:
    """Returns the note, and whether it was created."""
    if existing := _find_repeat(caller, change, header, body):
        return existing, False
    return create(caller, change, _with_schedule(header, body), body).note, True


def _with_schedule(header: dict[str, Value], body: str) -> dict[str, Value]:
    """A task or a date gets the day that its text names."""
    type_name = str(header.get("type") or naming.default_type(body))
    return header | retyping.for_new_note(header, type_name, body)


def _find_repeat(caller: Caller, change: Change, header: Mapping[str, Value], body: str) -> Note | None:
    """Finds a note that has this title and text already. Of several, an active one is preferred."""
    digest = notefile.digest(str(header["title"]), body)
    same_words = reading_in(caller, change).repeats(digest)
    # A note of a layer, such as a summary, is not the same thing as a plain note, even if their words are the same.
    layer = _layer(_type_of(header))
    repeats = [note for note in same_words if _layer(vocab.type_named(note.type)) == layer]
    for note in repeats:
        if note.status == "active":
            return note
    return repeats[0] if repeats else None


def _layer(note_type: vocab.NoteType) -> str | None:
    return note_type.name if note_type.is_layer else None


def save_as_successor(
    caller: Caller, change: Change, header: dict[str, Value], body: str, old_id: str
) -> tuple[Note, bool]:
    """Saves the note, and marks the old one as superseded by it. Returns the note, and whether it was created."""
    from cm_core.ops.graph import relate

    existing = _find_repeat(caller, change, header, body)
    old = lookup.load_for_change(caller, change, old_id).note
    successor_ids = reading_in(caller, change).succession(old_id, SUPERSEDED_BY)
    if existing and existing.id in successor_ids:
        # The same call has been made before.
        return existing, False
    has_start_date = "valid_from" in header or "source_date" in header
    if existing and existing.id == old_id and not has_start_date:
        raise BadInput(f"{old_id} already has this title and text. Give the text that replaces it.")
    if successor_ids:
        latest = successor_ids[-1]
        raise Conflict(f"{old_id} is already superseded. Its latest successor is {latest}: read and supersede that.")
    if existing and (existing.id == old_id or not is_current(existing, caller.today)):
        # What was true once is true again. It gets a new note, with a period of its own.
        existing = None

    inherited = _inherited_header(caller, change, old, valid_from=header.get("source_date", caller.today))
    note = existing or create(caller, change, _with_schedule(inherited | header, body), body).note
    change.anchor(lookup.load_for_change(caller, change, note.id))
    relate.mark_superseded(caller, change, note.id, old_id)
    linking.connect(change, note.id, SUPERSEDES, old_id)
    change.message = f"Supersede {old_id} by {note.id}: {note.title}"
    return note, existing is None


def _inherited_header(caller: Caller, change: Change, old: Note, *, valid_from: Value) -> dict[str, Value]:
    """Returns the header values that a successor gets unless the caller gives others."""
    header: dict[str, Value] = {
        "tags": old.tags,
        "relevance": old.relevance,
        "private": reading_in(caller, change).is_private(old),
    }
    if old.type != "entity" and not vocab.type_named(old.type).is_layer:
        header["type"] = old.type
    if old.parent and change.knows(old.parent):
        header["parent"] = old.parent
    header["valid_from"] = valid_from
    return _without_empty(header)


def _warnings_about_repeat(existing: Note, header: Mapping[str, Value]) -> list[Notice]:
    """Tells the caller how the note that was there already differs from the one that they wanted to save."""
    warnings = []
    if existing.status != "active":
        warnings.append(Notice(Code.REPEATS_ENDED_NOTE, id=existing.id, status=existing.status))
    not_applied = [name for name, value in header.items() if not _has_value(existing, name, value)]
    if GUESSED_TYPE in header:
        # The caller has asked for neither.
        not_applied = [name for name in not_applied if name not in ("type", "source_date")]
    if not_applied:
        warnings.append(Notice(Code.REPEAT_NOT_APPLIED, id=existing.id, fields=", ".join(not_applied)))
    return warnings


def _has_value(note: Note, name: str, value: Value) -> bool:
    """Whether the note has this value already. A key that is not a field of `Note` is not compared."""
    stored = getattr(note, name, value)
    if isinstance(value, list) and isinstance(stored, list):
        return set(value) <= set(stored)
    return stored == value


def _warnings_about_visibility(note: Note, body: str, today: str) -> list[Notice]:
    """Tells the caller if the note, or a part of it, will be left out of later searches."""
    warnings = []
    if has_private(body):
        warnings.append(Notice(Code.PRIVATE_SPANS_KEPT))
    if status_on(note, today) == "expired":
        warnings.append(Notice(Code.SAVED_AS_ENDED, day=note.valid_until))
    return warnings
