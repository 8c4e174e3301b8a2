"""Changes a note in place."""

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import status_on
from cm_core.model.results.notes import Updated
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.ops.reader import reading_in
from cm_core.ops.search.filters import Day
from cm_core.ops.thoughts import retyping
from cm_core.store import fields, linking
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets
from cm_core.text.thoughts import schedule


@operation
def update(
    caller: Caller,
    id: str,
    *,
    content: str | None = None,
    append: str | None = None,
    title: str | None = None,
    type: str | None = None,
    tags: Tags | None = None,
    add_tags: Tags | None = None,
    remove_tags: Tags | None = None,
    status: str | None = None,
    relevance: str | None = None,
    confidence: str | None = None,
    private: bool | None = None,
    parent: str | None = None,
    source: str | None = None,
    source_date: Day = None,
    valid_from: Day = None,
    valid_until: Day = None,
    temporal_confidence: str | None = None,
    due: Day = None,
    done: bool | None = None,
    supersedes: str | None = None,
    if_revision: str | None = None,
    allow_empty: bool = False,
    allow_secrets: bool = False,
) -> Updated:
    """Change the parts of a note that are given, and leave every other byte. An empty text removes a field.

    `due` is the day of a task or a date, such as "2027-01-05" or "Friday 14:00". `done` ticks it off or reopens it.
    `supersedes` is the id of a note that this one replaces. That note's validity ends where this one's begins.
    With `if_revision`, the update is refused if the note has changed since it had that revision.
    """
    given = {
        "title": title,
        "type": type,
        "status": status,
        "relevance": relevance,
        "confidence": confidence,
        "parent": parent,
        "source": source,
        "source_date": source_date,
        "valid_from": valid_from,
        "valid_until": valid_until,
        "temporal_confidence": temporal_confidence,
    }
    is_retagged = any(value is not None for value in (tags, add_tags, remove_tags))
    is_edited = any(value is not None for value in (content, append, private, due, done, *given.values()))
    if not (is_edited or is_retagged or supersedes or allow_secrets):
        raise BadInput("There is nothing to change. Give new text, a title, tags or another field.")

    workspace, file = lookup.find(caller, id)
    if supersedes:
        _, _, supersedes = lookup.find_pair(caller, id, supersedes)
    with changing(workspace, caller.client) as change:
        file = lookup.load_for_change(caller, change, file.note.id)
        _check_revision(file.note, if_revision)
        _check_text_may_change(caller, file, content, append)
        _check_new_type(file.note, type)

        draft = _draft_for(caller, file, allow_secrets=allow_secrets)
        body = _new_body(draft, content, allow_empty=allow_empty)
        changes = draft.fields(given)
        if body and title is None and _has_default_title(file):
            # A title that only repeats the old text would go on stating the old fact.
            changes["title"] = draft.text(naming.default_title(body))
        changes |= _changes_of_thought(caller, file.note, changes.get("type"), body, due, done)
        if done is False and body is None and schedule.unticked(file.body) != file.body:
            body = schedule.unticked(file.body)
        if is_retagged:
            changes["tags"] = _new_tags(change, file, draft, tags, add_tags, remove_tags)
        if private is not None and private != file.note.private:
            changes["private"] = private
        if allow_secrets:
            changes["allow_secrets"] = True

        _check_new_dates(file.note, changes)
        _refuse_to_overwrite_a_secret(file, changes, content)
        if new_parent := changes.get("parent"):
            anchor_parent(caller, change, file.note, str(new_parent))

        appended = draft.body(append or "").strip("\n")
        edited = change.edit(file, changes, body=body, append=appended).note

        if private:
            _pass_on_privacy(caller, change, edited)
        elif private is False and reading_in(caller, change).is_private(edited):
            change.warnings.append(Notice(Code.PRIVATE_BY_SOURCE, id=edited.id))
        linking.move_end_of_predecessors(change, file.note, edited)
        if supersedes:
            edited = _supersede(caller, change, edited, supersedes)
        if changes.get("status") == "active" and status_on(edited, caller.today) == "expired":
            change.warnings.append(Notice(Code.STILL_ENDED, day=edited.valid_until))
        action = f"Supersede {supersedes} by" if supersedes else "Update"
        change.message = f"{action} {edited.id}: {edited.title}"
    return Updated(
        id=edited.id,
        workspace=edited.workspace,
        path=edited.path,
        revision=edited.revision,
        redacted=draft.redacted,
        warnings=change.warnings,
    )


def _changes_of_thought(
    caller: Caller, note: Note, new_type: Value, body: str | None, due: Day, done: bool | None
) -> dict[str, Value]:
    """Ends the guessing of a type that is given, and keeps the day of a task or a date in step."""
    type_name = str(new_type or note.type)
    changes = retyping.decided(note, type_name, is_agent=caller.is_agent) if new_type else {}
    if body is not None:
        changes |= retyping.for_new_text(note, type_name, body)
    if due is not None or done is not None:
        changes |= retyping.for_schedule(note, type_name, None if due is None else str(due), done)
    return changes


def _supersede(caller: Caller, change: Change, note: Note, old_id: str) -> Note:
    """Returns the note as it is afterwards, since it may have got a first day, or become private."""
    from cm_core.ops.graph import relate

    if status_on(note, caller.today) in ("superseded", "outdated"):
        raise Conflict(f"{note.id} is {note.status} itself, so it cannot replace {old_id}. Save a new note.")
    relate.supersede_afterwards(caller, change, new=note.id, old=old_id)
    return change.notes[note.id].note if note.id in change.notes else note


