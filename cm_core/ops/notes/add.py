"""Saves a new note."""

from collections.abc import Mapping
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict
from cm_core.model.note import Note, Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import is_current, status_on
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.notes import Added
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.graph import relate
from cm_core.ops.notes import drafts, similar
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.ops.reader import reading_in
from cm_core.ops.search.filters import Day
from cm_core.store import linking, notefile
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private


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
    """Save a note. The same title and text again is no new note: `created` is then false.

    With `supersedes`, that note is marked and ends where this one begins. What is not given is taken from it.
    """
    draft = Draft(caller.today, allow_secrets)
    if not (body := draft.body(content)).strip():
        raise BadInput("The note has no text. Give the text that should be remembered.")
    fields = draft.fields(
        {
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
    )
    fields |= {"tags": draft.tags(tags or ()), "private": private, "allow_secrets": allow_secrets}
    given: dict[str, Value] = {name: value for name, value in fields.items() if value}
    drafts.check_validity(given.get("valid_from"), given.get("valid_until"))
    given |= draft.properties(properties or {})
    kind, cited = vocab.type_named(str(given.get("type"))), grounding.listed(source_ids)
    if kind.needs_sources and not cited:
        raise BadInput(f"A note of the type {kind.name} needs its sources: the ids of messages or notes.")
    given.setdefault("title", draft.text(naming.default_title(body)))
    workspace = caller.workspace()
    for other in filter(None, (given.get("parent"), supersedes)):
        lookup.require_in(caller, workspace, str(other))
    with changing(workspace, caller.client) as change:
        if found := cited and grounding.resolve(reading_in(caller, change), cited):
            grounding.anchor(change, found)
            given = grounding.header(found, kind.name) | given
        repeated = repeat_of(caller, change, given, body)
        if supersedes:
            note, repeated = _succeed(caller, change, given, body, supersedes.strip(), repeated)
        else:
            note = repeated or create(caller, change, given, body).note
    warnings = change.warnings + (_about_repeat(repeated, given) if repeated else [])
    if has_private(body):
        warnings.append(Notice(Code.PRIVATE_SPANS_KEPT))
    if status_on(note, caller.today) == "expired":
        warnings.append(Notice(Code.SAVED_AS_ENDED, day=note.valid_until))
    if found and kind.is_derived:
        warnings += grounding.doubts(caller, body, found)
    alike = [] if repeated else similar.to(caller, note, warnings)
    return result(note, not repeated, [other for other in alike if other.id != supersedes], draft, warnings)


def result(note: Note, created: bool, alike: list[Reference], draft: Draft, warnings: list[Notice]) -> Added:
    about = {name: getattr(note, name) for name in ("id", "title", "type", "workspace", "path")}
    return Added(**about, created=created, similar=alike, redacted=draft.redacted, warnings=warnings)


def create(caller: Caller, change: Change, given: Mapping[str, Value], body: str) -> NoteFile:
    """A new note within a change. `given` has a title, and has been through a `Draft`."""
    if parent := given.get("parent"):
        change.anchor(lookup.load_for_change(caller, change, str(parent)))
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
    file = change.create(defaults | dict(given), body)
    change.message = change.message or f"Add {file.note.id}: {file.note.title}"
    if file.note.type not in vocab.TYPES:
        change.warnings += naming.near_miss("type", file.note.type, vocab.TYPES)
    return file


def repeat_of(caller: Caller, change: Change, given: Mapping[str, Value], body: str) -> Note | None:
    repeats = reading_in(caller, change).repeats(notefile.digest(str(given["title"]), body))
    # A layer's note and a plain one are different things, even with the same words.
    layer = vocab.type_named(str(given.get("type"))).is_layer and given["type"]
    alike = (note for note in repeats if layer == (vocab.type_named(note.type).is_layer and note.type))
    return min(alike, key=lambda note: note.status != "active", default=None)


def _succeed(
    caller: Caller, change: Change, given: dict[str, Value], body: str, old_id: str, repeated: Note | None
) -> tuple[Note, Note | None]:
    """The successor, and the same note again if it is not new."""
    old = lookup.load_for_change(caller, change, old_id).note
    later = reading_in(caller, change).succession(old_id, SUPERSEDED_BY)
    if repeated and repeated.id in later:
        return repeated, repeated
    if repeated and repeated.id == old_id and not given.keys() & {"valid_from", "source_date"}:
        raise BadInput(f"{old_id} already has this title and text. Give the text that replaces it.")
    if later:
        raise Conflict(f"{old_id} is already superseded. Its latest successor is {later[-1]}: read and supersede that.")
    if repeated and (repeated.id == old_id or not is_current(repeated, caller.today)):
        # What was true once is true again, and gets a period of its own.
        repeated = None
    inherited: dict[str, Value] = {name: getattr(old, name) for name in ("tags", "relevance")}
    inherited["private"] = reading_in(caller, change).is_private(old)
    inherited |= {"type": old.type} if old.type != "entity" and not vocab.type_named(old.type).is_layer else {}
    inherited |= {"parent": old.parent} if old.parent and change.knows(old.parent) else {}
    inherited["valid_from"] = given.get("source_date", caller.today)
    note = repeated or create(caller, change, {k: v for k, v in inherited.items() if v} | given, body).note
    change.anchor(lookup.load_for_change(caller, change, note.id))
    relate.mark_superseded(caller, change, note.id, old_id)
    linking.connect(change, note.id, SUPERSEDES, old_id)
    change.message = f"Supersede {old_id} by {note.id}: {note.title}"
    return note, repeated


def _about_repeat(note: Note, given: Mapping[str, Value]) -> list[Notice]:
    def differs(name: str, value: Value) -> bool:
        stored = getattr(note, name, value)
        return (
            not set(value) <= set(stored) if isinstance(value, list) and isinstance(stored, list) else stored != value
        )

    warnings = []
    if note.status != "active":
        warnings.append(Notice(Code.REPEATS_ENDED_NOTE, id=note.id, status=note.status))
    if names := [name for name, value in given.items() if differs(name, value)]:
        warnings.append(Notice(Code.REPEAT_NOT_APPLIED, id=note.id, fields=", ".join(names)))
    return warnings
