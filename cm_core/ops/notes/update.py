"""Changes a note in place."""

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict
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
from cm_core.store import fields, linking
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets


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
    if_revision: str | None = None,
    allow_empty: bool = False,
    allow_secrets: bool = False,
) -> Updated:
    """Change what is given, and no other byte. An empty text removes a field.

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
    retagging = (tags, add_tags, remove_tags)
    if not allow_secrets and all(value is None for value in (content, append, private, *retagging, *given.values())):
        raise BadInput("There is nothing to change. Give new text, a title, tags or another field.")
    workspace, found = lookup.find(caller, id)
    with changing(workspace, caller.client) as change:
        file = lookup.load_for_change(caller, change, found.note.id)
        if if_revision is not None and if_revision != file.note.revision:
            raise Conflict(
                f"{file.note.id} has changed since you read it, and is now at revision {file.note.revision}. "
                "Nothing was written. Get the note again, and make your change to that text."
            )
        if file.note.derived and (content is not None or append):
            raise BadInput(
                f"{file.note.id} is derived, and is never overwritten. For a new version: cm reground {file.note.id}"
            )
        if content is not None:
            lookup.refuse_if_unseen(caller, file)
        if type and vocab.type_named(drafts.type_name(type)).needs_sources and not file.note.source_ids:
            raise BadInput(f"A note of the type {type} needs its sources. Save it as a new note.")
        draft = Draft(caller.today, allow_secrets, keep=file.text if file.holds_secret or file.allows_secrets else "")
        body = None if content is None else draft.body(content)
        if body is not None and not body.strip() and not allow_empty:
            raise BadInput(Notice(Code.TEXT_WOULD_BE_ERASED))
        changes = draft.fields(given)
        if body and title is None and file.header.values.get("title") == naming.default_title(file.body):
            # A title that only repeats the old text would go on stating the old fact.
            changes["title"] = draft.text(naming.default_title(body))
        if any(value is not None for value in retagging):
            changes["tags"] = _tags(change, file, draft, *retagging)
        if private is not None and private != file.note.private:
            changes["private"] = private
        if allow_secrets:
            changes["allow_secrets"] = True
        _check(caller, change, file, changes, content)
        edited = change.edit(file, changes, body=body, append=draft.body(append or "").strip("\n")).note
        reader = reading_in(caller, change)
        for other in reader.marked(f"source:{edited.id}") if private else ():
            if other.derived and (derived := change.load(other.id, scan=False)):
                change.make_private(derived)
        if private and any(not part.private for part in reader.parts_of(edited)):
            change.warnings.append(Notice(Code.PARTS_STAY_PUBLIC))
        if private is False and reader.is_private(edited):
            change.warnings.append(Notice(Code.PRIVATE_BY_SOURCE, id=edited.id))
        linking.move_end_of_predecessors(change, file.note, edited)
        if changes.get("status") == "active" and status_on(edited, caller.today) == "expired":
            change.warnings.append(Notice(Code.STILL_ENDED, day=edited.valid_until))
        change.message = f"Update {edited.id}: {edited.title}"
    return Updated(
        id=edited.id,
        workspace=edited.workspace,
        path=edited.path,
        revision=edited.revision,
        redacted=draft.redacted,
        warnings=change.warnings,
    )


def _tags(
    change: Change, file: NoteFile, draft: Draft, tags: Tags | None, added: Tags | None, removed: Tags | None
) -> list[str] | None:
    """A tag that stays keeps the spelling that a person gave it."""
    header = file.header.values
    typed = {naming.normal_tag(tag): tag for tag in fields.typed_tags(header.get(fields.key_for(header, "tags")))}
    dropped = draft.tags(removed or ())
    wanted = dict.fromkeys([*(typed if tags is None else draft.tags(tags)), *draft.tags(added or ())])
    if in_text := [tag for tag in naming.body_tags(file.body) if tag in dropped]:
        change.warnings.append(Notice(Code.TAG_STANDS_IN_TEXT, tag=in_text[0]))
    return [typed.get(tag, tag) for tag in wanted if tag not in dropped] or None


def _check(caller: Caller, change: Change, file: NoteFile, changes: dict[str, Value], content: str | None) -> None:
    note = file.note
    if changes.keys() & {"valid_from", "valid_until"}:
        drafts.check_validity(changes.get("valid_from", note.valid_from), changes.get("valid_until", note.valid_until))
    header = file.header.values
    pairs = [(content, file.body, note.content)]
    pairs += [(str(changes[key]), str(header.get(key)), str(getattr(note, key))) for key in changes.keys() & vars(note)]
    for new, real, shown in pairs if file.holds_secret else ():
        if new and _masks(real) < min(_masks(new), _masks(shown)):
            raise Conflict(
                f"{note.path} holds a secret that you saw masked, and this update would write the mask over it. "
                "Append instead, or edit the file itself."
            )
    if parent := changes.get("parent"):
        above = change.anchor(lookup.load_for_change(caller, change, str(parent))).note
        if note.id in (above.id, *(ancestor.id for ancestor in reading_in(caller.as_owner(), change).ancestors(above))):
            raise BadInput(f"{parent} cannot be the parent of {note.id}: the note would be its own ancestor.")


def _masks(text: str) -> int:
    return len(secrets.MASK.findall(text))