def _check_revision(note: Note, expected: str | None) -> None:
    if expected is not None and expected != note.revision:
        raise Conflict(
            f"{note.id} has changed since you read it, and is now at revision {note.revision}. "
            "Nothing was written. Get the note again, and make your change to that text."
        )


def _check_text_may_change(caller: Caller, file: NoteFile, content: str | None, append: str | None) -> None:
    note = file.note
    if note.derived and (content is not None or append):
        raise BadInput(f"{note.id} is derived, and is never overwritten. For a new version: cm reground {note.id}")
    if content is not None:
        lookup.refuse_if_unseen(caller, file)


def _check_new_type(note: Note, new_type: str | None) -> None:
    if not new_type:
        return
    if vocab.type_named(drafts.type_name(new_type)).needs_sources and not note.source_ids:
        raise BadInput(f"A note of the type {new_type} needs its sources. Save it as a new note.")


def _check_new_dates(note: Note, changes: dict[str, Value]) -> None:
    if "valid_from" in changes or "valid_until" in changes:
        valid_from = changes.get("valid_from", note.valid_from)
        valid_until = changes.get("valid_until", note.valid_until)
        drafts.check_validity(valid_from, valid_until)


def _draft_for(caller: Caller, file: NoteFile, *, allow_secrets: bool) -> Draft:
    """Returns a draft that masks new secrets, and leaves those alone that the file has already."""
    if file.holds_secret or file.allows_secrets:
        return Draft(caller.today, allow_secrets, keep=file.text)
    return Draft(caller.today, allow_secrets)


def _new_body(draft: Draft, content: str | None, *, allow_empty: bool) -> str | None:
    """Returns the note's new text, or None if its text is not being replaced."""
    if content is None:
        return None
    body = draft.body(content)
    if not body.strip() and not allow_empty:
        raise BadInput(Notice(Code.TEXT_WOULD_BE_ERASED))
    return body


def _has_default_title(file: NoteFile) -> bool:
    return file.header.values.get("title") == naming.default_title(file.body)


def _new_tags(
    change: Change, file: NoteFile, draft: Draft, replacement: Tags | None, added: Tags | None, removed: Tags | None
) -> list[str] | None:
    """Returns the header's new tags, or None if none are left. A tag that stays keeps its spelling in the file."""
    header = file.header.values
    tags_in_header = fields.typed_tags(header.get(fields.key_for(header, "tags")))
    spellings = {naming.normal_tag(tag): tag for tag in tags_in_header}

    removed_tags = draft.tags(removed or ())
    tags = list(spellings) if replacement is None else draft.tags(replacement)
    tags = tags + draft.tags(added or ())
    remaining = [tag for tag in dict.fromkeys(tags) if tag not in removed_tags]

    still_in_text = [tag for tag in naming.body_tags(file.body) if tag in removed_tags]
    if still_in_text:
        change.warnings.append(Notice(Code.TAG_STANDS_IN_TEXT, tag=still_in_text[0]))
    return [spellings.get(tag, tag) for tag in remaining] or None


def _refuse_to_overwrite_a_secret(file: NoteFile, changes: dict[str, Value], content: str | None) -> None:
    """Raises Conflict if the caller writes back a secret as they saw it, masked, which would destroy the secret."""
    if not file.holds_secret:
        return
    note = file.note
    is_overwritten = _writes_mask(new=content or "", stored=file.body, shown=note.content)
    for key in changes.keys() & vars(note):
        stored = file.header.values.get(key)
        if _writes_mask(new=str(changes[key]), stored=str(stored), shown=str(getattr(note, key))):
            is_overwritten = True
    if is_overwritten:
        raise Conflict(
            f"{note.path} holds a secret that you saw masked, and this update would write the mask over it. "
            "Append instead, or edit the file itself."
        )


def _writes_mask(*, new: str, stored: str, shown: str) -> bool:
    """Whether both the text that the caller was shown and their new text have more masks than the file has."""
    stored_masks = _count_masks(stored)
    return _count_masks(shown) > stored_masks and _count_masks(new) > stored_masks


def _count_masks(text: str) -> int:
    return len(secrets.MASK.findall(text))


def anchor_parent(caller: Caller, change: Change, note: Note, parent_id: str) -> None:
    """Makes sure that the new parent's id survives a rename, and that the note does not become its own ancestor."""
    parent = change.anchor(lookup.load_for_change(caller, change, parent_id)).note
    # The circle could run through a note that the caller may not see.
    ancestors = reading_in(caller.as_owner(), change).ancestors(parent)
    if note.id == parent.id or any(ancestor.id == note.id for ancestor in ancestors):
        raise BadInput(f"{parent_id} cannot be the parent of {note.id}: the note would be its own ancestor.")


def _pass_on_privacy(caller: Caller, change: Change, note: Note) -> None:
    """Makes the notes private that are derived from this one, and warns if its parts stay public."""
    reader = reading_in(caller, change)
    for citing_note in reader.marked(f"source:{note.id}"):
        if not citing_note.derived:
            continue
        if file := change.load(citing_note.id, scan=False):
            change.make_private(file)
    if any(not part.private for part in reader.parts_of(note)):
        change.warnings.append(Notice(Code.PARTS_STAY_PUBLIC))
